from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw


def test_fills_in_a_new_study(atlas, annotated):
    cohort = atlas(counts=True)
    truth, new = cohort.samples["label"], cohort.samples["study"] == "lab0"
    result, calls = annotated(cohort, truth.mask(new), study="study")
    assert list(calls.index) == list(truth.index)
    assert (calls["predicted"] == truth).all()
    assert (calls["status"][new] == "filled in").mean() > 0.7
    assert (calls["status"][~new] == "confirmed").mean() > 0.9
    assert np.allclose(calls.filter(regex="^p_").sum(axis=1), 1)
    assert result.scores["validation"][0] == "one study out"


def test_catches_swapped_labels(atlas, annotated):
    cohort = atlas((25, 25, 25, 25))
    given, swapped = cohort.samples["label"].copy(), [3, 30, 55, 80, 99]
    given.iloc[swapped] = ["case", "type2", "type3", "control", "case"]
    result, calls = annotated(cohort, given, novel_share=0)
    assert list(np.flatnonzero(calls["status"] == "suspected mislabel")) == swapped
    assert (calls["predicted"] == cohort.samples["label"]).all()
    assert set(result.labels["label"].to_review().index[:5]) == set(given.index[swapped])


def test_a_study_cannot_confirm_its_own_wrong_labels(atlas, annotated):
    cohort = atlas((32, 32, 32), bias=1)
    truth = cohort.samples["label"]
    wrong = (cohort.samples["study"] == "lab0") & (truth == "case")
    cohort.expression.loc[wrong, "gene40":"gene55"] += 5  # a plate of their own to be known by
    _, alone = annotated(cohort, truth.mask(wrong, "type2"), novel_share=0)
    _, calls = annotated(cohort, truth.mask(wrong, "type2"), study="study", novel_share=0)
    assert (alone["status"][wrong] == "confirmed").any()
    assert not (calls["status"][wrong] == "confirmed").any()


@pytest.mark.parametrize("sizes", [(20, 20, 20, 20), (72, 8)])
def test_shuffled_labels_are_neither_confirmed_nor_blamed(sizes, atlas, annotated):
    cohort = atlas(sizes)
    given = pd.Series(np.random.default_rng(0).permutation(cohort.samples["label"]))
    result, calls = annotated(cohort, given.mask(given.index % 8 == 0).to_numpy(), study="study")
    assert (calls["status"] == "unsure").mean() > 0.9
    assert result.scores["balanced_accuracy"][0] < 1 / len(sizes) + 0.15
    assert result.labels["label"].markers.empty


def test_luck_in_small_cohorts_makes_no_sure_calls(planted, annotated):
    noise = (planted((15, 15), effect=0, seed=seed) for seed in range(8))
    assert np.mean([annotated(cohort)[1]["status"] == "unsure" for cohort in noise]) > 0.98


@pytest.mark.parametrize("sizes", [(20, 20, 20, 20, 12), (20, 20, 12)])
def test_an_unseen_class_is_unsure(sizes, atlas, annotated):
    cohort = atlas(sizes, bias=0.3, effect=6)
    truth = cohort.samples["label"]
    unseen = truth == truth.iloc[-1]
    _, calls = annotated(cohort, truth.mask(unseen), study="study")
    assert (calls["status"][unseen] == "unsure").all()
    assert calls["probability"][unseen].mean() < 0.5
    assert calls["predicted"].notna().all()


def test_probabilities_hold_in_new_studies(planted, annotated):
    cohort = planted((150, 150, 150), effect=1.2)
    study = np.arange(450) % 45
    shifted = cohort.expression + np.random.default_rng(1).normal(0, 0.8, (45, 60))[study]
    cohort = replace(cohort, expression=shifted, samples=cohort.samples.assign(study=study))
    truth, new = cohort.samples["label"], study >= 18
    _, calls = annotated(cohort, truth.mask(new), study="study", novel_share=0)
    accuracy = (calls["predicted"] == truth)[new].mean()
    assert 0.45 < accuracy < 0.9
    assert calls["probability"][new].mean() == pytest.approx(accuracy, abs=0.08)


def test_a_call_does_not_depend_on_other_unlabelled_samples(atlas, annotated):
    cohort = atlas(counts=True)
    position = np.arange(64)
    given = cohort.samples["label"].mask(position % 7 == 0)
    _, together = annotated(cohort, given)
    _, alone = annotated(cohort.subset((position % 7 > 0) | (position == 7)), given)
    assert alone.loc["s0_7", "probability"] == pytest.approx(together.loc["s0_7", "probability"])


def test_a_small_class_is_predicted_with_doubt_and_never_blamed(atlas, annotated):
    cohort = atlas((20, 20, 20, 4), bias=0, effect=6)
    truth = cohort.samples["label"]
    _, calls = annotated(cohort, truth.mask(np.arange(64) > 60))
    assert (calls["predicted"].iloc[61:] == "type3").all()
    assert (calls["probability"].iloc[61:] <= 2 / 3).all()
    assert (calls["status"].iloc[60:] == "unsure").all()


def test_studies_that_cannot_be_held_out_fill_nothing_in(atlas, annotated):
    cohort = atlas()
    truth = cohort.samples["label"]
    new = np.arange(64) % 8 == 0
    cohort = replace(cohort, samples=cohort.samples.assign(study=truth.mask(new, "new")))
    result, calls = annotated(cohort, truth.mask(new), study="study")
    assert (calls["status"][new] == "unsure").all()
    assert any("recognising the study" in note for note in result.notes)


@pytest.mark.parametrize("heading", ["", "tissue,group,\n"])
def test_says_the_group_when_only_that_is_sure(heading, atlas, annotated, tmp_path):
    cohort = atlas((20, 40, 20), bias=0)
    position = np.arange(80)
    given = cohort.samples["label"].mask((position // 20 == 1), "twin").mask(position % 5 == 0)
    (tmp_path / "groups.csv").write_text(heading + "case,pair,\nTwin,Pair.,\ncontrol,other,\n")
    result, calls = annotated(cohort, given, hierarchy=tmp_path / "groups.csv", novel_share=0)
    pair = calls[(cohort.samples["label"] == "case") & given.isna()]
    assert (pair["annotation"] == "pair").mean() > 0.7
    assert pair["predicted"].isin(["case", "twin"]).all()
    accuracy = result.scores.query("classifier == 'blend'").set_index("level")["accuracy"]
    assert accuracy["group"] > 0.95 > accuracy["class"]


def test_the_built_in_groups(atlas, annotated):
    cohort = atlas()
    names = {"control": "Brain", "case": "neocortex", "type2": "colon", "type3": "heart"}
    _, calls = annotated(cohort, cohort.samples["label"].map(names), novel_share=0)
    assert list(calls["predicted_group"][::16]) == [
        *["brain_group"] * 2,
        "intestine_group",
        "heart",
    ]


def test_extra_features_join_or_stand_alone(atlas, annotated, tmp_path):
    noise, signal = atlas(effect=0), atlas(counts=True, seed=1)
    extra = signal.expression.set_axis(noise.samples.index).iloc[::-1]
    extra.T.to_csv(file := tmp_path / "contaminants.csv")
    for options in {"features": file}, {"features": extra, "features_only": True}:
        result, _ = annotated(noise, novel_share=0, **options)
        assert result.scores["accuracy"][0] > 0.9
        assert result.labels["label"].markers["gene"].str.startswith("features1:").all()
    with pytest.raises(cw.InputError):
        annotated(noise, features=signal.expression)


def test_blank_vague_and_synthetic_samples(atlas, annotated):
    cohort = atlas(counts=True)
    cohort.expression.iloc[[0, 1]] = 0
    cohort.samples["synthetic"] = np.arange(64) == 63
    given = cohort.samples["label"].copy()
    given.iloc[[1, 2]] = None, "Unknown"
    _, calls = annotated(cohort, given)
    assert list(calls["reason"][:2]) == ["no expression values"] * 2
    assert calls["given"].isna().sum() == 2
    assert len(calls) == 63


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "absent"}, "no column"),
        ({"label": "sex"}, "XIST"),
        ({"label": "age"}, "different values"),
        ({"where": "label=case"}, "two of its classes"),
        ({"study": "label"}, "both a label"),
        ({"hierarchy": {"liver": "gut"}}, "names none"),
        ({"hierarchy": {"case": "a", "Case": "b"}}, "in both"),
        ({"features_only": True}, "needs a table"),
        ({"normalise": "cpm"}, "needs counts"),
        ({"classifier": "oracle"}, "no method"),
        ({"label": "label,study", "where": "study=lab9"}, "no sample has"),
    ],
)
def test_bad_input(options, message, atlas, annotated):
    cohort = atlas()
    cohort.samples["age"] = np.arange(64)
    with pytest.raises(cw.InputError, match=message):
        annotated(cohort, **options)


def test_refuses_a_label_that_combat_was_told(atlas):
    cohort = atlas()
    labs = [cohort.subset((cohort.samples["study"] == f"lab{n}").to_numpy()) for n in range(2)]
    merged = cw.merge(labs, correct="combat", covariates="label").cohort
    with pytest.raises(cw.InputError, match="ComBat"):
        cw.annotate(merged, "label")


def test_a_label_that_only_follows_the_study_is_neither_confirmed_nor_blamed(atlas, annotated):
    cohort = atlas((40, 40), effect=0, bias=1)
    given = np.where((np.arange(80) % 2 == 0) ^ (np.arange(80) % 11 == 0), "a", "b")
    assert (annotated(cohort, given, study="study")[1]["status"] == "unsure").all()
    assert "Give --study study" in str(annotated(cohort, given)[0])


def test_atypical_tumours_are_not_taken_for_wrong_labels(annotated):
    _, calls = annotated(cw.example("breast-mirna"), label="histology")
    assert (calls["log10_odds_against"] > np.log10(5)).mean() > 0.03
    assert (calls["status"] == "suspected mislabel").mean() < 0.02
