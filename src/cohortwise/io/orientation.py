"""Decide whether a table has its genes in rows or in columns."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from cohortwise.arrays import evenly
from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.gene_names import gene_key, share_of_genes
from cohortwise.io.headings import describes_genes, describes_samples, names_genes, names_samples
from cohortwise.io.sample_names import are_row_numbers, match_ids, share_of_samples

Axis: TypeAlias = Literal["rows", "columns"]


def find_genes_axis(
    rows: Sequence[str], columns: Sequence[str], others: Sequence[str], reading: Reading
) -> tuple[Axis, str] | None:
    """Where the genes are, and the evidence; None if there is none.

    ``columns`` head the numbers; ``others`` head the ids (first) and the columns of words.
    """
    if reading.options.genes_in:
        return reading.options.genes_in, "as given"

    in_rows, in_columns = _sheet_overlap(rows, reading), _sheet_overlap(columns, reading)
    if min(in_rows, in_columns) > max(in_rows, in_columns) / 2 > 0.1:
        raise InputError(
            "The sample sheet's ids match both the rows and the columns of the expression table. "
            "Say where the genes are: --genes-in rows or --genes-in columns."
        )
    if max(in_rows, in_columns) > 0.2:
        return _larger(in_columns, in_rows), "the sample sheet lists the others"

    known = {gene_key(gene) for gene in reading.known_genes}
    if known:
        hits = [len(known & set(map(gene_key, ids))) for ids in (rows, columns)]
        if max(hits) > 2 * min(hits):
            return _larger(*hits), "the expected genes are there"

    named = [name for name in (*columns, *others) if name.casefold() in reading.asked_columns]
    if named and share_of_genes(rows) < 0.5:
        return "columns", f'the column "{named[0]}" describes samples'

    down, across = (share_of_genes(ids) - share_of_samples(ids) for ids in (rows, columns))
    if abs(down - across) > 0.3:
        return _larger(down, across), "judging by the ids"
    if in_rows != in_columns:
        return _larger(in_columns, in_rows), "the sample sheet lists some of the others"

    corner, *words = others
    if names_genes(corner):
        return "rows", f'their ids are headed "{corner}"'
    if named := [name for name in words if describes_samples(name)]:
        return "columns", f'the column "{named[0]}" describes samples'
    if named := [name for name in words if describes_genes(name) and name]:
        return "rows", f'the column "{named[0]}" describes genes'
    # Xena heads its column of genes "sample", so a very long table is not taken at its word.
    if names_samples(corner) and len(rows) < max(len(columns), 5000):
        return "columns", f'the rows are headed "{corner}"'
    return None


def _larger(for_rows: float, for_columns: float) -> Axis:
    return "rows" if for_rows > for_columns else "columns"


def _sheet_overlap(ids: Sequence[str], reading: Reading) -> float:
    """The largest share of these ids that one column of a sheet lists."""
    ids = list(dict.fromkeys(ids[evenly(len(ids), 200)]))
    best = 0.0
    for sheet in reading.sheets:
        for position, (name, column) in enumerate(sheet.items()):
            listed = column.unique().tolist()
            # Ages and other numbers would match Entrez ids by chance.
            is_ids = position == 0 or names_samples(name) or len(listed) == len(column)
            if is_ids and best < 1 and not are_row_numbers(name, listed):
                best = max(best, float((match_ids(ids, listed)[0] >= 0).mean()))
    return best
