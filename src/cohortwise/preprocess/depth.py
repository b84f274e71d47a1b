"""Put samples that were sequenced to different depths on one scale."""

from typing import Any

import numpy as np

from cohortwise.arrays import Floats, evenly
from cohortwise.errors import InputError
from cohortwise.preprocess.base import NonNegativeStep
from cohortwise.stats import size_factors
from cohortwise.stats.moments import gene_means, gene_sds
from cohortwise.stats.size_factors import geometric_mean, totals

_SHARE_AT_A_FLOOR = 0.01


class DepthNormaliser(NonNegativeStep):
    """Divide each sample by its effective library size, and multiply by a typical one.

    Subclasses fill ``_measure``, and ``_freeze`` if it needs a reference. Missing values stay
    missing, and a sample without reads becomes missing throughout.

    Attributes
    ----------
    training_depths_
        The effective library sizes of the training samples.
    typical_depth_
        The depth that every sample is scaled to.
    profile_
        Each gene's mean share of a training sample's reads.
    """

    def depths(self, X: Any) -> Floats:
        """Each sample's effective library size; NaN for a sample without reads."""
        return self._depths(self._checked(X, self._align_genes(X)))

    def _freeze(self, counts: Floats) -> None:
        """Learn the reference that samples are measured against."""

    def _measure(self, counts: Floats) -> Floats:
        """Something proportional to each sample's depth, from the genes that it has."""
        raise NotImplementedError

    def _fit(self, values: Floats, y: Any) -> None:
        counts = np.ascontiguousarray(values)
        sums = totals(counts)
        if not sums.any():
            raise InputError("No training sample has any reads, so none can be normalised.")
        self.notes_: list[str] = []
        self.profile_ = np.nan_to_num(gene_means(counts / np.where(sums, sums, np.nan)[:, None]))
        self.typical_depth_ = geometric_mean(sums)
        self._freeze(counts)
        measures, sums = self._as_if_complete(counts)
        self.reads_per_unit_ = geometric_mean(sums / measures)
        self.training_depths_ = self._in_reads(measures, sums)

    def _transform(self, values: Floats) -> Floats:
        return values * (self.typical_depth_ / self._depths(values))[:, None]

    def _transform_training(self, values: Floats) -> Floats:
        return values * (self.typical_depth_ / self.training_depths_)[:, None]

    def _depths(self, counts: Floats) -> Floats:
        return self._in_reads(*self._as_if_complete(np.ascontiguousarray(counts)))

    def _in_reads(self, measures: Floats, sums: Floats) -> Floats:
        """A sample too sparse to be measured is taken at its total count."""
        return np.where(np.isnan(measures), sums, measures * self.reads_per_unit_)

    def _as_if_complete(self, counts: Floats) -> Floats:
        """The measures and totals that the samples would have with their absent genes.

        Losing genes is taken to change a sample as much as it changes the training profile.
        """
        estimates = self._measure_and_total(counts)
        absent = np.isnan(counts)
        patterns: dict[bytes, list[int]] = {}
        for sample in np.flatnonzero(absent.any(axis=1)):
            patterns.setdefault(absent[sample].tobytes(), []).append(int(sample))
        for samples in patterns.values():
            profiles = np.stack(
                [self.profile_, np.where(absent[samples[0]], np.nan, self.profile_)]
            )
            whole, part = self._measure_and_total(profiles * self.typical_depth_).T
            estimates[:, samples] *= (whole / part)[:, None]
        return estimates

    def _measure_and_total(self, counts: Floats) -> Floats:
        both = np.stack([self._measure(counts), totals(counts)])
        return np.where((both > 0) & (both[1] > 0), both, np.nan)


class CountsPerMillion(DepthNormaliser):
    """Counts (or reads) per million. A few abundant genes can sway it."""

    def _freeze(self, counts: Floats) -> None:
        self.typical_depth_ = 1e6

    def _measure(self, counts: Floats) -> Floats:
        return totals(counts)


class UpperQuartile(DepthNormaliser):
    """Scale by each sample's 75th percentile, as edgeR does.

    Parameters
    ----------
    nonzero
        Take the percentile of a sample's positive counts only. This is done anyway, with a
        note, when a training sample's upper quartile is zero.
    """

    def __init__(self, nonzero: bool = False) -> None:
        self.nonzero = nonzero

    def _freeze(self, counts: Floats) -> None:
        self.expressed_ = size_factors.expressed_genes(counts)
        self.nonzero_ = self.nonzero
        if not self.nonzero and ((self._measure(counts) == 0) & (totals(counts) > 0)).any():
            self.nonzero_ = True
            self.notes_.append(
                "Some samples have an upper quartile of zero, so it is taken over each "
                "sample's positive counts."
            )

    def _measure(self, counts: Floats) -> Floats:
        return size_factors.upper_quartiles(counts, self.expressed_, nonzero=self.nonzero_)


class TMM(DepthNormaliser):
    """Scale by the trimmed mean of M values against one training sample, as edgeR does."""

    def _freeze(self, counts: Floats) -> None:
        self.reference_ = size_factors.tmm_reference(counts)

    def _measure(self, counts: Floats) -> Floats:
        return size_factors.tmm(counts, self.reference_)


class MedianOfRatios(DepthNormaliser):
    """Scale by the median ratio to the training samples' geometric mean, as DESeq2 does."""

    def _freeze(self, counts: Floats) -> None:
        self.reference_, sparse = size_factors.ratio_reference(counts)
        if sparse:
            self.notes_.append(size_factors.POSITIVE_COUNTS_NOTE)

    def _measure(self, counts: Floats) -> Floats:
        return size_factors.median_ratios(counts, self.reference_)


class Brightness(MedianOfRatios):
    """The median of ratios for intensities, which may have been raised to a floor.

    Scaled like the rest, a floor would turn each silent gene into a copy of the size factors. So
    it takes no part in them, and afterwards all samples get one floor: that of the dimmer ones.
    """

    def _fit(self, values: Floats, y: Any) -> None:
        # Not the minimum, as a few cells may have slipped below the floor.
        lowest = float(
            np.nanquantile(values[evenly(len(values), 20)], _SHARE_AT_A_FLOOR / 2, method="lower")
        )
        self.floor_ = lowest if (values == lowest).mean() >= _SHARE_AT_A_FLOOR else 0.0
        super()._fit(self._above_floor(values), y)
        gains = self.typical_depth_ / self.training_depths_
        self.common_floor_ = self.floor_ * float(np.nanquantile(gains, 0.9))

    def _freeze(self, counts: Floats) -> None:
        """Only the steadier half of the genes: many that rise together would pull the median."""
        super()._freeze(counts)
        used = np.flatnonzero(self.reference_)
        if len(used) >= 2 * size_factors.FEWEST_REFERENCE_GENES:
            depths = self._measure(counts)[:, None]
            sds = gene_sds(np.log(np.where(counts[:, used] > 0, counts[:, used], np.nan) / depths))
            self.reference_[used[sds > np.median(sds)]] = 0

    def _depths(self, counts: Floats) -> Floats:
        return super()._depths(self._above_floor(counts))

    def _transform(self, values: Floats) -> Floats:
        return np.maximum(super()._transform(self._above_floor(values)), self.common_floor_)

    def _transform_training(self, values: Floats) -> Floats:
        scaled = super()._transform_training(self._above_floor(values))
        return np.maximum(scaled, self.common_floor_)

    def _above_floor(self, values: Floats) -> Floats:
        return np.where(values <= self.floor_, 0, values) if self.floor_ else values
