"""Read a cohort: from sources and sample sheets, through one series of checks, to a Cohort."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.cleaning import (
    clean,
    find_sheet_columns,
    moved_note,
    note_missing_values,
    set_aside_strays,
)
from cohortwise.io.collapse import collapse_to_genes, merge_repeated_genes
from cohortwise.io.context import Reading
from cohortwise.io.date_symbols import repair_dates
from cohortwise.io.draft import Draft
from cohortwise.io.files import first_line
from cohortwise.io.folders import find_files
from cohortwise.io.identifiers import match_genes
from cohortwise.io.joining import join_sheets
from cohortwise.io.limits import check_cohort
from cohortwise.io.merge_record import CORRECTION, recorded_scale
from cohortwise.io.sample_types import is_normal_tissue
from cohortwise.io.scale import SCALE_NOTE, settle_scale
from cohortwise.io.sheet_values import typed_sheet
from cohortwise.io.sheets import load_sheets, read_text_table
from cohortwise.io.sources import read_sources
from cohortwise.options.reading import ReadOptions
from cohortwise.wording import counted, some


def read(
    source: Any, samples: Any = None, *, known_genes: Sequence[str] = (), **options: Any
) -> Cohort:
    """Read expression and its sample sheet, in whatever format they have.

    Parameters
    ----------
    source
        A file, a list of files, a folder, a GEO accession, a DataFrame, an AnnData or a Cohort.
        When nothing shows which way round it is, a file has its genes in rows and a DataFrame
        has them in columns.
    samples
        The sample sheet: a file, a list of files, a GEO accession or a DataFrame. It is joined
        by id; samples that it does not list stay, with missing values.
    known_genes
        The genes of a trained model. They show which way round the table is, and probes are left
        for :func:`cohortwise.io.identifiers.match_genes` to collapse as in training.
    **options
        The fields of :class:`cohortwise.options.reading.ReadOptions`.

    Returns
    -------
    Cohort
        Its ``notes`` say what was inferred, dropped or repaired.

    Raises
    ------
    InputError
        If a file is malformed or could be read in two ways. The message names the remedy.

    Examples
    --------
    >>> table = pd.DataFrame({"TP53": [5, 9], "ESR1": [0, 700]}, index=["a", "b"])
    >>> read(table)
    Cohort(2 samples x 2 genes, counts)
    """
    reading = Reading(ReadOptions.parse(options), known_genes)
    sources, sheet_sources = as_list(source), as_list(samples)
    if len(sources) == 1 and isinstance(sources[0], Cohort):
        cohort = _read_again(sources[0], sheet_sources, reading)
    else:
        cohort = _read_anew(sources, sheet_sources, reading)
    other = reading.options.shared_with
    return _shared_genes(cohort, other) if other else cohort


def _read_anew(sources: list[Any], sheet_sources: list[Any], reading: Reading) -> Cohort:
    files, found_sheets = _open_folders(sources, reading)
    if found_sheets and not sheet_sources:
        reading.note(f"The sample sheet is the folder's {some(p.name for p in found_sheets)}.")
    sheets = load_sheets(sheet_sources or found_sheets, reading)
    draft = read_sources(files, reading)
    if reading.options.table and not reading.chosen:
        reading.note("--table had no effect: the expression has only one part.")
    check_cohort(*draft.values.shape)
    join_sheets(draft, sheets, reading)
    _restore_merge_record(draft, files, reading)
    clean(draft, reading)
    draft.genes.index = pd.Index(repair_dates(draft.genes.index.tolist(), reading), object)
    _note_normal_tissue(draft, reading)
    draft.scale = draft.scale or recorded_scale(draft.samples, draft.values)
    is_fixed = bool(reading.options.scale or draft.scale)
    draft.scale, note = settle_scale(
        draft.values, reading.options.scale, draft.scale, array=draft.array
    )
    reading.note(note)
    merge_repeated_genes(draft, reading)
    kept = [*reading.options.gene_columns]
    return _finish(draft, reading, {"scale_is_fixed": is_fixed, "gene_columns": kept})


def with_sheet_columns(cohort: Cohort, names: Sequence[str]) -> Cohort:
    """Move the named columns from among the genes to the sample sheet, if they are there.

    A label or covariate left among the genes would give the answer away. The scale is recognised
    again without them, unless it was given.
    """
    draft = _as_draft(cohort)
    found = find_sheet_columns(draft.values, draft.genes.index.tolist(), draft.samples, names)
    if not found.any():
        return cohort
    if found.all():
        raise InputError("No genes are left once the sample sheet's columns are taken out.")
    reading = Reading(notes=[*cohort.notes, moved_note(draft.genes.index[found])])
    draft.move_to_sheet(found)
    draft.mixed = True
    set_aside_strays(draft, replace(reading, known_genes=cohort.provenance.get("gene_columns", ())))
    # A cohort made by hand has no such record, and its maker has stated the scale.
    if not cohort.provenance.get("scale_is_fixed", True):
        _settle_scale_again(draft, reading)
    return _finish(draft, reading, cohort.provenance)


def as_list(sources: Any) -> list[Any]:
    """None, one source or several, as a list."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _shared_genes(cohort: Cohort, file: Path) -> Cohort:
    """Only which genes the other file has is used, and none of its values."""
    genes = list(cohort.expression)
    other = read(file, known_genes=genes)
    matched = match_genes(other, genes, cohort.provenance.get("gene_mapping", {}))
    shared = matched.expression.columns[matched.expression.notna().any()]
    if shared.empty:
        raise InputError(
            f"--shared-with: {file.name} has none of the genes ({some(genes)}). "
            f"It has {some(other.expression)}."
        )
    inputs = cohort.provenance.get("inputs", {}) | other.provenance["inputs"]
    return replace(
        cohort,
        expression=cohort.expression[shared],
        genes=cohort.genes.reindex(shared),
        provenance=cohort.provenance | {"inputs": inputs},
    ).noting(f"Kept the {len(shared):,} of {len(genes):,} genes that {file.name} has.")


def _open_folders(sources: list[Any], reading: Reading) -> tuple[list[Any], list[Path]]:
    files, sheets = [], []
    for source in sources:
        if isinstance(source, str | os.PathLike) and source and Path(source).expanduser().is_dir():
            inside, described = find_files(Path(source).expanduser(), reading)
            files += inside
            sheets += described
        else:
            files.append(source)
    return files, sheets


def _restore_merge_record(draft: Draft, files: list[Any], reading: Reading) -> None:
    """A merged cohort that is given another sheet keeps the record in the one beside it."""
    if CORRECTION in draft.samples or len(files) > 1 or not isinstance(files[0], str | os.PathLike):
        return
    written = Path(files[0]).expanduser()
    beside = written.with_name("samples.csv")
    if written.name.startswith("expression.") and beside.is_file():
        if CORRECTION not in first_line(beside):
            return
        (sheet,) = read_text_table(beside, reading).values()
        record = sheet.set_axis(sheet.iloc[:, 0]).filter(regex="^merge_")
        record = record[~record.index.duplicated()].reindex(draft.samples.index)
        draft.samples[record.columns] = record
        reading.note("What merge did to these samples was read from the samples.csv beside them.")


def _read_again(cohort: Cohort, sheet_sources: list[Any], reading: Reading) -> Cohort:
    """A cohort with further sheets and options applied."""
    options = reading.options
    cohort = with_sheet_columns(cohort, options.sheet_columns)
    if not (
        sheet_sources or options.scale or options.gene_map or options.gene_ids or options.collapse
    ):
        return cohort
    draft, provenance = _as_draft(cohort), cohort.provenance
    reading.notes += cohort.notes
    join_sheets(draft, load_sheets(sheet_sources, reading), reading)
    if options.scale:
        _settle_scale_again(draft, reading)
        provenance = provenance | {"scale_is_fixed": True}
    return _finish(draft, reading, provenance)


def _as_draft(cohort: Cohort) -> Draft:
    genes = cohort.genes.reindex(cohort.expression.columns)
    return Draft(cohort.expression.to_numpy(), cohort.samples.copy(), genes, cohort.scale)


def _settle_scale_again(draft: Draft, reading: Reading) -> None:
    draft.scale, note = settle_scale(draft.values, reading.options.scale)
    reading.notes[:] = [old for old in reading.notes if not old.startswith(SCALE_NOTE)] + [note]


def _note_normal_tissue(draft: Draft, reading: Reading) -> None:
    normal = np.array([is_normal_tissue(sample) for sample in draft.samples.index], dtype=bool)
    if normal.any() and not normal.all():
        if "sample_type" not in map(str.lower, draft.samples.columns):
            draft.samples["sample_type"] = np.where(normal, "normal", "tumour")
        reading.note(
            f"TCGA barcodes mark {counted(normal.sum(), 'sample')} as normal tissue, which may "
            'carry the clinical facts of the tumour. --where can select on "sample_type".'
        )


def _finish(draft: Draft, reading: Reading, provenance: dict[str, Any]) -> Cohort:
    mapping = collapse_to_genes(draft, reading)
    note_missing_values(draft, reading)
    samples = pd.Index(draft.samples.index, dtype="str", name="sample")
    genes = pd.Index(draft.genes.index, dtype="str", name=None)
    sheet = typed_sheet(draft.samples.set_axis(samples), reading)
    # Xena's downloads repeat the ids as a column.
    if "sample" in sheet:
        own = sheet.pop("sample")
        if (own.astype(str) != samples).any():
            sheet["listed_sample"] = own
    provenance = provenance | {"inputs": provenance.get("inputs", {}) | reading.inputs}
    assert draft.scale is not None
    return Cohort(
        pd.DataFrame(np.ascontiguousarray(draft.values), samples, genes, copy=False),
        sheet,
        draft.scale,
        draft.genes.set_axis(genes),
        tuple(reading.notes),
        provenance | ({"gene_mapping": mapping} if mapping else {}),
    )
