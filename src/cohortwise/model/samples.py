"""What models are fitted on. It stands apart so that ``inspect`` need not import scikit-learn."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from cohortwise.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Samples:
    """Labelled samples as arrays. Labels, patients and studies are codes from 0."""

    values: Floats
    labels: Integers
    patients: Integers
    studies: Integers
    clinical: pd.DataFrame
    n_classes: int
    positive: int | None

    def rows(self, rows: Integers) -> Self:
        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            patients=self.patients[rows],
            studies=self.studies[rows],
            clinical=self.clinical.iloc[rows],
        )
