"""What the readers share while one cohort is read: the options, the hints and the notes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.options.reading import ReadOptions
from cohortwise.wording import some


@dataclass
class Reading:
    """One call of ``read``. The sheets and known genes help to tell genes from samples."""

    options: ReadOptions = field(default_factory=ReadOptions)
    known_genes: Sequence[str] = ()
    sheets: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)

    @property
    def asked_columns(self) -> set[str]:
        """The columns that the command wants from the sample sheet, case-folded."""
        return {name.casefold() for name in self.options.sheet_columns}

    def note(self, text: str) -> None:
        """Tell the user of something inferred, dropped or repaired; once for many files."""
        if text not in self.notes:
            self.notes.append(text)

    def with_options(self, **changes: Any) -> Self:
        """The same reading, with the same notes, under other options."""
        return replace(self, options=self.options.model_copy(update=changes))

    def record(self, path: Path) -> None:
        """Keep the checksum of a file that the cohort rests on."""
        if str(path.resolve()) not in self.inputs:
            self.inputs[str(path.resolve())] = checksum(path)

    def choose(self, kind: str, names: Sequence[str], default: str | None = None) -> str:
        """The part of a file that ``--table`` names, else the default, else the only one."""
        wanted = self.options.table
        self.chosen.append(kind)
        if wanted is not None:
            for name in sorted(names, key=lambda name: name != wanted):
                if name.casefold() == wanted.casefold():
                    return name
            raise InputError(f'--table: there is no {kind} "{wanted}". Choose: {some(names, 20)}.')
        if len(names) == 1:
            return names[0]
        if default is None:
            raise InputError(f"Say which {kind} to read with --table: {some(names, 20)}.")
        others = some(name for name in names if name != default)
        self.note(f'Read the {kind} "{default}". --table chooses another: {others}.')
        return default


def checksum(path: Path) -> str:
    """A file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
