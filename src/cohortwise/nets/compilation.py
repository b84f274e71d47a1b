"""Keeping compiled programs between runs, in JAX's persistent cache."""

import os
import time
import warnings
from contextlib import suppress
from pathlib import Path

import jax

from cohortwise.io.user_cache import user_cache

MOST_BYTES = 256 * 2**20
# JAX never writes an entry again, so age is what clears one that a kill cut short.
MOST_DAYS = 30


def keep_compiled_programs() -> None:
    """Turn the cache on, unless the user has one of their own or has turned it off."""
    # A damaged entry only means that the program is compiled. Set on every call, because a
    # caller's catch_warnings takes the filter away again.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    given = jax.config.values
    if given["jax_compilation_cache_dir"] or not given["jax_enable_compilation_cache"]:
        return
    folder = user_cache("compiled")
    with suppress(OSError):
        prune(folder)
    jax.config.update("jax_compilation_cache_dir", str(folder))
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def prune(folder: Path) -> None:
    """Keep the newest entries that fit. JAX's own limit needs file locks, which NFS may lack."""
    entries = [(path.stat(), path) for path in folder.glob("*-cache")]
    total, oldest = 0, time.time() - MOST_DAYS * 86400
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > MOST_BYTES or status.st_mtime < oldest:
            path.unlink()
