"""The GPU's way of running, forced on the CPU."""

from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
import optax
import pytest
from sklearn.svm import LinearSVC

import cohortwise as cw
from cohortwise.classifiers.mlp import MultilayerPerceptron
from cohortwise.errors import InputError
from cohortwise.nets import batching, loop
from cohortwise.nets.descent import Minimiser
from cohortwise.nets.stopping import EarlyStopping
from cohortwise.nets.together import together
from cohortwise.options.samples import RunOptions
from cohortwise.validation.resources import gpu_threads
from cohortwise.validation.runner import run_folds


@pytest.fixture
def batch_sizes(monkeypatch):
    """Has JAX claim a GPU, and lists how many trainings each run of the loop had."""
    sizes, run = [], loop._run
    monkeypatch.setattr(loop, "gpu_meeting", lambda: loop.Meeting(loop._run_batches))
    monkeypatch.setattr(loop, "_run", lambda them, on: sizes.append(len(them)) or run(them, on))
    return sizes


@dataclass(frozen=True)
class NoisyMean(Minimiser):
    def _optimiser(self):
        return optax.sgd(0.01)

    def _loss(self, parameters, batch, key):
        return ((batch[0] + jax.random.uniform(key) - parameters) ** 2).mean()


def learn(level, n_rows=10, epochs=3, patience=None):
    stopping = patience and EarlyStopping(patience, lambda mean, loss: abs(mean - 2))
    rows, rng = np.float32(level + np.arange(n_rows)), np.random.default_rng(n_rows)
    (mean, _), losses = loop.train(
        NoisyMean(),
        np.float32(0),
        (rows,),
        epochs=epochs,
        batch_size=5,
        rng=rng,
        should_stop=stopping,
    )
    return np.r_[mean, losses]


class Job:
    """A fold is a list of trainings that run together."""

    trains_networks = True

    def __call__(self, calls):
        return {str(n): found for n, found in enumerate(together(calls))}


def run(folds, **options):
    return run_folds(Job(), folds, "", RunOptions(**options))


def test_folds_and_classes_are_one_batch_and_learn_what_they_would_alone(batch_sizes):
    folds = [
        [partial(learn, 1), partial(learn, 2, n_rows=17, epochs=300)],
        [],
        [partial(learn, 3, n_rows=6), partial(learn, 4, epochs=99, patience=2)],
        [partial(learn, 9, epochs=99, patience=4)],
    ]
    found = run(folds)
    assert sorted(batch_sizes) == [2, 3]
    for calls, fold in zip(folds, found, strict=True):
        for call, batched in zip(calls, fold.values(), strict=True):
            np.testing.assert_allclose(batched, call(), rtol=1e-5)


def test_folds_that_fail_hold_up_no_other(batch_sizes, tmp_path):
    def fails_after_training():
        return learn(1) + 1 // 0

    diverges = partial(learn, 1e30)
    with pytest.raises(InputError, match="diverged"):
        run([[diverges], [fails_after_training], [lambda: learn(2) + learn(3)]], cache=tmp_path)
    assert len(list(tmp_path.glob("*.fold"))) == 1 and batch_sizes == [3, 1]


def test_folds_with_a_user_s_classifier_are_not_threads(batch_sizes):
    job = Job()
    job.classifier = LinearSVC()
    assert gpu_threads(Job(), RunOptions()) and not gpu_threads(job, RunOptions())


def test_a_batch_is_cut_to_the_memory(batch_sizes, monkeypatch):
    monkeypatch.setattr(batching, "MOST_BYTES", 20_000)  # each needs some 9,000
    assert len(run([[partial(learn, level)] for level in range(5)])) == 5
    assert batch_sizes == [2, 2, 1]


def test_one_program_serves_all_folds_and_gene_counts_batched_or_not(
    planted, batch_sizes, monkeypatch
):
    options = {"classifier": "mlp", "genes": "5,20", "folds": 4, "inner_folds": 0}
    options |= {"parameters": {"mlp": {"widths": [7], "epochs": 20}}}
    evaluate = partial(cw.evaluate, planted((21, 18)), "label", **options)
    compiled = loop._run_block._cache_size()
    monkeypatch.setattr(MultilayerPerceptron, "trains_networks", False, raising=False)
    alone = evaluate(jobs=1)
    assert batch_sizes == [1] * 8 and loop._run_block._cache_size() == compiled + 1
    monkeypatch.setattr(MultilayerPerceptron, "trains_networks", True)
    batched = evaluate()
    assert batch_sizes[8:] == [8] and loop._run_block._cache_size() == compiled + 2
    np.testing.assert_allclose(batched.scores["brier"], alone.scores["brier"], atol=1e-5)
    np.testing.assert_allclose(
        batched.predictions["p_case"], alone.predictions["p_case"], atol=1e-5
    )


def test_cutting_a_block_into_calls_changes_nothing(monkeypatch):
    whole = learn(1, epochs=10)
    monkeypatch.setattr(loop, "_WORK_A_CALL", 15)
    np.testing.assert_array_equal(learn(1, epochs=10), whole)
