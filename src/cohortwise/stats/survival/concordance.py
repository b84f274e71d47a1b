"""How well risks order patients: Harrell's C-index, and the AUC at a time."""

from dataclasses import dataclass

import numpy as np

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.stats.survival.curves import follow_up
from cohortwise.stats.survival.outcomes import Outcomes


@dataclass(frozen=True, eq=False)
class Concordance:
    """A share of pairs in the right order, and how far each patient moves it."""

    estimate: float
    influence: Floats

    @property
    def error(self) -> float:
        """The standard error, were the risks fixed in advance."""
        return float(np.linalg.norm(self.influence))

    def __sub__(self, other: "Concordance") -> "Concordance":
        return Concordance(self.estimate - other.estimate, self.influence - other.influence)


def c_index(outcomes: Outcomes, risks: Floats) -> Concordance:
    """Of the pairs in which one is known to fail first, the share where it has the higher risk."""
    cases, time = np.flatnonzero(outcomes.event), outcomes.time
    outlived = (time > time[cases, None]) | ((time == time[cases, None]) & ~outcomes.event)
    return _concordance(outcomes, risks, cases, outlived, np.ones(len(time)))


def auc_at(outcomes: Outcomes, risks: Floats, time: float) -> Concordance:
    """Patients with an event by this time against those known to be free of one.

    Each stands for the like patients of its study who were censored before (Uno et al. 2007).
    """
    known, weights = outcomes.until(time), np.ones(len(outcomes))
    for study in np.unique(outcomes.study):
        own = outcomes.study == study
        followed = follow_up(outcomes.rows(own)).at(known.time[own], just_before=True)
        weights[own] = 1 / np.maximum(followed, 1e-9)
    spared = (outcomes.time >= time) & ~known.event
    return _concordance(outcomes, risks, np.flatnonzero(known.event), spared[None], weights)


def _concordance(
    outcomes: Outcomes, risks: Floats, cases: Integers, rivals: Mask, weights: Floats
) -> Concordance:
    pairs = rivals & (outcomes.study == outcomes.study[cases, None])

    def by_patient(marked: Mask) -> Floats:
        totals = np.einsum("ij,i->j", marked, weights[cases])
        totals[cases] += np.einsum("ij,j->i", marked, weights)
        return totals * weights

    compared, own = by_patient(pairs), risks[cases, None]
    if not compared.any():
        return Concordance(np.nan, np.full(len(risks), np.nan))
    right = (by_patient(pairs & (own > risks)) + by_patient(pairs & (own >= risks))) / 2
    estimate = right.sum() / compared.sum()
    return Concordance(float(estimate), (right - estimate * compared) / (compared.sum() / 2))
