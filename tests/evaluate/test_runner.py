from functools import partial

import numpy as np
import pytest

from cohortwise.options.samples import RunOptions
from cohortwise.validation.runner import run_folds

CALLS = []


def scale(factor, fold):
    CALLS.append(fold)
    if fold == "fails":
        raise KeyboardInterrupt
    return {"value": np.array(factor * fold)}


def test_finished_folds_are_taken_up_and_stale_ones_are_not(tmp_path):
    run = partial(run_folds, description="", options=RunOptions(jobs=1, cache=tmp_path))
    with pytest.raises(KeyboardInterrupt):
        run(partial(scale, 2), [1, 2, "fails"])
    CALLS.clear()
    assert [fold["value"] for fold in run(partial(scale, 2), [1, 2, 3])] == [2, 4, 6]
    assert CALLS == [3]
    assert [fold["value"] for fold in run(partial(scale, 5), [1, 2])] == [5, 10]


def test_a_damaged_fold_is_run_again(tmp_path):
    run = partial(
        run_folds,
        partial(scale, 2),
        [4],
        description="",
        options=RunOptions(jobs=1, cache=tmp_path),
    )
    run()
    next(tmp_path.glob("*.fold")).write_bytes(b"cut short")
    assert run()[0]["value"] == 8
