"""Differential expression of one set of samples, from their raw values."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortwise.analyses.signature.comparison import Comparison
from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.model.fitting import Fit
from cohortwise.model.preparation import Preparation, prepare
from cohortwise.model.recipe import Recipe
from cohortwise.model.samples import Samples
from cohortwise.options.signature import SignatureOptions
from cohortwise.stats.deseq2 import CountFit
from cohortwise.stats.methods import GeneFit, adjusted_p_values, fit_genes


@dataclass(frozen=True, eq=False)
class Differential:
    """Tests of the genes that ``preparation`` keeps. Each matrix is genes x contrasts.

    ``method`` is the one that ran, and ``means`` are mean log2 values.
    """

    method: str
    preparation: Preparation
    fit: GeneFit
    n_classes: int
    n_units: int
    means: Floats
    effects: Floats
    statistics: Floats
    p: Floats
    p_adjusted: Floats

    def calls(self, options: SignatureOptions) -> Integers:
        """1 or -1 where a gene passes both cut-offs, up or down, and 0 elsewhere."""
        large = np.abs(self.effects) >= options.min_log2_fold_change
        passes = large & (self.p_adjusted < options.fdr)
        return np.where(passes, np.sign(self.effects), 0).astype(np.int8)

    def table(self, genes: pd.Index, comparison: Comparison) -> pd.DataFrame:
        """One row for each contrast and gene, in that order."""
        repeats = len(comparison.contrasts)
        table = pd.DataFrame(
            {
                "gene": genes[np.tile(self.preparation.kept, repeats)],
                "log2_fold_change": self.effects.T.ravel(),
                "statistic": self.statistics.T.ravel(),
                "p": self.p.T.ravel(),
                "p_adjusted": self.p_adjusted.T.ravel(),
                "contrast": np.repeat([c.name for c in comparison.contrasts], len(self.means)),
                "mean_log2": np.tile(self.means, repeats),
            }
        )
        if self.n_classes > 2:
            p = self.fit.joint_test(np.diff(np.eye(self.n_classes), axis=0))[1]
            table["p_any_class"] = np.tile(p, repeats)
            table["p_any_class_adjusted"] = np.tile(adjusted_p_values(self.fit, p), repeats)
        return table

    def notes(self) -> list[str]:
        notes = list(self.preparation.notes)
        if isinstance(self.fit, CountFit):
            unadjusted = np.isnan(self.p_adjusted) & ~np.isnan(self.p)
            counted = {
                "had an outlying count replaced": self.fit.replaced,
                "have an outlying count, and so no p-value": self.fit.untestable,
                "have too few reads to get an adjusted p-value": unadjusted.any(axis=1),
            }
            notes += self.fit.prior.notes
            notes += [
                f"{n.sum():,} genes {what} (DESeq2)." for what, n in counted.items() if n.any()
            ]
        return notes


def differential(
    recipe: Recipe, comparison: Comparison, samples: Samples, fitted: Fit | None = None
) -> Differential:
    """Filter, normalise and test. A contrast whose class is absent is NaN throughout.

    A model ``fitted`` on the same samples lends its preparation, unless some are to be merged.
    """
    units = comparison.units(samples, counts=recipe.scale == "counts")
    if fitted and comparison.replicates == "independent":
        preparation, prepared = fitted.preparation, fitted.prepared
    else:
        preparation, prepared = prepare(recipe, units.values, units.labels)
    if prepared.counts is None:
        # Filled values would pass for observations, and shrink the variance.
        missing = np.isnan(units.values)[:, preparation.kept]
        method, values = "limma", np.where(missing, np.nan, prepared.values)
    else:
        method, values = recipe.ranking, prepared.counts
    # A sample whose reads were all in dropped genes says nothing about those that are kept.
    read = np.ones(len(values), dtype=bool) if prepared.depths is None else prepared.depths > 0
    design = units.design[read]
    present = np.unique(units.labels[read])
    fit = fit_genes(
        values if read.all() else values[read],
        design[:, design.any(axis=0)],
        method=method,
        depths=None if prepared.depths is None else prepared.depths[read],
        tested=len(present),
    )
    asked = [contrast.weights(present) for contrast in comparison.contrasts]
    weights = np.array([np.full(len(present), np.nan) if row is None else row for row in asked])
    p = fit.p_values(weights)
    return Differential(
        method,
        preparation,
        fit,
        len(present),
        len(design),
        prepared.values.mean(axis=0),
        fit.effects(weights),
        fit.statistics(weights),
        p,
        np.column_stack([adjusted_p_values(fit, column) for column in p.T]),
    )


def confirmed(
    tests: Differential, recipe: Recipe, comparison: Comparison, samples: Samples, fdr: float
) -> Mask:
    """Genes x contrasts: where voom bears DESeq2 out. The other methods need no second opinion.

    Real counts have heavier tails than DESeq2 assumes. With shuffled labels it often calls a few
    genes, and calls them in every fold that holds the samples to blame. voom does not.
    """
    if tests.method != "deseq2":
        return np.ones(tests.p.shape, dtype=bool)
    by_voom = replace(recipe, options=recipe.options.model_copy(update={"ranking": "voom"}))
    second = differential(by_voom, comparison, samples)
    return (second.p_adjusted < fdr) & (second.effects * tests.effects > 0)
