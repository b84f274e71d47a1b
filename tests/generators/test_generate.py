import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cohortwise as cw
from cohortwise.cli.app import app
from cohortwise.generators import GENERATORS
from cohortwise.io.csv_output import cohort_tables, write_csv
from cohortwise.nets.parameters import check_parameters
from cohortwise.options.base import with_files

ONCE = {"repeats": 1, "jobs": 1}
TINY_VAE = {"vae": {"hidden": [32], "latent": 4}}


def test_the_command_writes_a_marked_cohort_of_counts(cohort, tmp_path):
    for name, table in cohort_tables(cohort).items():
        write_csv(table, tmp_path / name)
    (tmp_path / "sets.gmt").write_text("pathway\t\t" + "\t".join(f"gene{n}" for n in range(20)))
    out = tmp_path / "out"
    arguments = [
        *("generate", tmp_path / "expression.csv.gz", "--samples", tmp_path / "samples.csv"),
        *("--label", "status", "--n", 31, "--repeats", 1, "--out", out, "--save-generator"),
        *("--marker-groups", tmp_path / "sets.gmt"),
    ]
    ran = CliRunner().invoke(app, list(map(str, arguments)))
    assert ran.exit_code == 0, ran.output
    assert "not anonymous" in ran.output and "not anonymous" in (out / "report.html").read_text()
    made = cw.read(out / "expression.csv.gz", samples=out / "samples.csv")
    assert made.scale == "counts" and made.expression.shape == (31, 40)
    assert cw.load(out / "generator.cohortwise").classes_.tolist() == ["case", "control"]
    scores = pd.read_csv(out / "fidelity.csv", index_col="metric")
    assert len(scores) == 21 and scores.loc["synthetic_trained_auc", "synthetic"] > 0.95
    assert json.loads((out / "summary.json").read_text())["n_synthetic"] == 31
    with pytest.raises(cw.InputError, match="Every sample is marked as synthetic"):
        cw.evaluate(made, "status")


@pytest.mark.parametrize("normalise", ["none", "cpm", "tmm"])
def test_counts_come_back_whole_and_at_real_depths(cohort, normalise):
    made = cw.generate(cohort, "status", n=300, normalise=normalise, fidelity=False).cohort
    values, real = made.expression.to_numpy(), cohort.expression.to_numpy()
    assert (values % 1 == 0).all() and values.min() == 0
    np.testing.assert_allclose(
        *(np.quantile(x.sum(axis=1), [0, 0.25, 0.5, 0.75, 1]) for x in (values, real)), rtol=0.25
    )
    assert (values.any(axis=0) == real.any(axis=0)).all()
    means = np.log2(made.expression + 1).groupby(made.samples["status"]).mean()
    assert (means.loc["case"] - means.loc["control"])[:5].min() > 2


def test_class_counts_and_seeds(cohort):
    def made(**options):
        return cw.generate(cohort, "status", fidelity=False, **options).cohort

    counts = made(class_counts="CASE=7,control=2").samples["status"].value_counts()
    assert counts.to_dict() == {"case": 7, "control": 2}
    assert made(seed=1).expression.equals(made(seed=1).expression)
    assert not made(seed=1).expression.equals(made(seed=2).expression)


def test_synthetic_rows_are_left_out_of_scoring(cohort):
    made = cw.generate(cohort, "status", fidelity=False).cohort
    parts = [pd.concat([getattr(c, n) for c in (cohort, made)]) for n in ("expression", "samples")]
    renamed = [part.rename(index=lambda name: name.replace("synthetic", "x")) for part in parts]
    result = cw.evaluate(cw.Cohort(*renamed, "counts"), "status", cv=2, inner_folds=0, jobs=1)
    assert set(result.predictions["sample"]) == set(cohort.samples.index)
    assert any("80 synthetic samples are left out" in note for note in result.notes)


def test_a_generator_of_noise_gives_no_signal_on_real_samples():
    values = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (200, 50))).add_prefix("g")
    values = values.add_prefix("s", axis=0)
    cohort = cw.Cohort(values, pd.DataFrame({"y": ["a", "b"] * 100}, values.index), "log")
    scores = cw.generate(cohort, "y", **ONCE).headline["synthetic"]
    assert scores["synthetic_trained_auc"] == pytest.approx(0.5, abs=0.15)


def test_samples_made_elsewhere_are_scored_against_unseen_patients_only(cohort, make_cohort):
    test = make_cohort(1, prefix="t")
    leaky = cw.Cohort(
        pd.concat([test.expression, cohort.expression[:6]]),
        pd.concat([test.samples, cohort.samples[:6]]),
        "counts",
    )
    copies = replace(cohort, expression=cohort.expression - 0.01)
    result = cw.generate(cohort, "status", synthetic=copies, test=leaky, jobs=1)
    assert result.cohort is None and result.pictures["sizes"].tolist() == [80, 80]
    assert result.headline.loc["membership_auc", "synthetic"] == 1
    assert any("closer to the training samples" in line for line in result.answer())


def test_a_grid_scores_every_setting_on_the_same_pilots(cohort, make_cohort, tmp_path):
    result = cw.generate(
        cohort,
        model="vae,mix",
        transfer=["none", make_cohort(1, prefix="t")],
        pilot_size=20,
        epochs=3,
        parameters=TINY_VAE,
        repeats=2,
        jobs=1,
    )
    energy = result.runs[result.runs["metric"] == "energy_distance"]
    assert len(energy) == 6 and energy["real"].nunique() == 2
    by_transfer = energy[energy["model"] == "vae"].groupby("transfer", sort=False)["synthetic"]
    gain = result.gains.set_index("metric").loc["energy_distance"]
    assert gain["change"] == pytest.approx(by_transfer.mean().diff().iloc[1])
    assert gain["low"] < gain["change"] < gain["high"]
    assert "What each option changes" in cw.write(result, tmp_path).read_text()
    assert len(pd.read_csv(tmp_path / "losses.csv")) == 3


def test_too_few_patients_to_score_is_a_note(cohort):
    result = cw.generate(cohort.subset(np.arange(80) < 6), "status")
    assert len(result.cohort.samples) == 6 and result.fidelity.empty
    assert any("not scored" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "diffusion"}, "no method"),
        ({"model": "repeat"}, "copies real samples"),
        ({"pilot_size": 39}, "at most 38"),
        ({"class_counts": "other=3"}, "no sample has"),
        ({"synthetic": "made.csv"}, "needs --test"),
        ({"parameters": "copula.epochs=3"}, "no parameter"),
        ({"n": 10**9}, "limits"),
    ],
)
def test_bad_options_are_explained(cohort, options, message):
    with pytest.raises(cw.InputError, match=message):
        cw.generate(cohort, "status", **options)


def test_generators_can_learn_from_all_genes_in_a_fold(cohort):
    result = cw.evaluate(
        cohort, "status", augment="mix", augment_on="all", genes=3, cv=2, inner_folds=0, jobs=1
    )
    assert result.headline["auc"] > 0.95


@pytest.mark.parametrize("protocol", ["augmentation-sweep", "augmentation-sweep-full", "syng-bts"])
def test_protocols_set_only_real_parameters(protocol):
    tables = with_files({"protocol": protocol})["parameters"]
    for name in set(tables) & set(GENERATORS):
        generator = GENERATORS[name](**tables[name])
        check_parameters(generator)
        assert not generator.calibrate


def test_gaps_in_samples_made_elsewhere_are_not_filled_in(cohort, make_cohort):
    broken = replace(cohort, expression=cohort.expression.mask(np.eye(80, 40, dtype=bool)))
    with pytest.raises(cw.InputError, match="40 samples of --synthetic"):
        cw.generate(cohort, synthetic=broken, test=make_cohort(1, prefix="t"))
