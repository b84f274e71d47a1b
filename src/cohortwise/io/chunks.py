"""Parse the rows under a header, a chunk at a time, and refuse those that do not fit it."""

import csv
import io
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.io.cells import MISSING, Mark, is_number
from cohortwise.io.context import Reading
from cohortwise.io.files import Text, has_content
from cohortwise.io.header import Header
from cohortwise.io.limits import check_shape
from cohortwise.io.rows import join_cells, uneven_line, whole_row
from cohortwise.io.table import Chunk

_CHUNK_CELLS = 500_000
_ROW_START = 918_273_645_546_372
_NOT_DIGITS = bytes(code for code in range(256) if code not in b"0123456789")


@dataclass(frozen=True)
class Dialect:
    """How a table's lines are written. ``verbatim`` are the columns to keep as text."""

    separator: str
    header: Header
    verbatim: Sequence[int]
    mark: Mark | None

    def parse(self, lines: str, **how: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(lines.encode()),
            header=None,
            decimal="," if self.mark == "comma" else ".",
            na_values=MISSING,
            keep_default_na=False,
            low_memory=False,
            **how,
        )


def read_chunks(text: Text, dialect: Dialect, reading: Reading) -> Iterator[Chunk]:
    """The rest of the lines, with the size of the whole checked as soon as it can be foreseen."""
    width, step = dialect.header.width, max(_CHUNK_CELLS // dialect.header.width, 4)
    filled = (entry for entry in text.lines if has_content(entry[1]))
    n_rows = shown = 0
    # Once it has freed one large block, glibc keeps the parser's buffers between chunks and does
    # not return them to the system each time, which costs a fifth of the time.
    np.empty(30_000_000, dtype=np.uint8)
    with progress.task(f"Reading {text.name}", 100) as advance, ThreadPoolExecutor(2) as parsers:

        def start(n_before: int) -> tuple[list[tuple[int, str]], float, Future[Chunk | None]]:
            """Read the next lines, and parse them while those before are put in place."""
            run, share = list(islice(filled, step)), text.share_read()
            foreseen = int((n_before + len(run)) / share)
            # A margin, so that a table just inside the limits passes on an uneven start.
            check_shape(text.name, max(n_before, int(0.7 * foreseen)), width, held=n_rows * width)
            lines = [line for _, line in run]
            return run, share, parsers.submit(_regular_chunk, lines, dialect, foreseen)

        ahead = start(0)
        while ahead[0]:
            run, share, parsing = ahead
            ahead = start(n_rows + len(run))
            if (chunk := parsing.result()) is None:
                # pandas pays for each column in each chunk, so a wide table needs rows in bulk.
                run += chain(ahead[0], islice(filled, 100))
                foreseen = int((n_rows + len(run)) / text.share_read())
                chunk = _any_chunk(_even_lines(run, text, dialect, reading), dialect, foreseen)
                ahead = start(n_rows + len(run))
            n_rows += len(run)
            if chunk:
                yield chunk
            advance(int(100 * share) - shown)
            shown = int(100 * share)


def _any_chunk(lines: list[str], dialect: Dialect, foreseen: int) -> Chunk | None:
    if not lines:
        return None
    rows = "\n".join(lines)
    how = {"sep": dialect.separator, "skipinitialspace": True}
    frame = dialect.parse(rows, **how)
    # Again without the signs of a gap, since NA is a fair id.
    ids = dialect.parse(rows, usecols=dialect.verbatim, dtype=object, na_filter=False, **how)
    frame[ids.columns] = ids
    return Chunk.of(frame, dialect.verbatim, foreseen)


def _regular_chunk(lines: list[str], dialect: Dialect, foreseen: int) -> Chunk | None:
    """Lines that are text at their ends and only numbers or gaps between; else None.

    All their numbers are parsed as one long column, which costs the same for any shape of table.
    A marker before each row shows afterwards whether every row had the right number of cells.
    """
    separator, width = dialect.separator, dialect.header.width
    before = next((n for n, i in enumerate(dialect.verbatim) if i != n), len(dialect.verbatim))
    after = len(dialect.verbatim) - before
    between = range(before, width - after)
    if not lines or not between or any(i in between for i in dialect.verbatim):
        return None
    rows = [line.split(separator, before) for line in lines]
    if after:
        rows = [row[:-1] + row[-1].rsplit(separator, after) for row in rows]
    if any(len(row) != before + 1 + after for row in rows):
        return None
    columns: list[list[Any]] = [[row[i] for row in rows] for i in range(before + 1 + after)]
    try:
        cells = _marked_numbers(columns.pop(before), dialect)
        marked = cells.reshape(len(lines), 1 + len(between))
        texts = [[*map(_unquoted, cells)] if '"' in "".join(cells) else cells for cells in columns]
    except ValueError:
        return None
    if (marked[:, 0] != _ROW_START).any():
        return None
    numbers = np.empty((len(lines), width))
    numbers[:, between.start : between.stop] = marked[:, 1:]
    return Chunk(numbers, dict(zip(dialect.verbatim, texts, strict=True)), foreseen)


def _marked_numbers(rows: list[str], dialect: Dialect) -> np.ndarray:
    separator = dialect.separator
    stream = f"{_ROW_START}{separator}" + f"{separator}{_ROW_START}{separator}".join(rows)
    # Counts are the largest tables, and numpy reads plain digits in half the time.
    if separator * 2 not in rows[0] and rows[0].replace(separator, "").isdecimal():
        own = separator.encode()
        digits = stream.encode().translate(
            bytes.maketrans(own, b","), _NOT_DIGITS.replace(own, b"")
        )
        if len(digits) == len(stream):
            with suppress(ValueError):
                return np.fromstring(digits, dtype=np.int64, sep=",")
    column = dialect.parse(
        stream + separator,
        sep="\x1f",
        lineterminator=separator,
        dtype=float,
        quoting=csv.QUOTE_NONE,
        skip_blank_lines=False,
    )
    return column.to_numpy()


def _unquoted(cell: str) -> str:
    inner = cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
    if '"' in inner:
        raise ValueError("the quotation may hold a separator")
    return inner


def _even_lines(
    run: list[tuple[int, str]], text: Text, dialect: Dialect, reading: Reading
) -> list[str]:
    """The lines of data, each with the header's number of cells.

    pandas would fill a short row with gaps, and so hide a lost cell or a file that is cut short.
    """
    separator, width, names = dialect.separator, dialect.header.width, dialect.header.names or ()
    named = max((i + 1 for i, name in enumerate(names) if name), default=width)
    entries, lines = iter(run), []
    onward = replace(text, lines=chain(entries, text.lines))
    for number, line in entries:
        if '"' not in line and line.count(separator) == width - 1:
            lines.append(line)
            continue
        cells = whole_row(number, line, onward, separator)
        fits = len(cells) >= named and not any(cell.strip() for cell in cells[width:])
        # Aligners leave the rows of their counters short.
        if fits or cells[0].startswith(("N_", "__")):
            lines.append(join_cells([*cells, *[""] * width][:width], separator))
        elif line[0] == "#" or not any(is_number(cell.strip()) for cell in cells[1:]):
            reading.note(f'Skipped line {number:,} of {text.name}: "{line[:60]}".')
        else:
            raise uneven_line(text, number, len(cells), width)
    return lines
