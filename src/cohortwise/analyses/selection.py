"""Which samples take part, and what is to be predicted about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.analyses.merged_cohorts import merge_notes, refuse_kept_label
from cohortwise.analyses.patients import find_patients
from cohortwise.analyses.synthetic_rows import real_samples
from cohortwise.arrays import Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.model.samples import Samples
from cohortwise.options.samples import LabelOptions
from cohortwise.stats.splits import FEWEST_PATIENTS, patients_per_class
from cohortwise.wording import counted, some

_MOST_CATEGORIES = 30

_CASE = re.compile(
    r"(.*[\W_])?pos(itive)?|.*\+|yes|true|1|cases?|tumou?r|cancer|diseased?|responder", re.I
)
_CONTROL = re.compile(
    r"(.*[\W_])?neg(ative)?|.*-|no|false|0|controls?|normal|healthy|wt|wild.?type|non.+"
    r"|not?[\W_].+|ctrl|benign|mock|sham|vehicle|placebo"
    r"|un(infected|treated|affected|exposed|stimulated|vaccinated|mutated)",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Task:
    """A cohort's labelled samples, the same as arrays, and the names behind their codes."""

    cohort: Cohort
    samples: Samples
    label: str
    classes: list[str]
    studies: list[str]


def apply_where(cohort: Cohort, rules: Sequence[str], *, checked: bool = False) -> Cohort:
    """Keep the samples that meet every ``COLUMN=VALUE`` and ``COLUMN!=VALUE``.

    A value that no sample has is refused as a slip, unless the rules were ``checked`` on another
    cohort.
    """
    for rule in rules:
        name, equals, wanted = rule.partition("=")
        if not equals:
            raise InputError(f'--where takes COLUMN=VALUE or COLUMN!=VALUE, not "{rule}".')
        column = cohort.categories(name.removesuffix("!").strip())
        known = sorted(column.dropna().unique())
        values = [wanted] if wanted in known else wanted.removeprefix("=").split("|")
        if checked:
            values = [value for value in values if _meant(value, known)]
        meant = [find_category(value, known, f"--where {rule}") for value in values]
        keep = column.isin(meant).to_numpy()
        keep = ~keep if name.endswith("!") else keep
        if not keep.any():
            raise InputError(f"--where {rule} leaves no samples.")
        cohort = cohort.subset(keep).noting(f"{rule} keeps {keep.sum()} of {len(keep)} samples.")
    return cohort


def without_values(cohort: Cohort) -> Mask:
    """The samples in which nothing was measured."""
    values = cohort.expression.to_numpy()
    if values.shape[1] < 20:  # so few genes can all be truly zero
        return np.isnan(values).all(axis=1)
    return ~(np.fmax.reduce(np.abs(values), axis=1, initial=0) > 0)


def labelled(cohort: Cohort, label: str) -> Cohort:
    """Leave out the samples that are synthetic, have no label, or have no expression values."""
    cohort = real_samples(cohort)
    refuse_kept_label(cohort, label)
    has_label = cohort.column(label).notna().to_numpy()
    if not has_label.any():
        raise InputError(f'No sample has a value of "{label}".')
    blank = has_label & without_values(cohort)
    if n_unlabelled := (~has_label).sum():
        cohort = cohort.noting(f'Left out {counted(n_unlabelled, "sample")} with no "{label}".')
    if blank.any():
        names = some(cohort.samples.index[blank], 5)
        cohort = cohort.noting(
            f"Left out {counted(blank.sum(), 'sample')} with no values: {names}."
        )
    return cohort.subset(has_label & ~blank)


def make_task(cohort: Cohort, options: LabelOptions, covariates: Sequence[str] = ()) -> Task:
    """Select and code the samples, and refuse a label that cannot be learnt from them."""
    cohort = labelled(apply_where(cohort, options.where), options.label)
    cohort = cohort.noting(*merge_notes(cohort, options.study))
    labels, names = pd.factorize(cohort.categories(options.label), sort=True)
    classes = list(names)
    patients, patient_notes = find_patients(cohort, options.group, labels, options.study)
    _check_classes(options.label, classes, patients_per_class(labels, patients))
    positive, positive_notes = _positive_class(classes, np.bincount(labels), options.positive)
    studies, study_names = coded_studies(cohort, options.study)
    clinical = clinical_columns(cohort, covariates, options.label)
    missing_notes = [
        f'{count} samples have no "{name}"; they count as average in it.'
        for name, count in clinical.isna().sum().items()
        if count
    ]
    values = np.ascontiguousarray(cohort.expression.to_numpy(dtype=float))
    if n_missing := np.isnan(values).sum():
        missing_notes.append(f"{n_missing:,} missing values are filled from the training samples.")
    return Task(
        cohort.noting(*patient_notes, *positive_notes, *missing_notes),
        Samples(values, labels, patients, studies, clinical, len(classes), positive),
        options.label,
        classes,
        study_names,
    )


def coded_studies(cohort: Cohort, column: str | None) -> tuple[Integers, list[str]]:
    """Each sample's study as a code, and the names. Without a column, all are of one."""
    if not column:
        return np.zeros(len(cohort.samples), dtype=int), []
    studies, names = pd.factorize(cohort.categories(column), sort=True)
    if (studies < 0).any():
        sample = cohort.samples.index[studies.argmin()]
        raise InputError(f'Sample {sample} has no "{column}". Every sample needs one.')
    return studies, list(names)


def clinical_sheet(cohort: Cohort, numeric: dict[str, bool]) -> pd.DataFrame:
    """The named columns, each as numbers or as categories."""
    sheet = pd.DataFrame(index=cohort.samples.index)
    for name, is_numeric in numeric.items():
        if not is_numeric:
            sheet[name] = cohort.categories(name)
            continue
        column = cohort.column(name)
        sheet[name] = pd.to_numeric(column, errors="coerce").astype(float)
        if not (odd := column[column.notna() & ~np.isfinite(sheet[name])]).empty:
            raise InputError(
                f'"{name}" holds numbers, but sample {odd.index[0]} has "{odd.iloc[0]}". '
                "Replace it by a number, or leave it empty."
            )
    return sheet


def clinical_columns(cohort: Cohort, covariates: Sequence[str], label: str) -> pd.DataFrame:
    numeric = {}
    for name in covariates:
        column = cohort.column(name).dropna()
        if column.name == cohort.column(label).name:
            raise InputError(f'"{name}" is the label, so it cannot be a covariate too.')
        if column.nunique() < 2:
            raise InputError(f'The column "{name}" does not vary among these samples.')
        # A stray word among many different numbers is a slip, not a set of categories.
        numbers = pd.to_numeric(column, errors="coerce")
        numeric[name] = bool(numbers.notna().all() or numbers.nunique() > 10)
        if not numeric[name] and column.nunique() > _MOST_CATEGORIES:
            raise InputError(
                f'The column "{name}" has {column.nunique()} different values. '
                f"Merge them into at most {_MOST_CATEGORIES} categories."
            )
    return clinical_sheet(cohort, numeric)


def _check_classes(label: str, classes: list[str], sizes: np.ndarray) -> None:
    if len(classes) < 2:
        raise InputError(
            f'Every sample has "{classes[0]}" as its "{label}". Two classes are needed.'
        )
    small = [name for name, size in zip(classes, sizes, strict=True) if size < FEWEST_PATIENTS]
    if len(small) > 10:
        raise InputError(
            f'"{label}" has {len(classes)} different values, {len(small)} of them in fewer than '
            f"{FEWEST_PATIENTS} patients. Name a column of classes, or group its values into some."
        )
    if small:
        listed = ", ".join(f'"{name}" has {sizes[classes.index(name)]}' for name in small)
        raise InputError(
            f"Each class needs at least {FEWEST_PATIENTS} patients, but {listed}. Merge classes, "
            f'or leave them out with --where "{label}!={"|".join(small)}".'
        )


def _positive_class(
    classes: list[str], sizes: np.ndarray, asked: str | None
) -> tuple[int | None, list[str]]:
    named = (
        None
        if asked is None
        else classes.index(find_category(asked, classes, f"--positive {asked}"))
    )
    if len(classes) > 2:
        unused = "With more than two classes, scores are averaged over all; --positive is not used."
        return None, [] if asked is None else [unused]
    if named is not None:
        return named, []
    first, second = (bool(_CASE.fullmatch(c)) - bool(_CONTROL.fullmatch(c)) for c in classes)
    positive = int(second > first) if first != second else int(sizes[1] <= sizes[0])
    return positive, [f'"{classes[positive]}" is taken as the positive class; --positive sets it.']


def find_category(value: str, known: list[str], option: str) -> str:
    """The category that a user means, whatever the letter case or a trailing .0."""
    if len(alike := _meant(value, known)) == 1:
        return alike[0]
    raise InputError(f'{option}: no sample has "{value}". The values are: {", ".join(known[:30])}.')


def _meant(value: str, known: list[str]) -> list[str]:
    spellings = {value.strip().casefold(), value.strip().removesuffix(".0")}
    return [value] if value in known else [name for name in known if name.casefold() in spellings]
