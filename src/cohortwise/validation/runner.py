"""The one fold runner. A fold is an independent, seeded job whose result is a set of arrays."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from cohortwise import progress
from cohortwise.errors import InputError
from cohortwise.io.atomic import write_atomically
from cohortwise.io.extras import require
from cohortwise.options.samples import RunOptions
from cohortwise.validation.fingerprint import Fingerprints, versions
from cohortwise.validation.local import run_locally
from cohortwise.validation.resources import XLA_THREADS

Arrays: TypeAlias = dict[str, np.ndarray]
Fold = TypeVar("Fold")


def run_folds(
    job: Callable[[Fold], Arrays], folds: Sequence[Fold], description: str, options: RunOptions
) -> list[Arrays]:
    """Run ``job`` on each fold, in parallel, and return the results in the folds' order.

    ``job`` must carry all its data and settings, and a fold its seed (``functools.partial``
    serves), because a result in ``cache`` is found again by their content. When a fold raises,
    those that are under way are finished and kept first.
    """
    files = _cache_files(options.cache, job, folds) if options.cache else {}
    results = {index: kept for index, file in files.items() if (kept := _recall(file))}
    waiting = {index: fold for index, fold in enumerate(folds) if index not in results}
    with progress.task(description, len(folds)) as advance:

        def keep(index: int, result: Arrays) -> None:
            results[index] = result
            if files:
                write_atomically(files[index], save(result))
            advance(1)

        advance(len(results))
        if waiting and options.scheduler:
            require("distributed", "cluster")
            from cohortwise.validation.cluster import run_on_cluster

            run_on_cluster(partial(_run, job), waiting, keep, options.scheduler)
        elif waiting:
            run_locally(partial(_run, job), waiting, keep, options)
    return [results[index] for index in range(len(folds))]


def pack(value: Any) -> np.ndarray:
    """Text, or any JSON value, as an array that a fold can return."""
    return np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)


def unpack(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def _run(job: Callable[[Fold], Arrays], fold: Fold) -> Arrays:
    try:
        return {name: np.array(array, order="C") for name, array in job(fold).items()}
    except MemoryError as error:
        raise InputError("A fold ran out of memory. Lower --jobs, or keep fewer genes.") from error


def _cache_files(cache: Path, job: Any, folds: Sequence[Any]) -> dict[int, Path]:
    named, run = Fingerprints().of, (versions(), XLA_THREADS, job)
    return {i: cache / f"{named((run, fold))}.fold" for i, fold in enumerate(folds)}


def _recall(file: Path) -> Arrays | None:
    try:
        return load_file(file)
    except (OSError, SafetensorError):
        return None
