"""Intervals and paired tests for cross-validated scores.

The variance is the jackknife's over folds, widened as Nadeau and Bengio propose because folds
share training samples. Repeats reuse the same patients, so they do not narrow it. A proportion's
interval is Wilson's, and never narrower than its number of patients allows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.stats.metrics import HeldOut, Scoring, measure
from cohortwise.stats.splits import deal, patients_per_class
from cohortwise.stats.weights import balanced_size

LEVEL, _Z = 0.95, 1.96
_ENOUGH_FOLDS, _PATIENT_BLOCKS = 10, 50


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Jackknifed:
    """A metric on all held-out rows, followed by the same with each block left out."""

    values: Floats
    inflation: float

    @property
    def estimate(self) -> float:
        return float(self.values[0])

    def __sub__(self, other: "Jackknifed") -> "Jackknifed":
        return Jackknifed(self.values - other.values, self.inflation)

    def spread(self) -> tuple[float, int]:
        """The standard error and its degrees of freedom."""
        others = self.values[1:][np.isfinite(self.values[1:])]
        if len(others) < 2:
            return np.inf, 1
        return float(np.sqrt((len(others) - 1) * others.var() * self.inflation)), len(others) - 1

    def errors_in_margin(self) -> float:
        """Student's t for the number of blocks."""
        return float(stdtrit(self.spread()[1], (1 + LEVEL) / 2))

    def margin(self) -> float:
        return self.spread()[0] * self.errors_in_margin()

    def interval(self) -> Interval:
        """Student's interval, which suits a difference."""
        return Interval(self.estimate, self.estimate - self.margin(), self.estimate + self.margin())

    def p_value(self) -> float:
        """Two-sided, against zero."""
        error, freedom = self.spread()
        if abs(self.estimate) < 1e-9:
            return 1.0
        return float(2 * stdtr(freedom, -abs(self.estimate) / max(error, 1e-12)))


def jackknife(held_out: HeldOut, scoring: Scoring, overlap: float) -> dict[str, Jackknifed]:
    """Every metric with its leave-a-block-out values.

    ``overlap`` is the smaller of a split's two sides as a share of both. Studies are blocks
    however few they are. Other folds, when too few to show their variance, give way to blocks of
    patients. A single test set's interval is that of the one fitted model.
    """
    blocks, n_blocks = held_out.fold, len(np.unique(held_out.fold))
    inflation = n_blocks * (max(1 / n_blocks, overlap) + overlap / (1 - overlap))
    if n_blocks < _ENOUGH_FOLDS and not scoring.equal_folds:
        blocks = deal(held_out.truth, held_out.patient, _PATIENT_BLOCKS, np.random.default_rng(0))
        inflation = 1 if n_blocks == 1 else 1 + 1 / (1 - overlap)
    kept = [blocks != block for block in np.unique(blocks)]
    weights = np.array([np.ones(len(blocks)), *(keep for keep in kept if keep.any())])
    found = measure(held_out, scoring, weights)
    if scoring.equal_folds and (paired := _in_mixed_folds(held_out)).any():
        # Leaving out a study of one class cannot move the AUC, which is no sign that it is steady.
        found["auc"][1:][weights[1:, paired].all(axis=1)] = np.nan
    return {name: Jackknifed(values, inflation) for name, values in found.items()}


def intervals(
    metrics: dict[str, Jackknifed], held_out: HeldOut, scoring: Scoring
) -> dict[str, Interval]:
    """The interval of each metric, within the values that it can take."""
    most_trials = _independent_trials(held_out, scoring)
    found = {}
    for name, metric in metrics.items():
        estimate, margin = metric.estimate, metric.margin()
        # A few studies can agree by luck, so even the patients' own error gets their t.
        worth = (_Z / metric.errors_in_margin()) ** 2 if scoring.equal_folds else 1
        trials = {key: worth * number for key, number in most_trials.items()}
        if not np.isfinite(estimate):
            found[name] = Interval(np.nan, np.nan, np.nan)
        elif name == "brier":
            # On the log scale, and with room for one confident mistake that was not seen.
            worst = 1.0 if held_out.probabilities.shape[1] == 2 else 2.0
            factor = np.exp(min(margin / max(estimate, 1e-12), 50))
            high = max(estimate * factor, estimate + (worst - estimate) / (trials["accuracy"] + 1))
            found[name] = Interval(estimate, estimate / factor, min(high, worst))
        elif name == "kappa":
            _, low, high = wilson((1 + estimate) / 2, trials["balanced_accuracy"], margin / 2)
            found[name] = Interval(estimate, 2 * low - 1, 2 * high - 1)
        else:
            found[name] = wilson(estimate, trials[name], margin)
    return found


def wilson(share: float, trials: float, margin: float = 0.0) -> Interval:
    """The interval of a share of so many trials, or of fewer if that gives a wider ``margin``."""
    share = float(np.clip(share, 0, 1))
    if not np.isfinite(margin):
        return Interval(share, 0.0, 1.0)
    # Wilson's z^2 / n, for the n that gives the observed margin
    width = max(margin**2 / max(share * (1 - share), 1e-9), _Z**2 / trials)
    centre = (share + width / 2) / (1 + width)
    half = np.sqrt(width * share * (1 - share) + width**2 / 4) / (1 + width)
    return Interval(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def _independent_trials(held_out: HeldOut, scoring: Scoring) -> dict[str, float]:
    """The number of coin tosses that would pin each metric down as well as these patients can."""
    everyone = len(np.unique(held_out.patient))
    balanced = _balanced_size(held_out.truth, held_out.patient)
    cases = controls = called = cleared = balanced
    if scoring.positive is not None:
        cases, controls, called, cleared = (
            max(len(np.unique(held_out.patient[(labels == scoring.positive) == side])), 1)
            for labels in (held_out.truth, held_out.predicted)
            for side in (True, False)
        )
    return {
        "auc": _auc_trials(held_out),
        "balanced_accuracy": balanced,
        "accuracy": everyone,
        "pr_auc": cases,
        "sensitivity": cases,
        "specificity": controls,
        "ppv": min(called, balanced),
        "npv": cleared,
        "f1_macro": balanced,
        "f1_micro": everyone,
    }


def _auc_trials(held_out: HeldOut) -> float:
    """What the Mann-Whitney variance at chance allows, and at most one toss for two pairs.

    Small folds hold few pairs, and models that share their training samples err together.
    """
    paired = _in_mixed_folds(held_out)
    fold = held_out.fold if paired.any() else np.zeros_like(held_out.fold)
    rows = paired if paired.any() else ~paired
    truth, patients = held_out.truth[rows], held_out.patient[rows]
    counts = np.zeros((fold.max() + 1, truth.max() + 1))
    np.add.at(counts, (fold[rows], truth), 1)
    pairs = (counts.sum(axis=1) ** 2 - (counts**2).sum(axis=1)).sum() / 2
    distinct_pairs = pairs * len(np.unique(patients)) / len(patients)
    return max(min(0.75 * _balanced_size(truth, patients), distinct_pairs / 2), 0.5)


def _balanced_size(truth: Integers, patients: Integers) -> float:
    """The size of a cohort with equal classes that would be as informative."""
    per_class = patients_per_class(truth, patients)
    return balanced_size(per_class[per_class > 0])


def _in_mixed_folds(held_out: HeldOut) -> Mask:
    """The rows whose fold holds more than one class."""
    n_classes = np.bincount(
        np.unique(np.column_stack([held_out.fold, held_out.truth]), axis=0)[:, 0]
    )
    return n_classes[held_out.fold] > 1
