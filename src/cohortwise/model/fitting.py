"""Everything that is learnt from one set of training samples, for any number of arms."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.classifiers.base import Classifier
from cohortwise.model.adaptation import Adapter
from cohortwise.model.calibration import Calibration, calibrate, uncalibrated
from cohortwise.model.clinical import ClinicalCoding
from cohortwise.model.failures import attempt, fatal
from cohortwise.model.head import Head, fit_heads
from cohortwise.model.inner import held_out_scores, inner_splits
from cohortwise.model.preparation import Preparation, Prepared, prepare
from cohortwise.model.recipe import Arm, Recipe
from cohortwise.model.samples import Samples
from cohortwise.stats.metrics import stated_prior
from cohortwise.stats.study_effects import without_studies


class Fit:
    """Prepares the training samples, then cross-validates every arm within them.

    Parameters
    ----------
    tolerant
        Enter an arm that fails in ``failures`` and go on without it. Otherwise it is an error.
    prepared
        What :func:`prepare` gives for this recipe and these samples, if it is at hand.

    Attributes
    ----------
    calibrations
        For each arm that works, what turns its scores into probabilities and calls.
    """

    def __init__(
        self,
        recipe: Recipe,
        arms: Sequence[Arm],
        training: Samples,
        seed: int,
        *,
        tolerant: bool = False,
        prepared: tuple[Preparation, Prepared] | None = None,
    ) -> None:
        self.recipe, self.training, self.seed = recipe, training, seed
        self.preparation, self.prepared = prepared or prepare(
            recipe, training.values, training.labels, training.studies
        )
        self.coding = ClinicalCoding.fit(training.clinical)
        splits = inner_splits(recipe, self.prepared, training.patients, seed)
        scored, self._scores, self.failures = held_out_scores(
            recipe, arms, self.prepared, splits, training.n_classes
        )
        if self.failures and not tolerant:
            raise fatal(self.failures)
        self._labels, self._studies = training.labels[scored], training.studies[scored]
        self._clinical = self.coding.transform(training.clinical)[scored]
        self.calibrations = {arm: self.calibration(arm) for arm in self._scores}

    @cached_property
    def preferences(self) -> list[Arm]:
        """The candidates by their inner loss; then, to fall back on, what else was asked for."""
        candidates = [arm for arm in self.calibrations if arm in self.recipe.candidates]
        others = [arm for arm in self.recipe.asked if arm in self.calibrations]
        return list(dict.fromkeys([*sorted(candidates, key=self.inner_loss), *others]))

    @cached_property
    def chosen(self) -> Arm:
        """The candidate with the lowest class-balanced Brier score in the inner folds."""
        if not self.preferences:
            raise fatal(self.failures)
        return self.preferences[0]

    def heads(self, arms: Sequence[Arm]) -> Iterator[tuple[Arm, Head]]:
        """Fit these arms on all the training samples. One that fails is an error."""
        if failed := {arm: self.failures[arm] for arm in arms if arm in self.failures}:
            raise fatal(failed)
        return fit_heads(self.recipe, arms, self.prepared, self.seed)

    def working_heads(self, arms: Sequence[Arm]) -> Iterator[tuple[Arm, Head]]:
        """Like :meth:`heads`, but an arm that fails is entered in ``failures`` and skipped."""
        if working := [arm for arm in arms if arm not in self.failures]:
            yield from fit_heads(self.recipe, working, self.prepared, self.seed, self.failures)

    def chosen_head(self) -> tuple[Arm, Head]:
        """The chosen arm fitted on all the training samples or, should that fail, the next best."""
        for arm in dict.fromkeys([self.chosen, *self.preferences]):
            for _, head in self.working_heads([arm]):
                with attempt([arm], self.failures):
                    head.known_scores(self.prepared.values[:, head.genes])
                    self.chosen = arm
                    return arm, head
        raise fatal(self.failures)

    def calibration(
        self, arm: Arm, *, expression: bool = True, clinical: bool = True, adapted: bool = False
    ) -> Calibration:
        """Calibrate an arm on its scores, the clinical variables, or both.

        ``adapted`` is for batches that have had their offset removed.
        """
        options, positive = self.recipe.options, self.training.positive
        sizes = np.bincount(self.training.labels, minlength=self.training.n_classes)
        prior = sizes / sizes.sum()
        if options.prevalence and positive is not None:
            prior = stated_prior(options.prevalence, positive)
        if not len(self._labels):
            # Ours weigh the classes equally; a user's own has learnt their shares.
            balanced = isinstance(self.recipe.classifiers[arm.classifier], Classifier)
            offsets = np.zeros(len(sizes)) if balanced else -np.log(np.maximum(sizes, 1))
            return uncalibrated(offsets, self._clinical.shape[1], prior)
        scores = self._inner_scores(arm, adapted) * expression
        variables, cases = self._clinical * clinical, self._labels == positive
        fitted = calibrate(scores, variables, self._labels, prior)
        if options.sensitivity and positive is not None and cases.any():
            wanted = options.sensitivity
            return fitted.for_sensitivity(wanted, positive, scores[cases], variables[cases])
        return fitted

    def adapter(self, arm: Arm, head: Head) -> Adapter:
        """What it takes to move a new batch onto this arm's training data."""
        genes = self.prepared.values[:, head.genes], self.training.labels, self.training.studies
        n_classes = self.training.n_classes
        scores = head.scores(genes[0], n_classes, genes[2]), *genes[1:]
        if set(self._labels) == set(self.training.labels):
            scores = self._scores[arm], self._labels, self._studies
        return Adapter.fit(genes, scores)

    def inner_loss(self, arm: Arm) -> float:
        """The inner Brier score; for new studies, the mean of the frozen and the adapted one."""
        if arm not in self.calibrations:
            return np.inf
        if not len(self._labels):
            return 0.0
        ways = [(self.calibrations[arm], self._scores[arm])]
        if self.recipe.for_new_studies and len(np.unique(self._studies)) > 1:
            ways.append((self.calibration(arm, adapted=True), self._inner_scores(arm, True)))
        return float(np.mean([c.balanced_brier(s, self._clinical, self._labels) for c, s in ways]))

    def _inner_scores(self, arm: Arm, adapted: bool) -> Floats:
        scores = self._scores[arm]
        return without_studies(scores, self._labels, self._studies) if adapted else scores
