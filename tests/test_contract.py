"""What every registered estimator promises."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import cohortwise as cw
from cohortwise.classifiers import CLASSIFIERS
from cohortwise.generators import GENERATORS
from cohortwise.preprocess import STEPS

APPLIED = [(registry, name) for registry in (STEPS, CLASSIFIERS) for name in registry]
EVERY = [*APPLIED, *((GENERATORS, name) for name in GENERATORS)]
QUICK = {"epochs": 2, "n_estimators": 10}
# As in nets/test_images.py, so that both use the same compiled programs
IMAGES = {"filters": (8,), "generator_filters": (8,), "critic_steps": 1, "batch_size": 16}


def over(entries):
    return pytest.mark.parametrize(("registry", "name"), entries, ids=[n for _, n in entries])


def build(registry, name):
    estimator = registry[name]()
    quick = QUICK | (IMAGES if hasattr(estimator, "filters") else {})
    return estimator.set_params(**{k: v for k, v in quick.items() if k in estimator.get_params()})


def output(estimator, table):
    if hasattr(estimator, "sample"):
        return estimator.sample({"case": 3, "control": 2})[0]
    method = getattr(estimator, "predict_proba", None) or estimator.transform
    return np.asarray(method(table))


@pytest.fixture
def data(planted, registry):
    cohort = planted((10, 8, 8), n_genes=30, counts=registry is STEPS)
    return cohort.expression, cohort.samples["label"]


@over(EVERY)
def test_a_clone_gives_the_same_answer_and_inputs_are_untouched(registry, name, data):
    table, labels = data
    table_before, labels_before = table.copy(), labels.copy()
    first = build(registry, name).fit(table, labels)
    assert first.get_params() == build(registry, name).get_params()
    assert_array_equal(output(first, table), output(clone(first).fit(table, labels), table))
    assert_frame_equal(table, table_before)
    assert labels.equals(labels_before)


@over(EVERY)
def test_saved_and_loaded_gives_the_same_answer(registry, name, data, tmp_path):
    fitted = build(registry, name).fit(*data)
    cw.save(fitted, tmp_path / "fitted")
    assert_array_equal(output(cw.load(tmp_path / "fitted"), data[0]), output(fitted, data[0]))


@over(EVERY)
def test_unfitted_is_refused(registry, name, data):
    with pytest.raises(NotFittedError):
        output(build(registry, name), data[0])


@over(APPLIED)
def test_gene_order_does_not_matter(registry, name, data):
    table, labels = data
    fitted = build(registry, name).fit(table, labels)
    reordered = table.iloc[:, ::-1].assign(unknown_gene=1.0)
    assert_allclose(output(fitted, reordered), output(fitted, table), atol=1e-12)
    with pytest.raises(cw.InputError, match="gene3"):
        output(fitted, table.drop(columns="gene3"))


@over(APPLIED)
def test_pitfall_28_a_sample_gets_the_same_answer_alone_as_in_company(registry, name, data):
    table, labels = data
    fitted = build(registry, name).fit(table.iloc[2:], labels.iloc[2:])
    alone = np.vstack([output(fitted, table.iloc[[row]]) for row in range(4)])
    assert_allclose(alone, output(fitted, table)[:4], atol=1e-9)


@over(APPLIED)
def test_read_only_arrays_serve_as_well_as_tables(registry, name, data):
    table, labels = data
    values = table.to_numpy().copy()
    values.flags.writeable = False
    from_arrays = output(build(registry, name).fit(values, labels.to_numpy()), values)
    assert_allclose(from_arrays, output(build(registry, name).fit(table, labels), table), atol=1e-4)
