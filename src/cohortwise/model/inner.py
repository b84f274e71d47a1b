"""Cross-validation within the training samples, which calibration and every choice rest on."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.model.failures import Failures, attempt
from cohortwise.model.head import fit_heads, side_by_side
from cohortwise.model.preparation import Prepared
from cohortwise.model.recipe import Arm, Recipe
from cohortwise.stats.splits import Split, deal, k_fold, leave_one_out

# A slope and a few offsets are known well enough by then, so further inner folds are skipped.
ENOUGH_TO_CALIBRATE, _ENOUGH_OF_A_CLASS = 300, 50


def held_out_scores(
    recipe: Recipe, arms: Sequence[Arm], training: Prepared, splits: Sequence[Split], n_classes: int
) -> tuple[Integers, dict[Arm, Floats], Failures]:
    """The samples that were held out in an inner fold, each arm's scores of them, and failures.

    An arm that fails in any fold has no scores at all.

    Genes are ranked afresh in each fold: scores of samples that helped to choose the genes would
    make every probability too sure. Here limma on the prepared values stands in for voom and
    DESeq2, which choose much the same genes at many times the cost.
    """

    def fold(split: Split) -> tuple[dict[Arm, Floats], Failures]:
        values, studies = training.values[split.test], training.studies[split.test]
        scores, failed = dict[Arm, Floats](), Failures()
        for arm, head in fit_heads(recipe, arms, training.rows(split.train), split.seed, failed):
            with attempt([arm], failed):
                scores[arm] = head.scores(values[:, head.genes], n_classes, studies)
        return scores, failed

    folds = side_by_side(recipe, [partial(fold, split) for split in splits])
    failures = {arm: failed[arm] for arm in arms for _, failed in folds if arm in failed}
    stacked = {
        arm: np.vstack([np.empty((0, n_classes)), *(scores[arm] for scores, _ in folds)])
        for arm in arms
        if arm not in failures
    }
    scored = np.concatenate([np.empty(0, dtype=int), *(split.test for split in splits)])
    return scored, stacked, failures


def inner_splits(recipe: Recipe, training: Prepared, patients: Integers, seed: int) -> list[Split]:
    """Whole studies are held out for a model that is to meet new ones, if each class allows."""
    labels, n_folds = training.labels, recipe.options.inner_folds
    if not n_folds:
        return []
    rng = np.random.default_rng(seed)
    if recipe.for_new_studies:
        blocks = deal(labels, training.studies, n_folds, rng)
        by_study = list(_usable(leave_one_out(blocks, patients, rng), labels))
        tested = np.unique([label for split in by_study for label in labels[split.test]])
        if 2 * len(tested) > len(np.unique(labels)):
            return by_study
    splits, counts = [], np.zeros(labels.max() + 1)
    wanted = np.minimum(np.bincount(labels), _ENOUGH_OF_A_CLASS)
    for split in _usable(k_fold(labels, patients, n_folds, rng), labels):
        splits.append(split)
        counts += np.bincount(labels[split.test], minlength=len(counts))
        if counts.sum() >= ENOUGH_TO_CALIBRATE and (counts >= wanted).all():
            break
    return splits


def _usable(splits: list[Split], labels: Integers) -> Iterator[Split]:
    """A class that a fold never saw says nothing about how sure to be."""
    for split in splits:
        known = split.test[np.isin(labels[split.test], labels[split.train])]
        if len(known) and len(np.unique(labels[split.train])) > 1:
            yield Split(split.train, known, split.seed)
