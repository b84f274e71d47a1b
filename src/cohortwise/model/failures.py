"""Arms that could not be fitted or scored, which need not stop the others."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

from cohortwise.errors import InputError
from cohortwise.model.recipe import Arm
from cohortwise.nets.together import check_abandoned

_MOST_NAMED = 3

Failures: TypeAlias = dict[Arm, str]


class CannotFit(InputError):
    """The work cannot go on without the arms that failed."""


def fatal(failures: Mapping[Arm, str]) -> CannotFit:
    return CannotFit("\n".join(f"Cannot fit {text}" for text in _described(failures)))


@contextmanager
def attempt(arms: Iterable[Arm], failures: Failures | None) -> Iterator[None]:
    """Put down what goes wrong in the block to these arms. Without ``failures``, it is an error."""
    check_abandoned()
    try:
        yield
    except (MemoryError, OSError, Warning):
        raise  # the machine's doing or the warning filters', which must not be kept as a result
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        found = dict.fromkeys(arms, " ".join(reason.split()).removesuffix(".") + ".")
        if failures is None:
            raise fatal(found) from error
        failures |= found


def _described(failures: Mapping[Arm, str]) -> list[str]:
    """For each reason, the arms that failed for it and then the reason."""
    by_reason: dict[str, list[str]] = {}
    for arm, reason in failures.items():
        by_reason.setdefault(reason, []).append(str(arm))
    return [f"{_listed(arms)}: {reason}" for reason, arms in by_reason.items()]


def failure_notes(failures: Mapping[Arm, str], outcome: str) -> list[str]:
    """A note for each reason. ``outcome`` says what became of the arms."""
    return [f"{outcome}: {text}" for text in _described(failures)]


def _listed(arms: list[str]) -> str:
    more = len(arms) - _MOST_NAMED
    return "; ".join(arms[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
