"""How deeply each sample was sequenced, measured in ways that a few abundant genes cannot sway.

Each measure looks at one sample at a time, against a reference that can be frozen, and is
proportional to the sample's depth. Missing values are left out. Zero or NaN means that the
measure is undefined for that sample.

TMM: Robinson and Oshlack (2010), "A scaling normalization method for differential expression
analysis of RNA-seq data". Median of ratios: Anders and Huber (2010), "Differential expression
analysis for sequence count data".
"""

import numpy as np

from cohortwise.arrays import Floats, Mask

RATIO_TRIM = 0.3
ABUNDANCE_TRIM = 0.05
FEWEST_REFERENCE_GENES = 30
POSITIVE_COUNTS_NOTE = (
    "Nearly every gene has a zero in some sample, so the median of ratios uses positive counts "
    "only, on the genes that are detected most often."
)


def totals(counts: Floats) -> Floats:
    """Each sample's total count."""
    sums = counts.sum(axis=1, dtype=np.float64)
    gappy = np.isnan(sums)
    sums[gappy] = np.nansum(counts[gappy], axis=1)
    return sums


def geometric_mean(values: Floats) -> float:
    """The geometric mean of the values that are positive; 1 when there is none."""
    positive = values[values > 0]
    return float(np.exp(np.log(positive).mean())) if len(positive) else 1.0


def as_depths(measures: Floats, counts: Floats) -> Floats:
    """Effective library sizes: the measures, scaled to the geometric mean of the totals."""
    sums = totals(counts)
    defined = measures > 0
    return np.where(defined, measures * geometric_mean(sums[defined] / measures[defined]), sums)


def upper_quartiles(counts: Floats, genes: Mask, *, nonzero: bool = False) -> Floats:
    """Each sample's 75th percentile over the marked genes, or over those that it expresses."""
    return np.array(
        [_quantile(row[genes & (row > 0 if nonzero else row >= 0)], 0.75) for row in counts]
    )


def expressed_genes(counts: Floats) -> Mask:
    """The genes with a read in any sample."""
    return np.fmax.reduce(counts) > 0


def tmm_reference(counts: Floats) -> Floats:
    """The sample whose upper quartile, as a share of its reads, is nearest to the average."""
    sums = totals(counts)
    candidates = np.flatnonzero(sums > 0)
    shares = upper_quartiles(counts, expressed_genes(counts))[candidates] / sums[candidates]
    if np.median(shares) > 0:
        best = candidates[np.argmin(np.abs(shares - shares.mean()))]
    else:  # Quartiles say nothing of sparse data: take the sample that covers genes best.
        best = np.argmax(totals(np.sqrt(counts)))
    return np.nan_to_num(counts[best])


def tmm(counts: Floats, reference: Floats) -> Floats:
    """Each sample's total, times its trimmed mean of M values against the reference."""
    in_reference = reference > 0
    base = reference[in_reference] / reference.sum()
    log_base = np.log2(base)
    base_variance = (1 - base) / reference[in_reference]
    measures = totals(counts)
    for sample, (row, total) in enumerate(zip(counts, measures, strict=True)):
        row = row[in_reference]
        shared = np.flatnonzero(row > 0)
        if not len(shared):
            continue
        reads = row[shared]
        share = reads / total
        ratios = np.log2(share / base[shared])
        abundances = np.log2(share) + log_base[shared]
        kept = _untrimmed(ratios, RATIO_TRIM) & _untrimmed(abundances, ABUNDANCE_TRIM)
        variances = (1 - share) / reads + base_variance[shared]
        precisions = kept / np.maximum(variances, 1e-300)
        if weight := precisions.sum():
            measures[sample] *= 2 ** (precisions @ ratios / weight)
    return measures


def tmm_depths(counts: Floats) -> Floats:
    """Effective library sizes by TMM, for samples that are analysed together."""
    counts = np.ascontiguousarray(counts)
    return as_depths(tmm(counts, tmm_reference(counts)), counts)


def ratio_reference(counts: Floats) -> tuple[Floats, bool]:
    """Each gene's geometric mean, or zero for a gene that is not to be used.

    The genes are those without a zero. When too few are, the mean is over positive counts, and
    the second value is True.
    """
    sums = totals(counts)
    if not sums.all():
        counts, sums = counts[sums > 0], sums[sums > 0]
    positive = counts > 0
    detections = positive.sum(axis=0)
    used = (detections > 0) & ~(counts == 0).any(axis=0)
    enough = min(FEWEST_REFERENCE_GENES, int(np.ceil(np.count_nonzero(detections) / 10)))
    sparse = bool(used.sum() < enough)
    if sparse:
        used = detections >= min(len(counts) / 2, np.sort(detections)[-enough])
    # Shares of the total, or a gene that only deep samples detect would seem abundant.
    shares = counts[:, used] / (sums / geometric_mean(sums))[:, None]
    logs = np.log(shares, out=np.zeros_like(shares), where=positive[:, used])
    reference = np.zeros(counts.shape[1])
    reference[used] = np.exp(logs.sum(axis=0) / detections[used])
    return reference, sparse


def median_ratios(counts: Floats, reference: Floats) -> Floats:
    """Each sample's median ratio to the reference, over the genes that both express."""
    used = reference > 0
    base = reference[used]
    ratios = (row[used] / base for row in counts)
    return np.exp([_quantile(np.log(row[row > 0]), 0.5) for row in ratios])


def ratio_depths(counts: Floats) -> Floats:
    """Effective library sizes by the median of ratios, for samples that are analysed together."""
    return as_depths(median_ratios(counts, ratio_reference(counts)[0]), counts)


def _quantile(values: Floats, level: float) -> float:
    """As ``np.quantile``, whose overhead would be most of the cost; NaN of no values."""
    if not len(values):
        return np.nan
    below, excess = divmod(level * (len(values) - 1), 1)
    upper = np.partition(values, int(below))[int(below) :]
    low, high = upper[0], upper[int(excess > 0) :].min()
    return float(low + excess * (high - low))


def _untrimmed(values: Floats, trim: float) -> Mask:
    """Drop a share of the values at each end; tied values stay or go by their mean rank."""
    cut = int(len(values) * trim)
    # Two partitions, since numpy vectorises only that at one place.
    upper = np.partition(values, cut)[cut:]
    low = upper[0]
    upper.partition(-1 - cut)
    high = upper[-1 - cut]

    def dropped(beyond: Mask, with_ties: Mask) -> Mask:
        mean_rank = (np.count_nonzero(beyond) + np.count_nonzero(with_ties) - 1) / 2
        return beyond if mean_rank >= cut else with_ties

    return ~(dropped(values < low, values <= low) | dropped(values > high, values >= high))
