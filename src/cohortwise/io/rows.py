"""Cut a line into cells, and join cells into a line."""

import csv
from itertools import chain, islice

from cohortwise.errors import InputError
from cohortwise.io.files import Text

Row = list[str]


def split(line: str, separator: str) -> Row:
    """The cells of one line."""
    if '"' not in line:
        return line.split() if separator == " " else line.split(separator)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def whole_row(number: int, line: str, text: Text, separator: str) -> Row:
    """The cells of a row, which goes on in the next lines if a quoted cell holds a line end."""
    if line.count('"') % 2 == 0:
        return split(line, separator)
    following = (later + " " for _, later in islice(text.lines, 20))
    lines = chain([line + " "], following, ["\0"])
    try:
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = ["\0"]
    if "\0" in cells[-1]:
        raise InputError(
            f"Line {number:,} of {text.name} opens a quotation mark and leaves it open."
        )
    return cells


def join_cells(cells: Row, separator: str) -> str:
    """Cells as a line, quoted where they need it."""
    return separator.join(
        '"' + cell.replace('"', '""') + '"' if '"' in cell or separator in cell else cell
        for cell in cells
    )


def uneven_line(text: Text, number: int, found: int, width: int) -> InputError:
    """The error for a line with too few or too many cells."""
    cause = "is cut short or has lost a cell" if found < width else "has a separator in a cell"
    return InputError(
        f"Line {number:,} of {text.name} has {found:,} cells, where the table has {width:,} "
        f"columns. It {cause}; mend that line."
    )
