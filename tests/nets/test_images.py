"""The image networks against references and planted truth."""

import subprocess
import sys

import numpy as np
import pytest
from jax import lax
from sklearn.metrics import balanced_accuracy_score

import cohortwise as cw
from cohortwise.classifiers import CLASSIFIERS
from cohortwise.generators import ImageGAN
from cohortwise.nets import convolutions, images

CNN = {"filters": (8,), "batch_size": 16, "epochs": 150}
SMALL = {"cnn": CNN, "tgand": CNN | {"generator_filters": (8,), "critic_steps": 1}}
LAYOUT = {"dimension_numbers": ("NHWC", "HWIO", "NHWC")}


def planted(seed, sizes=(100, 50, 50), effect=5):
    """Gene k is raised in class k. Thirty genes leave six pixels of padding."""
    labels = np.repeat([0, 1, 2], sizes)
    values = np.random.default_rng(seed).normal(7, 1, (len(labels), 30))
    values[np.arange(len(labels)), labels] += effect
    return values, labels


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 8), (5, 1)])
def test_convolutions_match_xlas(inputs, outputs):
    rng = np.random.default_rng(0)
    maps, kernel = rng.normal(size=(2, 6, 6, inputs)), rng.normal(size=(4, 4, inputs, outputs))
    phases = kernel.reshape(2, 2, 2, 2, inputs, outputs)
    into_cells = phases.transpose(0, 2, 1, 3, 4, 5).reshape(2, 2, -1, outputs)
    out_of_cells = phases[:, ::-1, :, ::-1].transpose(0, 2, 4, 1, 3, 5).reshape(2, 2, inputs, -1)
    for ours, theirs in [
        (
            convolutions.halve(maps, into_cells),
            lax.conv_general_dilated(maps, kernel, (2, 2), "SAME", **LAYOUT),
        ),
        (
            convolutions.double(maps, out_of_cells),
            lax.conv_transpose(maps, kernel, (2, 2), "SAME", **LAYOUT),
        ),
    ]:
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_papers_sizes_and_scale():
    assert [images.image_side(n, 3) for n in (14_042, 18_543, 1)] == [120, 144, 8]
    values = np.arange(201.0)[:, None]
    assert images.rescaled(values, images.learn_scale(values))[[5, 195], 0].tolist() == [-1, 1]


@pytest.mark.parametrize("name", SMALL)
def test_finds_a_planted_signal_and_nothing_in_noise(name):
    (values, labels), (new, truth) = planted(0), planted(1, (100, 100, 100))
    classifier = CLASSIFIERS[name](**SMALL[name])
    assert balanced_accuracy_score(truth, classifier.fit(values, labels).predict(new)) > 0.9
    # New samples come in the training labels' order, which padding by position would give away.
    called = classifier.fit(*planted(0, effect=0)).predict(planted(1, effect=0)[0])
    assert balanced_accuracy_score(labels, called) == pytest.approx(1 / 3, abs=0.1)


def test_the_generator_itself_learns_the_labels_and_its_draws_are_independent():
    generator = ImageGAN(**SMALL["tgand"], calibrate=False).fit(*planted(0))
    drawn, labels = generator.sample(300)
    assert (drawn[:, :3].argmax(axis=1) == labels).mean() > 0.9
    assert drawn[:, 3:].mean() == pytest.approx(7, abs=0.3)
    alone, in_company = (generator.sample({1: n})[0][0] for n in (1, 50))
    np.testing.assert_allclose(alone, in_company, atol=1e-4)
    assert len(generator.loss_curves_[0]) == 150


def test_a_saved_discriminator_predicts_without_jax(tmp_path):
    cw.save(
        CLASSIFIERS["tgand"](**SMALL["tgand"] | {"epochs": 1}).fit(*planted(0)), tmp_path / "model"
    )
    code = "import sys, cohortwise as cw; cw.load(sys.argv[1]).predict([[7] * 30])"
    command = [sys.executable, "-c", f"{code}; sys.exit('jax' in sys.modules)", tmp_path / "model"]
    assert subprocess.run(command, check=False).returncode == 0


@pytest.mark.parametrize("wrong", [{"epochs": 0}, {"filters": 8}, {"dropout": 1}, {"latent": "x"}])
def test_a_wrong_parameter_is_named(wrong):
    for kind in CLASSIFIERS["tgand"], ImageGAN:
        with pytest.raises(cw.InputError, match=f"{next(iter(wrong))} cannot be"):
            kind(**wrong).fit(*planted(0))
