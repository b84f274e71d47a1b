"""How the classes are spread over the studies, and how well the study alone predicts them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.stats.intervals import Interval, intervals, jackknife
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.stats.splits import k_fold
from cohortwise.wording import some

FOLDS = 5
_MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Confounding:
    """The label beside the batches, which are the studies unless those were divided.

    Attributes
    ----------
    table
        Samples of each class (columns) in each batch (rows).
    scores
        The cross-validated ``auc`` and ``balanced_accuracy`` of a rule that sees only a sample's
        batch. Empty if there are too few labelled samples or classes.
    """

    label: str
    table: pd.DataFrame
    scores: dict[str, Interval]

    @property
    def one_class_batches(self) -> list[str]:
        if self.table.shape[1] < 2:
            return []
        return self.table.index[(self.table > 0).sum(axis=1) == 1].tolist()

    @property
    def is_complete(self) -> bool:
        """Whether no batch allows two classes to be compared."""
        return bool(self.one_class_batches) and (self.table > 0).sum(axis=1).max() == 1

    def lone_classes(self) -> list[str]:
        """Classes that only one batch has, often another study's word for the same thing."""
        found = self.table > 0
        return found.columns[found.sum() == 1].tolist() if found.any(axis=1).sum() > 1 else []


def measure_confounding(labels: pd.Series, batches: pd.Series, seed: int) -> Confounding:
    """Cross the labelled samples' classes with their batches."""
    if labels.nunique() > _MOST_CLASSES:
        raise InputError(
            f'"{labels.name}" has {labels.nunique():,} different values. Name a column of '
            "classes as --label."
        )
    known = labels.notna().to_numpy()
    truth, classes = pd.factorize(labels[known], sort=True)
    batch_of, names = pd.factorize(batches)
    batch_of = batch_of[known]

    def count(rows: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(names), len(classes)), dtype=int)
        np.add.at(counts, (batch_of[rows], truth[rows]), 1)
        return counts

    everyone = np.arange(len(truth))
    table = pd.DataFrame(count(everyone), pd.Index(names, name=batches.name), classes)
    if len(classes) < 2 or table.sum().nlargest(2).min() < FOLDS:
        return Confounding(str(labels.name), table, {})
    shares, folds = np.empty((len(truth), len(classes))), np.empty(len(truth), dtype=int)
    for fold, split in enumerate(k_fold(truth, everyone, FOLDS, np.random.default_rng(seed))):
        counts = count(split.train)
        # Classes weigh equally, as they do in balanced accuracy.
        weights = counts / counts.sum(axis=0).clip(min=1) + 1e-9
        shares[split.test] = (weights / weights.sum(axis=1, keepdims=True))[batch_of[split.test]]
        folds[split.test] = fold
    held_out, scoring = HeldOut(truth, shares.argmax(axis=1), shares, folds, everyone), Scoring()
    scores = intervals(jackknife(held_out, scoring, 1 / FOLDS), held_out, scoring)
    return Confounding(
        str(labels.name), table, {m: scores[m] for m in ("auc", "balanced_accuracy")}
    )


def class_by_batch(table: pd.DataFrame) -> str:
    """A table of counts as lines for a message."""
    lines = [
        f"  {batch}: {some((f'{n} {name}' for name, n in row.items() if n), 6) or 'none'}"
        for batch, row in table.head(12).iterrows()
    ]
    return "\n".join([*lines, *["  ..."] * (len(table) > 12)])
