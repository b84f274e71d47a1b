from dataclasses import replace

import numpy as np
import pytest

import cohortwise as cw


def test_shuffled_outcomes_give_chance_and_an_honest_p_value(followed, quick):
    results = [
        cw.survival(followed(80, n_genes=300, effect=0, seed=seed), **quick | {"permutations": 9})
        for seed in range(14)
    ]
    assert np.mean([r.headline["c_index"] for r in results]) == pytest.approx(0.5, abs=0.04)
    assert sum(r.headline["c_index_low"] > 0.5 for r in results) <= 1
    assert np.mean([r.permutation_p for r in results]) == pytest.approx(0.55, abs=0.17)


def test_a_classifier_of_noise_gives_chance(followed, quick):
    cohorts = (followed(80, n_genes=500, effect=0, seed=seed) for seed in range(6))
    results = [cw.survival(cohort, model="ridge", genes=10, **quick) for cohort in cohorts]
    assert np.mean([r.headline["c_index"] for r in results]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("model", ["auto", "ridge"])
def test_pitfall_34_the_cut_and_the_risks_owe_nothing_to_the_test_outcomes(followed, quick, model):
    cohort = followed()
    options = quick | {"study": "site", "test_study": "south", "train_on": "others", "model": model}
    sheet, south = cohort.samples.copy(), (cohort.samples["site"] == "south").to_numpy()
    sheet.loc[south, ["months", "relapse"]] = sheet.loc[south, ["months", "relapse"]].values[::-1]
    real, reversed_ = (cw.survival(c, **options) for c in (cohort, replace(cohort, samples=sheet)))
    columns = ["sample", "risk", "group", "probability"]
    assert real.risk[columns].equals(reversed_.risk[columns])
    assert real.headline["c_index"] > reversed_.headline["c_index"] + 0.1


def test_a_study_with_its_own_profile_and_its_own_hazard_is_no_signal(followed, quick):
    cohort = followed(200, effect=0)
    south = (cohort.samples["site"] == "south").to_numpy()
    sheet = cohort.samples.assign(months=cohort.samples["months"] / np.where(south, 8, 1))
    cohort = replace(cohort, samples=sheet, expression=cohort.expression + 2.0 * south[:, None])
    mixed = cw.survival(cohort, **quick)
    assert mixed.headline["c_index"] > 0.62
    for result in (mixed, cw.train(cohort, **quick)):
        assert any("--study site" in note for note in result.notes)
    assert not any("--study" in note for note in cw.survival(followed(200), **quick).notes)
    within = cw.survival(cohort, study="site", cv="kfold", **quick)
    assert within.headline["c_index_low"] < 0.5 < within.headline["c_index_high"]


def test_expression_is_not_credited_with_what_the_clinic_knows(followed, quick):
    cohort = followed(240, effect=0, stage_effect=1.0)
    echo = cohort.expression.copy()
    echo.iloc[:, :10] += cohort.samples[["stage"]].to_numpy()
    result = cw.survival(replace(cohort, expression=echo), markers="stage", **quick)
    assert result.headline["c_index_low"] > 0.55
    assert result.expression_adds["gain_low"] < 0 and "not shown to add" in result.answer()[-1]


def test_expression_is_not_credited_with_standing_in_for_missing_values(followed, quick):
    cohort = followed(400, effect=0, stage_effect=1.2)
    echo, stage = cohort.expression.copy(), cohort.samples["stage"]
    echo.iloc[:, :10] += stage.to_numpy()[:, None]
    half, few = (stage.where(np.arange(400) < n) for n in (160, 8))
    cohort = replace(cohort, expression=echo, samples=cohort.samples.assign(half=half, few=few))
    result = cw.survival(cohort, markers="half", **quick)
    assert result.expression_adds["gain_low"] < 0 and "160 patients" in result.answer()[-1]
    assert not cw.survival(cohort, markers="few", **quick).expression_adds


def test_a_useless_marker_is_no_worse_than_chance_as_a_baseline(followed, quick):
    result = cw.survival(followed(80, effect=0, seed=5), markers="stage", **quick)
    assert result.scores.set_index("model").loc["clinical only", "c_index"] < 0.47
    assert result.expression_adds["clinical_only"] == 0.5


@pytest.mark.parametrize("option", ["covariates", "markers"])
def test_the_outcome_cannot_be_a_clinical_variable(followed, quick, option):
    with pytest.raises(cw.InputError, match="part of the outcome"):
        cw.survival(followed(), **quick, **{option: "MONTHS"})


def test_outcome_columns_of_a_single_table_are_not_genes(followed, quick, tmp_path):
    cohort = followed(effect=0)
    table = cohort.expression.join(cohort.samples[["months", "relapse"]])
    table.rename(columns={"months": "gene90", "relapse": "gene91"}).to_csv(tmp_path / "all.csv")
    result = cw.survival(tmp_path / "all.csv", **quick | {"time": "gene90", "event": "gene91"})
    assert result.n_genes == 40 and result.headline["c_index_low"] < 0.5


def test_synthetic_rows_are_left_out(followed, quick):
    cohort = followed()
    sheet = cohort.samples.assign(synthetic=np.arange(120) >= 100)
    assert len(cw.survival(replace(cohort, samples=sheet), **quick).risk) == 100
