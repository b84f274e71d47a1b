"""Cox regression with Efron's ties, a baseline for each study, and an optional ridge penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.stats.survival.curves import kaplan_meier
from cohortwise.stats.survival.outcomes import Outcomes

_MOST_STEPS, _MOST_HALVINGS = 40, 20


class RiskSets:
    """Who was at risk at each event. Arguments and results are in the patients' own order.

    ``weights`` holds one for each patient, as a function of its time. Only events' are read.
    """

    def __init__(self, outcomes: Outcomes) -> None:
        # Within a study the latest come first, and at one time the events last. So those at risk
        # at an event, and the events tied with it, are runs that end in the same place.
        self._order = np.lexsort((outcomes.event, -outcomes.time, outcomes.study))
        ordered = outcomes.rows(self._order)
        new_study = np.diff(ordered.study, prepend=-1) != 0
        new_time = new_study | (np.diff(ordered.time, prepend=-1) != 0)
        new_tie = new_time | np.diff(ordered.event, prepend=False)
        events = np.flatnonzero(ordered.event)
        self._events, self._n = events, len(outcomes)
        self._first = _runs(new_study)[0][events]
        self._tie, self._end = (edge[events] for edge in _runs(new_tie))
        self._gone = (events - self._tie) / (self._end - self._tie)
        self.failed = self._order[events]

    def totals(self, terms: Floats) -> Floats:
        """For each event, the sum of patients x terms over those at risk."""
        sums = np.zeros((self._n + 1, terms.shape[1]))
        np.cumsum(terms[self._order], axis=0, out=sums[1:])
        tied = sums[self._end] - sums[self._tie]
        return np.asarray(sums[self._end] - sums[self._first] - self._gone[:, None] * tied)

    def hazards(self, log_risks: Floats) -> Floats:
        """The step of the cumulative baseline hazard at each event."""
        return 1 / np.maximum(self.totals(np.exp(log_risks)[:, None])[:, 0], 1e-300)

    def expected(self, log_risks: Floats, weights: Floats) -> Floats:
        """The weight of events that the model expects of each patient."""
        steps = weights[self.failed] * self.hazards(log_risks)
        edges = np.concatenate([self._first, self._tie, self._end])
        changes = np.concatenate([steps, -self._gone * steps, (self._gone - 1) * steps])
        exposure = np.empty(self._n)
        exposure[self._order] = np.bincount(edges, changes, self._n + 1).cumsum()[:-1]
        return exposure * np.exp(log_risks)

    def residuals(self, log_risks: Floats, weights: Floats) -> Floats:
        """Martingale residuals: the slope of the log likelihood in each patient's log risk."""
        residuals = -self.expected(log_risks, weights)
        residuals[self.failed] += weights[self.failed]
        return residuals

    def information(self, terms: Floats, log_risks: Floats, weights: Floats) -> Floats:
        means = self.totals(terms * np.exp(log_risks)[:, None]) * self.hazards(log_risks)[:, None]
        squares = (terms.T * self.expected(log_risks, weights)) @ terms
        return squares - (means.T * weights[self.failed]) @ means

    def log_likelihood(self, log_risks: Floats) -> float:
        return float((log_risks[self.failed] + np.log(self.hazards(log_risks))).sum())


@dataclass(frozen=True, eq=False)
class CoxFit:
    coefficients: Floats
    information: Floats
    log_likelihood: float

    @property
    def errors(self) -> Floats:
        """Standard errors. One that is huge marks a coefficient on its way to infinity."""
        return np.sqrt(np.abs(np.diag(np.linalg.inv(self.information))))


def fit_cox(sets: RiskSets, terms: Floats, penalty: Floats | float = 0.0) -> CoxFit:
    """Newton's method on patients x terms; ``penalty`` is the precision of a normal prior."""
    terms, ones = terms - terms.mean(axis=0), np.ones(len(terms))
    prior = np.diag(np.broadcast_to(penalty + 1e-12, terms.shape[1]))

    def objective(tried: Floats) -> float:
        if np.ptp(log_risks := terms @ tried) > 100:  # the running sums would lose the small risks
            return -np.inf
        return sets.log_likelihood(log_risks) - tried @ prior @ tried / 2

    coefficients = np.zeros(terms.shape[1])
    best = objective(coefficients)
    for _ in range(_MOST_STEPS):
        log_risks = terms @ coefficients
        slope = terms.T @ sets.residuals(log_risks, ones) - prior @ coefficients
        information = sets.information(terms, log_risks, ones) + prior
        step = np.linalg.solve(information, slope)
        if step @ slope < 1e-13:
            break
        for _ in range(_MOST_HALVINGS):
            if (reached := objective(coefficients + step)) >= best - 1e-10:
                break
            step /= 2
        else:
            break
        coefficients, best = coefficients + step, reached
    return CoxFit(coefficients, information, best)


def proportional_hazards_p(outcomes: Outcomes, terms: Floats, fit: CoxFit) -> Floats:
    """For each term, Grambsch and Therneau's score test that its effect does not drift in time.

    Time is on the Kaplan-Meier scale.
    """
    sets, terms = RiskSets(outcomes), terms - terms.mean(axis=0)
    log_risks = terms @ fit.coefficients
    clock = 1 - kaplan_meier(outcomes).at(outcomes.time, just_before=True)
    clock -= clock[outcomes.event].mean()
    drift = terms.T @ sets.residuals(log_risks, clock)
    shared, own = (sets.information(terms, log_risks, clock**power) for power in (1, 2))
    variances = np.diag(own - shared @ np.linalg.solve(fit.information, shared))
    return chdtrc(1, drift**2 / np.where(variances > 1e-10, variances, np.nan))


def _runs(starts: Mask) -> tuple[Integers, Integers]:
    """Where each position's run begins, and where it ends."""
    edges, run = np.append(np.flatnonzero(starts), len(starts)), np.cumsum(starts)
    return edges[run - 1], edges[run]
