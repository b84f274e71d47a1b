"""The tables that are learnt from, each prepared on its own scale inside a training fold."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats, Integers
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.reading import read
from cohortwise.io.scale import without_negatives
from cohortwise.model.preparation import usual_normalisation
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.preprocess import STEPS
from cohortwise.wording import counted, some

# Of the mean value. What lies below it tells more about depth and library kit than about tissue.
_FLOOR_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Table:
    """Samples x features, in the order of the cohort's samples."""

    values: Floats
    names: list[str]
    scale: Scale

    @classmethod
    def of(cls, expression: pd.DataFrame, scale: Scale) -> Self:
        return cls(np.ascontiguousarray(expression.to_numpy(dtype=float)), [*expression], scale)


def gather_tables(cohort: Cohort, options: AnnotateOptions) -> tuple[list[Table], Cohort]:
    """The expression and the extra tables, and the cohort with their notes and checksums."""
    if options.features_only and not options.features:
        raise InputError("--features-only needs a table of --features.")
    tables = [] if options.features_only else [Table.of(cohort.expression, cohort.scale)]
    ids, inputs = cohort.samples.index, dict(cohort.provenance.get("inputs", {}))
    for number, source in enumerate(options.features, start=1):
        # The ids show which way round the table is, and a label in it is no feature.
        extra = without_negatives(
            read(source, cohort.samples, sheet_columns=options.sheet_columns())
        )
        name, absent = f"Feature table {number}", ids.difference(extra.expression.index)
        if len(absent) == len(ids):
            raise InputError(f"{name} has none of the samples, which are {some(ids)}.")
        cohort = cohort.noting(*(f"{name}: {note}" for note in extra.notes))
        if len(absent):
            cohort = cohort.noting(
                f"{name} lacks {counted(len(absent), 'sample')} ({some(absent)}), which count as "
                "average in it."
            )
        values = extra.expression.reindex(ids).add_prefix(f"features{number}:")
        tables.append(Table.of(values, extra.scale))
        inputs |= extra.provenance.get("inputs", {})
    if options.normalise not in ("auto", "none") and all(
        table.scale in ("log", "zscore") for table in tables
    ):
        raise InputError(
            f"--normalise {options.normalise} needs counts or linear values, but the values are "
            f"on the {tables[0].scale} scale. If they are not, give --scale."
        )
    return tables, replace(cohort, provenance=cohort.provenance | {"inputs": inputs})


@dataclass(frozen=True, eq=False)
class Features:
    """Prepared values of training and test samples, with no value missing."""

    train: Floats
    test: Floats
    names: list[str]
    notes: list[str]


def prepare_features(
    tables: list[Table], options: AnnotateOptions, train: Integers, test: Integers
) -> Features:
    """Normalise, filter and take logs of each table, by what its training rows show."""
    parts = [_prepare(table, options, train, test) for table in tables]
    return Features(
        np.hstack([part.train for part in parts]),
        np.hstack([part.test for part in parts]),
        [name for part in parts for name in part.names],
        [note for part in parts for note in part.notes],
    )


def _prepare(table: Table, options: AnnotateOptions, train: Integers, test: Integers) -> Features:
    known, new = table.values[train], table.values[test]
    unlogged, method = table.scale in UNLOGGED, str(options.normalise)
    if method == "auto":
        method = usual_normalisation(table.scale, len(table.names)).replace("tmm", "cpm")

    def apply(step: Any) -> Any:
        nonlocal known, new
        known, new = step.fit_transform(known), step.transform(new)
        return step

    if unlogged and method != "none":
        apply(STEPS[method]())
    floor = 0.0
    if unlogged and options.log:
        detected = np.maximum((known > 0).sum(), 1)
        floor = float(f"{_FLOOR_SHARE * np.nansum(known) / detected:.2g}")
    kept = apply(STEPS["filter"](min_count=floor, max_zero_share=options.max_zero_share))
    if floor:
        apply(STEPS["log2"](floor))
    apply(STEPS["impute"]("mean"))
    return Features(known, new, [table.names[gene] for gene in kept.kept_], kept.notes_)
