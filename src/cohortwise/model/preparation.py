"""The steps before genes are ranked: filter, normalise, take logs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.stats import false_discovery_control

from cohortwise.arrays import Floats, Integers, Mask, evenly
from cohortwise.errors import InputError
from cohortwise.model.correction import StudyCorrection
from cohortwise.model.recipe import Recipe
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.preprocess import STEPS
from cohortwise.stats.design import class_indicators, one_against_rest
from cohortwise.stats.fcbf import fcbf
from cohortwise.stats.limma import limma
from cohortwise.stats.ranking import rank_genes

# With fewer genes, a sample's depth cannot be told from the biology in them.
FEWEST_GENES_TO_NORMALISE = 20
# A smaller table of linear values is a chosen panel, and usually normalised before it was cut.
_FEWEST_LINEAR_GENES = 200
# Of a genome's genes. Adding 1 before the log suits values of this size.
_MEAN_TPM = 50


@dataclass(frozen=True, eq=False)
class Preparation:
    """Fitted steps from raw values to comparable ones. The first is the gene filter.

    Missing values stay missing, for the head to deal with.
    """

    steps: list[Any]
    notes: list[str]

    @property
    def kept(self) -> Integers:
        """Positions of the genes that come out, among those that go in."""
        return self.steps[0].kept_

    def transform(self, values: Floats) -> Floats:
        for step in self.steps:
            values = step.transform(values)
        return values


@dataclass(frozen=True, eq=False)
class Prepared:
    """Prepared training samples with no value missing, and the counts that rankings may need."""

    values: Floats
    labels: Integers
    studies: Integers
    barred: Mask  # genes that no model may use
    counts: Floats | None = None
    depths: Floats | None = None

    def rows(self, rows: Integers) -> Self:
        """The training samples of an inner fold, which are ranked on their prepared values."""
        return type(self)(self.values[rows], self.labels[rows], self.studies[rows], self.barred)

    def corrected(self, method: str) -> tuple[Self, StudyCorrection | None]:
        """These samples corrected for their studies, and then ranked on the corrected values."""
        if method in ("auto", "none") or len(np.unique(self.studies)) < 2:
            return self, None
        correction = StudyCorrection.fit(method, self.values, self.labels, self.studies)
        values = correction.apply(self.values, self.studies)
        return replace(self, values=values, counts=None), correction

    def ranking(self, method: str) -> Integers:
        """Positions of the genes, best first. FCBF gives only those that it selects.

        Where that is none, limma's best gene stands in, so that the fold is still scored.
        """
        if method == "fcbf":
            allowed = np.flatnonzero(~self.barred)
            selected = allowed[fcbf(self.values[:, allowed], self.labels)]
            return selected if len(selected) else self.ranking("limma")[:1]
        if self.counts is None:
            order = rank_genes(self.values, self.labels, method="limma")
        else:
            order = rank_genes(self.counts, self.labels, method=method, depths=self.depths)
        return order[~self.barred[order]]


def usual_normalisation(scale: Scale, n_genes: int) -> str:
    """The step that removes each sample's depth or brightness, or "none"."""
    if scale == "linear" and n_genes >= _FEWEST_LINEAR_GENES:
        return "brightness"
    return "tmm" if scale == "counts" and n_genes >= FEWEST_GENES_TO_NORMALISE else "none"


def normalisation(recipe: Recipe, n_genes: int) -> str:
    """The normalisation that runs on this many genes."""
    if recipe.options.normalise != "auto":
        return recipe.options.normalise
    return usual_normalisation(recipe.scale, n_genes)


def prepare(
    recipe: Recipe, values: Floats, labels: Integers, studies: Integers | None = None
) -> tuple[Preparation, Prepared]:
    """Fit the preparation on training samples, and apply it to them."""
    options, unlogged = recipe.options, recipe.scale in UNLOGGED
    studies = np.zeros_like(labels) if studies is None else studies
    smallest_class = np.unique(labels, return_counts=True)[1].min()
    gene_filter = STEPS["filter"](
        min_count=recipe.min_count,
        min_samples=options.min_samples or int(np.clip(smallest_class // 2, 1, 10)),
        max_zero_share=options.max_zero_share,
        min_mean=options.min_mean,
        min_sd=options.min_sd,
        log=unlogged,
    )
    prepared = filtered = gene_filter.fit_transform(values)
    method, steps, notes = normalisation(recipe, values.shape[1]), [], []
    is_wanted = options.normalise == "auto" and (method != "none" or recipe.scale == "counts")
    if is_wanted and filtered.shape[1] < FEWEST_GENES_TO_NORMALISE:
        method = "none"
        notes.append("Too few genes pass the filter to estimate depth; values are not normalised.")
    if method != "none":
        steps.append(STEPS[method]())
        prepared = steps[-1].fit_transform(prepared)
    if unlogged and options.log and method != "ranks":
        offset = log_offset(prepared) if recipe.scale == "linear" else 1.0
        if offset < 1:
            notes.append("The values are small, so less than 1 is added before their logarithm.")
        steps.append(STEPS["log2"](offset))
        prepared = steps[-1].fit_transform(prepared)
    if np.isnan(prepared).any():
        prepared = STEPS["impute"]().fit_transform(prepared)
    notes += [note for step in (gene_filter, *steps) for note in getattr(step, "notes_", [])]
    preparation = Preparation([gene_filter, *steps], notes)
    barred = np.zeros(prepared.shape[1], dtype=bool)
    if recipe.without_differential:
        barred = _differential(prepared, labels, *recipe.without_differential)
    if recipe.ranking in ("limma", "fcbf") or np.isnan(filtered).any():
        return preparation, Prepared(prepared, labels, studies, barred)
    same_depth = np.full(len(labels), filtered.sum(axis=1).mean()) if method == "none" else None
    depths = getattr(steps[0], "training_depths_", same_depth) if steps else same_depth
    return preparation, Prepared(prepared, labels, studies, barred, filtered, depths)


def log_offset(values: Floats) -> float:
    """What to add to linear values before the logarithm: 1 would flatten ratios and proportions."""
    if np.fmin.reduce(values, axis=None) > 0:
        return min(float(np.nanquantile(values[evenly(len(values), 20)], 0.01)), 1.0)
    mean = float(np.nanmean(values))
    return mean / _MEAN_TPM if 0 < mean < 1 else 1.0


def _differential(values: Floats, labels: Integers, fdr: float, log2_fold: float) -> Mask:
    """Genes in which any class differs from the rest, by limma."""
    design = class_indicators(labels)
    fit, contrasts = limma(values, design), one_against_rest(design.shape[1])
    adjusted = false_discovery_control(np.nan_to_num(fit.p_values(contrasts), nan=1), axis=0)
    found = ((adjusted < fdr) & (np.abs(fit.effects(contrasts)) >= log2_fold)).any(axis=1)
    if found.all():
        raise InputError("Every gene is differentially expressed, so none is left without them.")
    return found
