"""The steps after genes are ranked: take the top ones, scale them, augment, classify."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.classifiers.base import Classifier, log_votes, per_class
from cohortwise.errors import InputError
from cohortwise.model.correction import StudyCorrection
from cohortwise.model.failures import Failures, attempt
from cohortwise.model.preparation import Prepared
from cohortwise.model.recipe import NONE, Arm, Recipe, seeded
from cohortwise.nets.together import together
from cohortwise.preprocess import STEPS
from cohortwise.stats.weights import class_means

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Head:
    """A classifier on some of the prepared genes, best first, and the classes that it saw."""

    genes: Integers
    fill: Floats
    scaler: Any
    classifier: Any
    classes: Integers
    correction: StudyCorrection | None = None

    def scores(self, selected: Floats, n_classes: int, studies: Integers | None = None) -> Floats:
        """Uncalibrated scores of prepared values of its genes: samples x classes."""
        if self.correction and studies is not None:
            selected = self.correction.apply(selected, studies)
        known = self.known_scores(selected)
        scores = np.repeat(known.min(axis=1, keepdims=True), n_classes, axis=1)
        scores[:, self.classes] = known
        return scores

    def known_scores(self, selected: Floats) -> Floats:
        """Scores of only the classes that it saw."""
        if not getattr(self.classifier, "scores_missing_values", False):
            selected = np.where(np.isnan(selected), self.fill, selected)
        scaled = self.scaler.transform(selected) if self.scaler else selected
        scores = _class_scores(self.classifier, scaled, len(self.classes))
        if not np.isfinite(scores).all():
            name = type(self.classifier).__name__
            raise InputError(f"{name} gave scores that are not numbers. Check its parameters.")
        return scores


def fit_heads(
    recipe: Recipe,
    arms: Sequence[Arm],
    training: Prepared,
    seed: int,
    failures: Failures | None = None,
) -> Iterator[tuple[Arm, Head]]:
    """Fit every arm on the same samples. They share one ranking and one fit of each generator.

    An arm that fails is entered in ``failures`` and skipped; without that, it is an error.
    """
    training, correction = training.corrected(recipe.options.correct)
    top = training.ranking(recipe.ranking)[: max(arm.genes for arm in arms)]
    real = training.values[:, top]
    classes, labels = np.unique(training.labels, return_inverse=True)
    # Halfway between the classes, so that a missing gene does not vote for the commonest.
    fill = class_means(real, labels).mean(axis=0)
    standardise = recipe.options.standardise
    scalers = {
        k: None if standardise == "none" else STEPS[standardise]().fit(real[:, :k])
        for k in {arm.genes for arm in arms}
    }
    on_all = recipe.options.augment_on == "all"
    modelled, columns = (training.values, top) if on_all else (real, slice(None))

    def fit_head(arm: Arm, values: Floats, targets: Integers) -> Head | None:
        with attempt([arm], failures):
            scaler, selected = scalers[arm.genes], values[:, : arm.genes]
            classifier = seeded(recipe.classifiers[arm.classifier], seed)
            classifier.fit(scaler.transform(selected) if scaler else selected.copy(), targets)
            genes = top[: arm.genes]
            own = correction.of_genes(genes) if correction else None
            return Head(genes, fill[: arm.genes], scaler, classifier, classes, own)
        return None

    for name in dict.fromkeys(arm.augment for arm in arms):
        augmented, generator = [arm for arm in arms if arm.augment == name], None
        if name != NONE:
            with attempt(augmented, failures):
                generator = _fit_generator(recipe, name, modelled, labels, seed)
        for factor in dict.fromkeys(arm.factor for arm in augmented):
            alike = [arm for arm in augmented if arm.factor == factor]
            values, targets = real, labels
            if generator:
                with attempt(alike, failures):
                    drawn, drawn_labels = generator.sample(generator.added_counts(factor))
                    values = np.vstack([real, drawn[:, columns]])
                    targets = np.concatenate([labels, drawn_labels])
            alike = [arm for arm in alike if arm not in (failures or {})]
            heads = side_by_side(recipe, [partial(fit_head, arm, values, targets) for arm in alike])
            yield from ((arm, head) for arm, head in zip(alike, heads, strict=True) if head)


def side_by_side(recipe: Recipe, calls: Sequence[Callable[[], Result]]) -> list[Result]:
    """A user's classifier gets no company: liblinear, for one, has one seed for all threads."""
    if all(isinstance(given, Classifier) for given in recipe.classifiers.values()):
        return together(calls)
    return [call() for call in calls]


def _fit_generator(recipe: Recipe, name: str, real: Floats, labels: Integers, seed: int) -> Any:
    """An inner fold may hold too little of a class to model; that class then stays as it is."""
    generator = seeded(recipe.generators[name], seed).set_params(balance=recipe.options.balance)
    enough = np.bincount(labels)[labels] >= generator.min_class_size
    return generator.fit(real[enough], labels[enough]) if enough.any() else None


def _class_scores(classifier: Any, values: Floats, n_classes: int) -> Floats:
    """Scores from whichever of scikit-learn's three ways to predict a classifier has."""
    one_a_pair = n_classes > 2 and any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in classifier.get_params().items()
    )
    if hasattr(classifier, "decision_function") and not one_a_pair:
        return per_class(classifier.decision_function(values))
    if hasattr(classifier, "predict_proba"):
        return log_votes(classifier.predict_proba(values))
    return log_votes(np.eye(n_classes)[classifier.predict(values)])
