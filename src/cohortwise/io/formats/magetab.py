"""ArrayExpress's MAGE-TAB: processed tables with two header rows, and SDRF sample sheets."""

import re

import numpy as np
import pandas as pd

from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.headings import bare
from cohortwise.io.layout import measurements
from cohortwise.io.table import Table

_SECOND_HEADER = re.compile(r"(reporter|composite ?(element|sequence)) ?(ref|identifier)", re.I)
_FACT = re.compile(r"(characteristics|factor ?value|comment) ?\[(.+)\].*", re.IGNORECASE)
_NOT_ABOUT_SAMPLES = re.compile(r"protocol ref|term source|term accession|performer|unit ?\[", re.I)


def read_data_matrix(table: Table, reading: Reading) -> Draft | None:
    """A table whose second row says what each column measures; None for any other table."""
    if not _SECOND_HEADER.fullmatch(table.row(0)[0]):
        return None
    quantities = table.row(0)
    numeric = [i for i in range(1, len(quantities)) if not np.isnan(table.numbers[i]).all()]
    numeric = [i for i in numeric if table.headings[i]]
    if len({table.headings[i] for i in numeric}) < len(numeric):
        quantity = reading.choose("quantity", list(dict.fromkeys(quantities[i] for i in numeric)))
        numeric = [i for i in numeric if quantities[i] == quantity]
    ids = table.column(0)
    values = measurements(table, numeric, np.arange(1, table.n_rows), ids)
    return Draft.of(values, [table.headings[i] for i in numeric], ids[1:])


def is_sdrf(sheet: pd.DataFrame) -> bool:
    """Whether this sheet is an SDRF."""
    return "sourcename" in map(bare, sheet) and any(map(_FACT.fullmatch, sheet))


def tidy_sdrf(sheet: pd.DataFrame) -> pd.DataFrame:
    """The sheet with ``Characteristics[disease]`` as ``disease``, and without protocols."""
    columns: dict[str, pd.Series] = {}
    for heading, column in sheet.items():
        if _NOT_ABOUT_SAMPLES.match(heading):
            continue
        fact = _FACT.fullmatch(heading)
        name = fact[2].strip() if fact else heading
        # A factor usually repeats a characteristic; where it differs, it keeps its full heading.
        if not columns.setdefault(name, column).equals(column):
            columns.setdefault(heading, column)
    return pd.DataFrame(columns)
