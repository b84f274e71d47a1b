"""Every command, on every hard cohort, gives a right answer or names what is wrong.

To add a command, write a function that runs it and checks its answer, and give it a row in
``COMMANDS`` with the message of each cohort that it must refuse.
"""

from dataclasses import replace

import numpy as np
import pytest

import cohortwise as cw

MARKERS = {f"gene{n}" for n in range(4)}
CONSTANT = [f"gene{n}" for n in range(24, 30)]
SIZES = {"three in a class": (21, 3), "one class": (20,), "20 to 1": (100, 5)}
COHORTS = [*SIZES, "constant genes", "missing values", "a study of one class"]


@pytest.fixture(scope="module")
def hard(planted):
    """Makes a cohort of three studies in which the cases are plainly raised in ``MARKERS``."""

    def make(kind, seed=0, sizes=None):
        sizes = sizes or SIZES.get(kind, (15, 15))
        cohort = planted(sizes, n_genes=30, effect=5, seed=seed)
        values, sheet = cohort.expression.copy(), cohort.samples.copy()
        sheet["study"] = [f"lab{n % 3}" for n in range(len(sheet))]
        if kind == "constant genes":
            values[CONSTANT] = [0, 0, 0, 7, 7, 7]
        if kind == "missing values":
            values = values.mask(np.random.default_rng(seed).random(values.shape) < 0.08)
        if kind == "a study of one class":
            sheet.loc[(sheet["study"] == "lab0") & (sheet["label"] == "case"), "study"] = "lab1"
        return replace(cohort, expression=values, samples=sheet)

    return make


def inspect(cohort, new):
    table = cw.inspect(cohort, label="label", study="study").tables()
    assert table["class_by_study.csv"].to_numpy().sum() == len(cohort.samples)
    assert np.isfinite(table["quality.csv"][["PC1", "PC2"]]).all(axis=None)


def evaluate(cohort, new):
    result = cw.evaluate(cohort, "label", study="study", genes=10, augment="none", jobs=1)
    assert result.headline["auc"] > 0.9
    assert result.headline["auc_low"] < 0.97
    assert np.isfinite(result.predictions["p_case"]).all()


def train_and_predict(cohort, new):
    calls = cw.predict(cw.train(cohort, "label", jobs=1), new).predictions
    assert (calls["predicted"].to_numpy() == new.samples["label"]).mean() > 0.9


def generate(cohort, new):
    made = cw.generate(cohort, "label", n=200, fidelity=False, jobs=1).cohort
    real, drawn = (c.expression.groupby(c.samples["label"]).mean() for c in (cohort, made))
    assert np.isfinite(made.expression).all(axis=None)
    np.testing.assert_allclose(drawn, real, atol=1.2)


def plan(cohort, new):
    [row] = cw.plan(cohort, "label", sizes=100, repeats=1, jobs=1).curve.itertuples()
    assert 0.6 < row.low < row.estimate <= row.high <= 1
    assert row.estimate > 0.9


def merge(cohort, new):
    merged = cw.merge(cohort, label="label", study="study").cohort
    assert merged.expression.isna().sum().sum() == cohort.expression.isna().sum().sum()
    means = merged.expression.groupby(merged.samples["study"]).mean()
    np.testing.assert_allclose(means, 0, atol=1e-6)


def signature(cohort, new):
    tables = cw.signature(cohort, "label", study="study", jobs=1).tables()
    assert set(tables["differential.csv"].nsmallest(4, "p")["gene"]) == MARKERS
    assert set(tables["signature.csv"]["gene"]) <= MARKERS


def annotate(cohort, new):
    calls = cw.annotate(cohort, "label", study="study", folds=3, tsne=False, jobs=1).annotations
    assert (calls["predicted"] == calls["given"]).mean() > 0.9
    assert not (calls["status"] == "suspected mislabel").any()


def survival(cohort, new):
    """Cases relapse early, and the others are followed for long without."""
    ill, order = cohort.samples["label"] == "case", np.arange(len(cohort.samples))
    sheet = cohort.samples.assign(time=np.where(ill, 1, 200) + order, event=ill)
    options = {"time": "time", "event": "event", "horizon": 150, "study": "study", "cv": 3}
    risk = cw.survival(replace(cohort, samples=sheet), **options, permutations=0, jobs=1).risk
    assert ((risk["probability"] > 0.5) == (risk["event"] == 1)).mean() > 0.8
    assert np.isfinite(risk["risk"]).all()


ONE_CLASS = {"one class": "Two classes are needed"}
COMMANDS = {
    inspect: {},
    evaluate: ONE_CLASS,
    train_and_predict: ONE_CLASS,
    generate: {},
    plan: ONE_CLASS | {"three in a class": 'needs 5 patients of each class, but "case" has 3'},
    merge: {},
    signature: ONE_CLASS,
    annotate: {"one class": "two of its classes need 3"},
    survival: dict.fromkeys(SIZES, "needs at least 10"),
}


@pytest.mark.parametrize("kind", COHORTS)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_right_answer_or_a_message_that_names_the_cause(hard, command, kind):
    cohort, new = hard(kind), hard(kind, seed=1, sizes=(15, 15))
    if message := COMMANDS[command].get(kind):
        with pytest.raises(cw.InputError, match=message):
            command(cohort, new)
    else:
        command(cohort, new)
