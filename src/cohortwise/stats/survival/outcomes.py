"""Follow-up as arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cohortwise.arrays import Floats, Integers, Mask

UNKNOWN, LOW, HIGH = -1, 0, 1


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each patient's time, whether it ended in an event, and the code of its study.

    Patients are only ever compared within a study, whose baseline hazard is its own.
    """

    time: Floats
    event: Mask
    study: Integers

    def __len__(self) -> int:
        return len(self.time)

    def rows(self, rows: Any) -> Self:
        return type(self)(self.time[rows], self.event[rows], self.study[rows])

    def pooled(self) -> Self:
        return type(self)(self.time, self.event, np.zeros_like(self.study))

    def until(self, horizon: float) -> Self:
        """Follow-up cut off at the horizon."""
        happened = self.event & (self.time <= horizon)
        return type(self)(np.minimum(self.time, horizon), happened, self.study)

    def classes(self, horizon: float) -> Integers:
        """``HIGH`` for an event by the horizon, ``LOW`` for none, ``UNKNOWN`` if lost before."""
        followed = np.where(self.time >= horizon, LOW, UNKNOWN)
        return np.where(self.until(horizon).event, HIGH, followed)
