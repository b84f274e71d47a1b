"""A batch correction that is learnt in training and then frozen, for scikit-learn pipelines."""

from typing import Any, Self

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.preprocess.base import FiniteStep
from cohortwise.stats.batch_moments import batch_moments
from cohortwise.stats.batches import fit_correction
from cohortwise.stats.combat import fit_combat, move_batches
from cohortwise.wording import some


class BatchCorrector(FiniteStep):
    """Remove each batch's shift and spread from log values. It never uses the outcome.

    A sample's batch comes from the column ``batch`` of a DataFrame, which is taken out of the
    output, or from the argument ``batches``. Any subset of the training batches can be
    transformed, down to one sample. If classes are spread unevenly over the batches, some of the
    difference between them is removed too.

    Parameters
    ----------
    method
        ``combat``, ``standardise`` or ``rescale``.
    batch
        The column of ``X`` that names the batch.
    reference
        For ComBat, a batch that stays as it is, and that the others are moved to.
    unseen
        What ``transform`` does with a batch that training lacked. ``refuse`` raises an error.
        ``average`` applies the training batches' mean correction, so the new batch keeps its
        offset. ``adapt`` estimates the correction from the batch's samples in that call; only
        then does a sample's output depend on its company.

    Examples
    --------
    >>> table = pd.DataFrame({"TP53": [1.0, 3.0, 11.0, 13.0], "lab": ["a", "a", "b", "b"]})
    >>> corrector = BatchCorrector("standardise", batch="lab").fit(table)
    >>> corrector.transform(table.tail(1)).round(2).to_numpy()
    array([[0.71]])
    """

    def __init__(
        self,
        method: str = "combat",
        *,
        batch: str = "study",
        reference: Any = None,
        unseen: str = "refuse",
    ) -> None:
        self.method = method
        self.batch = batch
        self.reference = reference
        self.unseen = unseen

    def fit(self, X: Any, y: Any = None, batches: Any = None) -> Self:
        """Learn each training batch's correction. ``y`` is ignored."""
        if self.unseen not in ("refuse", "average", "adapt"):
            raise InputError(f'unseen is refuse, average or adapt, not "{self.unseen}".')
        X, given = self._separate(X, batches)
        values = self._learn(X, None)
        names, codes, self.sizes_ = np.unique(given, return_inverse=True, return_counts=True)
        self.batches_: list[str] = names.tolist()
        if self.method == "combat":
            fit = fit_combat(values, codes, reference=self._reference())
            self.gain_, self.shift_, self.centre_, self.sd_ = (
                fit.gain,
                fit.shift,
                fit.centre,
                fit.sd,
            )
        elif self.reference is not None:
            raise InputError('A reference batch needs method="combat".')
        else:
            self.gain_, self.shift_ = fit_correction(self.method, values, codes)
        return self

    def transform(self, X: Any, batches: Any = None) -> Any:
        """Correct each sample by what was learnt of its batch."""
        X, given = self._separate(X, batches)
        values = self._checked(X, self._align_genes(X))
        corrected = np.empty_like(values)
        for name in np.unique(given).tolist():
            rows = given == name
            gain, shift = self._correction(name, values[rows])
            corrected[rows] = gain * values[rows] + shift
        return self._like(X, corrected)

    def fit_transform(self, X: Any, y: Any = None, batches: Any = None) -> Any:
        """Learn from the training samples and correct them."""
        return self.fit(X, batches=batches).transform(X, batches)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The genes of the output: the input's columns, less that of the batch."""
        names = super().get_feature_names_out(input_features)
        return names[names != self.batch]

    def _separate(self, X: Any, batches: Any) -> tuple[Any, Any]:
        """The genes, and each sample's batch as text."""
        if isinstance(X, pd.DataFrame) and self.batch in X:
            batches = X[self.batch] if batches is None else batches
            X = X.drop(columns=self.batch)
        if batches is None:
            raise InputError(f'Give the batches as a column "{self.batch}" of X, or as batches=.')
        if isinstance(batches, pd.Series) and isinstance(X, pd.DataFrame):
            batches = batches if batches.index.equals(X.index) else batches.reindex(X.index)
        given = np.asarray(batches, dtype=object)
        if given.shape != (len(X),) or pd.isna(given).any():
            raise InputError(f"Each of the {len(X):,} samples needs a batch.")
        return X, np.array([_name(batch) for batch in given])

    def _reference(self) -> int | None:
        if self.reference is None:
            return None
        if (name := _name(self.reference)) not in self.batches_:
            raise InputError(f'The reference "{name}" is not among {some(self.batches_, 20)}.')
        return self.batches_.index(name)

    def _correction(self, name: str, values: Floats) -> tuple[Floats, Floats]:
        if name in self.batches_:
            known = self.batches_.index(name)
            return self.gain_[known], self.shift_[known]
        if self.unseen == "average":
            shares = self.sizes_ / self.sizes_.sum()
            return shares @ self.gain_, shares @ self.shift_
        if self.unseen != "adapt":
            raise InputError(
                f'Batch "{name}" was not in training ({some(self.batches_)}). Set unseen="adapt" '
                'to estimate its correction from its own samples, or unseen="average".'
            )
        if len(values) < 2:
            raise InputError(
                f'Batch "{name}" has 1 sample, and adapting to it would erase that sample\'s own '
                'profile. Transform the whole batch at once, or set unseen="average".'
            )
        together = np.zeros(len(values), dtype=int)
        if self.method == "combat":
            return move_batches(batch_moments(values, together), self.centre_, self.sd_)
        return fit_correction(self.method, values, together)


def _name(batch: object) -> str:
    """Numbers name the same batch whether they come as 1 or as 1.0."""
    return str(batch).removesuffix(".0") if isinstance(batch, float | np.floating) else str(batch)
