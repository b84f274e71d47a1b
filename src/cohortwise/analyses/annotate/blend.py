"""From the classifiers' held-out scores to one probability for each class.

Unlike :mod:`cohortwise.model.calibration`, it allows for wrong labels and has no offset for each
class. An offset would learn to shun the classes of only one study, which are never the right
answer when studies are held out, and so flatter the score of all the others.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp, softmax

from cohortwise.analyses.annotate.folds import Scored
from cohortwise.arrays import Floats, Integers, Mask

_MOST_STRAY, _LEAST_EXPECTED_STRAY = 0.1, 0.02
_LEAST_WEIGHED = 5  # a smaller class counts for less, or one sample would set the slopes
_SLOPE_COST, _LEAST_SLOPE = 0.3, 0.01


@dataclass(frozen=True, eq=False)
class Blend:
    """A softmax of the classifiers' scores and the log class sizes.

    Attributes
    ----------
    stray
        The share of labels that fall on another class whatever the profile says.
    """

    slopes: Floats
    size_slope: float
    stray: float

    @classmethod
    def fit(
        cls, scores: Floats, sizes: Integers, truth: Integers, weights: Floats, *, even: bool
    ) -> Self:
        """``even`` counts the classes equally; sizes then only undo a leaning to the common."""
        n_classifiers = scores.shape[1]
        if not len(truth):
            return cls(np.full(n_classifiers, _LEAST_SLOPE), float(not even), _MOST_STRAY)
        if even:
            weights = weights / np.bincount(truth, weights).clip(min=_LEAST_WEIGHED)[truth]
            weights *= weights.sum() / (weights**2).sum()  # to Kish's effective sample size
        spreads = np.sqrt((scores**2).mean(axis=(0, 2))).clip(min=1e-9)
        terms = np.concatenate([scores / spreads[:, None], np.log(sizes.clip(1))[:, None]], axis=1)
        own, seen = (np.arange(len(truth)), truth), sizes > 0
        own_terms, n_others = terms[own[0], :, truth], seen.sum(axis=1) - 1

        def loss(parameters: Floats) -> tuple[float, Floats]:
            slopes, stray = parameters[:-1], parameters[-1]
            chances = softmax(np.where(seen, slopes @ terms, -np.inf), axis=1)
            right, kept = chances[own], 1 - stray - stray / n_others
            likelihood = kept * right + stray / n_others
            pull = weights / likelihood
            expected = np.einsum("ivk,ik->iv", terms, chances)
            on_slopes = -(pull * kept * right) @ (own_terms - expected)
            on_slopes[:-1] += _SLOPE_COST
            on_slopes[-1] += 2 * slopes[-1]
            # As if one more label had strayed: a run of correct calls is no proof.
            on_stray = -pull @ ((1 - right) / n_others - right) - 1 / stray
            cost = _SLOPE_COST * slopes[:-1].sum() + slopes[-1] ** 2 - np.log(stray)
            return cost - weights @ np.log(likelihood), np.append(on_slopes, on_stray)

        on_size = (None, 0) if even else (0, 1)
        bounds = [*[(_LEAST_SLOPE, None)] * n_classifiers, on_size, (1e-4, _MOST_STRAY)]
        start = [*[1.0] * n_classifiers, 0.0, _MOST_STRAY / 2]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
        return cls(best[:-2] / spreads, float(best[-2]), float(best[-1]))

    def logits(self, scores: Floats, sizes: Integers) -> Floats:
        weighed = self.slopes @ scores + self.size_slope * np.log(sizes.clip(1))
        return np.where(sizes > 0, weighed, -np.inf)

    def probabilities(self, scores: Floats, sizes: Integers) -> Floats:
        chances, seen = softmax(self.logits(scores, sizes), axis=1), sizes > 0
        elsewhere = seen * (1 - chances) / (seen.sum(axis=1, keepdims=True) - 1)
        return (1 - self.stray) * chances + self.stray * elsewhere


@dataclass(frozen=True, eq=False)
class Judge:
    """Two blends: one for probabilities, and one for what the profile alone says.

    The first could explain a rare class away as stray labels, so labels are blamed by the second.
    """

    as_found: Blend
    evened: Blend
    overall_sizes: Integers

    @classmethod
    def fit(cls, scored: Scored, rows: Mask, truth: Integers, weights: Floats) -> Self:
        scores, sizes = scored.scores[rows], scored.class_sizes[rows]
        # A fold's own sizes dip for the class that it holds out, which a falling slope would read.
        overall, answers = scored.class_sizes.max(axis=0).clip(min=1), (truth[rows], weights[rows])
        return cls(
            Blend.fit(scores, sizes, *answers, even=False),
            Blend.fit(scores, overall * (sizes > 0), *answers, even=True),
            overall,
        )

    def __call__(self, scores: Floats, sizes: Integers) -> tuple[Floats, Floats]:
        """The classes' probabilities, and their log likelihoods."""
        evidence = self.evened.logits(scores, self.overall_sizes * (sizes > 0))
        return self.as_found.probabilities(scores, sizes), evidence


@dataclass(frozen=True, eq=False)
class Judged:
    """Held-out samples, each under a judge that was fitted without its fold.

    Attributes
    ----------
    judgeable
        Whether the sample's model had its class to learn from.
    judge
        Fitted on all folds, for new samples.
    """

    scored: Scored
    truth: Integers
    judgeable: Mask
    probabilities: Floats
    evidence: Floats
    judge: Judge

    @classmethod
    def of(cls, scored: Scored, truth: Integers, weights: Floats) -> Self:
        judgeable = scored.class_sizes[np.arange(len(truth)), truth] > 0
        probabilities, evidence = np.empty((2, *scored.class_sizes.shape))
        for fold in np.unique(scored.fold):
            own = scored.fold == fold
            judge = Judge.fit(scored, judgeable & ~own, truth, weights)
            probabilities[own], evidence[own] = judge(scored.scores[own], scored.class_sizes[own])
        judge = Judge.fit(scored, judgeable, truth, weights)
        return cls(scored, truth, judgeable, probabilities, evidence, judge)

    def log_odds_against(self) -> Floats:
        """The Bayes factor of a wrong label: the other classes' mean likelihood over its own."""
        is_own = np.eye(self.evidence.shape[1], dtype=bool)[self.truth]
        others = np.where(is_own, -np.inf, self.evidence)
        mean = logsumexp(others, axis=1) - np.log(np.isfinite(others).sum(axis=1))
        return np.where(self.judgeable, mean - self.evidence[is_own], 0)

    def blamed(self, least_odds: float) -> Mask:
        """The longest list of the most doubtful labels of which half are expected to be wrong.

        Where classes overlap, atypical samples reach high odds more often than wrong labels occur.
        """
        against = self.log_odds_against()
        prior = logit(max(self.judge.as_found.stray, _LEAST_EXPECTED_STRAY))
        ordered = np.sort(against)[::-1]
        listed = ordered[np.cumsum(expit(ordered + prior) - 0.5) >= 0]
        return against >= max(listed.min(initial=np.inf), np.log(least_odds))
