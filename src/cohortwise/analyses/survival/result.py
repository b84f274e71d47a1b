"""The result of ``survival``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.result import Result
from cohortwise.options.survival import SurvivalOptions

CLINICAL_ONLY, EXPRESSION_ONLY = "clinical only", "expression only"
WITH_CLINICAL, COHORTS = "with all clinical", "cohorts"
_TABLES = (
    "risk",
    "hazards",
    "scores",
    "auc_over_time",
    "calibration",
    "curves",
    "log_rank",
    "cohorts",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stratification(Result):
    """Out-of-fold risks and groups, and how well they foretell events up to the horizon.

    Attributes
    ----------
    models
        Those that were asked for and finished. The first is the headline: none is picked by its
        score.
    risk
        For each patient and model: the log hazard ratio against the average training patient, the
        group, and the probability of an event by the horizon.
    scores
        One row a model, with the models that show what expression adds.
    hazards
        Hazard ratios of the groups and the markers: alone, together and within strata.
    permutation_p
        The headline p-value. Those of ``log_rank`` and ``hazards`` are too small for a model.
    expression_adds
        The C-index of the clinical variables without and with expression, and the gain, in the
        patients who have them all.
    curves, log_rank
        The Kaplan-Meier curves and the test of each panel: a model, a fold, a stratum, the cohorts.
    cohorts, clinical
        Each study's make-up.
    """

    command = "survival"

    options: SurvivalOptions
    endpoint: str
    horizon: float
    n_genes: int
    validation: str
    models: list[str]
    risk: pd.DataFrame
    scores: pd.DataFrame
    hazards: pd.DataFrame
    permutations: int
    permutation_p: float | None
    expression_adds: dict[str, float]
    auc_over_time: pd.DataFrame
    calibration: pd.DataFrame
    curves: pd.DataFrame
    log_rank: pd.DataFrame
    cohorts: pd.DataFrame
    clinical: pd.DataFrame

    @property
    def headline(self) -> dict[str, float]:
        """The first model's C-index, AUC and hazard ratio, with their widened intervals."""
        ratio = self.hazards.iloc[0]
        return {
            **self.scores.filter(regex="^(c_index|auc)").iloc[0].to_dict(),
            "hazard_ratio": ratio["hazard_ratio"],
            "hazard_ratio_low": ratio["low_cv"],
            "hazard_ratio_high": ratio["high_cv"],
        }

    def with_interval(self, name: str, digits: int = 2) -> str:
        found = self.headline | self.expression_adds
        estimate, low, high = (found[name + end] for end in ("", "_low", "_high"))
        return f"{estimate:.{digits}f} (95% interval {low:.{digits}f} to {high:.{digits}f})"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {f"{name}.csv": getattr(self, name) for name in _TABLES}

    def findings(self) -> dict[str, Any]:
        return {
            "headline": {"model": self.models[0], **self.headline, "p": self.permutation_p},
            "permutations": self.permutations,
            "expression_adds": self.expression_adds or None,
            "horizon": self.horizon,
            "validation": self.validation,
            "n_patients": self.hazards["n"].iloc[0],
            "n_events": self.hazards["events"].iloc[0],
        }

    def answer(self) -> list[str]:
        source = "Expression with " + ", ".join(self.options.covariates)
        source = source if self.options.covariates else "Expression"
        lines = [
            f'{source} orders the patients by "{self.endpoint}" up to time {self.horizon:g} with a '
            f"C-index of {self.with_interval('c_index')}, where chance is 0.5.",
            self._groups(),
            self._evidence(),
            self.clinical_verdict(),
        ]
        return [line for line in lines if line]

    def clinical_verdict(self) -> str:
        if not (adds := self.expression_adds):
            return ""
        verdict = "It adds to them." if adds["gain_low"] > 0 else "It is not shown to add to them."
        whose = f" in the {adds['n_patients']:,} patients who have them all"
        whose *= bool(adds["n_patients"] < self.hazards["n"].iloc[0])
        return (
            f"The clinical variables alone reach {adds['clinical_only']:.2f}{whose}. "
            f"Expression changes that by {self.with_interval('gain', 3)}. {verdict}"
        )

    def _groups(self) -> str:
        if np.isfinite(self.headline["hazard_ratio"]):
            ratio = self.with_interval("hazard_ratio")
            return f"The hazard ratio of high against low risk is {ratio}."
        if self.scores["share_high"].iloc[0] in (0, 1):
            return "Every patient fell in one group, so there is no hazard ratio."
        return "There is no finite hazard ratio: one group has no event while the other is at risk."

    def _evidence(self) -> str:
        p, least = self.permutation_p, 1 / (1 + self.permutations)
        if p is None and self.options.permutations:
            return "There is no p-value, because the first model failed."
        if p is None:
            return "There is no p-value: --permutations 99 gives one, by repeating the whole run."
        verdict = "That gap is more than chance" if p <= 0.05 else "Chance can give such a gap"
        if least > 0.05 and p < 1.5 * least:
            verdict = "These are too few repeats to rule chance out"
        floor = ", the least that they can give" if p < 1.5 * least else ""
        return f"{verdict}: p = {p:.2g} from {self.permutations:,} shuffles of the outcomes{floor}."
