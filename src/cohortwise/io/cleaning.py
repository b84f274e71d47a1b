"""Take out of a draft what is neither a gene nor a sample, and say what is missing."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats, Mask
from cohortwise.errors import InputError
from cohortwise.io.cells import as_text
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.gene_names import is_symbol
from cohortwise.io.headings import describes_samples, names_totals
from cohortwise.io.stray_columns import find_strays, recognise_ids
from cohortwise.wording import counted, some

_COUNTER = re.compile(
    r"N_(unmapped|multimapping|noFeature|ambiguous)|X?__\w+"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|(POS|NEG)_[A-H](\s?\([\d.]+\))?"
)


def clean(draft: Draft, reading: Reading) -> None:
    """Leave only measurements of genes in samples, each sample once."""
    genes = draft.genes.index.tolist()
    counters = np.array([bool(_COUNTER.fullmatch(gene)) for gene in genes], dtype=bool)
    if counters.any():
        reading.note(
            "Aligners' counters and control probes are not genes, and went to the sample sheet: "
            f"{some(draft.genes.index[counters], 5)}."
        )
    facts = find_sheet_columns(draft.values, genes, draft.samples, reading.options.sheet_columns)
    facts |= _look_like_facts(genes) & ~draft.genes.index.isin(reading.options.gene_columns)
    if facts.any():
        reading.note(moved_note(draft.genes.index[facts]))
    draft.move_to_sheet(counters | facts)

    finite = np.isfinite(draft.values)
    if not finite.all() and (infinite := np.isinf(draft.values)).any():
        draft.values = np.where(infinite, np.nan, draft.values)
        reading.note(
            f"{counted(infinite.sum(), 'infinite value')} became missing. If they are logarithms "
            "of zero, give the unlogged values instead."
        )
    if not finite.any():
        raise InputError("The expression table holds no numbers.")
    keep_genes = _worth_keeping(draft.genes.index, finite.any(axis=0), "gene", reading)
    keep_samples = _worth_keeping(draft.samples.index, finite.any(axis=1), "sample", reading)
    del finite
    draft.keep_genes(keep_genes)
    draft.keep_samples(keep_samples)
    if not draft.values.size:
        raise InputError("No genes or samples are left: they have no ids, or are totals.")
    draft.mixed |= bool(facts.any())
    set_aside_strays(draft, reading)
    _drop_repeated_samples(draft, reading)


def set_aside_strays(draft: Draft, reading: Reading) -> None:
    """Move the columns that are unlike the genes to the sample sheet."""
    names = draft.genes.index.tolist()
    is_id = recognise_ids(names)
    strays = find_strays(draft.values, names, is_id, mixed=draft.mixed)
    if strays.any():
        strays &= ~draft.genes.index.isin([*reading.options.gene_columns, *reading.known_genes])
    if strays.any():
        reading.note(
            "Unlike the genes in heading, place or values, and so moved to the sample sheet: "
            f"{some(draft.genes.index[strays], 12)}. --gene-columns keeps one among the genes."
        )
        draft.move_to_sheet(strays)
    if draft.mixed and not is_id.any():
        reading.note(
            "The headings do not tell genes from clinical columns, so all these count as genes: "
            f"{some(draft.genes.index, 12)}. Name any that is not one with --sheet-columns."
        )


def find_sheet_columns(
    values: Floats, genes: Sequence[str], sheet: pd.DataFrame, names: Sequence[str]
) -> Mask:
    """The columns among the genes that these names of sheet columns mean.

    A sheet may have its own EGFR, for a mutation say; then the gene stays, unless it is a copy.
    """
    wanted = {name.strip().casefold() for name in names}
    in_sheet = {str(name).casefold(): name for name in sheet}
    found = np.array([gene.casefold() in wanted for gene in genes], dtype=bool)
    for i in np.flatnonzero(found).tolist():
        if (own := in_sheet.get(genes[i].casefold())) and is_symbol(genes[i].upper()):
            found[i] = [*map(as_text, sheet[own])] == [*map(as_text, values[:, i])]
    return found


def moved_note(names: Sequence[str]) -> str:
    """Say that these columns are not used as genes."""
    return f"These describe samples, not genes, and belong to the sample sheet: {some(names, 8)}."


def note_missing_values(draft: Draft, reading: Reading) -> None:
    """Name the genes and samples that have gaps."""
    missing = np.isnan(draft.values)
    if missing.any():
        genes, samples = (
            draft.genes.index[missing.any(axis=0)],
            draft.samples.index[missing.any(axis=1)],
        )
        reading.note(
            f"Missing: {counted(missing.sum(), 'value')}, in {counted(len(genes), 'gene')} "
            f"({some(genes)}) and {counted(len(samples), 'sample')} ({some(samples)})."
        )


def _look_like_facts(genes: Sequence[str]) -> Mask:
    """Columns such as "age" or "os_months", which as genes would give the outcome away."""
    named = (g[-1:].isalpha() and describes_samples(g) and not is_symbol(g) for g in genes)
    return np.fromiter(named, dtype=bool, count=len(genes))


def _worth_keeping(ids: pd.Index, has_values: Any, noun: str, reading: Reading) -> Mask:
    unnamed = np.asarray(ids == "")
    totals = np.array(
        [name[-1:].isalpha() and names_totals(name) for name in ids.tolist()], dtype=bool
    )
    if lost := (unnamed & has_values).sum():
        reading.note(f"Left out {counted(lost, noun)} with no id.")
    if totals.any():
        reading.note(f"Left out as a summary, not a {noun}: {some(ids[totals])}.")
    if len(empty := ids[~has_values & ~unnamed]):
        reading.note(f"Left out {counted(len(empty), noun)} with no values: {some(empty)}.")
    return has_values & ~unnamed & ~totals


def _drop_repeated_samples(draft: Draft, reading: Reading) -> None:
    ids = draft.samples.index
    repeats = ids.duplicated()
    if not repeats.any():
        return
    firsts = {name: i for i, name in reversed(list(enumerate(ids)))}
    differing = [
        ids[i]
        for i in np.flatnonzero(repeats)
        if not np.array_equal(draft.values[i], draft.values[firsts[ids[i]]], equal_nan=True)
        or not draft.samples.iloc[i].equals(draft.samples.iloc[firsts[ids[i]]])
    ]
    if differing:
        raise InputError(
            f"Different samples share an id: {some(dict.fromkeys(differing))}. Give each its own, "
            "and name their patient in a column for --group. If these are genes, give --genes-in."
        )
    reading.note(f"Samples listed twice with the same values count once: {some(ids[repeats])}.")
    draft.keep_samples(~repeats)
