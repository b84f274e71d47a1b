"""Each gene's mean, SD and quantiles, leaving out missing values without a warning."""

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.stats.design import gene_blocks

# Turns a median absolute deviation into the SD of a normal distribution, with R's rounding.
MAD_TO_SD = 1.4826


def gene_means(values: Floats) -> Floats:
    """NaN for a gene that is missing everywhere."""
    means = values.mean(axis=0)
    gappy = np.flatnonzero(np.isnan(means))
    gappy = gappy[~np.isnan(values[:, gappy]).all(axis=0)]
    means[gappy] = np.nanmean(values[:, gappy], axis=0)
    return means


def gene_sds(values: Floats, *, ddof: int = 1) -> Floats:
    """Zero for a gene with too few values to have one."""
    deviations = values - gene_means(values)
    missing = np.isnan(deviations)
    deviations[missing] = 0
    df = np.maximum(len(values) - missing.sum(axis=0) - ddof, 1)
    return np.sqrt(np.einsum("sg,sg->g", deviations, deviations) / df)


def gene_quantiles(values: Floats, levels: tuple[float, ...]) -> Floats:
    """Levels x genes, interpolated as in R. ``np.nanquantile`` would loop over the genes."""
    quantiles = np.empty((len(levels), values.shape[1]))
    for genes in gene_blocks(*values.T.shape):
        ordered = values[:, genes].T.copy()
        ordered.sort(axis=1)  # short rows sort quickly, with NaN last
        places = np.outer(levels, (len(values) - 1 - np.isnan(ordered).sum(axis=1)).clip(min=0))
        rows = np.arange(len(ordered))
        below, above = (ordered[rows, side(places).astype(int)] for side in (np.floor, np.ceil))
        quantiles[:, genes] = below + (above - below) * (places % 1)
    return quantiles
