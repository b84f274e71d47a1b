"""Running folds on a Dask cluster."""

import pickle
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from threadpoolctl import threadpool_limits

import cohortwise.validation.resources  # noqa: F401 (sizes XLA's thread pool on a worker)
from cohortwise.errors import InputError
from cohortwise.validation.fingerprint import versions

# Seconds to wait for the scheduler, for a first worker, and for one to replace the last.
CONNECTING, FIRST_WORKER, NEXT_WORKER = 10, 30, 600
_SAME = "Install the same versions wherever the scheduler and the workers run."


class _Parcel(WorkerPlugin):
    """The job. The scheduler sends a plugin to each worker once, also to one that joins later."""

    def __init__(self, job: Any) -> None:
        self.job, self.versions = cloudpickle.dumps(job), versions()


def run_on_cluster(
    job: Callable[[Any], Any],
    folds: Mapping[int, Any],
    keep: Callable[[int, Any], None],
    address: str,
) -> None:
    """Give each fold's result to ``keep`` as it comes. A lost worker's folds are run again."""
    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check that it is running, and give its "
            "address as tcp://HOST:PORT."
        ) from error
    name = f"cohortwise-{uuid4().hex}"
    with client:
        try:
            _await_worker(client, FIRST_WORKER)
            for worker, theirs in client.run(versions, on_error="return").items():
                _check_versions(worker, theirs, versions())
            client.register_plugin(_Parcel(job), name)
            _gather(client, name, folds, keep)
        except (CancelledError, OSError) as error:
            if isinstance(error, OSError) and client.status == "running":
                raise
            raise InputError(f"The connection to the scheduler at {address} was lost.") from error
        finally:
            with suppress(Exception):  # it may never have been sent, or the scheduler be gone
                client.unregister_worker_plugin(name)


def _gather(
    client: Any, name: str, folds: Mapping[int, Any], keep: Callable[[int, Any], None]
) -> None:
    done: SimpleQueue[Any] = SimpleQueue()
    pending, errors = {}, dict[int, Exception]()
    for index, fold in folds.items():
        future = client.submit(_run, name, cloudpickle.dumps(fold), key=(name, index))
        pending[future] = index
        future.add_done_callback(done.put)
    while pending:
        try:
            future = done.get(timeout=2)
        except Empty:
            _await_worker(client, NEXT_WORKER)
            continue
        index = pending.pop(future)
        try:
            result = future.result()
        except KilledWorker:
            errors[index] = InputError(
                "Every worker that took one of the folds died, most likely for want of memory. "
                "Give the workers more."
            )
        except Exception as error:
            errors[index] = error
        else:
            keep(index, result)
    if errors:
        raise errors[min(errors)]


def _await_worker(client: Any, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        address = client.scheduler.address
        raise InputError(
            f"The cluster at {address} has had no worker for {seconds:g} seconds. Start some with "
            f"`dask worker {address}`, or wait until the queue has."
        ) from None


def _check_versions(worker: str, theirs: dict[str, str] | Exception, ours: dict[str, str]) -> None:
    if isinstance(theirs, Exception):
        raise InputError(f"The worker at {worker} cannot run cohortwise ({theirs}). {_SAME}")
    unlike = [
        f"{k} {theirs.get(k, 'missing')}, not {v}" for k, v in ours.items() if theirs.get(k) != v
    ]
    if unlike:
        raise InputError(f"The worker at {worker} has {'; '.join(unlike)}. {_SAME}")


def _run(name: str, fold: bytes) -> Any:
    worker = get_worker()
    parcel: Any = worker.plugins[name]
    _check_versions(worker.address, versions(), parcel.versions)
    job = pickle.loads(parcel.job)
    # Never lifted: the limit is the process's, whose other threads may be in the midst of a fold.
    threadpool_limits(1)
    return job(pickle.loads(fold))
