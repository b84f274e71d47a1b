"""The parts of an evaluation's report on other studies and on degraded data."""

from functools import partial
from typing import Any

import pandas as pd

from cohortwise.analyses.evaluation import Evaluation
from cohortwise.report import robustness_plots as plots
from cohortwise.report.page import Plot, Section
from cohortwise.wording import counted, with_interval

_MOST_ROC_PANELS = 6


def study_section(result: Evaluation) -> Section | None:
    if (table := result.studies) is None:
        return None
    names = {"auc": "AUC", "balanced_accuracy": "Balanced accuracy"}
    height = 1.2 + 0.4 * table["study"].nunique()
    figures = [
        Plot(
            f"{metric}_by_study",
            f"{name} of each study, with 95% intervals.",
            partial(plots.draw_studies, table=table, metric=metric, name=name),
            (4.4, height),
        )
        for metric, name in names.items()
    ]
    worded = {name: [with_interval(r, m) for _, r in table.iterrows()] for m, name in names.items()}
    chosen = "; ".join(
        f"{name} ({counted(n, 'fold')})" for name, n in result.representations.items()
    )
    return Section(
        "Does it hold in another study?",
        f"Each study was held out in turn. The other studies were read as: {chosen}.",
        figures,
        table=pd.DataFrame(
            {"Study": table["study"], "Samples": table["n"], "Tested": table["tested"], **worded}
        ),
        folded=True,
        help="Held out: the model was trained on the other studies, and scores each sample on its "
        "own. Adapted: the same model, after the study's offset was removed without its labels. "
        "Within study: cross-validation on that study alone, which has fewer samples to learn from "
        "and no change of lab. A high AUC with a low balanced accuracy means that the samples are "
        "ordered well, but the threshold does not carry over.",
    )


def stress_section(result: Evaluation) -> Section | None:
    if result.stress is None:
        return None
    scores, options = result.stress.scores, result.options
    shown = list(dict.fromkeys(scores["arm"]))[:_MOST_ROC_PANELS]
    curves = result.stress.curves[result.stress.curves["arm"].isin(shown)]
    figures = [
        Plot(
            f"stress_roc_{number}",
            f"Mean ROC curves, {genes}: {arm}.",
            partial(plots.draw_stress_levels, curves=own),
            (2.85, 2.7),
        )
        for number, ((genes, arm), own) in enumerate(
            curves.groupby(["genes", "arm"], sort=False), 1
        )
    ]
    columns: dict[str, Any] = {
        "Genes": scores["genes"],
        "Level": [plots.LEVELS[level] for level in scores["level"]],
        "Model": scores["arm"],
    }
    for metric, name in ("auc", "AUC"), ("accuracy", "Accuracy"):
        columns[name] = [with_interval(row, metric) for _, row in scores.iterrows()]
        columns[f"{name}: p against native"] = scores[f"{metric}_p_versus_native"]
        columns[f"{name}: p against the first model"] = scores[f"{metric}_p_versus_first"]
    return Section(
        "Degraded data",
        result.stress_verdict(),
        figures,
        table=pd.DataFrame(columns).dropna(axis="columns", how="all"),
        help="Only the test samples were degraded, never the training ones, and the levels add "
        f"up. In each gene's training SDs: uniform noise of up to {options.stress_noise:g}; "
        f"{options.stress_erased:.0%} of genes set to their mean; {options.stress_replaced:.0%} of "
        f"genes replaced by noise with an SD of {options.stress_sd:g}. The tests are paired "
        "and allow for shared training samples, but are not corrected for their number.",
    )
