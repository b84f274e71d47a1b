"""A design matrix, and the weighted least squares that fits it to many genes at once.

Inside the solvers a block of data is genes x samples, so that each gene is contiguous.
"""

from collections.abc import Iterator

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError

BLOCK_VALUES = 65_536  # A few arrays of this size stay in a core's own cache.


def gene_blocks(n_genes: int, n_samples: int) -> Iterator[slice]:
    """Consecutive runs of genes, each small enough to be worked on within the cache."""
    step = max(16, BLOCK_VALUES // max(n_samples, 1))
    return (slice(start, start + step) for start in range(0, n_genes, step))


def class_indicators(labels: Integers) -> Floats:
    """The design with one mean for each class that occurs."""
    return (labels[:, None] == np.unique(labels)).astype(np.float64)


def one_against_rest(n_classes: int) -> Floats:
    """Contrasts, one a row, of each class's mean against the average of the other classes'."""
    return (n_classes * np.eye(n_classes) - 1) / (n_classes - 1)


def distinct_contrasts(n_classes: int) -> Floats:
    """Each class against the rest, where of two classes the second would repeat the first."""
    return one_against_rest(n_classes)[: 1 if n_classes == 2 else None]


class Design:
    """A samples x coefficients matrix of full rank, whose first ``tested`` columns are of interest.

    Columns at the end that share no sample, such as patients' or all of a design of class means,
    make a diagonal corner in X'WX. It is eliminated cheaply, so only the rest is ever inverted.
    """

    def __init__(self, matrix: Floats, tested: int | None = None) -> None:
        self.matrix = np.asarray(matrix, dtype=np.float64)
        self.n_samples, self.n_coefficients = self.matrix.shape
        if np.linalg.matrix_rank(self.matrix) < self.n_coefficients:
            raise InputError("The design's columns are confounded: some follow from the others.")
        self.tested = tested or self.n_coefficients
        self.residual_df = self.n_samples - self.n_coefficients
        self.pseudoinverse = np.linalg.pinv(self.matrix)
        from_here_on = (self.matrix[:, ::-1] != 0).cumsum(axis=1).max(axis=0)
        overlapping = np.count_nonzero(from_here_on > 1)
        self.n_dense = max(int(overlapping), self.tested) if overlapping else 0
        dense, separate = np.hsplit(self.matrix, [self.n_dense])
        products = (dense[:, :, None] * self.matrix[:, None, :]).reshape(self.n_samples, -1)
        self.products = np.hstack([products, separate**2])
        # Samples with the same row are replicates, and form a cell.
        self.distinct_rows, self.cells = np.unique(self.matrix, axis=0, return_inverse=True)
        self.is_saturated = len(self.distinct_rows) == self.n_coefficients

    def least_squares(self, block: Floats) -> Floats:
        """Each gene's unweighted coefficients."""
        return block @ self.pseudoinverse.T

    def predict(self, coefficients: Floats) -> Floats:
        """Each gene's fitted values."""
        return coefficients @ self.matrix.T


class NormalEquations:
    """X'WX + ridge I of each gene in a block, inverted by way of its Schur complement."""

    def __init__(self, design: Design, weights: Floats, ridge: float = 0.0) -> None:
        self.design, self.weights, size = design, weights, design.n_dense
        sums = weights @ design.products
        rows = sums[:, : size * design.n_coefficients].reshape(
            len(sums), size, design.n_coefficients
        )
        self._corner = sums[:, size * design.n_coefficients :] + ridge
        self._coupling = rows[:, :, size:] / self._corner[:, None, :]
        complement = rows[:, :, :size] - self._coupling @ rows[:, :, size:].mT
        self._inverse = np.linalg.inv(complement + ridge * np.eye(size))

    def solve(self, moments: Floats) -> Floats:
        """Each gene's coefficients, from its X'Wy."""
        dense, separate = moments[:, : self.design.n_dense], moments[:, self.design.n_dense :]
        first = np.matvec(self._inverse, dense - np.matvec(self._coupling, separate))
        return np.hstack([first, separate / self._corner - np.vecmat(first, self._coupling)])

    def covariance(self) -> Floats:
        """Of the tested coefficients, unscaled: only its diagonal, if that is all there is."""
        tested = self.design.tested
        if not self.design.n_dense:
            return 1 / self._corner[:, :tested]
        return self._inverse[:, :tested, :tested]

    def log_determinant(self) -> Floats:
        """Of each gene's X'WX."""
        return np.log(self._corner).sum(axis=1) - np.linalg.slogdet(self._inverse)[1]

    def leverages(self) -> Floats:
        """The diagonal of each gene's hat matrix."""
        return self.weights * (self._on_products() @ self.design.products.T)

    def trace(self, weights: Floats) -> Floats:
        """The trace of the inverse times X'VX, for other weights V."""
        return np.vecdot(self._on_products(), weights @ self.design.products)

    def _on_products(self) -> Floats:
        """The entries of the inverse that multiply each of the design's products."""
        border = self._inverse @ self._coupling
        rows = np.concatenate([self._inverse, -2 * border], axis=2)
        corner = 1 / self._corner + (border * self._coupling).sum(axis=1)
        return np.hstack([rows.reshape(len(rows), -1), corner])


def contrast_variances(covariance: Floats, contrasts: Floats) -> Floats:
    """Genes x contrasts variances, from covariance matrices or from their diagonals."""
    if covariance.ndim == 2:
        return covariance @ (contrasts**2).T
    return np.einsum("gci,ci->gc", contrasts @ covariance, contrasts)


def joint_chi_square(effects: Floats, covariance: Floats, contrasts: Floats) -> Floats:
    """Each gene's Wald statistic for all of some independent contrasts being zero."""
    spread = contrasts * covariance[:, None, :] if covariance.ndim == 2 else contrasts @ covariance
    solved = np.linalg.solve(spread @ contrasts.T, effects[:, :, None])[:, :, 0]
    return np.vecdot(effects, solved)
