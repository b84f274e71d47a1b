"""A real scheduler and two worker processes, on loopback."""

import os
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw
from cohortwise.options.samples import RunOptions
from cohortwise.validation.runner import run_folds

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("cohortwise.validation.cluster")


def run_one(address):
    return run_folds(lambda fold: {"fold": fold}, [0], "", RunOptions(scheduler=address))


@pytest.fixture
def scheduler():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **loopback) as empty:
        yield empty


@pytest.fixture
def workers(scheduler, tmp_path):
    line = f"-m distributed.cli.dask_worker {scheduler.scheduler_address} --host 127.0.0.1"
    line += " --nthreads 2 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, *line.split(), "--local-directory", tmp_path]
    started = [subprocess.Popen(command) for _ in range(2)]
    try:
        with scheduler.get_client() as client:
            client.wait_for_workers(2, timeout=120)
        yield started
    finally:
        for worker in started:
            worker.kill()
            worker.wait()


def test_a_cluster_gives_the_local_result_and_outlives_a_worker(
    scheduler, workers, planted, tmp_path, monkeypatch
):
    address, victim = scheduler.scheduler_address, workers[0].pid
    options = {"label": "label", "folds": 4, "inner_folds": 2, "genes": 8, "augment": "copula"}
    there = cw.evaluate(planted(counts=True), scheduler=address, **options)
    here = cw.evaluate(planted(counts=True), jobs=1, **options)
    pd.testing.assert_frame_equal(there.scores, here.scores, check_exact=True)

    killed = tmp_path / "killed"

    def job(fold):
        if os.getpid() == victim:
            killed.touch()
            os.kill(victim, 9)
        while not killed.exists():
            time.sleep(0.01)
        return {"square": np.array(fold**2)}

    found = run_folds(job, range(8), "", RunOptions(scheduler=address))
    assert [fold["square"] for fold in found] == [fold**2 for fold in range(8)]
    assert workers[0].wait(60) != 0
    assert not [name for name in scheduler.scheduler.worker_plugins if "cohortwise" in name]

    with pytest.raises(ZeroDivisionError):
        run_folds(
            lambda n: {"n": 1 // n}, [0, 1], "", RunOptions(scheduler=address, cache=tmp_path)
        )
    assert len(list(tmp_path.glob("*.fold"))) == 1

    monkeypatch.setitem(cluster.versions(), "numpy", "1.0")
    with pytest.raises(cw.InputError, match=rf"has numpy {np.__version__}, not 1\.0"):
        run_one(address)


def test_a_cluster_without_workers(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "FIRST_WORKER", 0.1)
    with pytest.raises(cw.InputError, match="no worker"):
        run_one(scheduler.scheduler_address)


def test_an_address_with_no_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECTING", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "tcp://127.0.0.1:port"):
            with pytest.raises(cw.InputError, match="No Dask scheduler answers"):
                run_one(address)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(cw.InputError, match=r"cohortwise\[cluster\]"):
        run_one("tcp://127.0.0.1:port")
