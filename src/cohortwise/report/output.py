"""Writing a result: its tables, figures, summary and page."""

import json
import math
import platform
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cohortwise.analyses.result import Result
from cohortwise.errors import InputError
from cohortwise.io.atomic import staged
from cohortwise.io.csv_output import write_csv
from cohortwise.registry import Registry
from cohortwise.report.page import Page, render

PAGES = Registry(
    "cohortwise.report",
    {
        "annotate": "annotation:page",
        "evaluate": "evaluation:page",
        "generate": "generation:page",
        "inspect": "inspection:page",
        "merge": "merging:page",
        "plan": "planning:page",
        "predict": "prediction:page",
        "signature": "signature:page",
        "survival": "survival:page",
        "train": "training:page",
    },
)
_LIBRARIES = ("cohortwise", "numpy", "scipy", "pandas", "scikit-learn", "jax")


def write(result: Result, folder: str | PathLike[str]) -> Path:
    """Write a result into a folder, and return the path of its report.

    Earlier files there are replaced only once all the new ones are complete, and a file that the
    result was read from is never replaced.
    """
    folder, page = Path(folder), PAGES[result.command](result)
    earlier = _earlier_files(folder, result.command)
    with staged(folder) as staging:
        for name, fitted in result.estimators().items():
            from cohortwise.model.storage import save  # scikit-learn is slow to import

            save(fitted, staging / name)
        for name, table in result.tables().items():
            write_csv(table, staging / name)
        html = render(page, result, _draw(page, staging / "figures"))
        (staging / "report.html").write_text(html, encoding="utf-8")
        files = sorted(p.relative_to(staging).as_posix() for p in staging.rglob("*") if p.is_file())
        summary = json.dumps(
            _plain(_summary(result) | {"files": files}), indent=2, ensure_ascii=False
        )
        (staging / "summary.json").write_text(summary + "\n", encoding="utf-8")
        for file in staging.iterdir():
            if str((folder / file.name).resolve()) in result.inputs:
                raise InputError(f"{folder / file.name} is an input. Give another folder as --out.")
    for stale in earlier - {folder / name for name in files}:
        if str(stale.resolve()) not in result.inputs:
            stale.unlink()
    return folder / "report.html"


def _earlier_files(folder: Path, command: str) -> set[Path]:
    """What the same command wrote here before; left behind, it would pass for a part of this."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        listed = {folder / name for name in summary["files"] if summary["command"] == command}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {
        file for file in listed & {*folder.glob("*"), *folder.glob("figures/*")} if file.is_file()
    }


def _draw(page: Page, folder: Path) -> dict[str, bytes]:
    plots = [plot for section in page.shown for plot in section.plots]
    if not plots:
        return {}
    from cohortwise.report.drawing import save_plot  # matplotlib is slow to import

    return {plot.name: save_plot(plot, folder) for plot in plots}


def _summary(result: Result) -> dict[str, Any]:
    return {
        "command": result.command,
        "answer": result.answer(),
        **result.findings(),
        "notes": result.notes,
        "settings": dict(result.options),
        "versions": {"python": platform.python_version(), **{n: version(n) for n in _LIBRARIES}},
        "inputs": result.inputs,
    }


def _plain(value: Any) -> Any:
    """Strict JSON values: what is not a number becomes null."""
    match value:
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple() | np.ndarray():
            return [_plain(item) for item in value]
        case np.generic():
            return _plain(value.item())
        case float():
            return value if math.isfinite(value) else None
        case str() | int() | None:
            return value
    if isinstance(value, PathLike) or hasattr(value, "get_params"):
        return str(value)
    return type(value).__name__  # a cohort or a table, whose content does not belong here
