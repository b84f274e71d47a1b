import numpy as np
import pandas as pd
import pytest

from cohortwise import Cohort
from cohortwise.analyses.patients import find_patients


def patients(values, sheet=None, group=None, scale="log"):
    expression = pd.DataFrame(values, dtype=float).rename(index=str, columns=str)
    samples = pd.DataFrame(sheet or {}, index=expression.index)
    return find_patients(Cohort(expression, samples, scale), group)[0].tolist()


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_named_group_with_gaps(random):
    sheet = {"family": ["x", None, "x", None], "patient": [1, 2, 3, 3]}
    assert patients(random.normal(size=(4, 30)), sheet, "family") == [0, 1, 0, 2]


def test_a_column_of_patients_is_found_but_not_one_of_classes(random):
    values = random.normal(size=(5, 30))
    assert patients(values, {"Donor ID": ["d1", "d2", "d1", "d3", "d3"]}) == [0, 1, 0, 2, 2]
    assert patients(values, {"subject": ["well", "sick", "well", "mild", "sick"]}) == [*range(5)]


def test_a_resequenced_library_at_another_depth(random):
    rates = random.lognormal(6, 1.5, 2000) * random.lognormal(0, 0.4, (30, 2000))
    rates[1] = rates[0] / 3
    assert patients(random.poisson(rates), scale="counts") == [0, *range(29)]


def test_copies_among_few_genes(random):
    values = random.normal(size=(6, 8))
    values[5] = values[0]
    assert patients(values) == [0, 1, 2, 3, 4, 0]


@pytest.mark.parametrize("kind", ["few genes", "small counts", "tight classes", "empty libraries"])
def test_unrelated_samples_stay_apart(random, kind):
    values = {
        "few genes": random.normal(size=(200, 3)),
        "small counts": random.poisson(1, (200, 3)),
        "tight classes": random.normal(0, 9, (40, 80)).repeat(5, 0) + random.normal(size=(200, 80)),
        "empty libraries": random.poisson(50, (200, 80)) * (np.arange(200) > 2)[:, None],
    }[kind]
    assert patients(values, scale="counts" if values.min() == 0 else "log") == [*range(200)]
