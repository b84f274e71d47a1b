"""Pairs of samples that are copies or share a key, and the groups that such pairs make."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cohortwise.arrays import Floats, Integers, evenly

_GENES_COMPARED = 400
# With fewer genes, unrelated samples come close to each other by chance.
_FEWEST_GENES = 20
# Copies are this much closer to each other than either is to its fourth-nearest neighbour.
# So a tight cluster of five or more, such as a tissue, is never taken for one patient.
_NEIGHBOURS = 4
_CLOSENESS = 0.3


def find_copies(values: Floats, *, unlogged: bool) -> dict[tuple[int, int], float]:
    """The relative distance of each near-duplicate pair, by position."""
    found = dict.fromkeys(_identical(values), 0.0)
    profiles = _comparable_profiles(values, unlogged=unlogged)
    if profiles.shape[1] >= _FEWEST_GENES and len(profiles) > 2 * _NEIGHBOURS:
        found = _unusually_close(profiles) | found
    return found


def nearest_in_class(
    values: Floats, labels: Integers, patients: Integers, *, unlogged: bool
) -> Integers:
    """Pairs of a sample and its most similar classmate of another patient; hundreds a class."""
    profiles = np.nan_to_num(_comparable_profiles(values, unlogged=unlogged))
    pairs = [np.empty((0, 2), dtype=int)]
    for label in np.unique(labels) if profiles.size else ():
        rows = np.flatnonzero(labels == label)
        asked, classmates = rows[evenly(len(rows), 300)], profiles[rows]
        squared = np.vecdot(classmates, classmates) - 2 * profiles[asked] @ classmates.T
        squared[patients[asked, None] == patients[rows]] = np.inf
        pairs.append(np.column_stack([asked, rows[squared.argmin(axis=1)]]))
    return np.vstack(pairs)


def joined_by(groups: Integers, keys: pd.Series) -> Integers:
    """The groups, with those that share a key made one. ``keys`` may stop short of the end."""
    return linked_groups(np.vstack([sharing(keys), sharing(pd.Series(groups))]), len(groups))


def sharing(keys: pd.Series) -> Integers:
    """Each sample that repeats a key, paired with the first sample to have it."""
    codes, _ = pd.factorize(keys)
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    pairs = np.column_stack([firsts[inverse], np.arange(len(codes))])
    return pairs[(codes >= 0) & (pairs[:, 0] != pairs[:, 1])]


def linked_groups(links: Integers, n_samples: int) -> Integers:
    """One code a sample, shared by those that a chain of pairs joins."""
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(n_samples, n_samples))
    return connected_components(graph, directed=False)[1]


def _identical(values: Floats) -> list[tuple[int, int]]:
    some_genes = values[:, evenly(values.shape[1], 2000)]
    sketches = pd.Series([hash(row.tobytes()) for row in some_genes])
    return [
        (first, second)
        for first, second in sharing(sketches).tolist()
        # Profiles of a few distinct values, such as failed libraries, can agree by chance.
        if len(np.unique(values[first])) >= 5
        and np.array_equal(values[first], values[second], equal_nan=True)
    ]


def _comparable_profiles(values: Floats, *, unlogged: bool) -> Floats:
    """Standardised log values of the most abundant genes, whose technical noise is least."""
    some_samples = values[evenly(len(values), 50)]
    lower_quartile = np.sort(some_samples, axis=0)[len(some_samples) // 4]
    abundant = np.argsort(-lower_quartile, kind="stable")[:_GENES_COMPARED]
    profiles = values[:, abundant[~np.isnan(lower_quartile[abundant])]]
    if (missing := np.isnan(profiles)).any():
        profiles = np.where(missing, np.nanmedian(profiles, axis=0), profiles)
    profiles = profiles[:, np.ptp(profiles, axis=0) > 0]
    if not profiles.size:
        return profiles
    if unlogged:
        profiles = np.log1p(profiles.clip(min=0))
    # Empty profiles resemble each other without being related.
    empty = (profiles != 0).sum(axis=1) < _FEWEST_GENES / 2
    profiles = profiles - profiles.mean(axis=1, keepdims=True)
    profiles -= profiles.mean(axis=0)
    profiles /= profiles.std(axis=0).clip(min=1e-12)
    profiles[empty] = np.nan
    return profiles.astype(np.float32)


def _unusually_close(profiles: Floats) -> dict[tuple[int, int], float]:
    usable = np.flatnonzero(np.isfinite(profiles[:, 0]))
    if len(usable) <= 2 * _NEIGHBOURS:
        return {}
    profiles = profiles[usable]
    squares = np.einsum("ij,ij->i", profiles, profiles)
    neighbours = np.empty((len(profiles), _NEIGHBOURS), dtype=int)
    distances = np.empty(neighbours.shape)
    for start in range(0, len(profiles), 500):
        rows = np.arange(start, min(start + 500, len(profiles)))
        squared = -2 * profiles[rows] @ profiles.T
        squared += squares
        squared[rows - start, rows] = np.inf
        # For so few neighbours, repeated minima are several times quicker than a partition.
        for rank in range(_NEIGHBOURS):
            neighbours[rows, rank] = nearest = squared.argmin(axis=1)
            distances[rows, rank] = (squared[rows - start, nearest] + squares[rows]).clip(0) ** 0.5
            squared[rows - start, nearest] = np.inf
    # Capped, so that two outliers are not taken for copies because all else is far from them.
    reach = distances.max(axis=1)
    reach = reach.clip(1e-6, max(1e-6, np.median(reach)))
    relative = distances / np.minimum(reach[:, None], reach[neighbours])
    close = {}
    for row, rank in np.argwhere(relative < _CLOSENESS):
        first, second = sorted(usable[[row, neighbours[row, rank]]].tolist())
        close[first, second] = float(relative[row, rank])
    return close
