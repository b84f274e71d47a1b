import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from typer.testing import CliRunner

import cohortwise as cw
from cohortwise.analyses.plan.measuring import pilot_splits
from cohortwise.analyses.selection import make_task
from cohortwise.cli.app import app
from cohortwise.options.plan import PlanOptions


def plan(cohort, **given):
    return cw.plan(cohort, "label", **{"jobs": 1, "repeats": 1} | given)


def trained_on(planted, sizes, **signal):
    """Which of 1,000 new samples a class the model of a full study gets right."""
    study, new = (
        planted(sizes, seed=100, **signal),
        planted([1000] * len(sizes), seed=101, **signal),
    )
    model = cw.ExpressionClassifier(scale="log").fit(study.expression, study.samples["label"])
    return model.predict(new.expression) == new.samples["label"]


@pytest.mark.parametrize(("n_classes", "effect"), [(2, 0.5), (2, 1.1), (3, 1.0)])
def test_forecasts_come_true(planted, n_classes, effect):
    truth = trained_on(planted, np.full(n_classes, 100), effect=effect).mean()
    pilots = [planted([30] * n_classes, effect=effect, seed=seed) for seed in range(5)]
    curves = pd.concat([plan(pilot, sizes=100 * n_classes).curve for pilot in pilots])
    error = np.sqrt(truth * (1 - truth) / (1000 * n_classes))  # the truth is measured too
    assert ((curves["low"] <= truth) & (truth - error <= curves["high"])).sum() >= 4
    assert curves["estimate"].mean() == pytest.approx(truth, abs=0.07)
    assert (curves["high"] - curves["low"]).mean() < 0.27


def test_noise_is_promised_nothing(planted):
    plans = [plan(planted((30, 30), effect=0, seed=seed), target=0.75) for seed in range(8)]
    assert not any(result.findings()["reachable"] for result in plans)
    assert all("cannot show" in result.answer()[0] for result in plans)
    assert np.mean([result.curve["estimate"].iloc[-1] for result in plans]) < 0.6


def test_a_strong_signal_gets_a_size_that_is_enough(planted):
    result = plan(planted((30, 30), effect=1.8), target=0.85)
    need = result.headline.need
    assert need.verdict == "reachable"
    assert need.n_low <= need.n <= need.n_high
    assert f"about {need.n} training samples ({need.n_low} to {need.n_high})" in str(result)
    assert trained_on(planted, np.full(2, need.n_high // 2), effect=1.8).mean() > 0.85


def test_an_open_question_says_what_a_larger_pilot_would_settle(planted):
    result = plan(planted((30, 30), effect=1.0), target=0.85)
    assert result.headline.need.verdict == "undecided"
    assert list(result.larger_pilots) == [120, 240, 480]
    assert (np.diff(list(result.larger_pilots.values())) > 0).all()


def test_synthetic_samples_flatter_noise_and_are_not_believed(planted):
    noise = planted((20, 20), effect=0, n_genes=200)
    result = plan(noise, method="synthesize", target=0.75, sizes=[20, 40, 80, 160])
    assert result.curve["estimate"].iloc[-1] > 0.85
    assert result.findings()["reachable"] is False
    assert "Do not plan on the power law" in str(result)
    scores = result.measured.groupby("samples")["n"].apply(list)
    assert scores["synthetic"] == [19, 40, 80, 160]
    assert scores["real"][-1] == 32


def test_subsample_follows_the_real_scores_and_allows_for_luck(planted):
    result = plan(planted((30, 30), effect=1.0), method="subsample", sizes=48)
    [row] = result.curve.itertuples()
    assert row.estimate == pytest.approx(result.measured["estimate"].iloc[-1], abs=0.06)
    assert row.high - row.low > 2 * 1.645 * np.sqrt(row.estimate * (1 - row.estimate) / 60)


def test_repeats_of_a_patient_add_no_signal_and_no_certainty(planted):
    once = planted((15, 15), effect=0)
    rows = np.repeat(np.arange(30), 4)
    noise = np.random.default_rng(0).normal(0, 0.3, (120, 60))
    expression = (once.expression.iloc[rows] + noise).rename(index=str).reset_index(drop=True)
    sheet = once.samples.iloc[rows].reset_index(names="who")
    cohort = cw.Cohort(expression.rename(index=str), sheet.rename(index=str), "log")
    result = plan(cohort, group="who", target=0.75)
    assert not result.findings()["reachable"]
    assert result.study.pilot_patients == pytest.approx(30)
    samples = make_task(cohort, result.options).samples
    for split in (split for splits in pilot_splits(samples, 1, 0) for split in splits):
        assert not set(rows[split.train]) & set(rows[split.test])


def test_a_rare_class_takes_more_samples(planted):
    pilot = planted((30, 30), effect=1.0)
    equal = plan(pilot, sizes=72)
    rare, same = (
        plan(pilot, sizes=200, ratio="case=1,control=9"),
        plan(pilot, sizes=200, prevalence=0.1),
    )
    # 20 and 180 samples estimate a difference as well as 36 and 36.
    assert rare.curve["estimate"].item() == pytest.approx(equal.curve["estimate"].item())
    pd.testing.assert_frame_equal(rare.curve, same.curve)
    assert (rare.validation["patients"] > 2.5 * equal.validation["patients"]).all()


@pytest.mark.parametrize("metric", ["accuracy", "f1", "auc"])
def test_a_common_class_does_not_flatter_noise(planted, metric):
    result = plan(planted((90, 15), effect=0), metric=metric, prevalence=0.15, target=0.8)
    assert not result.findings()["reachable"]
    assert result.curve["estimate"].max() < 0.75


def test_classifiers_get_a_curve_each_whatever_their_company(planted):
    pilot = planted((12, 12), counts=True)
    several = plan(pilot, classifier=["knn", GaussianNB()], sizes=[200, 50]).curve
    assert list(several["classifier"]) == ["knn", "knn", "GaussianNB", "GaussianNB"]
    pd.testing.assert_frame_equal(several[:2], plan(pilot, classifier="knn", sizes="50,200").curve)


class FailsOnMany(GaussianNB):
    def fit(self, values, labels):
        if len(labels) > 15:
            raise RuntimeError("out of luck")
        return super().fit(values, labels)


def test_a_classifier_that_fails_is_reported_and_the_others_finish(planted):
    pilot = planted((12, 12))
    result = plan(pilot, classifier=[FailsOnMany(), "knn"], sizes=50)
    pd.testing.assert_frame_equal(result.curve, plan(pilot, classifier="knn", sizes=50).curve)
    assert "FailsOnMany failed, and has no curve" in str(result)
    assert "out of luck" in result.findings()["failed"]["FailsOnMany"]
    with pytest.raises(cw.InputError, match="knn failed"):
        plan(pilot, classifier=[FailsOnMany(), "knn"], parameters="knn.n_neighbors=-1")


def test_a_batch_that_gives_the_label_away_is_in_the_answer_unasked(planted):
    pilot = planted((12, 12))
    pilot = replace(pilot, samples=pilot.samples.assign(batch=pilot.samples["label"]))
    assert '"batch" alone tells the label' in str(plan(pilot))


def test_genes_are_chosen_in_inner_folds(planted):
    pilot = planted((12, 12), n_genes=400, effect=3, markers=2)
    chosen = plan(pilot, classifier="knn", genes="2,400", inner_folds=2, sizes=24).curve
    drowned = plan(pilot, classifier="knn", genes=400, sizes=24).curve
    assert chosen["estimate"][0] > drowned["estimate"][0] + 0.1


def test_a_study_that_gives_the_label_away_is_noted(planted):
    pilot = planted((6, 6))
    pilot = replace(pilot, samples=pilot.samples.assign(site=pilot.samples["label"]))
    assert any(
        "alone gives a balanced accuracy of 1.00" in n for n in plan(pilot, study="site").notes
    )


@pytest.mark.parametrize(
    ("sizes", "given", "message"),
    [
        ((20, 4), {}, "needs 5 patients"),
        ((5, 5), {"method": "subsample"}, "needs 4 training sizes"),
        ((9, 9), {"target": 85}, "--target"),
        ((9, 9), {"target": 0.4}, "guessing"),
        ((9, 9), {"sizes": 0}, "--sizes"),
        ((9, 9), {"metric": "brier"}, "--metric"),
        ((9, 9), {"ratio": "1:3"}, "name each class"),
        ((9, 9), {"ratio": "case=1"}, "lacks: control"),
        ((9, 9), {"ratio": "case=1,control=1", "prevalence": 0.2}, "not both"),
        ((9, 9, 9), {"prevalence": 0.2}, "two classes"),
        ((9, 9), {"generator": "cvae"}, "goes with"),
        ((9, 9), {"generator": "nothing", "method": "synthesize"}, "no method"),
        ((9, 9), {"genes": "5,10"}, "--inner-folds"),
        ((9, 9), {"inner_folds": 1}, "--inner-folds"),
    ],
)
def test_bad_input_is_explained(planted, sizes, given, message):
    with pytest.raises(cw.InputError, match=message):
        plan(planted(sizes), **given)


def test_the_papers_protocol_is_valid():
    assert PlanOptions.parse({"label": "x", "protocol": "synthesize"}).method == "synthesize"


def test_the_command_writes_what_is_promised(planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = planted(effect=1.0)
    cohort.expression.T.rename_axis("gene").to_csv("pilot.csv")
    cohort.samples.to_csv("s.csv")
    line = "plan pilot.csv --samples s.csv --label label --target 0.85 --sizes 100,250 --metric AUC"
    done = CliRunner().invoke(
        app, [*line.split(), "--jobs", "1", "--out", "results"], catch_exceptions=False
    )
    assert done.exit_code == 0
    curve = pd.read_csv("results/curve.csv")
    assert list(curve)[:6] == ["n", "classifier", "metric", "estimate", "low", "high"]
    assert list(curve["n"]) == [100, 250]
    assert ((curve["low"] < curve["estimate"]) & (curve["estimate"] < curve["high"])).all()
    summary = json.loads(Path("results/summary.json").read_text())
    assert summary["answer"][0] in done.stdout
    assert summary["reachable"] == (summary["needed"]["n_high"] is not None)
    assert Path("results/figures/curve.svg").exists()
