"""Writing files so that a failure leaves what was there before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cohortwise.errors import InputError

STAGING = ".writing-"


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files replace those in ``folder`` once all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=STAGING) as name:
            yield Path(name)
            files = [path for path in Path(name).rglob("*") if path.is_file()]
            moves = {file: folder / file.relative_to(name) for file in files}
            for file, target in moves.items():
                if target.is_dir():
                    raise IsADirectoryError(f"{target} is a folder")
                target.parent.mkdir(parents=True, exist_ok=True)
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
            for file, target in moves.items():
                file.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Write one file, whole or not at all."""
    with staged(path.parent) as folder:
        (folder / path.name).write_bytes(content)
