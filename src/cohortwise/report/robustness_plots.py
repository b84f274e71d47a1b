"""The figures on other studies and on degraded data."""

from typing import Any

import numpy as np
import pandas as pd

from cohortwise.report.drawing import COLOURS, GREY, shortened

LEVELS = ("native", "1: noise", "2: genes erased", "3: genes replaced")


def draw_studies(figure: Any, *, table: pd.DataFrame, metric: str, name: str) -> None:
    axes, studies = figure.subplots(), list(dict.fromkeys(table["study"]))
    for number, (way, rows) in enumerate(table.groupby("tested", sort=False)):
        heights = rows["study"].map(studies.index) + 0.22 * (number - 1)
        reach = np.diff(rows[[f"{metric}_low", metric, f"{metric}_high"]].to_numpy().T, axis=0)
        style = {"color": (*COLOURS[:2], GREY)[number], "fmt": "os^"[number], "markersize": 4}
        axes.errorbar(rows[metric], heights, xerr=reach, label=way, elinewidth=1, **style)
    axes.set_yticks(range(len(studies)), [shortened(study, 16) for study in studies])
    axes.set(xlabel=name, ylim=(len(studies) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1)


def draw_stress_levels(figure: Any, *, curves: pd.DataFrame) -> None:
    axes = figure.subplots()
    for level, curve in curves.groupby("level"):
        axes.plot([0, *curve["false_alarms"]], [0, *curve["sensitivity"]], label=LEVELS[level])
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    axes.legend(loc="lower right", fontsize=7, handlelength=1)
