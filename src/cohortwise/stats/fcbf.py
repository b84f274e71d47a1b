"""The fast correlation-based filter of Yu and Liu (2003), on Fayyad and Irani's (1993) bins."""

import numpy as np
from scipy.special import entr, xlogy

from cohortwise.arrays import Floats, Integers

_CELLS_A_BLOCK = 2**19


def fcbf(values: Floats, labels: Integers) -> Integers:
    """Positions of the genes that are relevant and not redundant, best first. There may be none.

    A gene is relevant if it can be cut into bins that tell of the class. It is redundant if its
    symmetrical uncertainty with a better gene that was kept is at least that with the class.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    genes, bins = discretise(values, labels)
    relevance = symmetrical_uncertainty(bins, labels)
    waiting, kept = np.argsort(-relevance, kind="stable"), []
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        shared = symmetrical_uncertainty(bins[waiting], bins[best])
        waiting = waiting[shared < relevance[waiting] - 1e-12]
    return genes[kept]


def discretise(values: Floats, labels: Integers) -> tuple[Integers, Integers]:
    """The genes that the minimum description length cuts, and their bins: genes x samples."""
    genes, bins = [], []
    width = max(1, _CELLS_A_BLOCK // (len(values) * (labels.max() + 1)))
    for start in range(0, values.shape[1], width):
        block = np.ascontiguousarray(values[:, start : start + width].T)
        order = np.argsort(block, axis=1)
        opens_bin = _cuts(np.take_along_axis(block, order, axis=1), labels[order])
        found = np.empty(block.shape, dtype=np.int32)
        np.put_along_axis(found, order, opens_bin.cumsum(axis=1), axis=1)
        is_cut = opens_bin.any(axis=1)
        genes.append(start + np.flatnonzero(is_cut))
        bins.append(found[is_cut])
    return np.concatenate(genes), np.vstack(bins)


def symmetrical_uncertainty(rows: Integers, other: Integers) -> Floats:
    """Twice the information that each row shares with ``other``, over their summed entropies."""
    shape = len(rows), rows.max(initial=0) + 1, other.max() + 1
    cells = (np.arange(len(rows))[:, None] * shape[1] + rows) * shape[2] + other
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape) / len(other)
    apart = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return 2 * (1 - entr(joint).sum(axis=(1, 2)) / apart)


def _cuts(ordered: Floats, labels: Integers) -> Integers:
    """1 at each sorted value that opens a new bin. All genes' open intervals are split at once."""
    n_genes, n = ordered.shape
    x_log_x = xlogy(np.arange(n + 1), np.arange(n + 1))
    below = np.zeros((labels.max() + 1, n_genes, n + 1), dtype=np.int32)
    np.cumsum(labels == np.arange(len(below))[:, None, None], axis=2, out=below[..., 1:])
    places, cuts = np.arange(1, n), np.zeros((n_genes, n), dtype=np.int32)

    def information(counts: Integers) -> Floats:
        """The entropy of class counts, times their sum."""
        return x_log_x[counts.sum(axis=0)] - x_log_x[counts].sum(axis=0)

    def cost(counts: Integers) -> Floats:
        return (counts > 0).sum(axis=0) * information(counts) / counts.sum(axis=0)

    gene, low, high = np.arange(n_genes), np.zeros(n_genes, dtype=int), np.full(n_genes, n)
    while len(gene) and n > 1:
        whole = below[:, gene, high] - below[:, gene, low]
        left = (below[:, gene, 1:-1] - below[:, gene, low, None]).clip(0, whole[..., None])
        allowed = (places > low[:, None]) & (places < high[:, None])
        allowed &= ordered[gene, 1:] > ordered[gene, :-1]
        remaining = information(left) + information(whole[..., None] - left)
        best = np.where(allowed, remaining, np.inf).argmin(axis=1)
        rows = np.flatnonzero(allowed.any(axis=1))
        gene, low, high, whole, best = gene[rows], low[rows], high[rows], whole[:, rows], best[rows]
        left, gain = left[:, rows, best], information(whole) - remaining[rows, best]
        coding = np.log((high - low - 1) * (3.0 ** (whole > 0).sum(axis=0) - 2))
        worth = gain > np.maximum(coding - cost(whole) + cost(left) + cost(whole - left), 1e-9)
        gene, low, high, cut = gene[worth], low[worth], high[worth], best[worth] + 1
        cuts[gene, cut] = 1
        gene, low, high = np.r_[gene, gene], np.r_[low, cut], np.r_[cut, high]
    return cuts
