"""What a new result may replace in a folder: only the same command's last one, unedited."""

import json
from collections.abc import Iterable
from pathlib import Path

from cohortwise.errors import InputError
from cohortwise.io.context import checksum
from cohortwise.wording import some

SUMMARY = "summary.json"


def replaceable_files(folder: Path, command: str) -> set[str]:
    """The files of the command's last run here, which a new run replaces or removes."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        earlier, listed = summary["command"], dict(summary["files"])
    except (OSError, ValueError, KeyError, TypeError):
        refuse_to_replace(folder, [SUMMARY, "report.html"])
        return set()
    if earlier != command:
        raise InputError(f"{folder} holds the results of {earlier}. Give another folder as --out.")
    found = (*folder.glob("*"), *folder.glob("figures/*"))
    names = listed.keys() & {
        path.relative_to(folder).as_posix() for path in found if path.is_file()
    }
    if edited := sorted(name for name in names if checksum(folder / name) != listed[name]):
        raise InputError(
            f"Results in {folder} were edited, and are not replaced: {some(edited)}. Move them, or "
            "give another folder as --out."
        )
    return names


def refuse_to_replace(folder: Path, names: Iterable[str]) -> None:
    if others := sorted(name for name in names if (folder / name).is_file()):
        raise InputError(
            f"Files in {folder} are not listed as earlier results, and are not replaced: "
            f"{some(others)}. Move them, or give another folder as --out."
        )
