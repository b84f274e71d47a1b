"""Describe each sample of a cohort: its depth, its place among the others, and its faults."""

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from scipy.special import ndtri

from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.options.reading import UNLOGGED
from cohortwise.stats.moments import gene_sds

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
GENES_USED = 1000
ISOLATION_LIMIT = 4
_FEWEST_FOR_OUTLIERS = 8


def describe_samples(cohort: Cohort) -> tuple[pd.DataFrame, Floats]:
    """A row a sample, and the share of variance in each principal component among its columns.

    ``isolation`` is the robust z-score of the log distance to a sample's nearest neighbours. So a
    rare class is not isolated, as its members are each other's neighbours.
    """
    values = cohort.expression.to_numpy()
    table = pd.DataFrame({"missing": np.isnan(values).mean(axis=1)}, cohort.expression.index)
    if cohort.scale in UNLOGGED:
        table["library_size"] = np.nansum(values, axis=1)
        table["genes_detected"] = (values > 0).sum(axis=1)
    logged = _logged(cohort)
    table[list(QUANTILES)] = [_quantiles(row, cohort) for row in logged]

    variable = _most_variable(logged)
    shares = np.empty(0)
    if n_components := min(5, len(variable) - 1, variable.shape[1]):
        components = _components(variable, n_components)
        table[[f"PC{i + 1}" for i in range(n_components)]] = components
        shares = (components**2).sum(axis=0) / (variable**2).sum()
    table["isolation"] = _isolation(variable)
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


def _most_variable(logged: Floats) -> Floats:
    """The centred values of the most variable genes, with gaps at the centre."""
    spread = gene_sds(logged[:: max(1, len(logged) // 500)])
    chosen = np.argsort(-spread, kind="stable")[:GENES_USED]
    variable = logged[:, chosen[spread[chosen] > 1e-10]]
    return np.nan_to_num(variable - np.nanmean(variable, axis=0))


def _components(centred: Floats, n: int) -> Floats:
    """Signed so that the largest loading is positive. scikit-learn takes a second to import."""
    wide = centred if len(centred) <= centred.shape[1] else centred.T
    vectors = eigh(wide @ wide.T, subset_by_index=(len(wide) - n, len(wide) - 1))[1][:, ::-1]
    axes = np.linalg.qr(centred.T @ vectors).Q if wide is centred else vectors
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(n)]))


def _isolation(variable: Floats) -> Floats:
    if len(variable) < _FEWEST_FOR_OUTLIERS or not variable.size:
        return np.full(len(variable), np.nan)
    squares, third_nearest = np.vecdot(variable, variable), np.empty(len(variable))
    for rows in np.array_split(np.arange(len(variable)), -(-len(variable) // 500)):
        squared = squares[rows, None] + squares - 2 * variable[rows] @ variable.T
        third_nearest[rows] = np.partition(squared, 3, axis=1)[:, 3]  # the nearest is itself
    far = np.log(third_nearest.clip(min=1e-24)) / 2
    far -= np.median(far)
    # The floor keeps a very even cohort from flagging a sample that is only slightly further out.
    return far / max(np.median(np.abs(far)) / ndtri(0.75), 0.08)


def _flags(table: pd.DataFrame, cohort: Cohort) -> list[str]:
    faults = {
        "unlike any other sample": table["isolation"] > ISOLATION_LIMIT,
        "many missing values": table["missing"] > table["missing"].median() + 0.2,
    }
    if cohort.scale == "counts":
        faults["shallow library"] = table["library_size"] < table["library_size"].median() / 10
    found = pd.DataFrame(faults)
    return ["; ".join(found.columns[row]) for row in found.to_numpy()]
