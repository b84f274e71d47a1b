"""Each gene's own distribution: from its values to normal scores, and back."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from cohortwise.arrays import Floats

_STEP, _LIMIT = 0.1, 4.0
_KNOTS = np.arange(-_LIMIT, _LIMIT + _STEP / 2, _STEP)


def split_marginals(values: Floats) -> tuple[Floats, Floats]:
    """Each gene's quantiles at fixed normal scores, and its centred scores of unit length."""
    by_gene = np.ascontiguousarray(values.T)
    order = np.argsort(by_gene, axis=1)
    ordered = np.take_along_axis(by_gene, order, axis=1)
    scores = np.empty(by_gene.shape)
    np.put_along_axis(scores, order, _tied_scores(ordered), axis=1)
    scores -= scores.mean(axis=1, keepdims=True)
    scores *= (ordered[:, -1:] > ordered[:, :1]) / (np.linalg.norm(scores, axis=1)[:, None] + 1e-12)
    return _quantiles(ordered), scores.T


def from_normal(quantiles: Floats, normal: Floats) -> Floats:
    """The values that standard normal draws stand for."""
    position = (np.clip(normal, -_LIMIT, _LIMIT - 1e-3) + _LIMIT) / _STEP
    knot = position.astype(np.int32)
    position -= knot
    cell = knot + len(_KNOTS) * np.arange(len(quantiles))
    low = quantiles.take(cell)
    return low + position * (quantiles.take(cell + 1) - low)


def _tied_scores(ordered: Floats) -> Floats:
    """Equal values share the score of their middle rank, so row order adds no correlation."""
    n = ordered.shape[1]
    by_half_rank = ndtri((np.arange(2 * n - 1) / 2 + 0.5) / n)
    rises = ordered[:, 1:] > ordered[:, :-1]
    if rises.all():
        return by_half_rank[None, ::2]
    steps = np.arange(1, n, dtype=np.int32)
    rank_sums = np.zeros(ordered.shape, dtype=np.int32)
    rank_sums[:, 1:] = np.maximum.accumulate(rises * steps, axis=1)
    rank_sums[:, :-1] -= np.maximum.accumulate(rises[:, ::-1] * steps, axis=1)[:, ::-1]
    return by_half_rank[rank_sums + n - 1]


def _quantiles(ordered: Floats) -> Floats:
    n = ordered.shape[1]
    lowest = ordered[:, :1]
    quantiles = (ordered - lowest) @ _smoother(n)
    # A lowest value that recurs is a floor, such as no reads: it keeps its share, and has no tail.
    on_floor = (ordered == lowest).sum(axis=1, keepdims=True)
    floor_ends = np.where(on_floor > 1, ndtri(on_floor / n), -np.inf)
    # Smoothing must not put values between the floor and the next, where a lone read would fade.
    gaps = np.take_along_axis(ordered, np.minimum(on_floor, n - 1), axis=1) - lowest
    np.maximum(quantiles, gaps, out=quantiles, where=on_floor > 1)
    quantiles[floor_ends >= _KNOTS] = 0
    return lowest + quantiles


@lru_cache(maxsize=32)
def _smoother(n: int) -> Floats:
    """The weights that take n sorted values to smooth quantiles.

    Past the ends, the quantiles go on with the slope of the outer quarter of the values.
    """
    scores = ndtri((np.arange(n) + 0.625) / (n + 0.25))
    scores /= scores.std(ddof=1)
    fine = np.linspace(-6, 6, 481)
    inside = np.interp(fine, scores, np.arange(n))
    weights = np.maximum(1 - np.abs(inside - np.arange(n)[:, None]), 0)
    inner = max(1, n // 4 - 1)
    for end, start, beyond in (0, inner, scores[0] - fine), (-1, -1 - inner, fine - scores[-1]):
        extension = np.maximum(beyond, 0) / abs(scores[end] - scores[start])
        weights[end] += extension
        weights[start] -= extension
    kernel = np.exp(-0.5 * ((fine[:, None] - _KNOTS) / (0.45 * n**-0.2)) ** 2)
    return weights @ (kernel / kernel.sum(axis=0))
