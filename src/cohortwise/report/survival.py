"""The report of ``survival``."""

from functools import partial

import numpy as np
import pandas as pd

from cohortwise.analyses.survival.hazards import ALONE, GROUP, TOGETHER
from cohortwise.analyses.survival.result import COHORTS, Stratification
from cohortwise.report import survival_plots as plots
from cohortwise.report.drawing import shortened
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.report.survival_methods import survival_methods
from cohortwise.wording import heading

_MOST_PANELS = 12
_POOLED = "The folds pooled, with 95% bands. Pooling makes a log-rank p-value too small."
_HEADINGS = {ALONE: "Each alone", TOGETHER: "Together"}


def page(result: Stratification) -> Page:
    headline, first = result.headline, result.hazards.iloc[0]
    tiles = [
        Tile(
            title, f"{headline[name]:.2f}", _range(*(headline[name + e] for e in ("_low", "_high")))
        )
        for title, name in [
            ("C-index", "c_index"),
            ("Hazard ratio", "hazard_ratio"),
            (f"AUC at time {result.horizon:g}", "auc"),
        ]
        if np.isfinite(headline[name])
    ]
    if result.permutation_p is not None:
        tiles.append(
            Tile("p", f"{result.permutation_p:.2g}", f"{result.permutations:,} permutations")
        )
    return Page(
        title=f'Risk of "{result.endpoint}" by time {result.horizon:g}',
        subtitle=f"{first['n']:,} patients, {first['events']:,} events by then, "
        f"{result.n_genes:,} genes; {result.models[0]}, by {result.validation}.",
        tiles=tiles,
        sections=[
            _groups(result),
            _scores(result),
            _hazards(result),
            _strata(result),
            _calibration(result),
            _folds(result),
            _cohorts(result),
            _clinical(result),
        ],
        methods=survival_methods(result),
    )


def _groups(result: Stratification) -> Section:
    scores = result.scores.set_index("model").loc[result.models]
    table = pd.DataFrame(
        {
            "Model": result.models,
            "High risk": scores["share_high"].map("{:.0%}".format),
            **{name.title(): scores[name] for name in ("accuracy", "sensitivity", "specificity")},
            "Area: true low to low": scores["area_true_low_to_low"].map("{:.3g}".format),
            "low to high": scores["area_low_to_high"].map("{:.3g}".format),
            "high to true high": scores["area_high_to_true_high"].map("{:.3g}".format),
        }
    )
    return Section(
        "Risk groups",
        "Each patient was put in a group by a model, and a cut, that never saw that patient.",
        plots=[
            _curves(result, f"groups-{number}", [name], _POOLED)
            for number, name in enumerate(result.models, start=1)
        ],
        table=table,
        help="The dashed curves are the true classes: an event by the horizon, or follow-up that "
        "long without one. Accuracy, sensitivity and specificity count only those patients. An "
        "area between two curves is a difference in mean time without the event. The log-rank "
        "p-value of pooled groups is too small, because each patient helped to train the other "
        "folds: go by the permutations.",
    )


def _scores(result: Stratification) -> Section:
    table = pd.DataFrame({"Model": result.scores["model"]})
    for title, name in (("C-index", "c_index"), (f"AUC at time {result.horizon:g}", "auc")):
        table[title] = _with_ranges(result.scores[[name, f"{name}_low", f"{name}_high"]])
    draw = partial(plots.draw_auc, table=result.auc_over_time, unit=result.options.time[0])
    return Section(
        "How well the risks order patients",
        result.clinical_verdict(),
        plots=[Plot("auc-over-time", "The AUC for an event by each time.", draw, (5.2, 3.4))],
        table=table,
        help="The C-index is the share of pairs in which the patient who had the event first also "
        "had the higher risk. The best of several models owes some of its lead to luck, so the "
        "headline is the first that was named.",
    )


def _hazards(result: Stratification) -> Section:
    rows = result.hazards[result.hazards["analysis"].isin(list(_HEADINGS))]
    names = [
        f"{shortened(variable)}, {shortened(term, 28)}"
        for variable, term in zip(rows["variable"], rows["term"], strict=True)
    ]
    drifting = dict.fromkeys(rows.loc[rows["p_proportional"] < 0.05, "variable"])
    finding = "No hazard ratio is shown to change with time."
    if drifting:
        finding = (
            f"Hazards are not proportional for {', '.join(drifting)}: those ratios are averages "
            "over the follow-up, and the curves tell more."
        )
    return Section(
        "Hazard ratios",
        finding,
        plots=[_forest("hazards", rows, names, list(rows["analysis"].map(_HEADINGS)))],
        table=_hazard_table(rows),
        folded=True,
        help="Thick lines are the 95% intervals of a Cox model. A cross-validated group varies "
        "more than that model assumes: its thin line allows for that, and its Wald p is too small. "
        "A number's ratio is for one unit, so its size depends on the unit. The joint fit takes "
        "the patients who have every marker. A term with no ratio repeats others, or has no events "
        "on one side.",
    )


def _strata(result: Stratification) -> Section | None:
    rows = result.hazards[~result.hazards["analysis"].isin(list(_HEADINGS))]
    if not (panels := _panels(result, "stratum")):
        return None
    names = [shortened(name) for name in rows["analysis"]]
    return Section(
        "Within strata",
        "The same groups, among patients who are clinically alike.",
        plots=[
            _curves(result, "strata", panels, _POOLED),
            _forest("strata-hazards", rows, names, [GROUP.capitalize()] * len(rows)),
        ],
        table=_hazard_table(rows),
        folded=True,
    )


def _calibration(result: Stratification) -> Section:
    table = result.calibration
    said, seen = (np.average(table[name], weights=table["n"]) for name in ("predicted", "observed"))
    draw = partial(plots.draw_forecasts, table=table)
    return Section(
        "Calibration",
        f"The mean forecast of an event by time {result.horizon:g} is {said:.0%}, and the "
        f"Kaplan-Meier estimate is {seen:.0%}.",
        plots=[Plot("calibration", "Equal groups by forecast, with 95% intervals.", draw)],
    )


def _folds(result: Stratification) -> Section | None:
    if len(panels := _panels(result, "fold")) < 2:
        return None
    return Section(
        "Each fold",
        plots=[_curves(result, "folds", panels, "The groups in each fold's test patients.")],
        help="A fold holds few events, so its test can miss a real difference.",
    )


def _cohorts(result: Stratification) -> Section:
    table = result.cohorts.drop(columns=["median_low", "median_high"])
    table = table.rename(columns={"median": "median time to event"})
    table = table.rename(columns=heading)
    return Section(
        "The patients",
        plots=[_curves(result, "cohorts", [COHORTS], "All follow-up, past the horizon too.")],
        table=table,
        help="A median is left empty where the curve never falls to one half.",
    )


def _clinical(result: Stratification) -> Section | None:
    if result.clinical.empty:
        return None
    finding = "Numbers are given as the median and quartiles."
    return Section("Their clinical variables", finding, table=result.clinical.reset_index())


def _panels(result: Stratification, kind: str) -> list[str]:
    return list(result.log_rank.loc[result.log_rank["kind"] == kind, "panel"])[:_MOST_PANELS]


def _curves(result: Stratification, name: str, panels: list[str], caption: str) -> Plot:
    p_values = dict(zip(result.log_rank["panel"], result.log_rank["p"], strict=True))
    titles = {
        panel: shortened(panel)
        + (f"\nlog-rank p = {p:.2g}" if np.isfinite(p := p_values[panel]) else "")
        for panel in panels
    }
    size = 4.4, 4.0 + (0.15 * len(result.cohorts) if panels == [COHORTS] else 0)
    if len(panels) > 1:
        size = (
            2.2 * min(len(panels), plots.PANELS_A_ROW),
            2.7 * -(-len(panels) // plots.PANELS_A_ROW),
        )
    draw = partial(
        plots.draw_curves, curves=result.curves, titles=titles, unit=result.options.time[0]
    )
    return Plot(name, caption, draw, size)


def _forest(name: str, rows: pd.DataFrame, names: list[str], headings: list[str]) -> Plot:
    draw = partial(plots.draw_forest, hazards=rows, names=names, headings=headings)
    height = 0.8 + 0.22 * (len(rows) + len(set(headings)))
    return Plot(name, "Hazard ratios with 95% intervals.", draw, (7.0, height))


def _hazard_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows[["analysis", "variable", "term", "n", "events"]].rename(columns=str.capitalize)
    table["Hazard ratio"] = _with_ranges(rows[["hazard_ratio", "low", "high"]])
    widened = rows[["hazard_ratio", "low_cv", "high_cv"]]
    table["Allowing for cross-validation"] = _with_ranges(widened.where(widened["low_cv"].notna()))
    table["Wald p"] = rows["p"]
    return table.assign(**{"p of proportional hazards": rows["p_proportional"]})


def _with_ranges(numbers: pd.DataFrame) -> list[str]:
    return [
        f"{estimate:#.3g} ({low:#.3g} to {high:#.3g})" if np.isfinite(estimate) else ""
        for estimate, low, high in numbers.to_numpy()
    ]


def _range(low: float, high: float) -> str:
    return f"95% interval {low:.2f} to {high:.2f}"
