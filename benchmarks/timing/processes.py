"""Run a program, and watch the time and memory of all its processes."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

import psutil


def measure(words: list[object], limit: float, exit_status: int) -> dict[str, Any]:
    """A program may end its output with a line of JSON, of ``work`` and ``skipped`` seconds.

    ``work`` leaves out imports and files. ``skipped`` is what the repeats that a peer did not run
    would have taken; ``work`` includes it, and it is added to the wall time but not the CPU time.
    """
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, words)), stdout=output, stderr=subprocess.STDOUT, start_new_session=True
        )
        watcher = _Watcher(process)
        watcher.start()
        timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            watcher.ended.set()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        printed = output.read()
    outcome = "done"
    if os.waitstatus_to_exitcode(status) != exit_status:
        outcome = "stopped" if seconds >= limit else "failed"
        print(printed[-2000:], file=sys.stderr)
    reports = [json.loads(line) for line in printed.splitlines() if line.startswith('{"work"')]
    reported = reports[-1] if reports else {"work": float("nan")}
    skipped = reported.get("skipped", 0)
    return {
        "outcome": outcome,
        "seconds": round(seconds + skipped, 2),
        "work": round(reported["work"], 3),
        "skipped": round(skipped, 2),
        "cpu": round(usage.ru_utime + usage.ru_stime, 2),
        "megabytes": round(watcher.peak / 1e6),
    }


class _Watcher(threading.Thread):
    """Samples the proportional set size, which counts a page that processes share once."""

    def __init__(self, process: psutil.Process) -> None:
        super().__init__(daemon=True)
        self.process, self.peak, self.ended = process, 0, threading.Event()

    def run(self) -> None:
        pause = 0.02
        while not self.ended.wait(pause):
            start = time.thread_time()
            with suppress(psutil.Error):
                tree = [self.process, *self.process.children(recursive=True)]
                self.peak = max(self.peak, sum(each.memory_full_info().pss for each in tree))
            pause = max(0.02, 40 * (time.thread_time() - start))  # to disturb the run little
