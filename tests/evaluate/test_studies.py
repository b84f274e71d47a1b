from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import cohortwise as cw
from cohortwise.stats.study_effects import study_offsets

QUICK = {"genes": 30, "augment": "none", "inner_folds": 3, "jobs": 1}


@pytest.fixture(scope="module")
def study(planted):
    """Makes one lab's samples, in which every gene has that lab's own offset."""

    def make(seed, sizes=(15, 15), *, shift=1.0, effect=2.0):
        cohort = planted(sizes, effect=effect, seed=seed)
        offsets = np.random.default_rng([seed, 1]).normal(0, shift, 60)
        sheet = cohort.samples.assign(lab=f"lab{seed}")
        return replace(cohort, expression=cohort.expression + offsets, samples=sheet)

    return make


def joined(*cohorts):
    tables = (pd.concat([getattr(c, part) for c in cohorts]) for part in ("expression", "samples"))
    return cw.Cohort(*tables, "log")


def test_a_study_leads_with_leaving_each_out(study, tmp_path):
    result = cw.evaluate(
        joined(*(study(n, shift=2) for n in range(3))), "label", study="lab", **QUICK
    )
    assert set(result.predictions["fold"]) == {"lab0", "lab1", "lab2"}
    means = result.studies.groupby("tested")["balanced_accuracy"].mean()
    assert means["held out"] == pytest.approx(result.headline["balanced_accuracy"])
    assert min(means["adapted"], means["within study"]) > max(means["held out"], 0.8)
    assert "another study" in cw.write(result, tmp_path).read_text()
    assert (tmp_path / "studies.csv").exists()


def test_a_label_that_only_follows_the_study_is_not_predictable(study):
    sizes = [(27, 3), (3, 27), (27, 3), (3, 27)]
    cohort = joined(*(study(n, size, shift=2, effect=0) for n, size in enumerate(sizes)))
    mixed = cw.evaluate(cohort, "label", folds=4, **QUICK)
    assert mixed.beats_chance
    assert '"lab" alone tells the label' in str(mixed)
    assert not cw.evaluate(cohort, "label", study="lab", folds=4, **QUICK).beats_chance


def test_studies_of_one_class_do_not_narrow_the_aucs_interval(study):
    sizes = [(6, 6), (30, 0), (30, 0), (0, 30), (0, 30)]
    cohort = joined(*(study(n, size, effect=0) for n, size in enumerate(sizes)))
    headline = cw.evaluate(cohort, "label", study="lab", **QUICK).headline
    assert headline["auc_high"] - headline["auc_low"] > 0.5


def test_a_study_of_one_class_is_still_scored(study):
    cohort = joined(study(0), study(1), study(2, (0, 12)))
    table = cw.evaluate(cohort, "label", study="lab", **QUICK).studies.set_index(
        ["study", "tested"]
    )
    assert np.isnan(table.loc[("lab2", "held out"), "auc"])
    assert table.loc[("lab2", "held out"), "accuracy"] >= 0


@pytest.mark.parametrize("correct", ["centre", "standardise", "rescale", "combat"])
def test_one_studys_folds_are_corrected_by_what_its_remainder_showed(correct, study):
    cohort = joined(study(0, shift=5), study(1, (40, 40), shift=5))
    options = {"study": "lab", "test_study": "lab0", "folds": 3, "correct": correct, **QUICK}
    result = cw.evaluate(cohort, "label", **options)
    assert list(result.predictions["sample"]) == list(cohort.samples.index[:30])
    assert result.headline["balanced_accuracy"] > 0.85


def test_pitfall_22_no_correction_reads_a_held_out_label(study):
    cohort = joined(*map(study, range(3)))
    swapped = cohort.samples.copy()
    swapped.iloc[:30, 0] = swapped.iloc[:30, 0].to_numpy()[::-1]
    first, second = (
        cw.evaluate(c, "label", study="lab", correct="centre", normalise="none", **QUICK)
        for c in (cohort, replace(cohort, samples=swapped))
    )
    assert first.predictions["p_case"][:30].equals(second.predictions["p_case"][:30])


def test_offsets_leave_a_studys_class_ratio_alone():
    labels, studies = np.repeat([0, 1, 0, 1], [18, 2, 2, 18]), np.repeat([0, 1], 20)
    offsets = study_offsets((5.0 * labels + 2 * studies)[:, None], labels, studies)
    assert offsets.ravel() == pytest.approx([-1, 1], abs=0.01)


@pytest.fixture(scope="module")
def model(study):
    return cw.train(study(0, (60, 60), shift=0, effect=2.5), "label", **QUICK).model


@pytest.mark.parametrize("sizes", [(30, 30), (54, 6), (6, 54)])
def test_adapting_holds_at_any_class_ratio(sizes, model, study):
    batch = study(1, sizes, shift=3, effect=2.5)
    batch = replace(batch, expression=batch.expression * 2)
    calls = cw.predict(model, batch, adapt=True).predictions["predicted"]
    assert balanced_accuracy_score(batch.samples["label"], calls) > 0.9


def test_adapting_invents_no_cases_in_a_batch_of_controls(model, study):
    calls = cw.predict(model, study(1, (40, 0), shift=0.2), adapt=True).predictions["predicted"]
    assert (calls == "control").mean() >= 0.9


def test_a_shifted_batch_of_one_class_is_warned_of_and_mended_by_its_prevalence(model, study):
    batch = study(1, (40, 0), shift=3)
    result = cw.predict(model, batch, adapt=True)
    assert "splits a batch of one class" in str(result)
    frozen = cw.predict(model, batch).predictions["predicted"]
    assert list(result.predictions["predicted_unadapted"]) == list(frozen)
    told = cw.predict(model, batch, adapt=True, prevalence=0.01).predictions["predicted"]
    assert (told == "control").mean() >= 0.9


def test_batches_are_adapted_apart_and_must_be_large_enough(model, study):
    alone, other = study(1, shift=3), study(2, shift=3)
    both = cw.predict(model, joined(alone, other), adapt=True, study="lab").predictions
    expected = cw.predict(model, alone, adapt=True).predictions["p_case"]
    assert both["p_case"][:30].to_numpy() == pytest.approx(expected)
    with pytest.raises(cw.InputError, match="has 4 samples"):
        cw.predict(model, study(1, (2, 2)), adapt=True)


def test_a_model_of_arrays_scores_counts(model, planted):
    counts = planted((30, 30), effect=2.5, counts=True, seed=3)
    ranks = cw.train(planted((60, 60), effect=2.5), "label", normalise="ranks", **QUICK)
    for result in cw.predict(model, counts, adapt=True), cw.predict(ranks, counts):
        assert (
            balanced_accuracy_score(counts.samples["label"], result.predictions["predicted"]) > 0.85
        )
    with pytest.raises(cw.InputError, match="--adapt"):
        cw.predict(model, counts)


def test_two_clear_studies_are_not_said_to_speak_for_a_third(study):
    result = cw.evaluate(
        joined(study(0, effect=4), study(1, effect=1.2)), "label", study="lab", **QUICK
    )
    assert result.headline["auc_low"] < 0.5
    assert result.beats_chance
    assert all(part in result.verdict() for part in ("in lab0", "in lab1", "too few"))


def test_two_studies_that_happen_to_agree_give_no_narrow_interval(study):
    result = cw.evaluate(
        joined(*(study(n, shift=0, effect=5) for n in range(2))), "label", study="lab", **QUICK
    )
    assert result.headline["sensitivity"] == 1
    assert result.headline["sensitivity_low"] < 0.5


def test_a_signature_names_the_batch_that_it_may_be_of(study):
    cohort = joined(study(0, (18, 3), effect=0), study(1, (3, 18), effect=0))
    cohort = replace(cohort, samples=cohort.samples.rename(columns={"lab": "seq_batch"}))
    result = cw.signature(cohort, "label", folds=3, gene_sets="none", jobs=1)
    assert '"seq_batch" alone tells the label' in result.answer()[1]


def test_two_studies_are_enough_to_name_a_panel(study):
    cohort = joined(*(study(n, shift=0.2, effect=3) for n in range(2)))
    panel = cw.signature(cohort, "label", study="lab", gene_sets="none", jobs=1).panel
    assert panel["gene"][0] in ("gene0", "gene1", "gene2", "gene3")
