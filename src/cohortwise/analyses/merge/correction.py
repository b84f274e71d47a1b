"""Divide a joined cohort into batches, correct it, and record that in its sample sheet."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.analyses.merge.confounding import class_by_batch
from cohortwise.analyses.merge.inputs import STUDY
from cohortwise.analyses.selection import clinical_sheet, find_category
from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.merge_record import CORRECTION, FITTED, KEPT, SCALE, UNCORRECTED
from cohortwise.options.merge import MergeOptions
from cohortwise.preprocess.ranks import WithinSampleRanks
from cohortwise.stats.batches import fit_correction
from cohortwise.stats.combat import fit_combat
from cohortwise.stats.design import class_indicators
from cohortwise.wording import counted, some

SMALL_BATCH = 10
# Whole numbers with more values than this are a quantity, such as age, and not grades.
_MOST_GRADES = 6


def find_batches(cohort: Cohort, sources: pd.Series, columns: tuple[str, ...]) -> pd.Series:
    """Each sample's study, divided by the named columns and by the inputs that it came in."""
    batches = cohort.categories(STUDY)
    for divider in (*(cohort.categories(name).fillna("unknown") for name in columns), sources):
        is_divided = divider.groupby(batches).transform("nunique") > 1
        batches = batches.mask(is_divided, batches + " / " + divider)
    return batches.rename(STUDY if batches.equals(cohort.categories(STUDY)) else "batch")


def correct(cohort: Cohort, batches: pd.Series, options: MergeOptions) -> tuple[Cohort, Mask]:
    """The corrected cohort of log values, and the genes that the correction passed over."""
    values, method = cohort.expression.to_numpy(), options.correct
    codes, names = pd.factorize(batches)
    passed_over = np.zeros(values.shape[1], dtype=bool)
    if method in FITTED:
        cohort = cohort.noting(*_check_sizes(batches, options))
    if method == "ranks":
        values = WithinSampleRanks().fit_transform(values)
    elif method == "combat":
        covariates = _covariates(cohort, batches, options.covariates)
        reference = None
        if (asked := options.reference) is not None:
            reference = names.get_loc(find_category(asked, list(names), f"--reference {asked}"))
            if (codes == reference).sum() < 2:
                raise InputError(f'The reference "{asked}" has 1 sample. Choose a larger one.')
        fit = fit_combat(
            values, codes, covariates=covariates, reference=reference, mean_only=options.mean_only
        )
        values, passed_over = fit.apply(values, codes, covariates), fit.sd == 0
    elif method != "none":
        gain, shift = fit_correction(method, values, codes)
        values = gain[codes] * values + shift[codes]
    if passed_over.all():
        raise InputError(
            "ComBat can correct no gene: each is constant or missing in some study. "
            "Give --correct standardise."
        )
    if passed_over.any():
        cohort = cohort.noting(
            f"ComBat left {counted(passed_over.sum(), 'gene')} unchanged for being constant or "
            f"missing in some study ({some(cohort.expression.columns[passed_over])}). They still "
            "tell the studies apart; --correct standardise centres them too."
        )
    table = pd.DataFrame(values, cohort.expression.index, cohort.expression.columns, copy=False)
    # Ranks and rescaled values have no unit, so like z-scores they give no fold changes.
    scale = cohort.scale if method in ("none", "combat") else "zscore"
    return replace(cohort, expression=table, scale=scale), passed_over


def with_record(cohort: Cohort, options: MergeOptions) -> Cohort:
    """Write into the sheet what later commands must know; an earlier merge's record stays."""
    sheet = cohort.samples.copy()
    done = sheet[CORRECTION] if CORRECTION in sheet else pd.Series(UNCORRECTED, sheet.index)
    done = done.fillna(UNCORRECTED)
    if options.correct != "none":
        done = (done + f", {options.correct}").str.removeprefix(f"{UNCORRECTED}, ")
    sheet[CORRECTION], sheet[SCALE] = done, cohort.scale
    for column in map(cohort.column, options.covariates):
        sheet[f"{KEPT}{column.name}"] = column
    return replace(cohort, samples=sheet)


def _check_sizes(batches: pd.Series, options: MergeOptions) -> list[str]:
    sizes = batches.value_counts(sort=False)
    lone, small = sizes.index[sizes == 1], sizes.index[sizes < SMALL_BATCH]
    if len(lone) and not options.mean_only:
        leave_out = f' with --where "{STUDY}!={"|".join(lone)}"' * (batches.name == STUDY)
        raise InputError(
            f"Only 1 sample is in {some(lone, 8)}, and a correction needs 2 to measure a spread. "
            f"Leave it out{leave_out}, or give --correct combat --mean-only."
        )
    if small.empty:
        return []
    return [
        f"Fewer than {SMALL_BATCH} samples are in {some(small)}. A correction fitted on so few "
        "also removes some of what sets those samples apart."
    ]


def _covariates(cohort: Cohort, batches: pd.Series, names: tuple[str, ...]) -> Floats | None:
    """The design of the effects that ComBat keeps, each checked against the batches."""
    if not names:
        return None
    codes: Integers = pd.factorize(batches)[0]
    design = class_indicators(codes)
    for position, name in enumerate(names):
        column = _covariate(cohort, name)
        block = pd.get_dummies(column, drop_first=True) if column.dtype == "str" else column
        design = np.column_stack([design, block.to_numpy(dtype=float)])
        if np.linalg.matrix_rank(design) < design.shape[1] or len(design) == design.shape[1]:
            others = f" and {some(names[:position])}" if position else ""
            table = pd.crosstab(batches.to_numpy(), column.to_numpy())
            raise InputError(
                f'"{name}" is confounded with the {batches.name}{others}, so ComBat cannot keep '
                f"one and remove the other:\n{class_by_batch(table)}\n"
                "Leave it out of --covariates, or add a study in which it varies."
            )
    return design[:, codes.max() + 1 :]


def _covariate(cohort: Cohort, name: str) -> pd.Series:
    column = cohort.column(name)
    if len(unknown := column.index[column.isna()]):
        raise InputError(
            f'ComBat needs every sample\'s "{name}", and {counted(len(unknown), "sample")} lack '
            f"it ({some(unknown)}). Fill it in, or select the others with --where."
        )
    if column.nunique() < 2:
        raise InputError(f'The covariate "{name}" does not vary among these samples.')
    is_quantity = pd.api.types.is_numeric_dtype(column) and (
        column.nunique() > _MOST_GRADES or bool((column % 1).any())
    )
    return clinical_sheet(cohort, {name: is_quantity})[name]
