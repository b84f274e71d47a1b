"""Workbooks. A worksheet is read as lines of text, so that it meets the same checks as a CSV."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text
from cohortwise.io.context import Reading
from cohortwise.io.delimited import read_table, read_texts
from cohortwise.io.files import Text, check_unpacked_size
from cohortwise.io.limits import check_memory
from cohortwise.io.rows import join_cells
from cohortwise.io.table import Table

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_EXPRESSION = re.compile(r"sample|clinic|meta|pheno|patient|readme|notes|legend|info", re.I)


def is_workbook(path: Path) -> bool:
    """Whether this is a workbook; many programs write plain text under the name .xls."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    with path.open("rb") as file:
        return file.read(2) in (b"PK", b"\xd0\xcf")


def read_worksheet(path: Path, reading: Reading) -> Table:
    """The table of numbers in a workbook."""
    with _worksheets(path) as sheets:
        sheets = {name: sheet for name, sheet in sheets.items() if sheet.width > 1}
        if not sheets:
            raise InputError(f"{path.name} holds only lists, and no table of expression.")
        likely = [name for name in sheets if not _NOT_EXPRESSION.search(name)]
        default = likely[0] if len(likely) == 1 else None
        name = reading.choose(f"worksheet of {path.name}", list(sheets), default)
        return read_table(_as_lines(sheets[name], path.name), reading)


def read_worksheets_as_text(path: Path, reading: Reading) -> dict[str, pd.DataFrame]:
    """Each worksheet that could be a sample sheet, by name."""
    with _worksheets(path) as sheets:
        named = [name for name in sheets if _NOT_EXPRESSION.search(name)]
        small = [name for name, sheet in sheets.items() if sheet.height * sheet.width < 500_000]
        return {
            name: read_texts(_as_lines(sheets[name], path.name), reading)
            for name in named or small or sheets
        }


@contextmanager
def _worksheets(path: Path) -> Iterator[dict[str, Any]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_unpacked_size(path, path.stat().st_size, unpacked)
            check_memory(path.name, 3 * unpacked)
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            }
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"Cannot read the workbook {path.name}: {error}") from None
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.start}
    if not sheets:
        raise InputError(f"{path.name} is empty.")
    yield sheets


def _as_lines(sheet: Any, name: str) -> Text:
    rows = ([" ".join(as_text(cell).split()) for cell in row] for row in sheet.to_python())
    lines = (join_cells(row, "\t") for row in rows)
    return Text(name, enumerate(lines, start=sheet.start[0] + 1), separator="\t")
