"""Unlogged intensities as scanners leave them: of uneven brightness, and some below zero."""

from dataclasses import replace

import numpy as np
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
    assert (cw.read(cohort.expression).expression < 0).any(axis=None)
