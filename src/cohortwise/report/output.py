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
from cohortwise.io.context import checksum
from cohortwise.io.csv_output import write_csv
from cohortwise.registry import Registry
from cohortwise.report.folder import SUMMARY, refuse_to_replace, replaceable_files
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

    Earlier files there are replaced only once all the new ones are complete. A file that the
    result was read from, or that the same command did not leave as it is, is never replaced.
    """
    folder, page = Path(folder), PAGES[result.command](result)
    earlier = replaceable_files(folder, result.command)
    with staged(folder) as staging:
        for name, fitted in result.estimators().items():
            from cohortwise.model.storage import save  # scikit-learn is slow to import

            save(fitted, staging / name)
        for name, table in result.tables().items():
            write_csv(table, staging / name)
        html = render(page, result, _draw(page, staging / "figures"))
        (staging / "report.html").write_text(html, encoding="utf-8")
        written = sorted(path for path in staging.rglob("*") if path.is_file())
        files = {path.relative_to(staging).as_posix(): checksum(path) for path in written}
        summary = _plain(_summary(result) | {"files": files})
        text = json.dumps(summary, indent=2, ensure_ascii=False)
        (staging / SUMMARY).write_text(text + "\n", encoding="utf-8")
        for name in files:
            if str((folder / name).resolve()) in result.inputs:
                raise InputError(f"{folder / name} is an input. Give another folder as --out.")
        refuse_to_replace(folder, files.keys() - earlier)
    for stale in (folder / name for name in earlier - files.keys()):
        if str(stale.resolve()) not in result.inputs:
            stale.unlink()
    return folder / "report.html"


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
