import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sklearn.naive_bayes import GaussianNB

import cohortwise as cw
from cohortwise.model.storage import FORMAT_VERSION, _checksum

ARCHIVE = Path(__file__).parent / "archive"


def archived(answers):
    """The methods of each format. One added since has no file there, and needs none."""
    return [
        pytest.param(file.parent, name, id=f"{file.parent.name}-{name}")
        for file in sorted(ARCHIVE.glob(f"format-*/{answers}"))
        for name in pd.read_csv(file)
    ]


@pytest.mark.parametrize(("folder", "name"), archived("expected.csv"))
def test_archived_models_still_give_their_answers(folder, name):
    assert (ARCHIVE / f"format-{FORMAT_VERSION}").is_dir()
    result = cw.predict(
        folder / f"{name}.cohortwise", folder / "counts.csv", samples=folder / "samples.csv"
    )
    expected = pd.read_csv(folder / "expected.csv")[name]
    assert result.predictions["p_lobular"].to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["auto", "ridge"])
def test_archived_risk_models_still_give_their_answers(name):
    for folder in ARCHIVE.glob("format-*"):
        result = cw.predict(
            folder / f"risk-{name}.cohortwise",
            folder / "counts.csv",
            samples=folder / "samples.csv",
        )
        expected = pd.read_csv(folder / "expected-risks.csv")[name]
        assert result.predictions["probability"].to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("folder", "name"), archived("expected-samples.csv"))
def test_archived_generators_still_draw_their_samples(folder, name):
    drawn, _ = cw.load(folder / f"generator-{name}.cohortwise").sample({"lobular": 2}, seed=1)
    expected = pd.read_csv(folder / "expected-samples.csv")[name]
    assert drawn.ravel() == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def saved(planted, tmp_path):
    cw.save(cw.train(planted(), "label").model, tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, **changes):
    with safe_open(path, "numpy") as opened:
        metadata = opened.metadata() | changes
    arrays = {name: np.array(array) for name, array in load_file(path).items()}
    save_file(arrays, path, metadata | {"sha256": _checksum(metadata["content"], arrays)})


def test_pitfall_36_a_file_can_name_nothing_but_our_own_classes(saved):
    rewrite(
        saved,
        content=json.dumps(
            {"kind": "builtins:dict", "arguments": {"dict": {}}, "fitted": {"dict": {}}}
        ),
    )
    with pytest.raises(cw.InputError, match="not a cohortwise model"):
        cw.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, cohortwise_format=str(FORMAT_VERSION + 1))
    with pytest.raises(cw.InputError, match="Upgrade"):
        cw.load(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:-9],
        lambda b: b[:-1] + bytes([b[-1] ^ 1]),
        lambda b: b"",
        lambda b: b"gene,s1\n",
    ],
)
def test_damage_is_noticed(damage, saved):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(cw.InputError, match="damaged"):
        cw.load(saved)


def test_a_users_classifier_predicts_but_is_not_saved(planted, saved):
    before = saved.read_bytes()
    trained = cw.train(planted(effect=3), "label", classifier=GaussianNB(), genes=5)
    assert cw.predict(trained, planted(effect=3, seed=1)).predictions["p_case"][20:].mean() > 0.8
    with pytest.raises(cw.InputError, match="GaussianNB cannot be saved"):
        cw.save(trained.model, saved)
    assert saved.read_bytes() == before
