"""The chance that a sample is of none of the labelled classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from cohortwise.analyses.annotate.blend import Judged
from cohortwise.analyses.annotate.folds import Scored
from cohortwise.arrays import Floats

# In log distance: the least spread that is believed, and the width of the step at the fence.
_LEAST_SPREAD, _STEP = 0.1, 0.03
_PENALTY, _CLOSEST = 0.02, -3.0
_WITHIN_REACH = 0.9


@dataclass(frozen=True, eq=False)
class Novelty:
    """Two guards: likeness to a class as left-out classes have it, and distance from all samples.

    Attributes
    ----------
    line
        The log likelihood ratio of a new class is its intercept less its slopes times likeness.
        None when no class could be left out.
    fence
        The log distance past which a sample is an outlier.
    """

    line: Floats | None
    fence: float

    @classmethod
    def fit(cls, known: Scored, weights: Floats, novel: Scored | None) -> Self:
        """``known`` are held-out samples of learnt classes, and ``novel`` of left-out ones."""
        counted = weights > 0
        low, high = np.quantile(known.distance[counted], [0.25, 0.75])
        fence = float(high + 2 * max(high - low, _LEAST_SPREAD))
        if novel is None:
            return cls(None, fence)
        likeness = np.vstack([_likeness(known), _likeness(novel)])
        design = np.column_stack([np.ones(len(likeness)), -likeness])
        sign = np.repeat([-1, 1], [len(known.rows), len(novel.rows)])
        by_fold = np.bincount(novel.fold)[novel.fold] ** -0.5
        shares = np.concatenate([weights / weights.sum(), by_fold / by_fold.sum()]) * counted.sum()

        def loss(line: Floats) -> tuple[float, Floats]:
            margins, penalty = sign * (design @ line), np.append(0, _PENALTY * line[1:])
            value = penalty @ line / 2 - shares @ log_expit(margins)
            return value, penalty - (shares * sign * expit(-margins)) @ design

        # Being more like a class never makes a sample more novel.
        bounds = [(None, None), *[(0, None)] * likeness.shape[1]]
        return cls(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x, fence)

    def outlying(self, scored: Scored) -> Floats:
        return expit((scored.distance - self.fence) / _STEP)

    def chance(self, scored: Scored, novel_share: float) -> Floats:
        if self.line is None or not novel_share:
            return self.outlying(scored)
        log_ratio = self.line[0] - _likeness(scored) @ self.line[1:]
        return np.maximum(expit(log_ratio + logit(novel_share)), self.outlying(scored))


def class_reach(judged: Judged) -> Floats:
    """For each class, the distance within which most of its rightly called members lay.

    A tight class gives away a near neighbour that would pass in a loose one.
    """
    right = judged.judgeable & (judged.probabilities.argmax(axis=1) == judged.truth)
    distances = pd.Series(judged.scored.distance[right]).groupby(judged.truth[right])
    classes = range(judged.probabilities.shape[1])
    return distances.quantile(_WITHIN_REACH).reindex(classes, fill_value=np.inf).to_numpy()


def _likeness(scored: Scored) -> Floats:
    # The floor keeps a copy of a training sample from outweighing all others.
    return np.column_stack([scored.likeness, -scored.distance.clip(min=_CLOSEST)])
