"""How well out-of-fold risks order, divide and forecast the patients."""

from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.survival.hazards import WIDENING, Z
from cohortwise.arrays import Floats, Mask
from cohortwise.model.risk.calibration import Risks
from cohortwise.stats.survival.concordance import Concordance, auc_at, c_index
from cohortwise.stats.survival.curves import follow_up, kaplan_meier, log_rank
from cohortwise.stats.survival.outcomes import HIGH, LOW, Outcomes

_EVENTS_A_BIN, _FEWEST_CASES = 15, 5


def interval(name: str, found: Concordance, lowest: float = 0.0) -> dict[str, float]:
    """An estimate and its 95% interval, widened for cross-validation."""
    low, high = np.clip(found.estimate + Z * WIDENING * found.error * np.array([-1, 1]), lowest, 1)
    return {name: found.estimate, f"{name}_low": float(low), f"{name}_high": float(high)}


def model_scores(outcomes: Outcomes, risks: Risks, horizon: float) -> dict[str, Any]:
    """One row of ``scores.csv``."""
    known, classes = outcomes.until(horizon), outcomes.classes(horizon)
    hits = risks.high[classes == HIGH], ~risks.high[classes == LOW]
    masks = classes == LOW, ~risks.high, risks.high, classes == HIGH
    areas = [kaplan_meier(known.rows(m)).area(horizon) if m.any() else np.nan for m in masks]
    gaps = ("area_true_low_to_low", "area_low_to_high", "area_high_to_true_high")
    return {
        **interval("c_index", c_index(known, risks.risk)),
        **interval("auc", auc_at(outcomes, risks.risk, horizon)),
        "share_high": float(risks.high.mean()),
        "log_rank_p": log_rank(known, risks.high.astype(int)).p,
        "accuracy": _share(np.concatenate(hits)),
        "sensitivity": _share(hits[0]),
        "specificity": _share(hits[1]),
        **dict(zip(gaps, -np.diff(areas), strict=True)),
    }


def auc_over_time(outcomes: Outcomes, risks: dict[str, Risks], horizon: float) -> pd.DataFrame:
    """Each model's AUC at those tenths of the horizon that have a few events before them."""
    times = [
        time
        for time in horizon * np.arange(1, 11) / 10
        if outcomes.until(time).event.sum() >= _FEWEST_CASES
    ]
    rows = [
        {"model": name, "time": time, **interval("auc", auc_at(outcomes, own.risk, time))}
        for name, own in risks.items()
        for time in times
    ]
    return pd.DataFrame(rows, columns=["model", "time", "auc", "auc_low", "auc_high"])


def calibration_table(outcomes: Outcomes, probability: Floats, horizon: float) -> pd.DataFrame:
    """The forecast share of events against Kaplan and Meier's, in equal groups by forecast."""
    n_bins = np.clip(outcomes.until(horizon).event.sum() // _EVENTS_A_BIN, 2, 10)
    rows = []
    for own in np.array_split(np.argsort(probability, kind="stable"), n_bins):
        curve = kaplan_meier(outcomes.rows(own))
        high, low = 1 - np.array(curve.band_at(horizon))
        rows.append([len(own), probability[own].mean(), 1 - curve.at(horizon), low, high])
    return pd.DataFrame(rows, columns=["n", "predicted", "observed", "low", "high"])


def make_up(outcomes: Outcomes, members: dict[str, Mask], horizon: float) -> pd.DataFrame:
    """Each cohort's patients, events, classes and times."""
    rows = []
    for name, own in members.items():
        theirs = outcomes.rows(own)
        curve, classes = kaplan_meier(theirs), theirs.classes(horizon)
        medians = zip(("median", "median_low", "median_high"), curve.median(), strict=True)
        rows.append(
            {
                "cohort": name,
                "patients": len(theirs),
                "events": int(theirs.event.sum()),
                "event_by_horizon": int((classes == HIGH).sum()),
                "none_by_horizon": int((classes == LOW).sum()),
                "censored_before": int((classes < LOW).sum()),
                "survival_at_horizon": curve.at(horizon) if curve.time[-1] >= horizon else np.nan,
                "median_follow_up": follow_up(theirs).median()[0],
                **dict(medians),
            }
        )
    return pd.DataFrame(rows)


def clinical_make_up(clinical: pd.DataFrame, members: dict[str, Mask]) -> pd.DataFrame:
    """Each cohort's median and quartiles of a number, or its count of each category."""

    def described(column: pd.Series) -> str:
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > 5:
            text = "{:.3g} ({:.3g} to {:.3g})".format(*column.quantile([0.5, 0.25, 0.75]))
        else:
            counts = column.value_counts().sort_index().items()
            text = ", ".join(f"{str(level).removesuffix('.0')}: {n}" for level, n in counts)
        missing = column.isna().sum()
        return "; ".join(filter(None, [text, f"{missing} unknown" if missing else ""]))

    table = {
        name: [described(c[own]) for _, c in clinical.items()] for name, own in members.items()
    }
    return pd.DataFrame(table, index=pd.Index(clinical.columns, name="variable"))


def _share(hits: Mask) -> float:
    return float(hits.mean()) if len(hits) else np.nan
