"""Moving a whole unlabelled batch onto the training data.

Centring a batch on the training mean assumes that both hold the classes in the same ratio, and
makes up cases in a batch that has none. So the ratio is estimated first, from two clues: the shape
of the batch's scores, and how far its unmoved scores lie from those of each class. The second
counts for less the further the batch's genes have shifted in other directions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.model.head import Head
from cohortwise.stats.study_effects import without_studies
from cohortwise.stats.weights import class_means

SMALLEST_BATCH = 8

_RATIOS_TRIED = 200
# Scores are only roughly Gaussian, so their shape is given half a say.
_TRUST_IN_SHAPE = 0.5
# A gene's gain is drawn toward the batch's common gain as if by this many samples.
_GAIN_PRIOR = 10


@dataclass(frozen=True, eq=False)
class Adapter:
    """Each class's mean and the spread about it, within a study: of genes, and of scores."""

    gene_means: Floats
    gene_variances: Floats
    score_means: Floats
    score_variance: float

    @classmethod
    def fit(
        cls, genes: tuple[Floats, Integers, Integers], scores: tuple[Floats, Integers, Integers]
    ) -> Self:
        """Each argument is values, labels and studies. The scores are held-out ones."""
        score_means, variances = _moments(_centred(scores[0][:, np.unique(scores[1])]), *scores[1:])
        score_variance = float(variances.sum() / (len(variances) - 1))
        return cls(*_moments(*genes), score_means, score_variance)

    def adapt(
        self, batch: Floats, head: Head, stated: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The moved batch, and the share of each of the head's classes that it is taken to hold.

        A batch of one class can look just like a shifted batch of several, so shares that are
        ``stated`` are used as they are.
        """
        n_measured = np.isfinite(batch).sum(axis=0)
        centre = np.nansum(batch, axis=0) / np.maximum(n_measured, 1)
        deviations = batch - centre
        variances = np.nansum(deviations**2, axis=0) / np.maximum(n_measured - 1, 1)
        unmoved = _centred(head.known_scores(batch)).mean(axis=0)
        drift = self._drift(centre, n_measured > 0)

        def moved(shares: Floats) -> Floats:
            return (
                deviations * self._gains(shares, variances, len(batch)) + shares @ self.gene_means
            )

        if stated is not None:
            return moved(stated), stated
        shares = np.full(len(self.gene_means), 1 / len(self.gene_means))
        for _ in range(3):
            scores = _centred(head.known_scores(moved(shares)))
            shares = self._shares(scores, unmoved, drift, around=shares)
        return moved(shares), shares

    def _gains(self, shares: Floats, variances: Floats, n_samples: int) -> Floats:
        between = shares @ (self.gene_means - shares @ self.gene_means) ** 2
        expected = self.gene_variances + between
        varies = (variances > 1e-12) & (expected > 1e-12)
        logs = np.zeros(len(variances))
        if varies.any():
            own = np.log(expected[varies] / variances[varies]) / 2
            weight = n_samples / (n_samples + _GAIN_PRIOR)
            # A marker that is flat because its class is absent must not be blown up.
            logs[varies] = np.median(own) + np.clip(weight * (own - np.median(own)), -1, 1)
        return np.exp(logs)

    def _drift(self, centre: Floats, measured: Mask) -> float:
        """The batch's mean squared offset, in within-class variances, that no ratio explains."""
        usable = measured & (self.gene_variances > 1e-12)
        spreads, middle = np.sqrt(self.gene_variances[usable]), self.gene_means.mean(axis=0)
        directions = ((self.gene_means - middle)[:, usable] / spreads).T
        offset = (centre - middle)[usable] / spreads
        left = offset - directions @ np.linalg.lstsq(directions, offset, rcond=1e-8)[0]
        freedom = len(offset) - len(self.gene_means) + 1
        return float(left @ left / freedom) if freedom > 2 else np.inf

    def _shares(self, scores: Floats, unmoved: Floats, drift: float, around: Floats) -> Floats:
        """The posterior mean of the class shares, under a flat prior."""
        n_samples, n_classes = scores.shape
        freedom, rng = n_classes - 1, np.random.default_rng(0)
        # Random ratios cover a few classes well; of many, the batch's own calls are nearer.
        calls = softmax(-_squared(scores, self.score_means) / (2 * self.score_variance + 1e-12), 1)
        ratios = np.vstack(
            [rng.dirichlet(np.ones(n_classes), _RATIOS_TRIED), calls.mean(0), around]
        )
        deviations = scores - scores.mean(axis=0)
        total = (deviations**2).sum(axis=1).mean()
        evidence = np.empty(len(ratios))
        for index, ratio in enumerate(ratios):
            expected = ratio @ self.score_means
            between = ratio @ ((self.score_means - expected) ** 2).sum(axis=1)
            variance = max((total - between) / freedom, self.score_variance / 2, 1e-12)
            closeness = -_squared(deviations + expected, self.score_means) / (2 * variance)
            shape = logsumexp(closeness, b=ratio, axis=1).sum()
            shape -= n_samples * freedom * np.log(variance) / 2
            # Student's t with 4 degrees of freedom: a shift can mimic a class.
            room = self.score_variance * (drift + 1 / n_samples) + 1e-12
            place = -(4 + freedom) / 2 * np.log1p(((unmoved - expected) ** 2).sum() / room / 4)
            evidence[index] = _TRUST_IN_SHAPE * shape + place
        return softmax(evidence) @ ratios


def _moments(values: Floats, labels: Integers, studies: Integers) -> tuple[Floats, Floats]:
    labels = np.unique(labels, return_inverse=True)[1]
    level = without_studies(values, labels, studies)
    means = class_means(level, labels)
    return means, ((level - means[labels]) ** 2).mean(axis=0)


def _centred(scores: Floats) -> Floats:
    return scores - scores.mean(axis=1, keepdims=True)


def _squared(rows: Floats, centres: Floats) -> Floats:
    return (rows**2).sum(axis=1)[:, None] - 2 * rows @ centres.T + (centres**2).sum(axis=1)
