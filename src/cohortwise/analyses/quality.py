"""Describe each sample of a cohort: its depth, its place among the others, and its faults."""

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.options.reading import UNLOGGED
from cohortwise.stats.overview import isolation, most_variable, principal_components

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
ISOLATION_LIMIT = 4


def describe_samples(cohort: Cohort) -> tuple[pd.DataFrame, Floats]:
    """A row a sample, and the share of variance in each principal component among its columns."""
    values = cohort.expression.to_numpy()
    table = pd.DataFrame({"missing": np.isnan(values).mean(axis=1)}, cohort.expression.index)
    if cohort.scale in UNLOGGED:
        table["library_size"] = np.nansum(values, axis=1)
        table["genes_detected"] = (values > 0).sum(axis=1)
    logged = _logged(cohort)
    table[list(QUANTILES)] = [_quantiles(row, cohort) for row in logged]

    variable = most_variable(logged)
    shares = np.empty(0)
    if n_components := min(5, len(variable) - 1, variable.shape[1]):
        components = principal_components(variable, n_components)
        table[[f"PC{i + 1}" for i in range(n_components)]] = components
        shares = (components**2).sum(axis=0) / (variable**2).sum()
    table["isolation"] = isolation(variable)
    table["flag"] = _flags(table, cohort)
    return table, shares


def _logged(cohort: Cohort) -> Floats:
    """log2(1 + value), with counts first brought to the median depth."""
    values = cohort.expression.to_numpy()
    if cohort.scale in ("log", "zscore"):
        return values
    logged = values.clip(min=0)
    if cohort.scale == "counts":
        depths = np.nansum(logged, axis=1, keepdims=True).clip(min=1)
        logged *= np.median(depths) / depths
    logged += 1
    return np.log2(logged, out=logged)


def _quantiles(row: Floats, cohort: Cohort) -> Floats:
    # Most genes of a count table are off, and would put every quantile at zero.
    seen = row[row > 0] if cohort.scale in UNLOGGED else row[~np.isnan(row)]
    if not len(seen):
        return np.zeros(len(QUANTILES))
    return np.interp(list(QUANTILES.values()), np.linspace(0, 1, len(seen)), np.sort(seen))


def _flags(table: pd.DataFrame, cohort: Cohort) -> list[str]:
    faults = {
        "unlike any other sample": table["isolation"] > ISOLATION_LIMIT,
        "many missing values": table["missing"] > table["missing"].median() + 0.2,
    }
    if cohort.scale == "counts":
        faults["shallow library"] = table["library_size"] < table["library_size"].median() / 10
    found = pd.DataFrame(faults)
    return ["; ".join(found.columns[row]) for row in found.to_numpy()]
