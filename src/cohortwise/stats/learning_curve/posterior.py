"""The learning curves that a pilot's real held-out scores leave plausible.

A rule learnt from n samples of Gaussian classes, whose best separation is z, reaches about
z / sqrt(1 + p / (z^2 n)), where p counts the noisy directions that it must estimate. Real
classifiers approach z faster or slower, so that ratio gets an exponent. Wrong labels and
atypical patients cap a curve however plain the rest are, so a share of samples may stray to another
class. Many such curves are drawn, and each is weighed by how well it explains the pilot's scores.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from cohortwise.arrays import Floats, Mask
from cohortwise.stats.learning_curve.scales import balanced_accuracy_at, separation_at

_PROPOSED, _KEPT = 60_000, 2_000

# The prior, chosen on the back-test's development tasks. A spread is the SD of a log.
_NO_SIGNAL, _MEAN_SEPARATION = 0.1, 1.0
_DIRECTIONS, _DIRECTIONS_SPREAD, _AT_GENES = 100.0, 1.2, 300
_EXPONENT, _EXPONENT_SPREAD = 1.0, 0.35
_WITH_STRAYS, _MEAN_STRAY = 0.5, 0.06

# Errors of a measured score, in binomial SDs of the pilot. The luck of which patients it holds is
# shared by all sizes; each size also has the scatter of its own subsamples.
_LUCK, _LUCK_OF_SMALLEST = 1.0, 0.75
_SCATTER_OF_LARGEST, _SCATTER = 0.4, 0.6
# While a curve is still climbing, a lucky pilot also finds the right genes sooner. That widens the
# errors of its two largest sizes by up to this share.
_LUCK_OF_LEARNING = 0.5
# How far real curves stray from this family, in radians; it limits what a large pilot can claim.
_MISFIT = 0.008
# What no pilot can foresee, in separation: the family's error, and the future study's own luck of
# the draw, which fades with the root of its size.
_UNFORESEEN, _OWN_LUCK = 0.035, 0.5
_SETTLED = 0.95


@dataclass(frozen=True, eq=False)
class Curves:
    """Equally likely learning curves. Sizes count the samples of all classes, in equal shares."""

    best: Floats
    directions: Floats
    exponent: Floats
    stray: Floats
    n_classes: int

    @classmethod
    def before_pilot(cls, n_classes: int, n_genes: int, rng: np.random.Generator) -> Self:
        best = rng.exponential(_MEAN_SEPARATION, _PROPOSED) * (rng.random(_PROPOSED) > _NO_SIGNAL)
        # The cost of finding the informative genes grows with the log of their haystack.
        typical = _DIRECTIONS * np.log1p(n_genes) / np.log1p(_AT_GENES)
        return cls(
            best,
            rng.lognormal(np.log(typical), _DIRECTIONS_SPREAD, _PROPOSED),
            rng.lognormal(np.log(_EXPONENT), _EXPONENT_SPREAD, _PROPOSED),
            rng.beta(1, 1 / _MEAN_STRAY - 1, _PROPOSED) * (rng.random(_PROPOSED) < _WITH_STRAYS),
            n_classes,
        )

    def separations(self, sizes: Floats) -> Floats:
        """Curves x sizes."""
        return separation_at(self._scores(sizes), self.n_classes)

    def _scores(self, sizes: Floats) -> Floats:
        right = balanced_accuracy_at(self._without_strays(sizes), self.n_classes)
        return right - self.stray[:, None] * (right - (1 - right) / (self.n_classes - 1))

    def _without_strays(self, sizes: Floats) -> Floats:
        best, of_two_classes = self.best[:, None], 2 * sizes / self.n_classes
        noise = self.directions[:, None] / (np.maximum(best, 1e-9) ** 2 * of_two_classes)
        return best / np.sqrt(1 + noise ** self.exponent[:, None])

    def given(
        self, sizes: Floats, scores: Floats, n_patients: float, rng: np.random.Generator
    ) -> Self:
        """Those that remain, after balanced accuracies measured at these ascending sizes."""
        misses = _angles(scores) - self._expected_angles(sizes)
        widening = np.where(sizes >= sizes[-2:][0], self._widening(sizes[-1:]), 1)
        misses /= widening
        surprise = ((misses @ np.linalg.inv(_covariance(sizes, n_patients))) * misses).sum(axis=1)
        weights = softmax(-surprise / 2 - np.log(widening).sum(axis=1))
        evenly = (np.arange(_KEPT) + rng.random()) / _KEPT
        kept = np.searchsorted(np.cumsum(weights), evenly).clip(max=len(weights) - 1)
        parts = (part[kept] for part in (self.best, self.directions, self.exponent, self.stray))
        best, directions, exponent, stray = parts
        return type(self)(best, directions, exponent, stray, self.n_classes)

    def outcomes(self, sizes: Floats, rng: np.random.Generator) -> Floats:
        """The separation that a future study of each size attains: curves x sizes."""
        # Without signal, no training set is luckier than another.
        own_luck = _OWN_LUCK * np.tanh(self.best[:, None]) / np.sqrt(2 * sizes / self.n_classes)
        fortune = rng.standard_normal((len(self.best), 1))
        return self.separations(sizes) + fortune * np.hypot(_UNFORESEEN, own_luck)

    def chance_of_settling(
        self, holds: Mask, *, now: float, enlarged: float, trained_on: float, seed: int
    ) -> float:
        """The chance that enlarging the pilot makes a claim 95% sure, one way or the other.

        ``holds`` says on which curves the claim is true. Each curve in turn is taken for the
        truth, and the added patients' evidence is simulated.
        """
        size = np.array([trained_on])
        expected = self._expected_angles(size)[:, 0]
        noise = np.hypot(luck(enlarged - now) * self._widening(size)[:, 0], _MISFIT)
        seen = np.random.default_rng(seed).normal(expected[::4], noise[::4])
        surprise = ((seen[:, None] - expected) / noise) ** 2
        belief = softmax(-surprise / 2 - np.log(noise), axis=1) @ holds
        return float(np.mean(np.maximum(belief, 1 - belief) >= _SETTLED))

    def _widening(self, sizes: Floats) -> Floats:
        reached = self._without_strays(sizes)
        headroom = 1 - (reached / np.maximum(self.best[:, None], 1e-9)) ** 2
        return 1 + _LUCK_OF_LEARNING * headroom * np.tanh(3 * reached)

    def _expected_angles(self, sizes: Floats) -> Floats:
        return _angles(self._scores(sizes))


def luck(n_patients: float) -> float:
    """The SD of a pilot's cross-validated score, in radians."""
    return float(np.hypot(_LUCK, _SCATTER_OF_LARGEST) / (2 * np.sqrt(n_patients)))


def shifted(scores: Floats, radians: float) -> Floats:
    """Scores moved by so many radians, which keeps them between 0 and 1."""
    return np.sin(np.clip(_angles(scores) + radians, 0, np.pi / 2)) ** 2


def _angles(scores: Floats) -> Floats:
    """On this scale a proportion is as noisy near 1 as near a half."""
    return np.arcsin(np.sqrt(np.clip(scores, 0, 1)))


def _covariance(sizes: Floats, n_patients: float) -> Floats:
    shared = np.linspace(_LUCK, _LUCK_OF_SMALLEST, len(sizes))[::-1]
    own = np.where(sizes == sizes[-1], _SCATTER_OF_LARGEST, _SCATTER)
    of_pilot = (np.outer(shared, shared) + np.diag(own**2)) / (4 * n_patients)
    return of_pilot + _MISFIT**2 * np.eye(len(sizes))
