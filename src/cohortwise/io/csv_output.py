"""Writing tables in which users' text stays text when a spreadsheet opens them."""

import gzip
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic_core import to_json

from cohortwise.cohort import Cohort
from cohortwise.io.merge_record import genes_heading

# A number or a run of signs (a receptor status of "+" or "-") is no formula.
_FORMULA = re.compile(r"(?![+-]+\Z|[+-]\d*\.?\d+(?:[eE][+-]?\d+)?\Z)\s*[=+\-@]")
_BLOCK_CELLS, _BLOCKS_AT_ONCE = 200_000, 32


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table, with its index when that is named. A name ending in .gz compresses it."""
    blocks = _as_csv(table.rename(columns=_defused, index=_defused))
    pack = partial(gzip.compress, compresslevel=1, mtime=0) if path.suffix == ".gz" else bytes
    # Gzip streams may follow each other, so blocks are compressed while the next are formatted.
    with path.open("wb") as file, ThreadPoolExecutor(2) as packers:
        while packing := [packers.submit(pack, b) for b in islice(blocks, _BLOCKS_AT_ONCE)]:
            file.writelines(block.result() for block in packing)


def cohort_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """The two files of a written cohort, by name."""
    heading = genes_heading(cohort.samples)
    genes_in_rows = cohort.expression.T.rename_axis(index=heading, columns=None)
    values = genes_in_rows.to_numpy()
    if cohort.scale == "counts" and np.array_equal(values, np.trunc(values)):
        genes_in_rows = genes_in_rows.astype("int64")
    return {"expression.csv.gz": genes_in_rows, "samples.csv": cohort.samples.rename_axis("sample")}


def _as_csv(table: pd.DataFrame) -> Iterator[bytes]:
    named = table.index.name is not None
    if named and set(map(str, table.dtypes)) in ({"float64"}, {"int64"}):
        yield table.head(0).to_csv(lineterminator="\n").encode()
        step = max(1, _BLOCK_CELLS // table.shape[1])
        for start in range(0, len(table), step):
            yield _matrix_lines(table.iloc[start : start + step])
        return
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            table.isetitem(position, table.iloc[:, position].map(_defused))
    yield table.to_csv(index=named, lineterminator="\n").encode()


def _matrix_lines(matrix: pd.DataFrame) -> bytes:
    """A JSON array is a line of CSV, in the shortest exact digits, and ten times faster to make."""
    values = np.ascontiguousarray(matrix)
    rows = (to_json(row.tolist())[1:-1] for row in values)
    if not np.isfinite(values).all():
        rows = (row.replace(b"NaN", b"").replace(b"Infinity", b"inf") for row in rows)
    names = (_quoted(str(name)).encode() for name in matrix.index.tolist())
    return b"".join(b"%b,%b\n" % line for line in zip(names, rows, strict=True))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search(r'[",\r\n]', name) else name


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
