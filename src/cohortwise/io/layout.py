"""Find the ids, the measurements and the annotations in a table, and turn it samples x genes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from cohortwise.arrays import Integers, Mask
from cohortwise.errors import InputError
from cohortwise.io import headings
from cohortwise.io.cells import is_missing_number, is_number
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.gene_names import share_of_genes
from cohortwise.io.merge_record import TOLD, TOLD_HEADING
from cohortwise.io.orientation import Axis, find_genes_axis
from cohortwise.io.table import Table
from cohortwise.wording import counted, some

_MOST_IN_A_LONG_TABLE = 20


def lay_out(table: Table, reading: Reading, *, usual: Axis = "rows") -> Draft:
    """A table as a draft. ``usual`` is where the genes are when nothing says otherwise."""
    if not any(table.headings):
        raise InputError(f"{table.name} has no header. Add a first line that names its columns.")
    wordy = _wordy_columns(table, reading)
    id_column, spare = _find_ids(table, wordy, reading)
    rest = [i for i in range(len(table.headings)) if i != id_column and i not in spare]
    unnamed = [i for i in rest if not table.headings[i]]
    nameless = [i for i in unnamed if not wordy[i] and _has_numbers(table, i)]
    words = [i for i in rest if wordy[i]]
    numeric = [i for i in rest if not wordy[i] and table.headings[i]]

    ids = (
        [str(n + 1) for n in range(table.n_rows)] if id_column is None else table.column(id_column)
    )
    corner = "" if id_column is None else table.headings[id_column]
    names = [table.headings[i] for i in numeric]
    _refuse_sample_sheet(table, ids, names, [table.headings[i] for i in words], reading)
    if not reading.options.genes_in and share_of_genes(names) < 0.3:
        _refuse_long_table(table, numeric)
    if id_column is None:
        may_be_samples = not words and share_of_genes(names) < 0.3
        if reading.options.genes_in == "rows" or may_be_samples:
            _refuse_unnamed_genes(table, names, reading)
        axis, evidence = "columns", "the rows have no ids, and were numbered as samples"
    else:
        others = [corner, *(table.headings[i] for i in words)]
        found = find_genes_axis(ids, names, others, reading)
        axis, evidence = found or (usual, "by convention only; if that is wrong, give --genes-in")
    reading.note(f"Genes were taken to be in {axis}: {evidence}.")
    # At the table's end, the header may instead be short of a name further left.
    if nameless and (axis == "rows" or nameless[-1] > max(numeric, default=-1)):
        remedy = " If the columns are genes, give --genes-in columns." * (axis == "rows")
        where = some(i + 1 for i in nameless)
        raise InputError(f"{table.name} has numbers but no name in column {where}.{remedy}")
    if nameless:
        reading.note(f"Left out {counted(len(nameless), 'gene')} with no id.")

    if axis == "rows":
        draft = genes_in_rows(table, ids, numeric, words, reading)
        if corner == TOLD_HEADING:
            draft.samples[TOLD] = "yes"
        return draft
    if corner.casefold() in reading.asked_columns and id_column is not None:
        words.append(id_column)
    rows, _ = _split_rows(table, ids, numeric, reading)
    values = measurements(table, numeric, rows, ids).T
    draft = Draft.of(values, [ids[i] for i in rows], names, samples=table.texts(words).iloc[rows])
    draft.numbered, draft.mixed = id_column is None, bool(words)
    if words:
        reading.note(f"Columns of text went to the sample sheet: {some(draft.samples.columns)}.")
    return draft


def genes_in_rows(
    table: Table, ids: list[str], numeric: Sequence[int], words: Sequence[int], reading: Reading
) -> Draft:
    """A table known to have its genes in rows, given its columns of numbers and of words."""
    about_genes = {i for i in numeric if headings.describes_genes(table.headings[i])}
    columns = [i for i in numeric if i not in about_genes]
    if not columns:
        raise InputError(
            f"{table.name} describes genes ({some(table.headings)}) but has no column of samples."
        )
    genes = table.texts(sorted({*words, *about_genes}))
    if len(genes.columns):
        reading.note(f"These columns describe genes and are not samples: {some(genes.columns, 8)}.")
    # cBioPortal leaves the symbol out for some genes, and gives their Entrez id beside it.
    for other in filter(headings.names_genes, genes.columns):
        ids = [gene or fallback for gene, fallback in zip(ids, genes[other], strict=True)]
    rows, text_rows = _split_rows(table, ids, columns, reading)
    facts = pd.DataFrame(
        {ids[i]: table.row(i) for i in text_rows}, index=range(len(table.headings))
    )
    draft = Draft.of(
        measurements(table, columns, rows, ids),
        [table.headings[i] for i in columns],
        [ids[i] for i in rows],
        samples=facts.iloc[columns],
        genes=genes.iloc[rows],
    )
    draft.mixed = bool(len(text_rows))
    return draft


def measurements(
    table: Table, columns: Sequence[int], rows: Integers, ids: Sequence[str]
) -> np.ndarray:
    """Columns x rows of cells that must be numbers or gaps; any other word is refused."""
    words = table.words[table.words["column"].isin(columns) & table.words["row"].isin(rows)]
    strange = [text for text in words["text"].unique() if not _is_gap(text)]
    if strange:
        wrong = words[words["text"].isin(strange)]
        column, row, text = wrong.iloc[0]
        remedy = (
            "The file mixes decimal points and commas; write them one way, or give --decimal."
            if is_number(text)
            else "Put a number there, or NA if the value is missing."
        )
        raise InputError(
            f'{table.name} has "{text[:40]}" in row "{ids[row]}", column '
            f'"{table.headings[column] or column + 1}", where a number should be (cells like it: '
            f"{len(wrong):,}). {remedy}"
        )
    return table.values(np.asarray(columns), rows)


def _is_gap(text: str) -> bool:
    return is_missing_number(text) or text == "None"


def _has_numbers(table: Table, position: int) -> bool:
    return not np.isnan(table.numbers[position]).all()


def _real_words(table: Table, among: Sequence[int] | None = None) -> pd.DataFrame:
    words = table.words if among is None else table.words[table.words["column"].isin(among)]
    # Columns of ids are nearly all of the words, and need no closer look.
    unsure = words["text"][~words["column"].isin(list(table.verbatim))].unique()
    return words[~words["text"].isin([text for text in unsure if _is_gap(text) or is_number(text)])]


def _wordy_columns(table: Table, reading: Reading) -> Mask:
    """Columns that are mostly words, or with any word under a heading such as "grade"."""
    counts = np.bincount(_real_words(table)["column"], minlength=len(table.headings))
    wordy, asked = counts > 0, reading.asked_columns
    for i in np.flatnonzero(wordy):
        name = table.headings[i]
        if name.casefold() not in asked and not headings.describes_samples(name):
            # A sample with many a "<1" is a faulty sample, not a description of the genes.
            odds = 1 if i in table.verbatim or headings.describes_genes(name) else 9
            wordy[i] = counts[i] > odds * np.isfinite(table.numbers[i]).sum()
    return wordy


def _split_rows(
    table: Table, ids: Sequence[str], columns: Sequence[int], reading: Reading
) -> tuple[Integers, Integers]:
    """The rows of measurements, and those of words, such as a class under each sample's name."""
    counts = np.bincount(_real_words(table, columns)["row"], minlength=table.n_rows)
    wordy = counts > max(1, len(columns) / 2)
    for i in np.flatnonzero(counts).tolist():
        wordy[i] |= ids[i].casefold() in reading.asked_columns or headings.describes_samples(ids[i])
    text_rows = np.flatnonzero(wordy)
    if len(text_rows):
        reading.note(
            f"These rows hold text, not measurements: {some(ids[i] for i in text_rows.tolist())}."
        )
    return np.flatnonzero(~wordy), text_rows


def _find_ids(table: Table, wordy: Mask, reading: Reading) -> tuple[int | None, list[int]]:
    """The column of ids, if there is one, and the columns of row numbers before it."""
    names = table.headings
    if reading.options.sample_column in names and not reading.sheets:
        chosen = names.index(reading.options.sample_column)
        return chosen, [0] if chosen and _counts_rows(table, 0) else []
    first = next(i for i in range(len(names)) if names[i] or wordy[i] or _has_numbers(table, i))

    def identifies(i: int) -> bool:
        cells = [cell for cell in table.column(i) if cell]
        distinct = len(set(cells))
        if names[i].casefold() in reading.asked_columns:
            return headings.names_samples(names[i]) and distinct == len(cells)
        if not headings.names_ids(names[i]) and headings.describes_samples(names[i]):
            return False
        return distinct > len(cells) / 2 or headings.names_genes(names[i])

    later = [i for i in range(first + 1, len(names)) if i in table.verbatim or wordy[i]]
    named = [i for i in later if names[i] and headings.names_ids(names[i]) and identifies(i)]
    elsewhere = next(iter(named or [i for i in later if wordy[i] and identifies(i)]), None)
    if not wordy[first] and _heads_a_gene(names[first : first + 2]):
        return elsewhere, []
    if _counts_rows(table, first):
        beside = [i for i in later[:1] if i == first + 1 and wordy[i] and identifies(i)]
        if better := beside or named:
            reading.note("A column of row numbers was ignored.")
            return better[0], [first]
        return first, []
    if wordy[first] or headings.names_ids(names[first]):
        return (first if identifies(first) or not names[first] else elsewhere), []
    numbers = table.numbers[first]
    if not named and not (numbers % 1).any() and len(np.unique(numbers)) == len(numbers):
        reading.note(f'The numbers under "{names[first]}" were taken for ids.')
        return first, []
    return elsewhere, []


def _heads_a_gene(pair: Sequence[str]) -> bool:
    """Whether the first of two headings names a gene, or is one of a series such as V1, V2."""
    stems = [name.rstrip("0123456789") for name in pair]
    in_series = len(pair) == 2 and stems[0] == stems[1] and stems[0] != pair[0]
    return in_series or bool(share_of_genes(pair[:1]))


def _counts_rows(table: Table, position: int) -> bool:
    """Whether a column counts the rows. After sorting or filtering, only its heading tells."""
    numbers, name = table.numbers[position], table.headings[position]
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 0.9 * table.n_rows or (numbers % 1).any():
        return False
    if headings.names_row_numbers(name):
        return True
    counts_up = len(numbers) > 2 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(counts_up and not headings.names_genes(name) and not headings.names_samples(name))


def _refuse_unnamed_genes(table: Table, names: Sequence[str], reading: Reading) -> None:
    described = any(map(headings.describes_samples, names)) or reading.asked_columns & {
        *map(str.casefold, names)
    }
    axis = reading.options.genes_in
    if axis == "rows" or not (axis or described or set(names) & set(reading.known_genes)):
        raise InputError(
            f"{table.name} has no column of ids. Add one that names the genes; or, if each row "
            "is a sample, give --genes-in columns."
        )


def _refuse_long_table(table: Table, numeric: Sequence[int]) -> None:
    """A row for each sample and gene, as qPCR machines write it, would pass for one sample."""

    def repeating(is_named: Callable[[str], bool]) -> Iterator[str]:
        for i, name in enumerate(table.headings):
            if (
                i not in numeric
                and is_named(name)
                and 1 < len(set(table.column(i))) <= table.n_rows / 2
            ):
                yield name

    if len(numeric) > _MOST_IN_A_LONG_TABLE:
        return
    sample = next(repeating(headings.names_samples), None)
    if sample and (gene := next(repeating(headings.names_genes), None)):
        raise InputError(
            f'{table.name} has a row for each "{sample}" and "{gene}". Pivot it, so that each '
            "gene has one row and each sample one column. If each row is a sample, give "
            "--genes-in columns."
        )


def _refuse_sample_sheet(
    table: Table, ids: Sequence[str], numeric: Sequence[str], words: Sequence[str], reading: Reading
) -> None:
    if len(numeric) > 100 or (numeric and reading.options.genes_in):
        return
    measured = [name for name in numeric if not headings.describes_samples(name)]
    clinical = len(numeric) - len(measured) + sum(not headings.describes_genes(w) for w in words)
    if numeric and (share_of_genes(ids) > 0.3 or share_of_genes(measured) > 0.5):
        return
    if not numeric or clinical > len(measured):
        raise InputError(
            f"{table.name} looks like a sample sheet, not expression (its columns: "
            f"{some(filter(None, table.headings), 6)}). Give it with --samples, after the "
            "expression table. If it does hold expression, give --genes-in."
        )
