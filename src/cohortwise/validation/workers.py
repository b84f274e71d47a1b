"""A worker process on this machine. It is sent its job once, and ends when its parent does.

This module imports little, so that a worker can be stopped, and ignores Ctrl-C, from early on.
"""

import os
import pickle
import signal
import time
from functools import cache
from threading import Thread
from typing import Any

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor

from cohortwise.errors import InputError

# JAX would otherwise claim most of a GPU's memory for whichever worker came first.
_ENVIRONMENT = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
_parcel: list[bytes] = []


class Worker:
    """Calls a pickled job in another process."""

    def __init__(self, parcel: bytes) -> None:
        self._pool = ProcessPoolExecutor(
            1, initializer=_settle, initargs=(os.getpid(), [parcel]), env=_ENVIRONMENT
        )

    def wait_until_ready(self) -> None:
        self._ask(_unpack)

    def __call__(self, fold: Any) -> Any:
        return self._ask(_call, fold)

    def kill(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _ask(self, *call: Any) -> Any:
        try:
            return self._pool.submit(*call).result()
        except BrokenProcessPool as error:
            raise InputError(
                "A worker process was killed, most likely for want of memory. Lower --jobs."
            ) from error


def _settle(parent: int, parcel: list[bytes]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # loky would take the memory of JAX for a leak, and replace the worker with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = psutil.virtual_memory().total
    _parcel.append(parcel.pop())  # so that nothing holds the bytes once they are unpacked
    Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent and psutil.pid_exists(parent):
        time.sleep(0.2)
    os._exit(1)


@cache
def _job() -> Any:
    return pickle.loads(_parcel.pop())


def _unpack() -> None:
    _job()


def _call(fold: Any) -> Any:
    return _job()(fold)
