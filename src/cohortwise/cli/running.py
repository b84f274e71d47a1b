"""Running a command: progress on the error stream, the answer on the output, and an exit status."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

import cohortwise
from cohortwise import progress
from cohortwise.cli.flags import DEFAULT_OUT, Command
from cohortwise.errors import InputError
from cohortwise.io.atomic import STAGING
from cohortwise.options.base import with_files

BAD_INPUT, INTERRUPTED = 2, 130

# Users' text is shown as it is, never as markup.
_console = partial(Console, markup=False, emoji=False, highlight=False, soft_wrap=True)


def run(command: Command, given: dict[str, Any]) -> int:
    """Run the command's function, write its result, and return the exit status."""
    errors = _console(stderr=True)
    shown = progress.display.set(partial(_bar, errors))
    try:
        _run(command, given)
    except InputError as error:
        errors.print(f"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        errors.print("Interrupted. The same command takes up the folds that had finished.")
        return INTERRUPTED
    finally:
        progress.display.reset(shown)
    return 0


def _run(command: Command, given: dict[str, Any]) -> None:
    arguments = [_alone(given.pop(argument.name)) for argument in command.arguments]
    options = with_files({name: _alone(value) for name, value in given.items()})
    out = Path(str(options.pop("out", Path(DEFAULT_OUT, command.name))))
    _check_folder(out, "evaluate" if command.name == "demo" else command.name)
    unfinished = out / ".unfinished"
    if "cache" in command.options.model_fields:
        options.setdefault("cache", unfinished)
    result = getattr(cohortwise, command.name)(*arguments, **options)
    with progress.task("Writing the report"):
        report = cohortwise.write(result, out)
    for leftover in (unfinished, *out.glob(f"{STAGING}*")):  # the latter, of a run that was killed
        shutil.rmtree(leftover, ignore_errors=True)
    output = _console()
    for note in result.notes:
        output.print(f"Note: {note}", style="dim")
    output.print("", *result.answer(), sep="\n", style="bold")
    output.print(f"\nReport: {report}")


def _alone(value: Any) -> Any:
    """A flag that may be repeated, but was not, gives its one value."""
    if isinstance(value, list) and len(value) < 2:
        return value[0] if value else None
    return value


def _check_folder(out: Path, command: str) -> None:
    """Find out before the work, not after it."""
    from cohortwise.report.folder import replaceable_files  # --help does without pandas

    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to {out}: {nearest} is not a folder that you can write in.")
    replaceable_files(out, command)


@contextmanager
def _bar(console: Console, description: str, total: int | None) -> Iterator[progress.Advance]:
    columns = [*Progress.get_default_columns(), *([MofNCompleteColumn()] if total else [])]
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))
