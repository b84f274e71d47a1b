"""What a job may use of this machine: its cores, one thread of arithmetic each, and its GPU."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
import psutil
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from cohortwise.estimator import GeneEstimator
from cohortwise.nets.together import Meeting, allowed
from cohortwise.options.samples import MachineOptions

_MOST_THREADS_ON_A_GPU = 64
_COPIES_A_THREAD = 8  # of the job's arrays, while a fold prepares and ranks them

# XLA's rounding depends on the size of its thread pool, which is fixed when JAX starts. If that may
# have happened, workers inherit a word that XLA ignores, and so get the same pool as this process.
XLA_THREADS = os.environ.setdefault("PJRT_NPROC", "default" if "jax" in sys.modules else "1")


def cores(options: MachineOptions) -> int:
    return options.jobs or joblib.effective_n_jobs(-1)


@contextmanager
def threads(count: int, meeting: Meeting | None = None) -> Iterator[None]:
    """Work on so many threads, whose arithmetic rounds the same however many they are."""
    with threadpool_limits(1), allowed(count, meeting):
        yield


@contextmanager
def whole_machine(job: Any, options: MachineOptions) -> Iterator[None]:
    """For work outside the folds, whose own parts then share the cores or the GPU."""
    with threads(*(gpu_threads(job, options) or (cores(options), None))):
        yield


def gpu_threads(job: Any, options: MachineOptions) -> tuple[int, Meeting] | None:
    """How many threads batch a job's networks, and where; None without networks or a GPU.

    JAX is asked only if something in the job has ``trains_networks`` set.
    """
    parts = _parts(job)
    if not any(getattr(type(part), "trains_networks", False) for part in parts):
        return None
    if any(isinstance(p, BaseEstimator) and not isinstance(p, GeneEstimator) for p in parts):
        return None  # a user's classifier may have one seed for all threads
    from cohortwise.nets import loop

    if not (meeting := loop.gpu_meeting()):
        return None
    size = sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
    fitting = psutil.virtual_memory().total // (_COPIES_A_THREAD * size + 1)
    return options.jobs or int(np.clip(fitting, 1, _MOST_THREADS_ON_A_GPU)), meeting


def _parts(job: Any) -> list[Any]:
    """The job and all the data that it holds."""
    found, unopened = {id(job): job}, [job]
    while unopened:
        for part in gc.get_referents(unopened.pop()):
            is_data = not isinstance(part, str | type | ModuleType | FunctionType)
            if is_data and id(part) not in found:
                found[id(part)] = part
                unopened.append(part)
    return list(found.values())
