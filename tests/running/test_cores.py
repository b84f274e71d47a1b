import os
import sys
import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import cohortwise as cw
from cohortwise.nets.together import allowed, check_abandoned, together
from cohortwise.options.samples import RunOptions
from cohortwise.validation import local
from cohortwise.validation.runner import run_folds


def test_a_worker_s_fold_is_kept_when_another_raises(tmp_path):
    begun, failed = tmp_path / "begun", tmp_path / "failed"

    def job(fold):
        if fold == 0:
            while not begun.exists():
                time.sleep(0.01)
            failed.touch()
            raise ZeroDivisionError
        begun.touch()
        while not failed.exists():
            time.sleep(0.01)
        time.sleep(0.2)
        widest = max(pool["num_threads"] for pool in threadpool_info())
        return {"pid": os.getpid(), "threads": widest, "has JAX": "jax" in sys.modules}

    run = partial(run_folds, job, description="", options=RunOptions(jobs=2, cache=tmp_path))
    with pytest.raises(ZeroDivisionError):
        run([0, 1])
    [kept] = run([1])
    assert kept["pid"] != os.getpid() and kept["threads"] == 1 and not kept["has JAX"]


def test_quick_work_starts_no_worker(monkeypatch):
    started = []
    monkeypatch.setattr(local, "HEAD_START", 600)
    monkeypatch.setattr(local, "Worker", started.append)
    found = run_folds(lambda fold: {"twice": 2 * fold}, range(9), "", RunOptions(jobs=4))
    assert [fold["twice"] for fold in found] == list(range(0, 18, 2)) and not started


def test_cores_beyond_the_folds_go_to_the_work_within_them():
    barrier = threading.Barrier(3, timeout=60)

    def job(fold):
        return {"turns": np.sort(together([barrier.wait] * 3))}

    assert run_folds(job, [0], "", RunOptions(jobs=3))[0]["turns"].tolist() == [0, 1, 2]


def test_threads_within_a_fold_leave_its_result_as_it_is(planted):
    options = {"test": planted(seed=1), "classifier": "elastic-net,lda", "genes": "5,20"}
    one, many = (cw.evaluate(planted(), "label", jobs=jobs, **options) for jobs in (1, 8))
    pd.testing.assert_frame_equal(one.scores, many.scores, check_exact=True)


def test_an_interruption_ends_the_other_threads():
    barrier, others = threading.Barrier(2, timeout=60), []
    caller = threading.current_thread()

    def endless():
        if threading.current_thread() is not caller:
            others.append(threading.current_thread())
        barrier.wait()
        while threading.current_thread() is not caller:
            check_abandoned()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), allowed(2):
        together([endless, endless])
    others[0].join(60)
    assert not others[0].is_alive()
