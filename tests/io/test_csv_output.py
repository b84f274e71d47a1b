import gzip

import numpy as np
import pandas as pd
import pytest

from cohortwise.io import csv_output

NAMES = ["plain", "a,b", 'say "x"', "two\nlines", "NaN", "Infinity", "β", " padded"]


@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_a_matrix_of_many_blocks_reads_back_exactly(tmp_path, monkeypatch, name):
    monkeypatch.setattr(csv_output, "_BLOCK_CELLS", 10)
    monkeypatch.setattr(csv_output, "_BLOCKS_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8, 5)) * 10.0 ** rng.integers(-30, 30, (8, 5))
    values[2], values[5, 0] = [np.nan, np.inf, -np.inf, 0, np.nan], 5e-324
    table = pd.DataFrame(values, pd.Index(NAMES, name="gene"), NAMES[:5])
    csv_output.write_csv(table, tmp_path / name)
    gaps = {"keep_default_na": False, "na_values": [""]}
    found = pd.read_csv(tmp_path / name, index_col=0, **gaps)
    pd.testing.assert_frame_equal(found, table, check_exact=True)


def test_counts_are_written_as_pandas_writes_them_but_with_formulas_defused(tmp_path):
    table = pd.DataFrame(np.arange(-2, 16).reshape(9, 2), pd.Index([*NAMES, "=A1"], name="gene"))
    csv_output.write_csv(table, tmp_path / "counts.csv.gz")
    expected = table.rename(index={"=A1": "'=A1"}).to_csv(lineterminator="\n")
    assert gzip.decompress((tmp_path / "counts.csv.gz").read_bytes()).decode() == expected
