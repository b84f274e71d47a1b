"""How often each gene passes the cut-offs over the folds, and which genes are stable."""

import numpy as np
import pandas as pd

from cohortwise.analyses.signature.differential import Differential
from cohortwise.arrays import Mask
from cohortwise.options.signature import SignatureOptions
from cohortwise.validation.runner import Arrays
from cohortwise.wording import some


def stability_table(
    table: pd.DataFrame,
    tests: Differential,
    folds: list[Arrays],
    *,
    trusted: Mask,
    options: SignatureOptions,
) -> pd.DataFrame:
    """The rows of ``tests.table`` that pass anywhere. Only passes in their own direction count."""
    kept, direction = tests.preparation.kept, np.where(tests.effects < 0, -1, 1)
    passed = np.sum([fold["calls"][kept] == direction for fold in folds], axis=0)
    share = passed / np.maximum(np.sum([fold["tested"] for fold in folds], axis=0), 1)
    table = table[["gene", "contrast", "log2_fold_change", "statistic", "p_adjusted"]].assign(
        folds=passed.T.ravel(),
        share_of_folds=share.T.ravel(),
        passes_on_all_samples=tests.calls(options).T.ravel() != 0,
        confirmed=trusted.T.ravel(),
    )
    table["stable"] = _frequent(table, options) & table["confirmed"]
    table = table[table["passes_on_all_samples"] | (table["folds"] > 0)]
    return by_contrast(table, ["share_of_folds", "statistic"], ascending=False)


def by_contrast(table: pd.DataFrame, columns: list[str], *, ascending: bool) -> pd.DataFrame:
    """Sorted within each contrast, by the columns' absolute values."""
    ordered = table.sort_values(columns, ascending=ascending, key=abs, kind="stable")
    return ordered.sort_values("contrast", kind="stable", ignore_index=True)


def unconfirmed_notes(stability: pd.DataFrame, options: SignatureOptions) -> list[str]:
    """A note on the genes that only DESeq2 finds, if there are any."""
    doubtful = stability.loc[_frequent(stability, options) & ~stability["confirmed"], "gene"]
    note = (
        "A few extreme samples can mislead DESeq2, so genes that voom does not also find are left "
        f"out of the signature: {some(doubtful.unique())}. stability.csv lists them."
    )
    return [note] if len(doubtful) else []


def _frequent(table: pd.DataFrame, options: SignatureOptions) -> pd.Series:
    return table["passes_on_all_samples"] & (table["share_of_folds"] >= options.min_stability)
