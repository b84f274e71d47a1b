"""Replace values by their order within the sample, which carries over between platforms."""

from typing import Any

import numpy as np

from cohortwise.arrays import Floats, Integers, Mask, evenly
from cohortwise.preprocess.base import Step

PLACES_PER_GENE = 8
SAMPLES_FOR_PLACES = 48  # Enough to tell where a gene ranks; more would only cost time.


class WithinSampleRanks(Step):
    """Each gene's rank among the sample's genes, from 0 to 1. Ties share their mean rank.

    When genes are absent, the others keep about the ranks that they would have had: room is left
    where the absent genes ranked in training. A sample whose genes are all equal, as when it has
    no reads, has no order and becomes missing throughout.

    Attributes
    ----------
    slots_
        Evenly spaced slots from the lowest rank to the highest, each holding the position of a
        gene that ranked there in training. Every gene has several, as its rank varies.
    """

    def _fit(self, values: Floats, y: Any) -> None:
        spaced = values[evenly(len(values), SAMPLES_FOR_PLACES)]
        ranks = self._rank(spaced, None)
        ordered = np.sort(ranks, axis=0)
        levels = (np.arange(PLACES_PER_GENE) + 0.5) / PLACES_PER_GENE
        rows = (levels[:, None] * (~np.isnan(ranks)).sum(axis=0)).astype(int)
        places = np.nan_to_num(np.take_along_axis(ordered, rows, axis=0), nan=0.5)
        self.slots_ = (np.argsort(places, axis=None, kind="stable") % ranks.shape[1]).astype(
            np.int32
        )

    def _transform(self, values: Floats) -> Floats:
        return self._rank(values, self.slots_)

    def _rank(self, values: Floats, slots: Integers | None) -> Floats:
        ranks = np.full(values.shape, np.nan)
        for row, ranked in zip(np.ascontiguousarray(values), ranks, strict=True):
            present = ~np.isnan(row)
            order = np.argsort(row[present])
            ordered = row[present][order]
            if not len(ordered) or ordered[0] == ordered[-1]:
                continue
            starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
            edges = _edges(present, slots)[starts]
            middles = (edges[:-1] + edges[1:]) / 2
            ranked[np.flatnonzero(present)[order]] = np.repeat(middles, np.diff(starts))
        return ranks


def _edges(present: Mask, slots: Integers | None) -> Floats:
    """The boundaries, on the scale of all genes, between successive ranks of those present."""
    if slots is None or present.all():
        return np.linspace(0, 1, np.count_nonzero(present) + 1)
    taken = np.flatnonzero(present[slots])
    return np.r_[0, taken[PLACES_PER_GENE::PLACES_PER_GENE] / len(slots), 1]
