"""Figures of survival."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullFormatter

from cohortwise.report.drawing import COLOURS, GREY, shortened

PANELS_A_ROW = 4
_OF_RISK = {"low": COLOURS[0], "high": COLOURS[1], "true low": COLOURS[0], "true high": COLOURS[1]}


def draw_curves(figure: Any, *, curves: pd.DataFrame, titles: dict[str, str], unit: str) -> None:
    """Kaplan-Meier curves with bands, and the numbers at risk below; a panel for each title."""
    columns = min(len(titles), PANELS_A_ROW)
    grid = figure.add_gridspec(-(-len(titles) // columns), columns)
    curves = curves[curves["panel"].isin(list(titles))]
    end, several = curves["time"].max(), len(titles) > 1
    ticks = MaxNLocator(3 if several else 6, steps=[1, 2, 2.5, 4, 5, 10]).tick_values(0, end)
    ticks = ticks[ticks <= end]
    for index, (panel, title) in enumerate(titles.items()):
        axes = figure.add_subplot(grid[index])
        counted = {}
        for order, (group, curve) in enumerate(
            curves[curves["panel"] == panel].groupby("group", sort=False)
        ):
            colour = _OF_RISK.get(str(group), COLOURS[order % len(COLOURS)])
            is_true = str(group).startswith("true ") and group in _OF_RISK
            style = {"linestyle": "--", "linewidth": 1} if is_true else {}
            time, share = np.r_[0, curve["time"]], np.r_[1, curve["survival"]]
            axes.step(time, share, where="post", color=colour, label=shortened(group), **style)
            if not is_true:
                band = curve["time"], curve["low"], curve["high"]
                axes.fill_between(*band, step="post", color=colour, alpha=0.15, linewidth=0)
                at_risk = np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], ticks)]
                counted[colour, group] = at_risk
        axes.set(xlim=(0, end * 1.02), ylim=(0, 1.02), xticks=ticks, title=title)
        axes.set_xlabel(f"{shortened(unit)}; at risk below", labelpad=2)
        _number_at_risk(axes, ticks, counted)
        if index % columns == 0:
            axes.set_ylabel("Share without the event")
        if not index:
            axes.legend(loc="lower left")


def _number_at_risk(axes: Any, ticks: Any, counted: dict[tuple[str, Any], Any]) -> None:
    for line, ((colour, _), numbers) in enumerate(counted.items()):
        for tick, number in zip(ticks, numbers, strict=True):
            axes.annotate(
                number,
                (tick, 0),
                xycoords=axes.get_xaxis_transform(),
                xytext=(0, -40 - 10.5 * line),
                textcoords="offset points",
                color=colour,
                ha="center",
                size=8,
            )


def draw_forest(
    figure: Any, *, hazards: pd.DataFrame, names: list[str], headings: list[str]
) -> None:
    """One hazard ratio a line. A model's thin whiskers are its interval for cross-validation."""
    axes, labels = figure.subplots(), list[str]()
    for (_, row), name, heading in zip(hazards.iterrows(), names, headings, strict=True):
        if heading not in labels:
            labels.append(heading)
        line, colour = len(labels), COLOURS[1] if np.isfinite(row["low_cv"]) else COLOURS[0]
        labels.append(name)
        axes.plot([row["low_cv"], row["high_cv"]], [line, line], color=colour, linewidth=0.8)
        axes.plot([row["low"], row["high"]], [line, line], color=colour, linewidth=2.2)
        axes.plot(row["hazard_ratio"], line, "o", color=colour, markersize=5)
    axes.axvline(1, color=GREY, linestyle=":")
    ends = hazards[["low", "high", "low_cv", "high_cv"]].to_numpy().clip(1 / 30, 30)
    limits = np.nanmin(ends, initial=0.8) / 1.1, np.nanmax(ends, initial=2) * 1.1
    axes.set(xscale="log", xlim=limits, ylim=(len(labels) - 0.3, -0.7), xlabel="Hazard ratio")
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 2, 3, 5) if limits[1] < 20 * limits[0] else (1, 3))
    )
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_yticks(range(len(labels)), labels, size=8.5)
    axes.tick_params(axis="y", length=0)
    for text in axes.get_yticklabels():
        text.set_fontweight("bold" if text.get_text() in headings else "normal")


def draw_auc(figure: Any, *, table: pd.DataFrame, unit: str) -> None:
    """Each model's AUC against time, with the first one's band."""
    axes = figure.subplots()
    for order, (model, own) in enumerate(table.groupby("model", sort=False)):
        axes.plot(own["time"], own["auc"], marker="o", markersize=3, label=shortened(model))
        if not order:
            axes.fill_between(own["time"], own["auc_low"], own["auc_high"], alpha=0.15, linewidth=0)
    axes.axhline(0.5, color=GREY, linestyle=":")
    axes.set(xlabel=shortened(unit), ylabel="AUC", ylim=(min(0.4, table["auc_low"].min()), 1))
    axes.legend(loc="upper right", ncols=2)


def draw_forecasts(figure: Any, *, table: pd.DataFrame) -> None:
    """The observed share of events against the forecast one."""
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    axes.vlines(table["predicted"], table["low"], table["high"], linewidth=1)
    axes.plot(table["predicted"], table["observed"], marker="o")
    axes.set(xlabel="Predicted probability of the event", ylabel="Observed (Kaplan-Meier)")
