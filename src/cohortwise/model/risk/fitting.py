"""Everything that a risk model learns from one set of training patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.model.clinical import ClinicalCoding
from cohortwise.model.head import Head, fit_heads
from cohortwise.model.preparation import Prepared, prepare
from cohortwise.model.recipe import Arm
from cohortwise.model.risk.calibration import ClinicalTerms, RiskCalibration, Risks
from cohortwise.model.risk.hazard import HazardLearner, HazardScore
from cohortwise.model.risk.recipe import RiskRecipe, Sources
from cohortwise.stats.splits import k_fold
from cohortwise.stats.survival.cox import RiskSets
from cohortwise.stats.survival.outcomes import HIGH, LOW, UNKNOWN, Outcomes

# A horizon with fewer events than this before it is learnt from later ones too.
_ENOUGH_EVENTS = 50
# A classifier's further inner folds are skipped once these many events have been held out.
_ENOUGH_TO_CALIBRATE = 80


@dataclass(frozen=True, eq=False)
class Patients:
    """One sample a patient, as arrays."""

    values: Floats
    clinical: pd.DataFrame
    outcomes: Outcomes

    def rows(self, rows: Integers) -> Self:
        return type(self)(self.values[rows], self.clinical.iloc[rows], self.outcomes.rows(rows))


class Learnt(NamedTuple):
    """A fitted risk model, but for the preparation of its genes."""

    head: Head | None
    coding: ClinicalCoding
    terms: ClinicalTerms
    calibration: RiskCalibration

    def risks(self, score: Callable[[Head], Floats], new: Patients) -> Risks:
        scores = score(self.head) if self.head else np.zeros(len(new.values))
        terms = self.terms.transform(self.coding.transform(new.clinical))
        return self.calibration.apply(scores, terms, new.outcomes.study)


class RiskFit:
    """Prepares the training patients once; :meth:`learn` then serves any order of outcomes."""

    def __init__(self, recipe: RiskRecipe, training: Patients, seed: int) -> None:
        self.recipe, self.seed, outcomes = recipe, seed, training.outcomes
        self._clinical = cache(partial(_coded, training.clinical))
        self._no_scores: Floats = np.zeros(len(outcomes))
        times = np.sort(outcomes.time[outcomes.event])
        self._reach = max(recipe.horizon, times[:_ENOUGH_EVENTS][-1])
        classes = outcomes.classes(recipe.horizon)
        self._event_share = float((classes == HIGH).sum() / (classes != UNKNOWN).sum())
        alike = np.zeros(len(outcomes), dtype=int)
        self.preparation, prepared = prepare(recipe.steps, training.values, alike, outcomes.study)
        self.prepared, self._correction = prepared.corrected(recipe.correct)
        if recipe.arm is None:
            rng = np.random.default_rng(seed)
            self._learner = HazardLearner(
                self.prepared.values,
                k_fold(alike, np.arange(len(alike)), recipe.steps.options.inner_folds, rng),
                float(self._weights(outcomes)[outcomes.event].sum() / len(outcomes)),
            )

    def learn(self, outcomes: Outcomes, sources: Sequence[Sources]) -> list[Learnt]:
        """Fit to the training outcomes, or to a permutation of them, from each set of sources."""
        classifier = self._classifier(self.recipe.arm, outcomes) if self.recipe.arm else None
        models = []
        for covariates, expression in sources:
            coding, terms, clinical = self._clinical(covariates)
            head, scores = None, self._no_scores
            if expression:
                head, scores = classifier or self._auto(outcomes, clinical)
            calls = bool(classifier and expression and not covariates)
            calibration = self._calibrate(scores, clinical, outcomes, self._high_share(calls))
            models.append(Learnt(head, coding, terms, calibration))
        return models

    def scorer(self, new: Patients) -> Callable[[Head], Floats]:
        """Prepares new patients once, for every head that is learnt."""
        values = self.preparation.transform(new.values)
        values = self._correction.apply(values, new.outcomes.study) if self._correction else values
        if self.recipe.arm:
            return lambda head: raw_scores(head, values[:, head.genes])
        standardised = self._learner.blank.standardised(values)
        return lambda head: standardised @ head.classifier.weights

    def _high_share(self, can_call: bool) -> float | None:
        if self.recipe.cut == "call" and can_call:
            return None
        if isinstance(self.recipe.cut, str):
            return 0.5 if self.recipe.cut == "median" else self._event_share
        return self.recipe.cut

    def _calibrate(
        self, scores: Floats, clinical: Floats, outcomes: Outcomes, share: float | None
    ) -> RiskCalibration:
        rows = np.isfinite(scores)
        known = outcomes.rows(rows).until(self._reach)
        return RiskCalibration.fit(scores[rows], clinical[rows], known, self.recipe.horizon, share)

    def _weights(self, outcomes: Outcomes) -> Floats:
        """Early events count most: genes that foretell them differ from those of late ones."""
        weights = 1 / (1 + (outcomes.time / (0.75 * self._reach)) ** 3)
        of_events = weights[outcomes.event]
        return weights * of_events.sum() / (of_events**2).sum()  # as many as they are worth

    def _auto(self, outcomes: Outcomes, clinical: Floats) -> tuple[Head, Floats]:
        known = self._no_scores
        if clinical.size:  # expression then learns what they leave
            known = self._calibrate(known, clinical, outcomes, None).apply(known, clinical).risk
        residuals = RiskSets(outcomes).residuals(known, self._weights(outcomes))
        score, held_out = self._learner.fit(residuals)
        return head_of(score, np.arange(len(score.weights))), held_out

    def _classifier(self, arm: Arm, outcomes: Outcomes) -> tuple[Head, Floats]:
        """It learns from the patients whose class is known, and is calibrated on the others too."""
        classes = outcomes.classes(self.recipe.horizon)
        labelled = replace(self.prepared, labels=classes)

        def head_on(training: Prepared, seed: int) -> Head:
            if not {LOW, HIGH} <= set(training.labels):
                raise InputError(
                    f"{self.recipe.name} needs more training patients with an event by the "
                    "horizon, and more followed that long. Choose another --horizon."
                )
            return dict(fit_heads(self.recipe.steps, [arm], training, seed))[arm]

        scores, rng = np.full(len(classes), np.nan), np.random.default_rng(self.seed)
        for split in k_fold(
            classes - UNKNOWN, np.arange(len(classes)), self.recipe.steps.options.inner_folds, rng
        ):
            head = head_on(labelled.rows(split.train[classes[split.train] != UNKNOWN]), split.seed)
            scores[split.test] = raw_scores(head, labelled.values[split.test][:, head.genes])
            if (classes[np.isfinite(scores)] == HIGH).sum() >= _ENOUGH_TO_CALIBRATE:
                break
        known = np.flatnonzero(classes != UNKNOWN)
        counts, depths = (_rows(part, known) for part in (labelled.counts, labelled.depths))
        return head_on(
            replace(labelled.rows(known), counts=counts, depths=depths), self.seed
        ), scores


def head_of(score: HazardScore, genes: Integers) -> Head:
    return Head(genes, score.means, None, score, np.array([LOW, HIGH]))


def raw_scores(head: Head, selected: Floats) -> Floats:
    """One number a patient from prepared values of a head's genes; higher is worse."""
    return np.diff(head.known_scores(selected), axis=1)[:, 0]


def _coded(
    sheet: pd.DataFrame, covariates: tuple[str, ...]
) -> tuple[ClinicalCoding, ClinicalTerms, Floats]:
    coding = ClinicalCoding.fit(sheet[list(covariates)])
    coded = coding.transform(sheet)
    terms = ClinicalTerms.fit(coded)
    return coding, terms, terms.transform(coded)


def _rows(array: Any, rows: Integers) -> Any:
    return None if array is None else array[rows]
