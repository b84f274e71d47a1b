"""What every preprocessing step shares: names at the edge, arrays inside."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.errors import InputError
from cohortwise.estimator import GeneEstimator


class Step(TransformerMixin, GeneEstimator):
    """A transformer of samples x genes. Subclasses fill ``_fit`` and ``_transform``.

    An array gives an array, and a DataFrame a DataFrame. Neither hook may write to its input.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the training samples."""
        self._learn(X, y)
        return self

    def transform(self, X: Any) -> Any:
        """Transform each sample on its own, by what was learnt in training."""
        return self._like(X, self._transform(self._checked(X, self._align_genes(X))))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn from the training samples and transform them."""
        return self._like(X, self._transform_training(self._learn(X, y)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The genes of the output."""
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", None)
        if input_features is None:
            input_features = [f"x{gene}" for gene in range(self.n_features_in_)]
        return np.asarray(input_features, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, values: Floats, y: Any) -> None:
        """Set the fitted attributes."""

    def _transform(self, values: Floats) -> Floats:
        raise NotImplementedError

    def _transform_training(self, values: Floats) -> Floats:
        """For a step whose fit has already done some of the work."""
        return self._transform(values)

    def _checked(self, X: Any, values: Floats) -> Floats:
        """Refuse values that the step cannot take."""
        return values

    def _learn(self, X: Any, y: Any) -> Floats:
        values = self._learn_genes(X)
        if not values.size:
            raise InputError(f"{type(self).__name__} needs at least one sample and one gene.")
        self._fit(self._checked(X, values), y)
        return values

    def _like(self, X: Any, values: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return values
        named = hasattr(self, "feature_names_in_")
        genes = self.get_feature_names_out(None if named else X.columns)
        return pd.DataFrame(values, index=X.index, columns=genes, copy=False)

    def _locate(self, X: Any, marked: Mask) -> str:
        """Name the first marked value, for a message."""
        sample, gene = np.argwhere(marked)[0]
        sample_name = X.index[sample] if isinstance(X, pd.DataFrame) else sample
        return f"gene {self._gene_name(gene)} in sample {sample_name}"

    def _gene_name(self, position: int) -> str:
        return str(getattr(self, "feature_names_in_", range(self.n_features_in_))[position])


class FiniteStep(Step):
    """A step whose estimates an infinite value would spoil."""

    def _checked(self, X: Any, values: Floats) -> Floats:
        if (infinite := np.isinf(values)).any():
            raise InputError(f"The value of {self._locate(X, infinite)} is infinite.")
        return values


class NonNegativeStep(Step):
    """A step for counts or linear values."""

    def _checked(self, X: Any, values: Floats) -> Floats:
        if np.fmin.reduce(values, axis=None, initial=0) < 0:
            raise InputError(
                f"{type(self).__name__} needs counts or linear values, but "
                f"{self._locate(X, values < 0)} is negative. If these are logs, give --scale log; "
                "if not, set negative values to 0."
            )
        return values


class GeneSelector(Step):
    """A step that keeps the genes at the positions ``kept_``."""

    kept_: Integers

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The genes that are kept."""
        return super().get_feature_names_out(input_features)[self.kept_]

    def _transform(self, values: Floats) -> Floats:
        # Either way is several times faster than the other on its own memory layout.
        return values[:, self.kept_] if np.isfortran(values) else values.take(self.kept_, axis=1)
