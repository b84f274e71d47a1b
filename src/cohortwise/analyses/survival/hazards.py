"""Hazard ratios of the risk groups and the clinical markers, alone and together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from cohortwise.arrays import Mask
from cohortwise.stats.survival.cox import RiskSets, fit_cox, proportional_hazards_p
from cohortwise.stats.survival.outcomes import Outcomes

Z = float(ndtri(0.975))
# Each patient is both tested and trained on, which up to doubles the variance of a pooled score.
WIDENING = float(np.sqrt(2))
ALONE, TOGETHER, GROUP = "univariate", "multivariate", "high against low"
_ENDLESS_ERROR = 30  # of a log hazard ratio for one SD
_COLUMNS = ["analysis", "variable", "term", "n", "events", "hazard_ratio", "low", "high", "p"]


def hazard_table(
    outcomes: Outcomes,
    groups: dict[str, Mask],
    markers: pd.DataFrame,
    strata: dict[str, Mask],
    adjusted: str,
) -> pd.DataFrame:
    """Wald's intervals, as R's coxph gives them; ``low_cv`` and ``high_cv`` widen a model's.

    ``adjusted`` names the model that joins the markers in the multivariate fit. The first model
    is the one that is fitted within strata.
    """
    models = [pd.DataFrame({(name, GROUP): high.astype(float)}) for name, high in groups.items()]
    clinical = [_terms(markers[name].reset_index(drop=True)) for name in markers]
    fits = [(ALONE, terms) for terms in (*models, *clinical)]
    if clinical:
        fits.append(
            (TOGETHER, pd.concat([models[list(groups).index(adjusted)], *clinical], axis=1))
        )
    fits += [(name, models[0][rows]) for name, rows in strata.items()]
    rows = [row for name, terms in fits for row in _rows(name, outcomes, terms.dropna())]
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "p_proportional"])
    ratios = table["hazard_ratio"].where(table["term"] == GROUP)
    for side in ("low", "high"):
        table[f"{side}_cv"] = ratios * (table[side] / ratios) ** WIDENING
    return table


def _terms(marker: pd.Series) -> pd.DataFrame:
    """A number as it is; each category against the commonest."""
    if pd.api.types.is_numeric_dtype(marker) and marker.nunique() > 2:
        return pd.DataFrame({(marker.name, "per unit"): marker})
    counts = marker.value_counts().sort_index()
    reference = counts.index[0] if pd.api.types.is_numeric_dtype(marker) else counts.idxmax()
    return pd.DataFrame(
        {
            (marker.name, f"{_spelt(level)} against {_spelt(reference)}"): (marker == level)
            .astype(float)
            .where(marker.notna())
            for level in counts.index.drop(reference)
        },
        index=marker.index,
    )


def _spelt(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)


def _rows(analysis: str, outcomes: Outcomes, terms: pd.DataFrame) -> Iterator[list[object]]:
    """A term that repeats the others, or that splits the events off whole, gets no ratio."""
    outcomes, values = outcomes.rows(terms.index.to_numpy()), terms.to_numpy()
    found = np.full((values.shape[1], 5), np.nan)
    if outcomes.event.any() and (usable := _independent(values, outcomes)).any():
        spreads = values[:, usable].std(axis=0)
        scaled = values[:, usable] / spreads
        fit = fit_cox(RiskSets(outcomes), scaled)
        errors = np.where(fit.errors < _ENDLESS_ERROR, fit.errors, np.nan)
        with np.errstate(over="ignore"):
            ratios = [np.exp((fit.coefficients + z * errors) / spreads) for z in (0, -Z, Z)]
        drift = proportional_hazards_p(outcomes, scaled, fit) + 0 * errors
        found[usable] = np.column_stack([*ratios, 2 * ndtr(-abs(fit.coefficients) / errors), drift])
    for names, numbers in zip(terms.columns, found, strict=True):
        yield [analysis, *names, len(outcomes), int(outcomes.event.sum()), *numbers]


def _independent(values: np.ndarray, outcomes: Outcomes) -> Mask:
    """The terms that the studies and the terms before them do not already give."""
    kept = pd.get_dummies(outcomes.study).to_numpy(dtype=float)
    usable = np.zeros(values.shape[1], dtype=bool)
    for index, column in enumerate(values.T):
        left = column - kept @ np.linalg.lstsq(kept, column)[0]
        if left.std() > 1e-7 * np.abs(column).max():
            usable[index], kept = True, np.column_stack([kept, column])
    return usable
