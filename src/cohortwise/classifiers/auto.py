"""The default classifier."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.classifiers.base import Classifier
from cohortwise.errors import InputError
from cohortwise.stats.ridge import fit_ridge, leading_share
from cohortwise.stats.weights import balancing_weights, class_means

# Powers of a gene's likelihood ratio. The first favours a few markers, the second a few dozen.
_TEMPERINGS = (0.4, 0.2)
# Past this class size the priors stop sharpening, so that weak genes can still correct strong.
_SHARPEST_AT = 25
_SQUASH = 2.0
# SDs past the range seen in training at which a value is taken for a fault. The range holds both
# states of a marker that is on or off, however rare one is.
_IMPOSSIBLE = 4.0
# The shares of impossible values between which a sample goes from sound to damaged
_SOUND, _DAMAGED = 0.02, 0.2
# The surplus share of genes out on one side that marks another scale, and not noise
_SHIFTED = 0.3
_TIE_BREAK = 0.1


class AutoClassifier(Classifier):
    """Ridge regression in which each gene is shrunk by how little evidence there is for it.

    No number of genes has to be chosen: the prior is the mean of a sparse, a moderate and a dense
    one. Values are squashed so that no outlier decides a call, and each gene also enters by its
    square, which sees a class that is more varied than another. A missing gene adds nothing to a
    score. The fitted model holds a few numbers a gene, and no sample's profile.

    An impossible value counts as missing. A sample with many is scored by all its plausible genes
    alike, as ridge regression trained on corrupted copies would, since any marker may be wrong.

    Parameters
    ----------
    penalty
        The ridge penalty, for priors that add up to 1. It is lowered where one factor, such as a
        batch effect, holds most of the variance and would leave the rest over-shrunk.
    curvature
        The prior variance of a gene's square, relative to that of the gene.
    """

    scores_missing_values = True

    def __init__(self, penalty: float = 5.0, curvature: float = 0.25) -> None:
        self.penalty = penalty
        self.curvature = curvature

    def _fit(self, values: Floats, labels: Integers) -> None:
        if min(self.penalty, self.curvature) < 0:
            raise InputError("penalty and curvature cannot be negative.")
        n_classes, weights = len(self.classes_), balancing_weights(labels)
        self.centres_, self.gains_ = np.empty((2, 3, values.shape[1]))
        terms = self._terms(values, shares=weights / len(labels))
        class_size = weights.sum() ** 2 / (weights**2).sum() / n_classes
        squashed = terms[:, : values.shape[1]]
        means = class_means(squashed, labels)
        # Least squares gives shares of a vote; this puts them roughly on the scale of log odds.
        targets = (2 + 2 * np.log(n_classes)) * (np.eye(n_classes)[labels] - 1 / n_classes)
        votes = squashed @ means.T
        fit = weights @ (votes * targets).sum(axis=1) / max(weights @ (votes**2).sum(axis=1), 1e-12)
        self.even_weights_ = fit * means.T
        self.lowest_, self.highest_ = values.min(axis=0), values.max(axis=0)

        prior = _gene_prior(means, min(class_size, _SHARPEST_AT))
        reach = np.sqrt(np.concatenate([prior, self.curvature * prior]), dtype=terms.dtype)
        roots = np.sqrt(weights[:, None], dtype=terms.dtype)
        terms *= reach
        terms *= roots
        least = max(0.02, 1e-5 * len(labels))  # what single precision can still solve
        penalty = max(self.penalty * (1 - leading_share(terms)) ** 2, least)
        solved = fit_ridge(terms, penalty, targets.astype(terms.dtype) * roots)
        self.weights_ = (reach[:, None] * solved).astype(float)

    def _scores(self, values: Floats) -> Floats:
        excess = np.maximum(self.lowest_ - values, values - self.highest_) * self.gains_[0]
        n_measured = np.maximum(np.isfinite(values).sum(axis=1), 1)
        # One fault is no sign of more, even among a handful of genes.
        faults = ((excess > _IMPOSSIBLE).sum(axis=1) - 1) / n_measured
        damage = np.clip((faults - _SOUND) / (_DAMAGED - _SOUND), 0, 1)[:, None]
        terms = self._terms(values)
        terms[np.isnan(terms)] = 0
        sound = (terms * np.tile(excess <= _IMPOSSIBLE, 2)) @ self.weights_
        if not damage.any():
            return sound
        # Where a whole sample is shifted, its range cuts off the genes that point one way only.
        outside = np.where(excess >= 1, np.sign(values - self.centres_[0]), 0)
        shifted = np.abs(outside.sum(axis=1)) / n_measured > _SHIFTED
        plausible = (excess < 1) & ~shifted[:, None]
        damaged = (terms[:, : values.shape[1]] * plausible) @ self.even_weights_
        # Samples of a study in which every gene is off the scale can still be put in order.
        damaged += _TIE_BREAK * (terms @ self.weights_)
        return (1 - damage) * sound + damage * damaged

    def _terms(self, values: Floats, shares: Floats | None = None) -> Floats:
        """Each gene squashed, then its square, both standardised; learnt when given ``shares``."""

        def standardised(columns: Floats, stage: int, least_spread: float) -> Floats:
            if shares is not None:
                self.centres_[stage] = shares.astype(columns.dtype) @ columns
            columns = columns - self.centres_[stage].astype(columns.dtype)
            if shares is not None:
                spread = np.sqrt(shares.astype(columns.dtype) @ columns**2)
                self.gains_[stage] = (spread > least_spread) / np.maximum(spread, least_spread)
            columns *= self.gains_[stage].astype(columns.dtype)
            return columns

        # Single precision halves the time of a fit, and the penalty keeps it well conditioned.
        precision = np.float64 if shares is None else np.float32
        z_scores: Floats = standardised(values, 0, 1e-9).astype(precision, copy=False)
        squashed = standardised(np.tanh(z_scores / _SQUASH), 1, 1e-4)
        return np.hstack([squashed, standardised(squashed**2, 2, 1e-4)])


def _gene_prior(means: Floats, class_size: float) -> Floats:
    """Prior variances that add up to 1, from the class means of standardised genes."""
    explained = np.clip(means**2 / (len(means) - 1), 1e-12, 0.98)
    likelihood_ratio = (1 - explained) ** -class_size
    priors = [explained / (1 - explained), *(likelihood_ratio**power for power in _TEMPERINGS)]
    return np.mean([prior / prior.sum(axis=1, keepdims=True) for prior in priors], axis=(0, 1))
