"""Fill missing values from the training samples."""

from typing import Any

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.preprocess.base import FiniteStep
from cohortwise.stats.moments import gene_means, gene_quantiles


class Impute(FiniteStep):
    """Replace a missing value by the gene's training ``median`` or ``mean``.

    A gene that is missing in every training sample is filled with zero.
    """

    def __init__(self, strategy: str = "median") -> None:
        self.strategy = strategy

    def _fit(self, values: Floats, y: Any) -> None:
        if self.strategy not in ("median", "mean"):
            raise InputError(f'Impute by "median" or "mean", not "{self.strategy}".')
        by_median = self.strategy == "median"
        centres = gene_quantiles(values, (0.5,))[0] if by_median else gene_means(values)
        self.fill_ = np.nan_to_num(centres)

    def _learn(self, X: Any, y: Any) -> Floats:
        values = super()._learn(X, y)
        self.notes_: list[str] = []
        if (missing := np.isnan(values)).any():
            self.notes_.append(
                f"Filled {missing.sum():,} missing values with the gene's training "
                f"{self.strategy}, starting with {self._locate(X, missing)}."
            )
        return values

    def _transform(self, values: Floats) -> Floats:
        filled = values.copy(order="K")
        if (missing := np.isnan(filled)).any():
            np.copyto(filled, self.fill_, where=missing)
        return filled
