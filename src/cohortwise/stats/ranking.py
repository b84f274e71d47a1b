"""Order genes by how well they tell classes apart."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.stats.design import class_indicators, distinct_contrasts
from cohortwise.stats.methods import METHODS, default_depths, fit_genes
from cohortwise.stats.size_factors import totals


def rank_genes(
    values: Floats, labels: Integers, *, method: str, depths: Floats | None = None
) -> Integers:
    """Gene positions, best first, with constant genes last.

    Two classes are ranked by the size of the test statistic. Many classes take turns to name
    their best gene against the rest, so that each has markers among the first.

    Parameters
    ----------
    values
        Samples x genes: log values for ``limma``, raw counts for the other methods.
    labels
        Each sample's class, as an integer code.
    depths
        Effective library sizes of counts; by default those that the method uses in R.
        Samples without reads are left out.
    """
    if method not in METHODS:
        raise InputError(f'There is no ranking method "{method}". Choose: {", ".join(METHODS)}.')
    values, labels = np.asarray(values, dtype=np.float64), np.asarray(labels)
    if method != "limma":
        has_reads = (totals(values) if depths is None else depths) > 0
        if not has_reads.all():
            values, labels = values[has_reads], labels[has_reads]
            depths = None if depths is None else depths[has_reads]
    lowest = np.fmin.reduce(values, initial=np.inf)
    varies = np.fmax.reduce(values, initial=-np.inf) > lowest
    if method != "limma" and (lowest < 0).any():
        raise InputError(f"{method} needs counts, but some values are negative. Rank by limma.")
    design = class_indicators(labels)
    n_classes = design.shape[1]
    if n_classes < 2 or not varies.any():
        return np.argsort(~varies, kind="stable")
    varying = values if varies.all() else values[:, varies]
    if method == "deseq2" and len(values) == n_classes:
        method = "voom"  # Without replicates there is no dispersion; fold changes still rank.
    if depths is None:
        depths = default_depths(values, method)
    fit = fit_genes(varying, design, method=method, depths=depths)
    contrasts = distinct_contrasts(n_classes)
    order = _take_turns(np.nan_to_num(np.abs(fit.statistics(contrasts))))
    return np.concatenate([np.flatnonzero(varies)[order], np.flatnonzero(~varies)])


def _take_turns(strengths: Floats) -> Integers:
    """Every column's best row, then every column's second best, and so on, without repeats."""
    turns = np.argsort(-strengths, axis=0, kind="stable").ravel()
    first_turn = np.full(len(strengths), len(turns))
    np.minimum.at(first_turn, turns, np.arange(len(turns)))
    return turns[np.sort(first_turn)]
