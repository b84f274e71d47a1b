import pytest

from cohortwise.analyses.duration import announce_duration, recipe_seconds
from cohortwise.model.recipe import make_recipe
from cohortwise.options.pipeline import PipelineOptions


def recipe(**given):
    return make_recipe(PipelineOptions.parse({"genes": 300, "inner_folds": 0} | given), "log", 300)


def test_only_a_long_training_is_announced(caplog):
    announce_duration(recipe(), [1000] * 10, 300)
    announce_duration(recipe(classifier="cnn"), [100], 300)
    announce_duration(recipe(classifier="cnn", parameters="cnn.epochs=many"), [100], 300)
    assert not caplog.messages
    announce_duration(recipe(classifier="tgand", parameters="tgand.epochs=1000"), [1000], 300)
    assert "min on a CPU" in caplog.text


def test_counts_folds_inner_folds_arms_and_cores():
    def seconds(n_folds=1, workers=1, **given):
        network = recipe(classifier="cnn", parameters="cnn.epochs=10", **given)
        return recipe_seconds(network, [160] * n_folds, 300, workers)

    assert seconds(6, workers=2) == pytest.approx(3 * seconds())
    assert seconds(workers=8) == seconds()
    assert seconds(inner_folds=5) == pytest.approx((1 + 5 * 0.8) * seconds())
    # Alone, then on three times the rows with mix and with its control
    assert seconds(augment="mix") == pytest.approx(7 * seconds())
