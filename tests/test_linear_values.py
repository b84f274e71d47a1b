"""Unlogged intensities as scanners leave them: of uneven brightness, and some below zero."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw

QUICK = {"genes": 30, "augment": "none", "inner_folds": 0, "jobs": 1}


def unlogged(cohort, brightness=1.0, background=0.0):
    values = (2**cohort.expression).mul(brightness, axis=0) - background
    return replace(cohort, expression=values, scale="linear")


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_brighter_arrays_in_one_class_are_not_a_signal(planted, unit):
    def auc(brightness, **options):
        cohort = unlogged(planted(n_genes=1000, effect=0, seed=1), unit * brightness)
        return cw.evaluate(cohort, "label", folds=4, **QUICK, **options).headline["auc"]

    uneven = np.repeat([1, 3], 20)
    assert auc(uneven) == pytest.approx(auc(1), abs=0.03)
    assert auc(uneven) < 0.6 < 0.95 < auc(uneven, normalise="none")


def test_proportions_keep_their_fold_changes(planted):
    cohort = unlogged(planted(n_genes=1000))
    tiny = replace(cohort, expression=cohort.expression / 1e6)
    means = cw.train(tiny, "label", **QUICK).genes.set_index("gene").loc[["gene1", "gene2"]]
    assert (means["mean_case"] - means["mean_control"] > 1).all()


def test_a_panel_that_moves_together_keeps_its_signal(planted):
    cohort = unlogged(planted(n_genes=40, markers=40, effect=1))
    assert cw.evaluate(cohort, "label", folds=4, **QUICK).headline["auc"] > 0.95


def test_values_below_the_background_count_as_zero(planted):
    cohort = unlogged(planted(), background=40)
    zeroed = replace(cohort, expression=cohort.expression.clip(lower=0))
    trained = cw.train(cohort, "label", **QUICK)
    assert any("negative values became 0" in note for note in trained.notes)
    scored = cw.predict(trained, cohort).predictions
    assert scored.equals(cw.predict(cw.train(zeroed, "label", **QUICK), zeroed).predictions)
    made = cw.generate(cohort, "label", repeats=1).cohort.expression
    assert (made >= 0).all(axis=None)
    labels = cohort.samples["label"]
    assert (
        cw.ExpressionClassifier().fit(cohort.expression, labels).score(cohort.expression, labels)
        > 0.8
    )
    assert (cw.read(cohort.expression).expression < 0).any(axis=None)


def test_a_floor_does_not_turn_silent_genes_into_size_factors(planted):
    cohort = unlogged(planted(n_genes=600, effect=0, seed=1), np.repeat([1, 3], 20))
    floored = replace(cohort, expression=cohort.expression.clip(lower=60))
    assert (
        cw.signature(
            floored, "label", folds=3, gene_sets="none", **QUICK | {"inner_folds": 2}
        ).n_significant
        == 0
    )


def test_a_blank_sample_is_not_scored_as_any_other(planted):
    cohort = unlogged(planted(n_genes=300))
    trained = cw.train(cohort, "label", **QUICK)
    cohort.expression.iloc[0] = 0.0
    assert cw.predict(trained, cohort).predictions["unusual"].tolist()[:2] == [True, False]


@pytest.mark.parametrize("reference", [0, 12, "controls"])
def test_qpcr_ratios_give_the_true_fold_change(planted, reference):
    cohort = planted(n_genes=48, effect=3, markers=1)
    logs = cohort.expression - 9
    logs = logs - (logs[:20].mean() if reference == "controls" else reference)
    result = cw.signature(
        2**logs, "label", samples=cohort.samples, folds=3, gene_sets="none", jobs=1
    )
    top = result.differential.iloc[0]
    assert (top["gene"], top["log2_fold_change"]) == ("gene0", pytest.approx(3, abs=0.7))


def test_raw_cycles_and_uneven_loading_are_pointed_out(planted):
    cohort = planted(n_genes=48, effect=0)
    cycles = (35 - cohort.expression).add(np.repeat([0, 1.5], 20), axis=0)
    result = cw.signature(
        cycles, "label", samples=cohort.samples, folds=3, gene_sets="none", jobs=1
    )
    assert any("qPCR" in note for note in result.notes)
    assert "Most genes are higher in one class" in result.answer()[1]
    assert not cw.evaluate(planted(), "label", folds=3, **QUICK).confounding


def test_many_genes_that_rise_together_do_not_push_the_others_down(planted):
    cohort = unlogged(planted(n_genes=1000, markers=200, effect=3, seed=2))
    tests = cw.signature(cohort, "label", folds=3, gene_sets="none", genes=30, jobs=1).differential
    others = tests[tests["gene"].str[4:].astype(int) >= 200]
    assert abs(others["log2_fold_change"].median()) < 0.08


def test_one_sample_of_ratios_is_scored_as_in_company_but_logs_are_refused(planted):
    cohort = planted(n_genes=48, effect=3)
    ratios = 2 ** (cohort.expression - 10)
    trained = cw.train(ratios, "label", samples=cohort.samples, **QUICK)
    alone, together = (cw.predict(trained, rows).predictions for rows in (ratios[:1], ratios))
    assert alone["p_case"][0] == pytest.approx(together["p_case"][0])
    with pytest.raises(cw.InputError, match="linear scale"):
        cw.predict(cw.train(unlogged(cohort), "label", **QUICK), cohort.expression[:1])


def test_brightness_that_a_background_keeps_is_pointed_out(planted):
    cohort = unlogged(planted(n_genes=300, effect=0), np.repeat([1, 2], 20), background=-40)
    assert "brighter" in cw.evaluate(cohort, "label", folds=3, **QUICK).answer()[1]


def test_logs_of_sparse_counts_are_not_ratios():
    counts = np.random.default_rng(0).negative_binomial(0.1, 0.01, (40, 50))
    assert cw.read(pd.DataFrame(np.log2(counts + 2.0)).add_prefix("gene")).scale == "log"
