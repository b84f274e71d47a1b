"""Kaplan-Meier curves, and the log-rank test between them."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import CensoredData, ecdf

from cohortwise.arrays import Floats, Integers
from cohortwise.stats.survival.outcomes import Outcomes


@dataclass(frozen=True, eq=False)
class Curve:
    """The share free of an event from each time on, with its 95% log-log band."""

    time: Floats
    at_risk: Integers
    survival: Floats
    low: Floats
    high: Floats

    def at(self, times: Any, *, just_before: bool = False) -> Any:
        return np.r_[1.0, self.survival][self._steps_until(times, just_before)]

    def band_at(self, time: float) -> tuple[float, float]:
        step = self._steps_until(time, False)
        return np.r_[np.nan, self.low][step], np.r_[np.nan, self.high][step]

    def area(self, horizon: float) -> float:
        """The mean time free of an event, up to the horizon."""
        edges = np.r_[0, self.time[self.time < horizon], horizon]
        return float(np.diff(edges) @ np.r_[1.0, self.survival][: len(edges) - 1])

    def median(self) -> tuple[float, float, float]:
        """The median time and its interval; NaN where a curve does not fall to one half."""
        return self._halved(self.survival), self._halved(self.low), self._halved(self.high)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(vars(self))

    def _steps_until(self, times: Any, just_before: bool) -> Any:
        return np.searchsorted(self.time, times, side="left" if just_before else "right")

    def _halved(self, shares: Floats) -> float:
        # A curve that rests at exactly one half has its median in the middle of that stretch.
        reached, passed = (self.time[shares < 0.5 + slack][:1] for slack in (1e-9, -1e-9))
        return float(np.r_[reached, passed].mean()) if len(reached) else np.nan


def kaplan_meier(outcomes: Outcomes) -> Curve:
    """The curve of all these patients together."""
    curve = ecdf(CensoredData.right_censored(outcomes.time, ~outcomes.event)).sf
    with warnings.catch_warnings(action="ignore"):  # a curve has no band at 0 or 1
        band = curve.confidence_interval(method="log-log")
    at_risk = len(outcomes) - np.searchsorted(np.sort(outcomes.time), curve.quantiles)
    shares = (part.probabilities for part in (curve, band.low, band.high))
    return Curve(curve.quantiles, at_risk, *shares)


def follow_up(outcomes: Outcomes) -> Curve:
    """The share still under observation, had there been no events."""
    return kaplan_meier(Outcomes(outcomes.time, ~outcomes.event, outcomes.study))


class LogRank(NamedTuple):
    """``z`` is above zero when the last group has more events than its share."""

    chi_square: float
    p: float
    z: float


def log_rank(outcomes: Outcomes, groups: Integers) -> LogRank:
    """Compare groups, coded from 0, within each study."""
    members = np.eye(groups.max() + 1)[groups]
    excess, variance = np.zeros(members.shape[1]), np.zeros((members.shape[1],) * 2)
    for study in np.unique(outcomes.study):
        own = outcomes.study == study
        times, step = np.unique(outcomes.time[own], return_inverse=True)
        leaving, events = np.zeros((2, len(times), members.shape[1]))
        np.add.at(leaving, step, members[own])
        np.add.at(events, step, members[own] * outcomes.event[own, None])
        at_risk = leaving[::-1].cumsum(axis=0)[::-1]
        n, d = at_risk.sum(axis=1), events.sum(axis=1)
        shares, spread = at_risk / n[:, None], d * (n - d) / np.maximum(n - 1, 1)
        excess += events.sum(axis=0) - d @ shares
        variance += np.diag(spread @ shares) - (shares.T * spread) @ shares
    if not (freedom := np.linalg.matrix_rank(variance, tol=1e-9)):
        return LogRank(0.0, np.nan, 0.0)
    chi_square = float(excess @ np.linalg.pinv(variance, rcond=1e-10) @ excess)
    z = excess[-1] / np.sqrt(max(variance[-1, -1], 1e-12))
    return LogRank(chi_square, float(chdtrc(freedom, chi_square)), float(z))
