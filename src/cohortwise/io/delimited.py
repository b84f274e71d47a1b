"""Read lines of separated cells: as numbers, in chunks, or as a small table of text."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text, decimal_mark, is_missing_number, is_number
from cohortwise.io.chunks import Dialect, read_chunks
from cohortwise.io.context import Reading
from cohortwise.io.files import Text, has_content
from cohortwise.io.header import Header, find_header, find_separator
from cohortwise.io.headings import describes_genes, names_ids
from cohortwise.io.limits import check_shape
from cohortwise.io.rows import Row, join_cells, split, uneven_line, whole_row
from cohortwise.io.table import Table, build_table

_HEAD_ROWS = 60


def read_table(text: Text, reading: Reading, *, headed: bool = False) -> Table:
    """A table of numbers. ``headed`` says that the format puts its header on the first line."""
    separator, header, rows = start_table(text, reading, numeric=True, headed=headed)
    headings = header.names or [""] * header.width
    verbatim = _text_columns(headings, rows)
    annotation = {i for i, name in enumerate(headings[:50]) if describes_genes(name)}
    evidence = (
        cell.strip()
        for row in rows
        for i, cell in enumerate(row[:500])
        if i not in verbatim and i not in annotation
    )
    mark = reading.options.decimal or decimal_mark(evidence, text.name, semicolons=separator == ";")
    if mark == "comma":
        reading.note("Commas in numbers were read as decimal marks.")
    if separator == " ":
        spaced = text.lines
        text = replace(text, lines=((n, join_cells(split(line, " "), "\t")) for n, line in spaced))
        separator = "\t"
    chunks = read_chunks(text, Dialect(separator, header, verbatim, mark), reading)
    return build_table(text.name, headings, chunks, verbatim, mark)


def read_texts(text: Text, reading: Reading) -> pd.DataFrame:
    """A table of text, such as a sample sheet, with every cell as it was written."""
    separator, header, _ = start_table(text, reading, numeric=False)
    rows = []
    for number, line in text.lines:
        if has_content(line) and not (line.startswith("#") and separator not in line):
            cells = whole_row(number, line, text, separator)
            if any(cell.strip() for cell in cells[header.width :]):
                raise uneven_line(text, number, len(cells), header.width)
            rows.append([*map(as_text, cells), *[""] * header.width][: header.width])
            if len(rows) % 10_000 == 0:
                check_shape(text.name, len(rows), header.width * 4)
    return pd.DataFrame(rows, columns=header.names, dtype=object)


def start_table(
    text: Text, reading: Reading, *, numeric: bool, headed: bool = False
) -> tuple[str, Header, list[Row]]:
    """Read past the header. Gives the separator, the header, and a preview of the rows."""
    head = text.peek(_HEAD_ROWS)
    if not head:
        raise InputError(f"{text.name} is empty.")
    separator = text.separator or find_separator([line for _, line in head])
    check_shape(text.name, 1, head[-1][1].count(separator))
    rows = [split(line, separator) or [""] for _, line in head]
    if headed:
        names = [as_text(cell) for cell in split(head[0][1].rstrip(separator), separator)]
        header = Header(names, 1, len(names))
    else:
        header = find_header(rows, text.name, reading, numeric=numeric)
    for _ in range(header.start):
        next(text.lines)
    return separator, header, rows[header.start :]


def _text_columns(headings: Sequence[str], rows: Sequence[Row]) -> list[int]:
    """The columns to keep as written: ids, and those that the first rows show to be words."""
    rows = rows[-8:]

    def is_words(i: int) -> bool:
        cells = [row[i].strip() for row in rows if i < len(row)]
        return not any(map(is_number, cells)) and not all(map(is_missing_number, cells))

    ends = {*range(len(headings))[:30], *range(len(headings))[-30:]}
    named = any(headings)
    return sorted(i for i in ends if i == 0 or (named and names_ids(headings[i])) or is_words(i))
