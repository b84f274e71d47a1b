"""The figure of ``plan``."""

from typing import Any

from cohortwise.analyses.plan.result import Forecast, Plan
from cohortwise.report.drawing import COLOURS, GREY
from cohortwise.wording import heading


def draw_curve(result: Plan, forecast: Forecast, figure: Any) -> None:
    axes, band, real = figure.subplots(), forecast.band, forecast.real
    colour, label = (COLOURS[1], "power law") if forecast.law else (COLOURS[0], "forecast")
    axes.fill_between(band.sizes, band.low, band.high, color=colour, alpha=0.16, linewidth=0)
    axes.plot(band.sizes, band.estimate, color=colour, label=label)
    if forecast.law:
        axes.plot(band.sizes, forecast.anchored.estimate, color=COLOURS[0], label="anchored")
    if drawn := forecast.synthetic:
        axes.plot(drawn.sizes, drawn.estimate, "s", color=colour, ms=4, label="synthetic samples")
    axes.plot(real.sizes, real.estimate, "o", color="black", ms=4, label="real held-out samples")
    axes.vlines(real.sizes[-1], real.low[-1], real.high[-1], color="black", linewidth=1)
    if result.options.target:
        axes.axhline(result.options.target, color=GREY, linestyle="--", linewidth=1, label="target")
    lowest = min(forecast.anchored.low.min(), real.low[-1], real.estimate.min(), 0.5)
    axes.set(xscale="log", ylim=(lowest - 0.03, 1.01), xlabel="Training samples")
    axes.set_ylabel(heading(result.metric_name))
    if band.sizes[-1] <= 300 * band.sizes[0]:
        ticks = [step * 10**power for power in range(10) for step in (1, 3)]
        axes.set_xticks([tick for tick in ticks if band.sizes[0] <= tick <= band.sizes[-1]])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    figure.legend(loc="outside upper center", ncols=3)
