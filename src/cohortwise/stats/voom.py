"""limma for counts, with a precision weight for each count from the mean-variance trend.

Law, Chen, Shi and Smyth (2014), "voom: precision weights unlock linear model analysis tools for
RNA-seq read counts".
"""

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.stats.design import gene_blocks
from cohortwise.stats.limma import LinearFit, limma
from cohortwise.stats.lowess import lowess
from cohortwise.stats.moments import gene_means

SPAN = 0.5


def voom(counts: Floats, design: Floats, depths: Floats, *, tested: int | None = None) -> LinearFit:
    """Fit the design to log2 counts per million. ``depths`` are effective library sizes."""
    log_millions = np.log2((depths + 1) / 1e6)
    log_cpm = np.empty(counts.shape, order="F")
    for genes in gene_blocks(*counts.T.shape):
        block = np.add(counts[:, genes], 0.5, out=log_cpm[:, genes])
        np.log2(block, out=block)
        block -= log_millions[:, None]
    plain = limma(log_cpm, design, tested=tested)
    on_trend = (np.fmax.reduce(counts) > 0) & (plain.df > 0)
    if on_trend.sum() < 2:
        return plain
    means = gene_means(log_cpm)
    knots, heights = lowess(
        means[on_trend] + log_millions.mean(), plain.variances[on_trend] ** 0.25, SPAN
    )
    if heights.max() <= 1e-6:  # No residual variation to learn a trend from.
        return plain
    # A local line through very few genes can dip to zero, which would be an infinite weight.
    heights = np.maximum(heights, 1e-2 * heights.max())
    # np.interp first tries the last point's segment, so it is fastest on ordered points.
    order = np.lexsort((depths, *design.T))
    restore = np.argsort(order)
    ordered_design, ordered_millions = design[order].T, log_millions[order]

    def weigh(genes: slice) -> Floats:
        log_counts = plain.coefficients[genes] @ ordered_design + ordered_millions
        root_sd = np.interp(log_counts, knots, heights)
        root_sd *= root_sd
        root_sd *= root_sd
        return np.reciprocal(root_sd, out=root_sd).take(restore, axis=1)

    return limma(log_cpm, design, tested=tested, weigh=weigh)
