"""The default risk score: penalised one-step Cox models, from dense to sparse, stacked.

Each is one Newton step from the model without expression, which makes it a ridge regression on
martingale residuals. So most of the work does not depend on the outcome, and serves every
permutation of it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import eigh, solve
from scipy.optimize import nnls

from cohortwise.arrays import Floats, Integers
from cohortwise.preprocess import STEPS
from cohortwise.stats.splits import Split

_FURTHEST_Z = 3.0
_MOST_COMPONENTS = 500
# Dense models differ in the prior variance of the log hazard, sparse ones in their genes.
_DENSE_VARIANCES, _SPARSE_SIZES, _SPARSE_VARIANCE = (0.3, 1.5), (10, 50), 0.5
# Their weights before the data speak, and how far those may be off
_USUAL_SHARES, _SHARES_SD = np.array([0.5, 0.3, 0.1, 0.1]), 0.35


@dataclass(frozen=True, eq=False)
class HazardScore:
    """A weighted sum of genes' z-scores, which are clipped. A missing one is zero."""

    means: Floats
    sds: Floats
    weights: Floats

    def standardised(self, values: Floats) -> Floats:
        z_scores = np.clip((values - self.means) / self.sds, -_FURTHEST_Z, _FURTHEST_Z)
        return np.nan_to_num(z_scores, copy=False)

    def decision_function(self, values: Floats) -> Floats:
        return self.standardised(values) @ self.weights

    def of_genes(self, genes: Integers) -> Self:
        return type(self)(self.means[genes], self.sds[genes], self.weights[genes])


class HazardLearner:
    """Training genes, made ready to be fitted to any outcome with this many events.

    ``event_rate`` is the mean weight of events a patient: the likelihood's curvature.
    """

    def __init__(self, values: Floats, splits: list[Split], event_rate: float) -> None:
        scaler = STEPS["zscore"]().fit(values)
        self.blank = HazardScore(scaler.offset_, scaler.scale_, np.zeros(values.shape[1]))
        self._splits, self._rate = splits, event_rate
        # One gene a row, so that picking the top genes reads little.
        self._genes = np.ascontiguousarray(self.blank.standardised(values).T, dtype=np.float32)
        self._centre = self._genes.mean(axis=1)
        self._genes -= self._centre[:, None]
        self._places = _components(self._genes)
        self._squares = (self._places**2).sum(axis=0)
        self._penalties = max(self._squares.sum() / len(values), 1e-9) / np.array(_DENSE_VARIANCES)
        self._smoothers = [self._smoother(split) for split in splits]

    def fit(self, residuals: Floats) -> tuple[HazardScore, Floats]:
        """The score, and each training patient's from inner folds that did not see it."""
        everyone = np.arange(len(residuals))
        targets = np.zeros((len(self._splits) + 1, len(residuals)))
        for target, rows in zip(targets, [*(s.train for s in self._splits), everyone], strict=True):
            target[rows] = residuals[rows] - residuals[rows].mean()
        by_gene, by_component = (
            (self._genes @ targets.T.astype(np.float32)).T,
            targets @ self._places,
        )
        held_out = np.empty((len(_USUAL_SHARES), len(residuals)))
        for fold, split in enumerate(self._splits):
            top, weights = self._sparse(by_gene[fold], split.train)
            dense = self._smoothers[fold] @ by_component[fold]
            held_out[:, split.test] = np.vstack([dense, weights @ self._genes[top][:, split.test]])
        shares = self._stack(held_out, residuals)
        dense_shares, sparse_shares = np.split(shares, [len(_DENSE_VARIANCES)])
        shrunk = by_component[-1] / (self._rate * self._squares + self._penalties[:, None])
        duals = self._places @ (dense_shares @ shrunk / self._squares)
        weights = (self._genes @ duals.astype(np.float32)).astype(float)
        top, top_weights = self._sparse(by_gene[-1], everyone)
        weights[top] += sparse_shares @ top_weights
        return replace(self.blank, weights=weights), shares @ held_out + self._centre @ weights

    def _smoother(self, split: Split) -> Floats:
        """From the components' slopes in an inner fold to its test scores, for each dense model."""
        tested = self._places[split.test]
        total = tested.sum(axis=0)
        gram = (
            np.diag(self._squares) - tested.T @ tested - np.outer(total, total) / len(split.train)
        )
        systems = [self._rate * gram + penalty * np.eye(len(gram)) for penalty in self._penalties]
        return np.array([solve(system, tested.T, assume_a="pos").T for system in systems])

    def _sparse(self, slopes: Floats, rows: Integers) -> tuple[Integers, Floats]:
        """The genes with the steepest slopes in these rows, and each sparse model's weights."""
        most, strengths = min(_SPARSE_SIZES[-1], len(slopes)), -np.abs(slopes)
        top = np.argpartition(strengths, most - 1)[:most]
        top = top[np.argsort(strengths[top], kind="stable")]
        chosen = self._genes[top].take(rows, axis=1)
        curvature = self._rate * (chosen @ chosen.T).astype(float)
        weights = np.zeros((len(_SPARSE_SIZES), most))
        for own, k in zip(weights, np.minimum(_SPARSE_SIZES, most), strict=True):
            penalised = curvature[:k, :k] + k / _SPARSE_VARIANCE * np.eye(k)
            own[:k] = np.linalg.solve(penalised, slopes[top[:k]])
        return top, weights

    def _stack(self, held_out: Floats, residuals: Floats) -> Floats:
        """Weights of the models that are not negative, pulled toward the usual ones."""
        root = np.sqrt(self._rate)
        rows = np.vstack([root * held_out.T, np.eye(len(held_out)) / _SHARES_SD])
        shares = nnls(rows, np.r_[residuals / root, _USUAL_SHARES / _SHARES_SD])[0]
        return np.asarray(shares + 0.05 * _USUAL_SHARES)  # never all zero, so an order remains


def _components(genes: Floats) -> Floats:
    """Patients x principal components, by way of the smaller of the two Gram matrices."""
    few_genes = len(genes) < genes.shape[1]
    gram = (genes @ genes.T if few_genes else genes.T @ genes).astype(float)
    squares, vectors = (part[..., -_MOST_COMPONENTS:] for part in eigh(gram, driver="evd"))
    real = squares > 1e-5 * squares.max()  # the rest is rounding
    return genes.T @ vectors[:, real] if few_genes else vectors[:, real] * np.sqrt(squares[real])
