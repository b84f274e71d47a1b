"""The columns in which a merged cohort's sample sheet records what was done to it.

They are in the sheet, one value a sample, so that they stay with the samples through copying,
selection and further merging. The expression file only says that there is a record to look for.
"""

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.options.reading import Scale

CORRECTION = "merge_correction"
SCALE = "merge_scale"
# Shared by the samples that may be one, and so must stay in one fold.
SAME_AS = "merge_same_as"
# Followed by a covariate's name. The values are copied, so that renaming it hides nothing.
KEPT = "merge_kept_"
# Marks the samples of a file headed ``TOLD_HEADING``, whose values hold some covariate.
TOLD = "merge_told_combat"
TOLD_HEADING = "gene_after_combat_with_covariates"

UNCORRECTED = "uncorrected"
# The corrections that learn from all the samples of a study.
FITTED = ("standardise", "rescale", "combat")
_HIGHEST_MERGED = 100


def genes_heading(sheet: pd.DataFrame) -> str:
    """The heading of a written cohort's gene ids, which travels with any copy of its values."""
    record = sheet.loc[:, [str(name).startswith((KEPT, TOLD)) for name in sheet]]
    return TOLD_HEADING if record.notna().any(axis=None) else "gene"


def recorded_scale(sheet: pd.DataFrame, values: Floats) -> Scale | None:
    """The scale of corrected values, which need not look like any that can be recognised.

    The sheet may have been reused for the raw data, so it is believed only of small fractions.
    """
    if SCALE not in sheet or np.nanmax(values) > _HIGHEST_MERGED or not (values % 1 > 0).any():
        return None
    stated = set(sheet[SCALE].dropna())
    return "log" if stated == {"log"} else "zscore" if stated == {"zscore"} else None
