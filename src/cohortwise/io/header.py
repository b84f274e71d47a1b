"""Find the separator and the header among the first lines of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text, is_number
from cohortwise.io.context import Reading
from cohortwise.io.headings import describes_samples, names_genes, names_ids, names_samples
from cohortwise.io.rows import Row, split
from cohortwise.wording import some


@dataclass(frozen=True)
class Header:
    """The names of a table's columns (None if it has none), and the row where its data start."""

    names: Row | None
    start: int
    width: int


def find_separator(lines: Sequence[str]) -> str:
    """The sign that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> float:
        widths = Counter(len(split(line, separator)) for line in lines if separator in line)
        del widths[1]
        return max((widths[width] + widths[width - 1] for width in widths), default=0) / len(lines)

    # Spaces and bars also occur inside cells, so they count only where nothing else fits.
    usual = {separator: agreement(separator) for separator in "\t;,"}
    best = max(usual, key=usual.__getitem__)
    if usual[best] >= 0.4:
        return best
    return next((separator for separator in "| " if agreement(separator) >= 0.6), best)


def find_header(rows: Sequence[Row], name: str, reading: Reading, *, numeric: bool) -> Header:
    """Pass over titles and comments to the header. ``numeric`` tables may turn out to have none."""
    rows = [[as_text(cell) for cell in row] for row in rows]
    plain = [i for i, row in enumerate(rows) if not _is_comment(row)] or [len(rows) - 1]
    body = [rows[i] for i in plain[len(plain) // 2 :]]
    indent = min(_used(row).start for row in body)
    filled = _commonest([sum(map(bool, row)) for row in body])
    full = [i for i in plain if _could_be_header(rows[i], indent, filled)] or plain
    if numeric:
        first_data = next((i for i in full if _holds_numbers(rows[i][indent:], body)), None)
        if first_data is None:
            raise InputError(
                f"{name} holds no table of numbers. If it describes the samples, give it with "
                "--samples, after the expression table."
            )
        candidates = [i for i in full if i < first_data]
        if not candidates and _is_numeric_header(rows[first_data], indent, body, reading):
            candidates = [first_data]
        elif not candidates and first_data and _is_set_apart(rows, first_data):
            candidates = [first_data - 1]
        elif not candidates:
            _note_skipped(rows[:first_data], reading)
            return Header(None, first_data, _commonest([_used(row).stop for row in body]))
    else:
        candidates = full[:4]
        if full[0] and _is_set_apart(rows, full[0]) and not any(map(names_ids, rows[full[0]])):
            candidates = [full[0] - 1]

    def merit(i: int) -> tuple[bool, bool]:
        """Whether the row's names differ, as those of samples do; and whether it names ids."""
        cells = [cell for cell in rows[i] if cell]
        corner = rows[i][min(indent, len(rows[i]) - 1)]
        if numeric:
            return len(set(cells)) > 0.6 * len(cells), names_ids(corner)
        if i == candidates[0]:
            return True, any(map(names_ids, rows[i]))
        return True, names_samples(corner)

    at = max(candidates, key=merit)
    _note_skipped(rows[:at], reading)
    below = [row for row in rows[at + 1 :] if not _is_comment(row)]
    names = _aligned(rows[at], below, name, reading) if below else rows[at]
    return Header(names, at + 1, len(names))


def _is_comment(row: Row) -> bool:
    # "#" alone heads a column of row numbers; "#N/A" and the like are a spreadsheet's errors.
    return row[0].startswith("#") and not (row[0] in ("#", "#N/A", "#NAME?") and any(row[1:]))


def _used(row: Row) -> range:
    filled = [i for i, cell in enumerate(row) if cell] or [0]
    return range(filled[0], filled[-1] + 1)


def _commonest(numbers: list[int]) -> int:
    return Counter(sorted(numbers, reverse=True)).most_common(1)[0][0]


def _could_be_header(row: Row, indent: int, filled: int) -> bool:
    cells = sum(map(bool, row)) + (len(row) > indent + 1 and not row[indent] and any(row))
    return cells >= min(filled, max(2, 0.6 * filled))


def _holds_numbers(row: Row, body: Sequence[Row]) -> bool:
    def numbers(cells: Row) -> int:
        return sum(map(is_number, cells[1:200]))

    return numbers(row) > max(map(numbers, body[:5])) / 2


def _is_numeric_header(row: Row, indent: int, body: Sequence[Row], reading: Reading) -> bool:
    """Whether a first row of numbers names samples 1, 2, 3 or Entrez genes, and is not data."""
    cells = [cell for cell in row[indent + 1 :] if cell]
    if names_ids(row[indent]) or len(row) == len(body[-1]) - 1:
        return True
    if len(cells) < 2 or len(set(cells)) < len(cells):
        return False
    columns = [sheet[name] for sheet in reading.sheets for name in sheet]
    if any(
        len(set(cells) & set(ids)) > 0.8 * len(cells) for ids in [*columns, reading.known_genes]
    ):
        return True
    if cells[-1].casefold() in reading.asked_columns or describes_samples(cells[-1]):
        return True
    below = [cell for later in body if later is not row for cell in later[indent + 1 :] if cell]
    if (
        len(cells) > 2
        and "".join(cells).isdecimal()
        and below
        and not any(map(str.isdecimal, below))
    ):
        return True
    return cells == [str(number + 1) for number in range(max(4, len(cells)))]


def _is_set_apart(rows: Sequence[Row], first: int) -> bool:
    """Whether the line above is a header, though behind a # or (from R) only one word."""
    above, width = rows[first - 1], _used(rows[first]).stop
    if _is_comment(above):
        return _used(above).stop == width > 1
    return width == 2 and len(above) == 1 and bool(re.fullmatch(r"[\w.-]+", above[0]))


def _aligned(names: Row, below: Sequence[Row], name: str, reading: Reading) -> Row:
    """The header with a name for every column, allowing for R's, which omits the first."""
    names = [names[0].lstrip("# "), *names[1:]]
    named, width = _used(names).stop, max(_used(row).stop for row in below)
    usual = _commonest([_used(row).stop for row in below])
    padded = len(names) > named
    mostly_longer = 2 * sum(len(row) > named for row in below) > len(below) and width == named + 1
    if mostly_longer and names[0] and not (padded and (names_ids(names[0]) or usual <= named)):
        first, second = below[0][:2] if len(below[0]) > 1 else ("", "")
        lost_name = names_genes(names[0]) and "entrez" not in names[0].lower()
        if lost_name and is_number(second) and not is_number(first):
            raise InputError(
                f"The header of {name} has {named} names for {width} columns. Add the missing one."
            )
        if usual > named or not names_ids(names[0]):
            reading.note("The header is one name short, as R writes it: the first column is ids.")
            return ["", *names[:named]]
    return names if len(names) == _commonest([len(row) for row in below]) else names[:named]


def _note_skipped(rows: Sequence[Row], reading: Reading) -> None:
    titles = [" ".join(filter(None, row)) for row in rows if not _is_comment(row)]
    if titles:
        reading.note(f'Skipped what stands above the table: "{some(titles, 2)}".')
