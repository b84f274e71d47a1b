"""The look of every figure, and saving one for the page and for a paper."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler

from cohortwise.report.page import Plot

# Okabe and Ito's colours, which readers with colour blindness can tell apart
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#8a929c"

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.dpi": 300,
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "svg.hashsalt": "cohortwise",
    "text.parse_math": False,  # a $ in a user's label is a $
}


def save_plot(plot: Plot, folder: Path) -> bytes:
    """Draw a plot, save it as SVG and PNG, and return the SVG."""
    folder.mkdir(exist_ok=True)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        layout = ConstrainedLayoutEngine()
        figure = Figure(figsize=plot.size, layout=layout)
        plot.draw(figure)
        layout.execute(figure)
        figure.set_layout_engine(None)  # with any engine, each save would draw it twice
        figure.savefig(svg := folder / f"{plot.name}.svg", metadata={"Date": None})
        figure.savefig(folder / f"{plot.name}.png", pil_kwargs={"compress_level": 1})
    return svg.read_bytes()


def shortened(name: object, most: int = 24) -> str:
    """A user's name for something, cut to fit an axis or a legend."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return text if len(text) <= most else text[: most - 1] + "…"
