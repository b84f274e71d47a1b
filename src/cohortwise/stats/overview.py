"""Where each sample lies among the others, by the genes that vary most."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtri

from cohortwise.arrays import Floats, evenly
from cohortwise.stats.moments import gene_sds

GENES_USED = 1000
_FEWEST_FOR_OUTLIERS = 8


def most_variable(logged: Floats) -> Floats:
    """The centred values of the most variable genes, with gaps at the centre."""
    spread = gene_sds(logged[evenly(len(logged), 500)])
    chosen = np.argsort(-spread, kind="stable")[:GENES_USED]
    variable = logged[:, chosen[spread[chosen] > 1e-10]]
    return np.nan_to_num(variable - np.nanmean(variable, axis=0))


def principal_components(centred: Floats, n: int) -> Floats:
    """Signed so that the largest loading is positive. scikit-learn takes a second to import."""
    wide = centred if len(centred) <= centred.shape[1] else centred.T
    vectors = eigh(wide @ wide.T, subset_by_index=(len(wide) - n, len(wide) - 1))[1][:, ::-1]
    axes = np.linalg.qr(centred.T @ vectors).Q if wide is centred else vectors
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(n)]))


def isolation(variable: Floats) -> Floats:
    """The robust z-score of the log distance to each sample's nearest neighbours.

    A rare class is not isolated, as its members are each other's neighbours.
    """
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
