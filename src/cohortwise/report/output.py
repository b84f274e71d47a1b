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
_SUMMARY = "summary.json"
_LIBRARIES = ("cohortwise", "numpy", "scipy", "pandas", "scikit-learn", "jax")


def write(result: Result, folder: str | PathLike[str]) -> Path:
    """Write a result into a folder, and return the path of its report.

    Earlier files there are replaced only once all the new ones are complete. A file that the
    result was read from, or that cohortwise did not write, is never replaced.
    """
    folder, page = Path(folder), PAGES[result.command](result)
    ours, outdated = _earlier_files(folder, result.command)
    with staged(folder) as staging:
        for name, fitted in result.estimators().items():
            from cohortwise.model.storage import save  # scikit-learn is slow to import

            save(fitted, staging / name)
        for name, table in result.tables().items():
            write_csv(table, staging / name)
        html = render(page, result, _draw(page, staging / "figures"))
        (staging / "report.html").write_text(html, encoding="utf-8")
        files = sorted(p.relative_to(staging).as_posix() for p in staging.rglob("*") if p.is_file())
        listing = {"files": files, "other_results": sorted(ours - outdated - {*files, _SUMMARY})}
        summary = json.dumps(_plain(_summary(result) | listing), indent=2, ensure_ascii=False)
        (staging / _SUMMARY).write_text(summary + "\n", encoding="utf-8")
        for name in (*files, _SUMMARY):
            if str((folder / name).resolve()) in result.inputs:
                raise InputError(f"{folder / name} is an input. Give another folder as --out.")
            if name not in ours and (folder / name).is_file():
                raise InputError(
                    f"{folder / name} is not an earlier result, so it is not replaced. Move it, or "
                    "give another folder as --out."
                )
    for stale in (folder / name for name in outdated - {*files}):
        if str(stale.resolve()) not in result.inputs:
            stale.unlink()
    return folder / "report.html"


def _earlier_files(folder: Path, command: str) -> tuple[set[str], set[str]]:
    """The files here that cohortwise wrote, and those of them that are this command's last run.

    Left behind, the latter would pass for a part of the new one.
    """
    try:
        summary = json.loads((folder / _SUMMARY).read_bytes())
        last, others = {*summary["files"]}, {*summary["other_results"]}
        is_rerun = summary["command"] == command
    except (OSError, ValueError, KeyError, TypeError):
        return set(), set()
    found = (*folder.glob("*"), *folder.glob("figures/*"))
    here = {file.relative_to(folder).as_posix() for file in found if file.is_file()}
    return here & {*last, *others, _SUMMARY}, here & last if is_rerun else set()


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
