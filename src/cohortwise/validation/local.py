"""Running folds on this machine: in this process, joined by workers if the work lasts."""

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, partial
from threading import Event, Lock
from typing import Any

import cloudpickle

from cohortwise.nets.together import Backlog, check_abandoned, together
from cohortwise.options.samples import MachineOptions
from cohortwise.validation.resources import cores, gpu_threads, threads
from cohortwise.validation.workers import Worker

# Work that is over by then is not worth the second or two that a worker takes to start.
HEAD_START = 0.5


def run_locally(
    job: Callable[[Any], Any],
    folds: Mapping[int, Any],
    keep: Callable[[int, Any], None],
    options: MachineOptions,
) -> None:
    """Give each fold's result to ``keep`` as it comes, from any thread."""

    def run(where: Callable[[Any], Any], index: int) -> None:
        result = where(folds[index])
        check_abandoned()
        keep(index, result)

    if gpu := gpu_threads((job, folds), options):
        with threads(*gpu):
            together([partial(run, job, index) for index in folds])
        return
    n_processes = min(cores(options), len(folds))
    on_own_cores = partial(_on_threads, cores(options) // n_processes, job)
    backlog: Backlog[int, None] = Backlog(list(folds))
    with _Crew(n_processes - 1, on_own_cores, lambda worker: backlog.work(partial(run, worker))):
        backlog.work(partial(run, on_own_cores))
    backlog.results()


def _on_threads(count: int, job: Callable[[Any], Any], fold: Any) -> Any:
    with threads(count):
        return job(fold)


class _Crew(AbstractContextManager["_Crew"]):
    """Workers that start in the background, and ``work`` once they are ready.

    Leaving the block waits for those at work, unless it is left by an interruption. It never
    waits for one that is still starting.
    """

    def __init__(self, size: int, job: Any, work: Callable[[Worker], None]) -> None:
        self._work, self._parcel = work, cache(partial(cloudpickle.dumps, job))
        self._over, self._lock = Event(), Lock()
        self._starting: set[Worker] = set()
        self._working: set[Worker] = set()
        self._threads = ThreadPoolExecutor(max(size, 1))
        self._members = [self._threads.submit(self._member) for _ in range(size)]

    def __exit__(self, interruption: Any, *details: Any) -> None:
        with self._lock:
            self._over.set()
        try:
            for worker in self._starting:
                worker.kill()
            if not interruption:
                for member in self._members:
                    member.result()
        finally:
            for worker in self._working:
                worker.kill()
            self._threads.shutdown()

    def _member(self) -> None:
        self._over.wait(HEAD_START)
        try:
            with self._lock:
                if self._over.is_set():
                    return
                self._starting.add(worker := Worker(self._parcel()))
            worker.wait_until_ready()
        except Exception as error:
            if not self._over.is_set():  # the folds are left to the others
                warnings.warn(f"A worker process could not start: {error}", stacklevel=1)
            return
        with self._lock:
            if self._over.is_set():
                return
            self._starting.remove(worker)
            self._working.add(worker)
        self._work(worker)
