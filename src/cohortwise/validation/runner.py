"""The one fold runner. A fold is an independent, seeded job whose result is a set of arrays."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import joblib
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from threadpoolctl import threadpool_limits

from cohortwise import progress
from cohortwise.io.atomic import write_atomically
from cohortwise.options.samples import RunOptions

Arrays: TypeAlias = dict[str, np.ndarray]
Fold = TypeVar("Fold")


def run_folds(
    job: Callable[[Fold], Arrays], folds: Sequence[Fold], description: str, options: RunOptions
) -> list[Arrays]:
    """Run ``job`` on each fold, in parallel, and return the results in the folds' order.

    ``job`` must carry all its data and settings, and a fold its seed (``functools.partial``
    serves), because a result in ``cache`` is found again by their content.
    """
    files = _cache_files(options.cache, job, folds) if options.cache else {}
    results = {index: kept for index, file in files.items() if (kept := _recall(file))}
    waiting = [index for index in range(len(folds)) if index not in results]
    workers = max(1, min(options.jobs or joblib.cpu_count(), len(waiting)))
    with progress.task(description, len(folds)) as advance:
        advance(len(results))
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        for index, result in parallel(joblib.delayed(_run)(job, i, folds[i]) for i in waiting):
            results[index] = result
            if files:
                write_atomically(files[index], save(result))
            advance(1)
    return [results[index] for index in range(len(folds))]


def _run(job: Callable[[Fold], Arrays], index: int, fold: Fold) -> tuple[int, Arrays]:
    # One thread a fold: no oversubscription, and the same rounding for any number of jobs.
    with threadpool_limits(1):
        return index, {name: np.array(array, order="C") for name, array in job(fold).items()}


def _cache_files(cache: Path, job: Any, folds: Sequence[Any]) -> dict[int, Path]:
    versions = [version(name) for name in ("cohortwise", "numpy", "scikit-learn", "jax")]
    run = joblib.hash((job, versions))
    return {index: cache / f"{joblib.hash((run, fold))}.fold" for index, fold in enumerate(folds)}


def _recall(file: Path) -> Arrays | None:
    try:
        return load_file(file)
    except (OSError, SafetensorError):
        return None
