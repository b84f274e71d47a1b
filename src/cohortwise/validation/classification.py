"""Cross-validating classifiers: the job that each fold runs, and its results put together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.model.adaptation import SMALLEST_BATCH
from cohortwise.model.failures import Failures, attempt, fatal
from cohortwise.model.fitting import Fit
from cohortwise.model.head import Head
from cohortwise.model.recipe import Arm, Recipe
from cohortwise.model.samples import Samples
from cohortwise.model.transfer import best_fit
from cohortwise.options.samples import RunOptions
from cohortwise.stats.degradation import LEVELS, Degradation
from cohortwise.stats.metrics import HeldOut, Scoring, measure
from cohortwise.stats.splits import Split
from cohortwise.validation.runner import Arrays, pack, run_folds, unpack

HEADLINE, ADAPTED = "headline", "adapted"
CLINICAL_ONLY, EXPRESSION_ONLY = "clinical only", "expression only"


class Stressed(NamedTuple):
    """An arm's predictions of degraded test samples."""

    arm: Arm
    level: int


Name: TypeAlias = Arm | Stressed | str
Decision: TypeAlias = tuple[Floats, Integers]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Held-out predictions of every arm.

    Attributes
    ----------
    held_out
        By arm. ``HEADLINE`` holds, for each fold, the candidate that its training samples chose.
        ``ADAPTED`` is that model after each test set was adapted as a batch, and with covariates
        ``CLINICAL_ONLY`` and ``EXPRESSION_ONLY`` are its two halves.
    rows
        The sample that each prediction is of.
    chosen, representations, genes
        For each fold: the chosen candidate, and the positions of its genes, best first.
    failures
        Why each arm failed that did so in any fold. It has no entry in ``held_out``.
    """

    held_out: dict[Name, HeldOut]
    rows: Integers
    chosen: list[Arm]
    representations: list[str]
    genes: list[Integers]
    notes: list[str]
    failures: Failures


@dataclass(frozen=True, eq=False)
class Trial:
    """The job of a fold: fit every arm on its training samples, and predict its test samples."""

    samples: Samples
    recipe: Recipe
    adapt: bool = False
    stress: Degradation | None = None

    def run(self, splits: list[Split], description: str, options: RunOptions) -> CrossValidation:
        folds = run_folds(self, splits, description, options)
        run = self.collect(splits, folds)
        if not any(arm in run.held_out for arm in self.recipe.asked):
            raise fatal(run.failures)
        return run

    @property
    def stressed_arms(self) -> list[Arm]:
        arms = [*self.recipe.asked, self.recipe.reference] if self.stress else []
        return list(dict.fromkeys(arms))

    def __call__(self, split: Split) -> Arrays:
        """The test samples meet only fitted steps, and their labels are never read."""
        fit = best_fit(self.recipe, self.recipe.arms, self.samples.rows(split.train), split.seed)
        prepared = fit.preparation.transform(self.samples.values[split.test])
        clinical = fit.coding.transform(self.samples.clinical.iloc[split.test])
        studies, n_classes = self.samples.studies[split.test], self.samples.n_classes
        degraded = []
        if self.stress:
            rng = np.random.default_rng([split.seed, 1])
            degraded = self.stress.apply(prepared, fit.prepared.values, rng)
        decisions: dict[Name, Decision] = {}
        ranks = {arm: rank for rank, arm in enumerate(fit.preferences)}
        best: tuple[Arm, Head] | None = None

        def decide(arm: Arm, head: Head, values: Floats) -> Decision:
            scores = head.scores(values[:, head.genes], n_classes, studies)
            return fit.calibrations[arm].decide(scores, clinical)

        for arm, head in fit.working_heads(self.recipe.arms):
            versions: dict[Name, Floats] = {arm: prepared}
            if arm in self.stressed_arms:
                versions |= {Stressed(arm, n): v for n, v in zip(LEVELS, degraded, strict=True)}
            with attempt([arm], fit.failures):
                decisions |= {name: decide(arm, head, values) for name, values in versions.items()}
                if arm in ranks and not (best and ranks[best[0]] < ranks[arm]):
                    best = arm, head
        if not best:
            raise fatal({arm: fit.failures[arm] for arm in self.recipe.arms if arm in fit.failures})
        chosen, head = best
        decisions[HEADLINE] = decisions[chosen]
        decisions.update(self._beside(fit, chosen, head, prepared, clinical, studies))
        text = {
            "notes": fit.preparation.notes,
            "as": fit.recipe.representation,
            "failures": [fit.failures.get(arm) for arm in self.recipe.arms],
        }
        blank = tuple(np.zeros_like(part) for part in decisions[HEADLINE])
        return {
            "probabilities": np.array([decisions.get(name, blank)[0] for name in self._names()]),
            "predicted": np.array([decisions.get(name, blank)[1] for name in self._names()]),
            "chosen": np.array(self.recipe.arms.index(chosen)),
            "genes": fit.preparation.kept[head.genes],
            "text": pack(text),
        }

    def collect(self, splits: list[Split], folds: list[Arrays]) -> CrossValidation:
        rows = np.concatenate([split.test for split in splits])
        fold = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        predicted, probabilities = (
            np.concatenate([arrays[name] for arrays in folds], axis=1)
            for name in ("predicted", "probabilities")
        )
        truth, patients = self.samples.labels[rows], self.samples.patients[rows]
        texts = [unpack(arrays["text"]) for arrays in folds]
        reasons = zip(*(text["failures"] for text in texts), strict=True)
        failures = {
            arm: _in_folds(by_fold)
            for arm, by_fold in zip(self.recipe.arms, reasons, strict=True)
            if any(by_fold)
        }
        return CrossValidation(
            held_out={
                name: HeldOut(truth, called, chances, fold, patients)
                for name, called, chances in zip(
                    self._names(), predicted, probabilities, strict=True
                )
                if (name.arm if isinstance(name, Stressed) else name) not in failures
            },
            rows=rows,
            chosen=[self.recipe.arms[int(arrays["chosen"])] for arrays in folds],
            representations=[text["as"] for text in texts],
            genes=[arrays["genes"] for arrays in folds],
            notes=_once_each([note for text in texts for note in text["notes"]]),
            failures=failures,
        )

    def _beside(
        self, fit: Fit, arm: Arm, head: Head, prepared: Floats, clinical: Floats, studies: Integers
    ) -> Iterator[tuple[str, Decision]]:
        """Other ways to use the headline model."""
        selected, n_classes = prepared[:, head.genes], self.samples.n_classes
        scores = head.scores(selected, n_classes, studies)
        if self.recipe.options.covariates:
            yield CLINICAL_ONLY, fit.calibration(arm, expression=False).decide(scores, clinical)
            yield EXPRESSION_ONLY, fit.calibration(arm, clinical=False).decide(scores, clinical)
        if self.adapt and len(selected) < SMALLEST_BATCH:
            yield ADAPTED, fit.calibrations[arm].decide(scores, clinical)
        elif self.adapt:
            scores = head.scores(fit.adapter(arm, head).adapt(selected, head)[0], n_classes)
            yield ADAPTED, fit.calibration(arm, adapted=True).decide(scores, clinical)

    def _names(self) -> list[Name]:
        halves = [CLINICAL_ONLY, EXPRESSION_ONLY] if self.recipe.options.covariates else []
        stressed = [Stressed(arm, level) for arm in self.stressed_arms for level in LEVELS]
        return [HEADLINE, *[ADAPTED] * self.adapt, *halves, *self.recipe.arms, *stressed]


def headline_only(recipe: Recipe, run: CrossValidation) -> Recipe:
    """The recipe with just the arms that it takes to repeat a run's headline."""
    return replace(recipe, arms=tuple(dict.fromkeys([*recipe.candidates, *run.chosen])))


def score_relabelled(
    samples: Samples, recipe: Recipe, scoring: Scoring, relabelled: tuple[Integers, list[Split]]
) -> Arrays:
    """The headline AUC of a whole cross-validation with other labels."""
    labels, splits = relabelled
    trial = Trial(replace(samples, labels=labels), recipe)
    held_out = trial.collect(splits, [trial(split) for split in splits]).held_out[HEADLINE]
    return {"auc": measure(held_out, scoring, np.ones((1, len(held_out.truth))))["auc"]}


def _in_folds(reasons: Sequence[str | None]) -> str:
    """An arm's first reason for failing, and in how many folds it did."""
    first, *more = filter(None, reasons)
    count = f" It failed in {1 + len(more)} of {len(reasons)} folds." if len(reasons) > 1 else ""
    return first + count


def _once_each(notes: list[str]) -> list[str]:
    """Folds say the same things with slightly different numbers; the first stands for all."""
    alike: dict[str, list[str]] = {}
    for note in dict.fromkeys(notes):
        alike.setdefault(re.sub(r"[\d,]+", "", note), []).append(note)
    return [
        f"{first} Other folds differ a little." if more else first
        for first, *more in alike.values()
    ]
