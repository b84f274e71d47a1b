"""From a raw score and clinical variables to a risk, a group and a probability."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import erfcx
from scipy.stats import rankdata

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.stats.survival.cox import RiskSets, fit_cox
from cohortwise.stats.survival.outcomes import Outcomes

# Precisions of normal priors: for an SD of the score, and for each clinical term
_SCORE_PENALTY, _CLINICAL_PENALTY = 1.0, 4.0
_FURTHEST_CLINICAL = 2.0  # four SDs
_MOST_KNOTS = 41


class Risks(NamedTuple):
    """``risk`` is the log hazard ratio against the average training patient."""

    risk: Floats
    high: Mask
    probability: Floats

    def rows(self, rows: Any) -> "Risks":
        return Risks(self.risk[rows], self.high[rows], self.probability[rows])

    def columns(self) -> dict[str, Any]:
        groups = np.where(self.high, "high", "low").astype(object)
        return {"risk": self.risk, "group": groups, "probability": self.probability}


@dataclass(frozen=True, eq=False)
class ClinicalTerms:
    """Each coded variable as it is and, for a number, as its rank: nodes and sizes are skewed."""

    columns: list[int]
    knots: list[Floats]

    @classmethod
    def fit(cls, coded: Floats) -> Self:
        columns = [i for i, column in enumerate(coded.T) if len(np.unique(column)) > 3]
        knots = []
        for column in coded.T[columns]:
            ranks = (rankdata(column) - 0.5) / len(column) - 0.5
            points = np.unique(np.column_stack([column, np.sqrt(3) * ranks]), axis=0)
            kept = np.unique(np.linspace(0, len(points) - 1, _MOST_KNOTS).round().astype(int))
            knots.append(points[kept].T)
        return cls(columns, knots)

    def transform(self, coded: Floats) -> Floats:
        ranks = [np.interp(coded[:, i], *k) for i, k in zip(self.columns, self.knots, strict=True)]
        return np.column_stack([np.clip(coded, -_FURTHEST_CLINICAL, _FURTHEST_CLINICAL), *ranks])


@dataclass(frozen=True, eq=False)
class RiskCalibration:
    """A Cox model of held-out scores and clinical terms, so that all folds share one scale.

    Attributes
    ----------
    hazard, studies, study_hazards
        The average patient's cumulative hazard at the horizon: pooled, and in each training study.
    """

    coefficients: Floats
    offset: float
    cut: float
    hazard: float
    studies: Integers
    study_hazards: Floats

    @classmethod
    def fit(
        cls, scores: Floats, terms: Floats, outcomes: Outcomes, horizon: float, share: float | None
    ) -> Self:
        """``share`` of the patients become high risk; with None, those that score above zero."""
        spread = scores.std() or 1.0
        penalty = np.r_[_SCORE_PENALTY, np.full(terms.shape[1], _CLINICAL_PENALTY)]
        sets = RiskSets(outcomes)
        fit = fit_cox(sets, np.column_stack([scores / spread, terms]), penalty)
        slope = _positive_mean(fit.coefficients[0], fit.errors[0])
        coefficients = np.r_[slope / spread, fit.coefficients[1:]]
        risks = np.column_stack([scores, terms]) @ coefficients
        offset = float(risks.mean())
        risks -= offset
        studies = np.unique(outcomes.study)
        pooled = RiskSets(outcomes.pooled()) if len(studies) > 1 else sets
        steps = sets.hazards(risks) * (outcomes.time[sets.failed] <= horizon)
        by_study = np.bincount(outcomes.study[sets.failed], steps, studies.max() + 1)[studies]
        times = outcomes.time[pooled.failed]
        pooled_steps = pooled.hazards(risks) * (times <= horizon)
        # Where a study's follow-up ends before the horizon, the others' hazard carries it on.
        ends = np.array([outcomes.time[outcomes.study == study].max() for study in studies])
        carried = by_study + (by_study > 0) * ((times > ends[:, None]) @ pooled_steps)
        cut = -offset if share is None else _cut(risks, share)
        return cls(coefficients, offset, cut, float(pooled_steps.sum()), studies, carried)

    def apply(self, scores: Floats, terms: Floats, studies: Integers | None = None) -> Risks:
        risks = np.column_stack([scores, terms]) @ self.coefficients - self.offset
        hazards = np.full(len(risks), self.hazard)
        for study, own in zip(self.studies, self.study_hazards, strict=True):
            if own:
                hazards[studies == study] = own
        return Risks(risks, risks > self.cut, -np.expm1(-hazards * np.exp(risks.clip(max=50))))


def _positive_mean(estimate: float, error: float) -> float:
    """A slope's posterior mean, given that it is above zero.

    So a weak score is flattened, but never turned round, and the folds' scales stay alike.
    """
    return estimate + error * np.sqrt(2 / np.pi) / erfcx(-estimate / error / np.sqrt(2))


def _cut(risks: Floats, share: float) -> float:
    """Midway between two different risks, so that tied patients stay together on either side."""
    distinct, counts = np.unique(risks.round(9), return_counts=True)
    if len(distinct) < 2:
        return float(distinct[0] + 1)
    above = 1 - counts.cumsum()[:-1] / len(risks)
    return float(distinct[np.abs(above - share).argmin() :][:2].mean())
