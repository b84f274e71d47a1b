"""What other commands must refuse, or say, about a cohort that ``merge`` wrote."""

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles

from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.merge_record import CORRECTION, FITTED, KEPT, TOLD
from cohortwise.wording import some

# A column that shares this much of its variance with a covariate is that covariate recoded.
_MOST_SHARED = 0.5
_MOST_CATEGORIES = 10


def refuse_kept_label(cohort: Cohort, label: str) -> None:
    """Refuse an outcome that ComBat was told, under its own name or as another column."""
    outcome = cohort.column(label)
    if TOLD in cohort.samples:
        recorded = pd.DataFrame(_kept_columns(cohort), cohort.samples.index).notna().any(axis=1)
        if (cohort.samples[TOLD].notna() & ~recorded).any():
            raise InputError(
                "This cohort was corrected by ComBat with covariates, and the sheet does not say "
                f'which. If "{label}" follows one, any score for it would flatter. Give the '
                "samples.csv that merge wrote as a further --samples, or merge again without "
                "--covariates."
            )
    for name, kept in _kept_columns(cohort).items():
        both = (kept.notna() & outcome.notna()).to_numpy()
        is_same = name.casefold() == str(outcome.name).casefold()
        if both.any() and (is_same or _shared_variance(kept[both], outcome[both]) > _MOST_SHARED):
            follows = "" if is_same else f', and "{label}" closely follows it'
            raise InputError(
                f'This cohort was corrected by ComBat with "{name}" as a covariate{follows}. '
                f'That wrote each sample\'s answer into its expression, so any score for "{label}" '
                "would flatter. Merge again without --covariates, then give --study study."
            )


def fitted_corrections(cohort: Cohort) -> list[str]:
    """The corrections that ``merge`` learnt from all the samples of a study."""
    if CORRECTION not in cohort.samples:
        return []
    done = ", ".join(cohort.categories(CORRECTION).dropna().unique())
    return [method for method in FITTED if method in done]


def merge_notes(cohort: Cohort, study: str | None) -> list[str]:
    """How the merge bears on a score."""
    if CORRECTION not in cohort.samples:
        return []
    notes = []
    if fitted := fitted_corrections(cohort):
        notes.append(
            f"The correction made in merging ({some(fitted)}) was fitted on all samples of each "
            "study, test samples too. Scores are those of adapting to a whole batch, not of a "
            "frozen model; for those, merge with --correct none."
        )
    if kept := _kept_columns(cohort):
        notes.append(
            f"ComBat was told each sample's {some(kept)}. Scores flatter as far as the outcome "
            "goes with that."
        )
    if not study and "study" in cohort.samples and cohort.samples["study"].nunique() > 1:
        notes.append(
            "This cohort joins several studies, and a model can score by recognising them. "
            "--study study shows how it does on a study that it never saw."
        )
    return notes


def _kept_columns(cohort: Cohort) -> dict[str, pd.Series]:
    return {
        str(name).removeprefix(KEPT): column
        for name, column in cohort.samples.items()
        if str(name).startswith(KEPT) and column.notna().any()
    }


def _shared_variance(one: pd.Series, other: pd.Series) -> float:
    """The largest squared canonical correlation: 1 if either column is a grouping of the other."""
    if min(one.nunique(), other.nunique()) < 2:
        return 0.0
    return float(np.cos(subspace_angles(_centred(one), _centred(other)).min()) ** 2)


def _centred(column: pd.Series) -> Floats:
    is_quantity = pd.api.types.is_numeric_dtype(column) and column.nunique() > _MOST_CATEGORIES
    coded = column.to_frame() if is_quantity else pd.get_dummies(column, drop_first=True)
    return (coded - coded.mean()).to_numpy(dtype=float)
