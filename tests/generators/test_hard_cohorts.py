"""Cohorts and settings on which ``generate`` could flatter a generator, or stop a whole grid."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw
from cohortwise.generators.mix import MixedObservations
from cohortwise.stats.fidelity.markers import dead_in_a_resample, marker_deviations

ONCE = {"repeats": 1, "jobs": 1}


def with_gaps(cohort, share):
    gaps = np.random.default_rng(0).random(cohort.expression.shape) < share
    return replace(cohort, expression=cohort.expression.mask(gaps))


def test_gaps_neither_mark_the_real_sets_nor_give_the_label_away(planted):
    scores = cw.generate(
        with_gaps(planted((60, 60), n_genes=50, effect=0), 0.3), "label", **ONCE
    ).headline
    for name in ("detection_auc", "synthetic_trained_auc"):
        assert scores.loc[name, "real"] == pytest.approx(0.5, abs=0.17)


def test_gaps_leave_the_spread_and_the_classes_as_they_are(planted):
    cohort = with_gaps(planted((100, 100), effect=3), 0.3)
    cohort.expression.iloc[:100, -1] = np.nan
    result = cw.generate(cohort, "label", n=1000, fidelity=False)
    by_class = result.cohort.expression.groupby(result.cohort.samples["label"])
    assert by_class.std().median(axis=None) == pytest.approx(1, abs=0.06)
    assert by_class.mean().diff().iloc[1, :4].abs().mean() == pytest.approx(3, abs=0.3)
    assert result.cohort.expression.shape[1] == 59


def test_releasing_more_samples_gives_more_away(planted):
    cohort = planted((40, 40), n_genes=50)
    few, many = (
        cw.generate(cohort, "label", n=n, **ONCE).headline.loc["membership_auc", "synthetic"]
        for n in (80, 1000)
    )
    assert many > few + 0.02


def test_a_minority_of_copies_is_caught(cohort, make_cohort):
    fresh = make_cohort(2, prefix="u")
    fresh.expression.iloc[:8] = cohort.expression.to_numpy()[:8]
    result = cw.generate(cohort, "status", synthetic=fresh, test=make_cohort(1, prefix="t"), jobs=1)
    assert result.headline.loc["pilot_distance", "synthetic"] > 0.9
    assert "10.0% of them are near copies" in repr(result)


def test_lost_zeros_show_though_most_genes_have_none():
    real = np.random.default_rng(0).uniform(1, 2, (40, 10))
    drawn = real.copy()
    real[:20, :2] = 0
    assert marker_deviations(drawn, real)["sparsity_error"] == pytest.approx(0.5)


@pytest.mark.parametrize("model", ["copula", "mix"])
def test_rare_genes_die_no_more_often_than_in_a_resample(model):
    counts = np.random.default_rng(0).poisson(np.r_[[50] * 20, [0.02] * 400], (100, 420))
    resamples = np.random.default_rng(1).integers(100, size=(50, 100))
    usual = np.mean([(counts.any(axis=0) & ~counts[rows].any(axis=0)).sum() for rows in resamples])
    assert dead_in_a_resample(counts, 100) == pytest.approx(usual, rel=0.1)
    table = pd.DataFrame(counts).add_prefix("g").add_prefix("s", axis=0)
    cohort = cw.Cohort(table, pd.DataFrame(index=table.index), "counts")
    made = cw.generate(cohort, model=model, fidelity=False).cohort.expression
    assert (table.any() & ~made.any()).sum() < 1.2 * usual


def test_a_rare_class_and_a_telling_study_are_named(planted):
    cohort = planted((60, 3))
    rare = cohort.samples["label"].iloc[-1]
    cohort.samples["study"] = ["old"] * 58 + ["new"] * 5
    result = cw.generate(cohort, "label", fidelity=False)
    assert f"Those of {rare} rest on under 10" in repr(result)
    assert any('"study" alone tells the label' in note for note in result.notes)


def test_a_setting_that_fails_once_has_no_scores_and_the_others_do(cohort, monkeypatch, tmp_path):
    fit, failed = MixedObservations._fit, []

    def fail_on_one_pilot(self, values, labels):
        if len(values) < 80 and not failed:
            failed.append(True)
            raise cw.InputError("It diverged.")
        fit(self, values, labels)

    monkeypatch.setattr(MixedObservations, "_fit", fail_on_one_pilot)
    result = cw.generate(cohort, model="mix,copula", repeats=2, jobs=1)
    assert set(result.runs["model"]) == {"copula"}
    assert result.tables()["failures.csv"]["model"].tolist() == ["mix"]
    assert "the first with mix: It diverged." in repr(result)
    assert result.headline.empty  # the samples are mix's, so copula's scores may not stand in
    assert "Settings that failed" in cw.write(result, tmp_path).read_text()
