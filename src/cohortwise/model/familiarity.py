"""Whether a new sample looks like those that a model was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortwise.arrays import Floats, Mask
from cohortwise.preprocess import STEPS

# One gene that is nearly constant in training must not make a sample strange on its own.
_FURTHEST = 6.0


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Distance from the training mean, as the root mean square z-score of the model's genes."""

    centre: Floats
    spread: Floats
    limit: float

    @classmethod
    def fit(cls, selected: Floats) -> Self:
        n = len(selected)
        centre, spread = selected.mean(axis=0), np.maximum(selected.std(axis=0), 1e-9)
        # Each training sample's z-score among the others alone, as a new sample's would be
        squares = ((selected - centre) / spread) ** 2
        apart = n * squares / np.maximum(n - 1 - squares, 1e-9)
        logs = np.log(np.sqrt(np.minimum(apart, _FURTHEST**2).mean(axis=1)) + 1e-9)
        low, high, extreme = np.quantile(logs, [0.25, 0.75, 0.98])
        return cls(centre, spread, float(np.exp(max(high + 2 * (high - low), extreme))))

    def matched(self, batch: Floats) -> Floats:
        """A batch given the training mean and spread in each gene."""
        scaled = STEPS["zscore"]().fit_transform(batch)
        return scaled * self.spread + self.centre

    def distances(self, selected: Floats, measured: Mask) -> Floats:
        """Each sample's distance on the genes that it has; above 1 is past the limit."""
        squares = np.minimum(((selected - self.centre) / self.spread) ** 2, _FURTHEST**2)
        mean = np.where(measured, squares, 0).sum(axis=1) / np.maximum(measured.sum(axis=1), 1)
        return np.sqrt(mean) / self.limit
