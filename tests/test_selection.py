"""What follows a cohort from one command to the next: rules of --where, and merge's record."""

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw
from cohortwise.analyses.selection import labelled
from cohortwise.io.csv_output import cohort_tables, write_csv
from cohortwise.io.merge_record import genes_heading


@pytest.mark.parametrize("rule", ["site=u|w", "site!=v|x"])
def test_where_reaches_a_test_cohort_that_lacks_one_value(planted, rule):
    training, test = planted(seed=1), planted(seed=2)
    training.samples["site"], test.samples["site"] = list("uvwx") * 10, list("uv") * 20
    quick = {"genes": 5, "inner_folds": 0, "augment": "none", "jobs": 1}
    result = cw.evaluate(training, "label", test=test, where=rule, **quick)
    assert list(result.predictions["sample"]) == list(test.samples.index[::2])


@pytest.fixture(scope="module")
def told(planted):
    return cw.merge(planted(seed=1), planted(seed=2), correct="combat", covariates="label").cohort


def own_sheet(cohort):
    return pd.DataFrame({"diagnosis": cohort.samples["label"], "coin": np.arange(80) % 2})


def test_another_sheet_does_not_hide_what_combat_was_told(told, tmp_path):
    for name, table in cohort_tables(told).items():
        write_csv(table, tmp_path / name)
    cohort = cw.read(tmp_path / "expression.csv.gz", own_sheet(told))
    with pytest.raises(cw.InputError, match="closely follows"):
        labelled(cohort, "diagnosis")
    assert len(labelled(cohort, "coin").samples) == 80


def test_a_copy_of_the_expression_alone_asks_for_the_record(told, tmp_path):
    write_csv(cohort_tables(told)["expression.csv.gz"], copy := tmp_path / "x.csv")
    with pytest.raises(cw.InputError, match="does not say which"):
        labelled(cw.read(copy, own_sheet(told)), "diagnosis")
    both = cw.read(copy, [own_sheet(told), told.samples])
    assert len(labelled(both, "coin").samples) == 80
    assert genes_heading(own_sheet(told)) == "gene"
