import os
import time

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache.compilation_cache import reset_cache

from cohortwise.nets import compilation

SETTINGS = ["jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"]


@pytest.fixture
def run_afresh(tmp_path, monkeypatch):
    """Runs a small program as a new process would, and says whether it came from the cache."""
    before, events = {name: getattr(jax.config, name) for name in SETTINGS}, []
    monkeypatch.setenv("COHORTWISE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

    def listen(event, **details):
        events.append(event)

    def run(own_folder=None):
        reset_cache()
        events.clear()
        for name, value in zip(SETTINGS, (own_folder, 0), strict=True):
            jax.config.update(name, value)
        compilation.keep_compiled_programs()
        assert jax.jit(lambda x: 3 * x)(np.float32(2)) == 6
        return "/jax/compilation_cache/cache_hits" in events

    jax.monitoring.register_event_listener(listen)
    yield run
    jax.monitoring.unregister_event_listener(listen)
    for name, value in before.items():
        jax.config.update(name, value)
    reset_cache()


def test_a_second_run_compiles_nothing_and_a_damaged_entry_is_harmless(run_afresh, tmp_path):
    assert (run_afresh(), run_afresh()) == (False, True)
    for entry in (tmp_path / "cache/compiled").iterdir():
        entry.write_bytes(entry.read_bytes()[:50])
    assert not run_afresh()


def test_an_unwritable_folder_is_harmless(run_afresh, tmp_path, recwarn):
    (tmp_path / "cache").write_text("a file")
    assert not run_afresh() and not recwarn.list


def test_a_user_s_own_folder_is_respected(run_afresh, tmp_path):
    run_afresh(str(tmp_path / "own"))
    assert any((tmp_path / "own").iterdir()) and not (tmp_path / "cache").exists()


def test_the_oldest_entries_make_room(tmp_path, monkeypatch):
    for days in (0, 1, 2, 40):
        (entry := tmp_path / f"{days}-cache").write_bytes(bytes(10))
        os.utime(entry, (0, time.time() - days * 86400))
    compilation.prune(tmp_path)
    assert len(list(tmp_path.iterdir())) == 3
    monkeypatch.setattr(compilation, "MOST_BYTES", 25)
    compilation.prune(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0-cache", "1-cache"]
