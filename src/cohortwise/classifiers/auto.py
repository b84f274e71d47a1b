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
_PLAUSIBLE = 1.0
# The shares of impossible values between which a sample goes from sound to damaged
_SOUND, _DAMAGED = 0.02, 0.2
# Faults fall anywhere, but another scale crowds the values just outside the range. These are the
# ratios of such values to plausible ones between which a sample goes from our scale to another.
_SAME_SCALE, _OTHER_SCALE = 0.15, 0.35
# Times a sample's own upper quartile: a fault even on its scale
_WILD = 10.0
# About the scores of the clearest training samples, and of a call that is right two times in three
_CLEAREST, _MODEST = 4.0, 0.4


class AutoClassifier(Classifier):
    """Ridge regression in which each gene is shrunk by how little evidence there is for it.

    No number of genes has to be chosen: the prior is the mean of a sparse, a moderate and a dense
    one. Values are squashed so that no outlier decides a call, and each gene also enters by its
    square, which sees a class that is more varied than another. A missing gene adds nothing to a
    score. The fitted model holds a few numbers a gene, and no sample's profile.

    An impossible value counts as missing. A sample with many is scored by all its plausible genes
    alike, as ridge regression trained on corrupted copies would, since any marker may be wrong.
    A sample on another scale is scored linearly instead: leaving out its highest values
    would put a study's cases below its controls.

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
        terms, n_genes = self._terms(values), values.shape[1]
        terms[np.isnan(terms)] = 0
        scores = (terms * np.tile(excess <= _IMPOSSIBLE, 2)) @ self.weights_
        if (damage := _damage(excess)[:, None]).any():
            evenly = (terms[:, :n_genes] * (excess < _PLAUSIBLE)) @ self.even_weights_
            scores = (1 - damage) * scores + damage * evenly
        if (foreign := _foreignness(excess)[:, None]).any():
            scores = (1 - foreign) * scores + foreign * self._linear_scores(values)
        return scores

    def _linear_scores(self, values: Floats) -> Floats:
        """Scores that keep the order of samples whatever their common offsets, and stay modest."""
        z_scores = np.nan_to_num((values - self.centres_[0]) * self.gains_[0], posinf=0, neginf=0)
        typical = np.quantile(np.abs(z_scores), 0.75, axis=1, keepdims=True).clip(min=1)
        z_scores[np.abs(z_scores) > _WILD * typical] = 0
        linear = z_scores * self.gains_[1] / _SQUASH @ self.weights_[: values.shape[1]]
        # Few genes split a study between the two scores, and then the higher must stay higher.
        bound = np.interp(values.shape[1], (20, 100), (_CLEAREST, _MODEST))
        return linear / np.hypot(1, linear / bound)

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


def _measured(excess: Floats) -> Integers:
    return np.maximum(np.isfinite(excess).sum(axis=1), 1)


def _damage(excess: Floats) -> Floats:
    """From 0 to 1 for each sample. One fault is no sign of more, even among a handful of genes."""
    faults = ((excess > _IMPOSSIBLE).sum(axis=1) - 1) / _measured(excess)
    return np.interp(faults, (_SOUND, _DAMAGED), (0, 1))


def _foreignness(excess: Floats) -> Floats:
    """From 0 for a sample on the training scale to 1 for one on another."""
    plausible, measured = (excess < _PLAUSIBLE).sum(axis=1), _measured(excess)
    outside = (excess <= _IMPOSSIBLE).sum(axis=1) - plausible
    crowding = np.interp((outside - 1) / plausible.clip(min=1), (_SAME_SCALE, _OTHER_SCALE), (0, 1))
    return np.where((plausible < 0.1 * measured) & (measured > 1), 1, crowding)


def _gene_prior(means: Floats, class_size: float) -> Floats:
    """Prior variances that add up to 1, from the class means of standardised genes."""
    explained = np.clip(means**2 / (len(means) - 1), 1e-12, 0.98)
    likelihood_ratio = (1 - explained) ** -class_size
    priors = [explained / (1 - explained), *(likelihood_ratio**power for power in _TEMPERINGS)]
    return np.mean([prior / prior.sum(axis=1, keepdims=True) for prior in priors], axis=(0, 1))
