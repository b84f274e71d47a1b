import errno
import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn.naive_bayes import GaussianNB
from typer.testing import CliRunner

import cohortwise as cw
from cohortwise.cli.app import app
from cohortwise.options.samples import RunOptions
from cohortwise.validation import runner
from cohortwise.validation.fingerprint import Fingerprints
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


def test_folds_follow_data_settings_and_code_but_not_the_machine(planted, tmp_path, monkeypatch):
    def newly_run(cohort, **given):
        before = set(tmp_path.glob("*.fold"))
        quick = {"folds": 2, "genes": 5, "inner_folds": 0, "augment": "none", "jobs": 1}
        cw.evaluate(cohort, "label", **quick | {"cache": tmp_path} | given)
        return len(set(tmp_path.glob("*.fold")) - before)

    cohort = planted()
    assert newly_run(cohort) == 2
    assert newly_run(planted(), jobs=2, cache=tmp_path / ".." / tmp_path.name) == 0
    nudged = cohort.expression.copy()
    nudged.iloc[7, 7] += 1e-9
    assert newly_run(replace(cohort, expression=nudged)) == 2
    assert newly_run(cohort, seed=1) == 2
    assert newly_run(cohort, parameters="auto.penalty=6") == 2
    assert newly_run(cohort, classifier=GaussianNB()) == 2
    assert newly_run(cohort, classifier=GaussianNB(var_smoothing=1)) == 2
    monkeypatch.setattr(runner, "versions", lambda: {"cohortwise": "edited"})
    assert newly_run(cohort) == 2


def test_a_fingerprint_is_of_content_and_code():
    def name(thing):
        return Fingerprints().of(thing)

    row = np.arange(3)
    assert name([row, row]) == name([row, row.copy()]) != name([row, row.astype(float)])
    assert name({0, 8}) == name({8, 0}) != name({8, 1})  # they collide, so order follows insertion
    assert name(lambda x: x + 1) != name(lambda x: x + 2)


def test_a_full_disk_is_a_clear_error_and_the_run_resumes(planted, tmp_path, monkeypatch):
    cohort = planted()
    cohort.expression.join(cohort.samples).to_csv(tmp_path / "table.csv")
    line = f"evaluate {tmp_path}/table.csv --label label --folds 3 --genes 5 --inner-folds 0"
    line += f" --augment none --jobs 1 --out {tmp_path}/out"
    write_bytes, room = Path.write_bytes, [1]

    def write_while_there_is_room(path, content):
        if not room:
            write_bytes(path, content[:20])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return room.pop() and write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_while_there_is_room)
        stopped = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert stopped.exit_code == 2 and "No space left" in stopped.stderr
    assert [path.suffix for path in (tmp_path / "out/.unfinished").iterdir()] == [".fold"]
    monkeypatch.setattr(cw, "write", lambda result, out: out, raising=False)
    assert CliRunner().invoke(app, line.split()).exit_code == 0
    assert not list((tmp_path / "out").glob(".*"))


KILLED = """
import sys, time
from functools import partial
import numpy as np
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.validation.runner import run_folds

def job(options, names, fold):
    print("running", fold, flush=True)
    if fold > 1 and sys.argv[2] == "2":
        time.sleep(600)
    return {"value": np.array(fold * len(names))}

options = EvaluateOptions(label="x", seed=1, genes=[5], cache=sys.argv[1], jobs=sys.argv[2])
found = run_folds(partial(job, options, set("abcdefg")), range(4), "", options)
print(*(fold["value"] for fold in found))
"""


def test_a_kill_leaves_no_worker_and_another_process_resumes(tmp_path):
    (tmp_path / "script.py").write_text(KILLED)

    def start(jobs):
        return psutil.Popen(
            [sys.executable, tmp_path / "script.py", tmp_path / "cache", jobs],
            env=os.environ | {"PYTHONHASHSEED": jobs},
            stdout=subprocess.PIPE,
            text=True,
        )

    with start("2") as first:
        assert "running 3\n" in first.stdout  # only a worker can have begun it
        workers = first.children(recursive=True)
        first.kill()
    with start("1") as second:
        assert second.stdout.read().splitlines() == ["running 2", "running 3", "0 7 14 21"]
    deadline = time.monotonic() + 60
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert workers and not any(map(is_alive, workers))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
