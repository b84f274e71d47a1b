"""Read each input of a merge with its own sample sheet and options, and name its studies."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.analyses.selection import apply_where
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.reading import as_list, read
from cohortwise.options.merge import MergeOptions
from cohortwise.wording import counted, some

STUDY = "study"
_FOR_ALL_INPUTS = ("samples", "sheet_columns", "gene_columns")
_PLAIN_FILE_NAMES = ("expression", "counts", "data", "matrix")


@dataclass(frozen=True, eq=False)
class Input:
    """One cohort to be merged. Its sheet's ``study`` column is complete."""

    name: str
    cohort: Cohort


def read_inputs(
    sources: Sequence[Any], reading: dict[str, Any], options: MergeOptions
) -> list[Input]:
    """Read the sources, which may also come as one list, or as one mapping from their names."""
    given = list(options.names)
    if len(sources) == 1 and isinstance(sources[0], Mapping):
        given, sources = given or [str(name) for name in sources[0]], list(sources[0].values())
    elif len(sources) == 1 and isinstance(sources[0], list | tuple):
        sources = sources[0]
    if not sources:
        raise InputError("No study was given.")
    if given and not len(sources) == len(given) == len(set(given)):
        raise InputError(f"--names needs a different name for each of {len(sources)} inputs.")
    names = given or _distinct([_name(source, n) for n, source in enumerate(sources, 1)])
    sheets = as_list(reading.get("samples"))
    named = [options.label, options.study, *options.batch, *options.covariates]
    columns = [*as_list(reading.get("sheet_columns")), STUDY, *filter(None, named)]
    each = _for_each(reading, sheets, len(sources))

    inputs = []
    with progress.task("Reading studies", len(sources)) as advance:
        for name, source, own in zip(names, sources, each, strict=True):
            try:
                cohort = read(source, sheet_columns=columns, **own)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            inputs.append(Input(name, _without_blanks(cohort, name)))
            advance(1)
    if len(sheets) == 1:
        _check_shared_sheet(inputs)
    inputs = _spell_columns_alike(inputs)
    if options.study and not any(_find(i.cohort, options.study) for i in inputs):
        inputs[0].cohort.column(options.study)  # raises, and lists the columns
    inputs = [_with_studies(i, options.study or STUDY, is_named=bool(given)) for i in inputs]
    return _select(inputs, options.where)


def _for_each(reading: dict[str, Any], sheets: list[Any], n_inputs: int) -> list[dict[str, Any]]:
    """Each input's keywords for ``read``. An option holds one value for all, or one for each."""
    if n_inputs == 1 or len(sheets) < 2:
        sheets = [sheets] * n_inputs
    if len(sheets) != n_inputs:
        raise InputError(
            f"There are {n_inputs} inputs and {len(sheets)} sample sheets. Give --samples once "
            "for each input, in the same order, or once for all."
        )
    each = [{"samples": sheet, "gene_columns": reading.get("gene_columns")} for sheet in sheets]
    for option, value in reading.items():
        if option in _FOR_ALL_INPUTS:
            continue
        values = value.split(",") if isinstance(value, str) else as_list(value)
        for own, item in zip(
            each, values if len(values) == n_inputs else [value] * n_inputs, strict=True
        ):
            own[option] = None if item in ("", "auto") else item
    return each


def _name(source: Any, number: int) -> str:
    if not isinstance(source, str | os.PathLike):
        return f"study{number}"
    path = Path(source).absolute()
    stem = path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    stem = path.parent.name if stem.lower() in _PLAIN_FILE_NAMES else stem
    return stem.removesuffix("_series_matrix") or f"study{number}"


def _distinct(names: list[str]) -> list[str]:
    uses = Counter(name.casefold() for name in names)
    return [
        name if uses[name.casefold()] == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)
    ]


def _without_blanks(cohort: Cohort, name: str) -> Cohort:
    """An empty profile would stretch the spread of every gene in its study."""
    values = cohort.expression.to_numpy()
    blank = np.isnan(values).all(axis=1)
    if values.shape[1] >= 20:  # fewer genes can all be truly zero
        blank |= ~(np.abs(values) > 0).any(axis=1)
    if blank.all():
        raise InputError(f"{name}: every value is zero or missing.")
    if not blank.any():
        return cohort
    names = some(cohort.samples.index[blank])
    return cohort.subset(~blank).noting(
        f"Left out {counted(blank.sum(), 'sample')} with no values: {names}."
    )


def _check_shared_sheet(inputs: list[Input]) -> None:
    ids = Counter(sample for i in inputs for sample in i.cohort.samples.index)
    if repeated := [sample for sample, uses in ids.items() if uses > 1]:
        raise InputError(
            f"Several inputs have the ids {some(repeated)}, so one sheet cannot describe them "
            "all. Give --samples once for each input."
        )


def _spell_columns_alike(inputs: list[Input]) -> list[Input]:
    """One study's "Diagnosis" is another's "diagnosis"."""
    first_spelling, alike = {STUDY: STUDY}, []
    for source in inputs:
        sheet = source.cohort.samples
        renamed: dict[str, str] = {}
        for column in sheet:
            usual = first_spelling.setdefault(column.casefold(), column)
            if usual not in sheet and usual not in renamed.values():
                renamed[column] = usual
        notes = [f'The column "{old}" is taken as "{new}".' for old, new in renamed.items()]
        cohort = replace(source.cohort, samples=sheet.rename(columns=renamed)).noting(*notes)
        alike.append(Input(source.name, cohort))
    return alike


def _find(cohort: Cohort, column: str) -> str | None:
    alike = [name for name in cohort.samples if name.casefold() == column.casefold()]
    return column if column in alike else next(iter(alike), None)


def _with_studies(source: Input, column: str, *, is_named: bool) -> Input:
    cohort, name = source.cohort, source.name
    found = _find(cohort, column)
    listed = cohort.categories(found) if found else pd.Series(dtype="str")
    if listed.nunique() > 1:
        if listed.isna().any():
            raise InputError(
                f'{name}: sample {listed.index[listed.isna()][0]} has no "{found}", and the '
                "others are of several studies. Every sample needs one."
            )
        studies = listed
        cohort = cohort.noting(f'Its column "{found}" names {listed.nunique()} studies.')
    else:
        study = name if is_named or not listed.nunique() else listed.dropna().iloc[0]
        studies = pd.Series(study, cohort.samples.index, dtype="str")
    sheet = cohort.samples
    if STUDY in sheet and (cohort.categories(STUDY).fillna(studies) != studies).any():
        sheet = sheet.assign(listed_study=sheet[STUDY])
        cohort = cohort.noting(f'Its own column "{STUDY}" is kept as "listed_study".')
    return Input(name, replace(cohort, samples=sheet.assign(**{STUDY: studies})))


def _select(inputs: list[Input], rules: Sequence[str]) -> list[Input]:
    """Apply ``--where`` to all the sheets at once: a value may occur in one study only."""
    if not rules:
        return inputs
    sheet = pd.concat([i.cohort.samples for i in inputs], ignore_index=True)
    kept = apply_where(Cohort(sheet[[]], sheet, "log"), rules)
    starts = np.cumsum([len(i.cohort.samples) for i in inputs])[:-1]
    selected = []
    for source, keep in zip(
        inputs, np.split(sheet.index.isin(kept.samples.index), starts), strict=True
    ):
        note = f"--where keeps {keep.sum():,} of its {counted(len(keep), 'sample')}."
        selected.append(Input(source.name, source.cohort.subset(keep).noting(note)))
    return selected
