import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

import cohortwise as cw
from cohortwise.cli.app import app
from cohortwise.model.risk.recipe import make_risk_recipes
from cohortwise.options.survival import SurvivalOptions


def with_columns(cohort, **columns):
    return replace(cohort, samples=cohort.samples.assign(**columns))


def test_a_planted_hazard_is_found_and_its_probabilities_hold(followed, quick):
    cohort = followed(400, stage_effect=0.5)
    result = cw.survival(cohort, covariates="stage", **quick | {"permutations": 19})
    risk = result.risk.set_index("sample")
    true = 1 - np.exp(-60 / 80 * np.exp(cohort.samples["truth"]))
    assert risk.index.equals(cohort.samples.index)
    assert np.corrcoef(risk["risk"], cohort.samples["truth"])[0, 1] > 0.9
    assert (risk["probability"] - true).abs().mean() < 0.09
    assert (risk["group"] == "high").mean() == pytest.approx(0.5, abs=0.05)
    assert result.permutation_p == 0.05 and result.expression_adds["gain_low"] > 0
    assert list(result.scores["model"]) == ["auto", "clinical only", "expression only"]
    areas = result.scores.filter(like="area").iloc[0].sum()
    early = cohort.samples.query("relapse == 1 and months <= 60")["months"]
    assert areas == pytest.approx(60 - early.mean())


def test_pitfall_33_far_more_genes_than_patients_and_constant_ones(followed, quick):
    cohort = followed(150, n_genes=4000, effect=1.0)
    values = cohort.expression.copy()
    values.iloc[:, 100:600], values.iloc[::7, 50] = 8.0, np.nan
    assert cw.survival(replace(cohort, expression=values), **quick).headline["c_index"] > 0.68


@pytest.mark.parametrize("cut", [0.2, "classes"])
def test_the_share_at_high_risk_follows_the_cut(followed, quick, cut):
    result = cw.survival(followed(300), cut=cut, **quick)
    share = (result.risk["true"].dropna() == "high").mean() if cut == "classes" else cut
    assert result.scores["share_high"].iloc[0] == pytest.approx(share, abs=0.07)


def test_classifiers_run_beside_their_controls_and_a_failure_stops_no_other(followed, quick):
    broken = LogisticRegression(C=-1)
    options = {"model": [broken, "ridge"], "augment": "copula", "genes": 5, "inner_folds": 2}
    result = cw.survival(followed(effect=1.2), known_classes=True, cut="call", **options, **quick)
    assert result.models == ["ridge + copula", "ridge", "ridge + repeat"]
    assert any("LogisticRegression failed" in note for note in result.notes)
    assert any("Only the first model gets a p-value" in note for note in result.notes)
    assert result.scores["c_index"].min() > 0.65
    assert result.hazards["n"].iloc[0] == result.risk["true"].notna().sum() / 3 < 120


def test_the_protocol_has_the_models_of_the_paper(followed, outcome):
    options = SurvivalOptions.parse({"protocol": "gan-prognosis", **outcome})
    recipes = {recipe.name: recipe for recipe in make_risk_recipes(options, "log", 900, 120)}
    assert list(recipes) == ["tgand", "cnn", "forest with FCBF", "svm with FCBF", "auto"]
    assert recipes["tgand"].steps.classifiers["tgand"].epochs == 1000
    quicker = {"protocol": "gan-prognosis", "model": "svm", "inner_folds": 2}
    result = cw.survival(followed(effect=1.5, n_genes=16), **quicker, **outcome)
    assert result.headline["c_index"] > 0.6 and "no p-value" in result.answer()[2]


def test_either_cohort_is_trained_on_itself_the_other_or_both(followed, quick):
    cohort = followed(240)
    flipped = cohort.expression.copy()
    north = cohort.samples["site"] == "north"
    flipped.loc[north] = 16 - flipped.loc[north]
    options = quick | {"study": "site", "test_study": "South"}
    found = {
        source: cw.survival(replace(cohort, expression=flipped), train_on=source, **options)
        for source in ("own", "both", "others")
    }
    own, both, others = (result.headline["c_index"] for result in found.values())
    assert own > 0.6 > both > others
    assert {len(result.risk) for result in found.values()} == {80}
    flipped.loc[north] += 10
    apart = cw.survival(replace(cohort, expression=flipped), train_on="others", **options)
    assert any("Nearly all of south" in note for note in apart.notes)


def test_a_study_that_ends_before_the_horizon_keeps_its_probabilities(followed, quick):
    cohort = followed(450)
    sheet, south = cohort.samples, cohort.samples["site"] == "south"
    lost = south & (sheet["months"] > 15)
    cohort = with_columns(
        cohort, months=sheet["months"].mask(lost, 15), relapse=sheet["relapse"].mask(lost, 0)
    )
    result = cw.survival(cohort, study="site", cv="kfold", **quick)
    true = 1 - np.exp(-60 / 80 * np.exp(sheet["truth"]))
    said = result.risk.set_index("sample")["probability"]
    assert said[south].mean() == pytest.approx(true[south].mean(), abs=0.07)
    assert any("No patient of south" in note for note in result.notes)
    with pytest.raises(cw.InputError, match="No patient of south is followed"):
        cw.survival(cohort, study="site", test_study="south", **quick)


def test_a_column_named_for_censoring_must_spell_its_codes_out(followed, quick):
    cohort, options = followed(), quick | {"event": "os_censored"}
    censored = 1 - cohort.samples["relapse"]
    with pytest.raises(cw.InputError, match="an event or the lack of one"):
        cw.survival(with_columns(cohort, os_censored=censored), **options)
    spelt = with_columns(cohort, os_censored=np.where(censored, "censored", "event"))
    assert list(cw.survival(spelt, **options).risk["event"]) == list(1 - censored)


def test_pitfall_15_events_are_read_as_coded_and_an_unknown_code_is_refused(followed, quick):
    cohort = followed()
    expected = cw.survival(cohort, **quick).risk
    for words in (["0:LIVING", "1:DECEASED"], ["ALIVE OR DEAD TUMOR FREE", "Dead"]):
        coded = with_columns(cohort, relapse=np.array(words)[cohort.samples["relapse"]])
        assert cw.survival(coded, **quick).risk.equals(expected)
    with pytest.raises(cw.InputError, match='unknown meaning: "2"'):
        cw.survival(with_columns(cohort, relapse=cohort.samples["relapse"] + 1), **quick)


def test_the_first_of_several_events_counts(followed, quick):
    cohort = followed()
    sheet = cohort.samples.assign(died_at=cohort.samples["months"], died=0.0).astype(
        {"relapse": float}
    )
    sheet.loc[sheet.index[:5], ["months", "relapse", "died_at", "died"]] = [
        [30, 1, 50, 1],
        [30, 0, 50, 1],
        [30, 0, 50, 0],
        [np.nan, np.nan, 50, 1],
        [np.nan, 1, 50, 0],
    ]
    options = quick | {"time": "months,died_at", "event": "relapse,died"}
    risk = cw.survival(replace(cohort, samples=sheet), **options).risk
    assert risk[["time", "event"]].head(4).values.tolist() == [[30, 1], [50, 1], [30, 0], [50, 1]]
    assert sheet.index[4] not in set(risk["sample"])


def test_pitfall_25_normal_tissue_never_stands_for_a_patient(followed, quick):
    cohort = followed()
    kinds = np.tile(["Solid Tissue Normal", "Primary Tumor"], 60)
    cohort = with_columns(cohort, patient=np.arange(120) // 2, sample_type=kinds)
    assert list(cw.survival(cohort, **quick).risk["sample"]) == list(cohort.samples.index[1::2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 3650}, "shorter --horizon"),
        ({"horizon": 0.5}, "--horizon of at least"),
        ({"where": "relapse=0"}, "Only 0 of"),
        ({"time": "months,months"}, "one --time column for each"),
        ({"train_on": "own"}, "goes with --test-study"),
        ({"augment": "copula"}, "need a classifier"),
        ({"strata": "truth"}, "1 to 12 values"),
        ({"study": "truth", "cv": "kfold"}, "none can be compared"),
        ({"model": "cox"}, "no method"),
    ],
)
def test_what_cannot_be_done_is_explained(followed, quick, options, message):
    with pytest.raises(cw.InputError, match=message):
        cw.survival(followed(), **quick | options)


def test_the_command_writes_its_tables_and_a_report(followed, tmp_path):
    cohort = followed(90, effect=1.2)
    cohort.expression.T.to_csv(tmp_path / "x.csv")
    cohort.samples.replace({"south": "<b>$south"}).to_csv(tmp_path / "s.csv")
    words = "--time months --event relapse --markers site,stage --strata site --folds 3 --jobs 1"
    files = [str(tmp_path / "x.csv"), "--samples", str(tmp_path / "s.csv"), "--out", str(tmp_path)]
    run = CliRunner().invoke(app, ["survival", *files, *words.split(), "--permutations", "4"])
    assert run.exit_code == 0, run.output
    assert list(pd.read_csv(tmp_path / "risk.csv"))[:4] == ["sample", "model", "risk", "group"]
    analyses = set(pd.read_csv(tmp_path / "hazards.csv")["analysis"])
    assert analyses == {"univariate", "multivariate", "site = north", "site = <b>$south"}
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["headline"]["c_index"] > 0.6 and "too few repeats" in summary["answer"][2]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "other causes count as censoring" in page and "<b>$south" not in page
