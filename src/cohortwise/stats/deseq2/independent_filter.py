"""Leave genes with too few reads to be significant out of the multiple-testing correction."""

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.stats.lowess import lowess
from cohortwise.stats.multiple_testing import benjamini_hochberg

CANDIDATES = 50
FEWEST_DISCOVERIES = 10


def adjust_after_filtering(p_values: Floats, means: Floats, fdr: float = 0.1) -> Floats:
    """Benjamini-Hochberg over the genes above a mean count; NaN for the rest.

    The threshold is the lowest whose discoveries at ``fdr`` come within noise of the most.
    """
    silent = float(np.mean(means == 0))
    levels = np.linspace(silent, 0.95 if silent < 0.95 else 1, CANDIDATES)
    thresholds = np.quantile(means, levels)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    ordered_p, ordered_means = p_values[order], means[order]
    found = np.array([_discoveries(ordered_p[ordered_means >= low], fdr) for low in thresholds])
    chosen = 0
    if found.max() > FEWEST_DISCOVERIES:
        smooth = np.interp(levels, *lowess(levels, found.astype(np.float64), span=0.2))
        noise = np.sqrt(np.mean((found - smooth)[found > 0] ** 2))
        chosen = int(np.argmax(found > smooth.max() - noise))
    return benjamini_hochberg(np.where(means >= thresholds[chosen], p_values, np.nan))


def _discoveries(ordered_p: Floats, fdr: float) -> int:
    """How many of these sorted p-values pass, without the cost of adjusting them all."""
    passing = np.flatnonzero(ordered_p * len(ordered_p) < fdr * np.arange(1, len(ordered_p) + 1))
    return int(passing[-1]) + 1 if len(passing) else 0
