"""Numbers of samples: those read off a forecast, and that of a validation cohort."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.stats.intervals import wilson
from cohortwise.stats.weights import balanced_size

LEVEL_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class Band:
    """A score with its 90% band, at ascending numbers of training samples."""

    sizes: Integers
    estimate: Floats
    low: Floats
    high: Floats

    def at(self, size: float) -> tuple[float, float, float]:
        estimate, low, high = (
            float(np.interp(size, self.sizes, line))
            for line in (self.estimate, self.low, self.high)
        )
        return estimate, low, high

    def needed(self, target: float) -> tuple[int | None, int | None, int | None]:
        """The size that reaches a target, and its range; None where no size here does."""
        size, fewest, most = (
            _from_then_on(self.sizes, line >= target)
            for line in (self.estimate, self.high, self.low)
        )
        return size, fewest, most

    def levels_off(self) -> int | None:
        """The size from which doubling adds less than ``LEVEL_GAIN``."""
        known = 2 * self.sizes <= self.sizes[-1]
        gains = np.interp(2 * self.sizes, self.sizes, self.estimate) - self.estimate
        return _from_then_on(self.sizes[known], gains[known] < LEVEL_GAIN)


def round_sizes(smallest: float, largest: float) -> Integers:
    """The numbers of two significant digits that span this range."""
    every = np.unique(np.outer(10 ** np.arange(12), np.arange(1, 100)))
    return every[np.searchsorted(every, smallest) : np.searchsorted(every, largest) + 1]


def validation_size(metric: str, score: float, width: float, shares: Floats) -> int:
    """New patients that give a fixed model's score a 95% Wilson interval of this full width."""

    def excess(trials: float) -> float:
        _, low, high = wilson(score, trials)
        return high - low - width

    # What a patient is worth in coin tosses, as in the intervals that evaluate reports
    worth = {"accuracy": 1, "auc": 0.75 * balanced_size(shares)}.get(metric, balanced_size(shares))
    return int(np.ceil(brentq(excess, 1e-3, 1e9) / worth))


def _from_then_on(sizes: Integers, holds: Mask) -> int | None:
    lasting = np.logical_and.accumulate(holds[::-1])[::-1]
    return int(sizes[lasting][0]) if lasting.any() else None
