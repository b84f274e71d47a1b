"""The frame of every report: sections are data, and one template lays them out."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cohortwise.analyses.result import Result

MOST_ROWS_SHOWN = 200
# A longer table gets a box that scrolls.
_ROWS_IN_VIEW = 25


@dataclass(frozen=True)
class Plot:
    """A figure saved as ``name``. ``draw`` gets an empty matplotlib figure of ``size`` inches."""

    name: str
    caption: str
    draw: Callable[[Any], None]
    size: tuple[float, float] = (4.4, 3.6)


@dataclass(frozen=True, eq=False)
class Section:
    """A finding, its evidence, and folded help on how to read it. All text is shown as text."""

    title: str
    finding: str = ""
    plots: Sequence[Plot] = ()
    table: pd.DataFrame | None = None
    help: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Tile:
    """A headline number."""

    name: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Page:
    """What a command adds to the frame. The answer and the notes come from its result."""

    title: str
    subtitle: str = ""
    tiles: Sequence[Tile] = ()
    sections: Sequence[Section | None] = ()
    methods: str = ""

    @property
    def shown(self) -> list[Section]:
        """The sections that apply to this result; None stands for one that does not."""
        return [section for section in self.sections if section]


def render(page: Page, result: Result, drawings: dict[str, bytes]) -> str:
    """One offline HTML page; ``drawings`` holds each plot's SVG by name."""
    environment = Environment(
        loader=PackageLoader("cohortwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    return environment.get_template("page.html").render(
        page=page,
        answer=result.answer(),
        notes=result.notes,
        images={name: b64encode(svg).decode() for name, svg in drawings.items()},
        most_rows=MOST_ROWS_SHOWN,
        rows_in_view=_ROWS_IN_VIEW,
        version=version("cohortwise"),
    )


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if value.is_integer():
            return f"{value:.0f}"
        return f"{value:.3f}" if abs(value) >= 0.001 else f"{value:.1e}"
    return str(value)
