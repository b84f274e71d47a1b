"""The report of ``evaluate``."""

from functools import partial

import pandas as pd

from cohortwise.analyses.evaluation import Evaluation
from cohortwise.report import classifier_plots as plots
from cohortwise.report.methods import describe_cohort, evaluation_methods
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.report.robustness import stress_section, study_section
from cohortwise.report.scores import METRICS, score_table, worded
from cohortwise.validation.classification import CLINICAL_ONLY, EXPRESSION_ONLY, HEADLINE
from cohortwise.wording import with_interval


def page(result: Evaluation) -> Page:
    setup = result.setup
    shown = [
        "auc",
        "balanced_accuracy",
        *(["sensitivity", "specificity"] if setup.positive else []),
    ]
    sections = [
        _failures(result),
        study_section(result),
        _clinical(result),
        stress_section(result),
        _sweep(result),
        _augmentation(result),
        _curves(result),
        _calls(result),
        _top_genes(result),
        _all_scores(result),
    ]
    return Page(
        title=f'Can gene expression predict "{setup.label}"?',
        subtitle=f"{describe_cohort(setup)}; {result.validation}.",
        tiles=[_tile(result, metric) for metric in (*shown, "brier")],
        sections=sections,
        methods=evaluation_methods(result),
    )


def _tile(result: Evaluation, metric: str) -> Tile:
    value, _, interval = worded(result.headline, metric).partition(" (")
    return Tile(METRICS[metric][0], value, interval.removesuffix(")"))


def _failures(result: Evaluation) -> Section | None:
    if not result.failures:
        return None
    return Section(
        "Arms that failed",
        result.failure_verdict(),
        table=pd.DataFrame(list(result.failures.items()), columns=["Arm", "Why"]),
        folded=len(result.failures) > 10,
        help="An arm that fails in one fold is scored in none: the folds in which it happened to "
        "work could flatter it.",
    )


def _clinical(result: Evaluation) -> Section | None:
    if not result.expression_adds:
        return None
    rows = result.scores.set_index("arm").loc[[CLINICAL_ONLY, EXPRESSION_ONLY, HEADLINE]]
    names = [", ".join(result.options.covariates), "Expression", "Both"]
    return Section(
        "What expression adds to the clinical variables",
        result.clinical_verdict(),
        table=score_table(rows, "Predictors", names),
        help="The three models are scored on the same held-out samples, so their difference is "
        "known more precisely than the overlap of their intervals suggests.",
    )


def _sweep(result: Evaluation) -> Section:
    arms = result.scores.dropna(subset="genes")
    table = score_table(arms, "Arm", list(arms["arm"]))
    swept = arms[arms.groupby("classifier")["genes"].transform("nunique") > 1]
    if swept.empty:
        return Section("Models tried", table=table)
    panels, headline = swept["classifier"].nunique(), result.headline
    legend_rows = -(-len(arms.drop_duplicates(["augment", "factor"])) // 3)
    size = (4.4, 0.9 + 2.3 * panels + 0.2 * legend_rows)
    figures = [
        Plot(
            f"{metric}_by_genes",
            f"{name}: {better} is better. The band is the 95% interval without synthetic samples; "
            "the dotted line is the headline.",
            partial(
                plots.draw_sweep, arms=swept, metric=metric, name=name, headline=headline[metric]
            ),
            size,
        )
        for metric, name, better in (("auc", "AUC", "higher"), ("brier", "Brier score", "lower"))
    ]
    return Section(
        "Score against the number of genes",
        result.gene_verdict(),
        figures,
        table=table,
        folded=True,
        help="Genes are chosen afresh in every fold, from its training samples. The highest point "
        "of many owes something to luck, so quote the headline, which did not get to pick.",
    )


def _augmentation(result: Evaluation) -> Section | None:
    if result.augmentation.empty:
        return None
    arms = result.augmentation.sort_values("brier")
    versus = {"none": "real samples", "control": "repeated samples", "auto": "default classifier"}
    gaps = {
        f"Less {name}": [with_interval(row, f"versus_{key}", "+.3f") for _, row in arms.iterrows()]
        for key, name in versus.items()
    }
    return Section(
        "Do synthetic samples help?",
        result.augmentation_verdict(),
        table=pd.DataFrame(
            {"Arm": arms["arm"], "Brier": arms["brier"], **gaps, "Helps": arms["helps"]}
        ),
        folded=not result.augmentation_helps,
        help="Each difference is the arm's Brier score less the comparator's, so below zero is a "
        "gain. Repeating the real samples gives a model as many rows and training "
        "steps with no new information. An arm helps only if it beats that control and the real "
        "samples alone, at 5% after correcting for the number of arms.",
    )


def _curves(result: Evaluation) -> Section:
    positive, predictions = result.setup.positive, result.predictions
    classes = [positive] if positive else list(result.setup.class_sizes)
    calibration = partial(
        plots.draw_calibration,
        predictions=predictions,
        positive=positive,
        prevalence=result.options.prevalence,
    )
    return Section(
        "ROC and calibration",
        plots=[
            Plot(
                "roc",
                "ROC curve of all held-out samples"
                + ("." if positive else ", each class against the rest."),
                partial(plots.draw_roc, predictions=predictions, classes=classes),
            ),
            Plot("calibration", "Calibration, with 95% intervals.", calibration),
        ],
        help="The ROC curve shows the cases caught against the false alarms raised, at every "
        "threshold; the diagonal is chance. It pools the folds, while the AUC compares samples "
        "of the same fold, so the two can differ a little. In the calibration plot, points on the "
        "diagonal mean that a probability can be taken at face value.",
    )


def _calls(result: Evaluation) -> Section:
    confusion = result.confusion
    right, calls = confusion.to_numpy().trace(), confusion.to_numpy().sum()
    side = min(8.8, 2.6 + 0.22 * len(confusion))
    repeated = result.predictions["sample"].duplicated().any()
    return Section(
        "Right and wrong calls",
        f"{right:,} of {calls:,} held-out calls were right."
        + (" A sample counts each time that it was tested." if repeated else ""),
        [
            Plot(
                "confusion",
                "Confusion matrix, shaded by the share of the true class.",
                partial(plots.draw_confusion, confusion=confusion),
                (side + 0.6, side),
            )
        ],
    )


def _top_genes(result: Evaluation) -> Section:
    top = result.top_genes.head(15)
    return Section(
        "Top genes",
        "The genes that ranked highest across the folds."
        if result.beats_chance
        else "Some genes rank first in any data. With no proven signal, these may be noise.",
        table=pd.DataFrame(
            {
                "Gene": top["gene"],
                "Median rank": top["median_rank"].round(),
                "Folds with it in the top 20": top["share_in_top_20"].map("{:.0%}".format),
            }
        ),
        help="Folds share most of their samples, so agreement among them is no replication.",
    )


def _all_scores(result: Evaluation) -> Section:
    positive, prevalence = result.setup.positive, result.options.prevalence
    about = "Each class in turn is the case, against all the others, and the scores are averaged."
    if positive:
        where = f"a prevalence of {prevalence:g}" if prevalence else "these samples' prevalence"
        about = f'A case is "{positive}". Predictive values and the Brier score hold at {where}.'
    rows = [
        (name, worded(result.headline, key), meaning) for key, (name, meaning) in METRICS.items()
    ]
    return Section(
        "All scores", about, table=pd.DataFrame(rows, columns=["Score", "Value (95%)", "Meaning"])
    )
