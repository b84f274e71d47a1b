"""Independent work side by side, in threads of one process. Nothing here imports JAX.

A thread is allowed some number of threads for its work, and :func:`together` shares them out. On a
GPU the threads also belong to a :class:`Meeting`, where their trainings become one.
"""

import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from operator import call
from threading import Event, Lock, Thread
from typing import Any, Generic, TypeVar

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


class Abandoned(BaseException):
    """Ends a thread whose caller was interrupted."""


class Meeting:
    """Holds its members' requests until none of them has other work, then serves them by kind.

    ``serve`` leaves each answer, or error, in its request. The first member is the caller.
    """

    def __init__(self, serve: Callable[[Any, list[Any]], None]) -> None:
        self._serve, self._lock, self._busy = serve, Lock(), 1
        self._held: dict[Hashable, list[tuple[Any, Event]]] = {}

    def ask(self, kind: Hashable, request: Any) -> None:
        """Return once this request has been served."""
        served = Event()
        with self._lock:
            self._held.setdefault(kind, []).append((request, served))
        self.leave()
        while not served.wait(0.1):
            check_abandoned()

    def admit(self, members: int) -> None:
        with self._lock:
            self._busy += members

    def leave(self) -> None:
        """Stop counting as busy. The last member to do so serves those who wait."""
        with self._lock:
            self._busy -= 1
            if self._busy:
                return
            due, self._held = self._held, {}
            self._busy = sum(map(len, due.values()))
        for kind, alike in due.items():
            self._serve(kind, [request for request, _ in alike])
            for _, served in alike:
                served.set()


@dataclass(frozen=True)
class Allowance:
    """What the current thread may use."""

    threads: int = 1
    meeting: Meeting | None = None
    abandoned: Event = field(default_factory=Event)


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


def allowance() -> Allowance:
    return _allowance.get() or Allowance()


@contextmanager
def allowed(threads: int, meeting: Meeting | None = None) -> Iterator[None]:
    """Let :func:`together` use this many threads within the block."""
    token = _allowance.set(Allowance(threads, meeting))
    try:
        yield
    finally:
        _allowance.reset(token)


def check_abandoned() -> None:
    """Ctrl-C reaches only the main thread, so long work in the others calls this now and then."""
    if allowance().abandoned.is_set():
        raise Abandoned


class Backlog(Generic[Item, Result]):
    """Items that several threads take in turn. After a failure, those begun are finished."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._waiting = deque(enumerate(items))
        self._results: dict[int, Result] = {}
        self._errors: dict[int, Exception] = {}

    def work(self, do: Callable[[Item], Result]) -> None:
        while not self._errors:
            check_abandoned()
            try:
                position, item = self._waiting.popleft()
            except IndexError:
                return
            try:
                self._results[position] = do(item)
            except Exception as error:
                self._errors[position] = error

    def results(self) -> list[Result]:
        """In the items' order, or else the earliest item's error."""
        if self._errors:
            raise self._errors[min(self._errors)]
        return [self._results[position] for position in sorted(self._results)]


def together(calls: Sequence[Callable[[], Result]]) -> list[Result]:
    """The results of calls that share no state, not even a random generator.

    They run side by side where cores are spare or a GPU can batch them, and otherwise in turn.
    """
    backlog: Backlog[Callable[[], Result], Result] = Backlog(calls)
    _in_threads(partial(backlog.work, call), len(calls))
    return backlog.results()


def _in_threads(work: Callable[[], None], wanted: int) -> None:
    """Run ``work`` once in each of as many threads as are allowed, this one among them."""
    whole = allowance()
    if (width := min(wanted, whole.threads)) <= 1:
        return work()
    share, finished = replace(whole, threads=whole.threads // width), count(1)

    def member() -> None:
        _allowance.set(share)
        try:
            work()
            # The last keeps its seat for the caller, who carries on.
            if whole.meeting and next(finished) < width:
                whole.meeting.leave()
        except BaseException:
            whole.abandoned.set()
            raise

    def other_member() -> None:
        threadpool_limits(1, "openmp")  # unlike BLAS's limit, it holds for one thread
        with suppress(Abandoned):
            member()

    others = [Thread(target=copy_context().run, args=[other_member]) for _ in range(width - 1)]
    if whole.meeting:
        whole.meeting.admit(len(others))
    # Filters are one for all threads, which would lift or leave behind those that the others set.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        try:
            for thread in others:
                thread.start()
            copy_context().run(member)
            for thread in others:
                thread.join()
        except BaseException:
            whole.abandoned.set()
            raise
    return check_abandoned()
