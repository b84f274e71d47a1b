"""The report of ``annotate``."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from cohortwise.analyses.annotate.accuracy import Accuracy
from cohortwise.analyses.annotate.calls import STATUSES
from cohortwise.analyses.annotate.description import MARKER_FDR
from cohortwise.analyses.annotate.result import Annotation, LabelAnnotation
from cohortwise.report import annotation_plots as plots
from cohortwise.report.classifier_plots import draw_calibration, draw_confusion
from cohortwise.report.page import Page, Plot, Section, Tile
from cohortwise.report.signature_plots import draw_heat_map
from cohortwise.wording import counted, heading

_MOST_TO_REVIEW, _MOST_ROWS_DRAWN, _MARKERS_NAMED, _SETS_NAMED = 20, 40, 8, 3


def page(result: Annotation) -> Page:
    several, sections = len(result.labels) > 1, []
    for number, (name, own) in enumerate(result.labels.items(), start=1):
        for section in _sections(result, own):
            if several:  # a label's own name may not be fit for a file
                drawn = [replace(plot, name=f"{plot.name}_{number}") for plot in section.plots]
                section = replace(section, title=f"{name}: {section.title}", plots=drawn)
            sections.append(section)
    totals = result.annotations["status"].value_counts()
    named = ", ".join(f'"{name}"' for name in result.labels)
    return Page(
        title=f"Filling in and checking {named}",
        subtitle=f"{counted(len(result.annotations) // len(result.labels), 'sample')}. "
        "Every call is made by a model; annotations.csv has them all.",
        tiles=[Tile(status.capitalize(), f"{totals.get(status, 0):,}") for status in STATUSES],
        sections=sections,
        methods=_methods(result),
    )


def _sections(result: Annotation, own: LabelAnnotation) -> Iterator[Section]:
    if own.calls["given"].notna().any():
        yield _review(own)
    if own.calls["given"].isna().any():
        yield _missing(own)
    if result.sex_markers is not None and (own.accuracy is None or "by_markers" in own.calls):
        draw = partial(plots.draw_sex_markers, markers=result.sex_markers, calls=own.calls)
        yield Section(
            "XIST and Y genes",
            "Males lie at the upper left, and females at the lower right.",
            [Plot("sex_markers", "Each sample's markers, by its given label.", draw)],
            help="A sample with both may be a mixture of two people, or XXY. One with neither "
            "may have lost a chromosome, as tumours and cell lines often have.",
        )
    if own.accuracy is None:
        return
    yield _accuracy(own.accuracy)
    yield _errors(own, own.accuracy)
    if result.tsne is not None:
        draw = partial(plots.draw_map, places=result.tsne, calls=own.calls)
        caption = "Solid marks were given their label, and hollow ones were filled in."
        yield Section(
            "Map of the samples",
            plots=[Plot("tsne", caption, draw, (6.4, 6.2))],
            help="t-SNE keeps neighbours together, and sees no label. Distances between clusters "
            "mean little, and samples often cluster by study.",
        )
    if own.markers is not None:
        yield _markers(own, own.markers)
    if own.enrichment is not None:
        yield _gene_sets(own.enrichment)


def _headed(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    shown = table[[column for column in columns if column in table]]
    return shown.rename(columns=heading)


def _review(own: LabelAnnotation) -> Section:
    doubted = own.to_review()
    if doubted.empty:
        return Section("Look at these first", "Every given label is confirmed.")
    shown = doubted.head(_MOST_TO_REVIEW).reset_index(names="sample")
    return Section(
        "Look at these first",
        f"Given labels that are not confirmed: {len(doubted):,}. The most doubtful come first.",
        table=_headed(
            shown, "sample", "given", "predicted", "probability", "status", "reason", "study"
        ),
        help="No sample's own label, nor its patient's, had a part in its call. A suspected "
        "mislabel is a reason to check the record: an unusual or impure sample looks the same.",
    )


def _missing(own: LabelAnnotation) -> Section:
    calls = own.calls[own.calls["given"].isna()]
    outcomes = calls.assign(annotation=calls["annotation"].fillna(""))
    counts = outcomes.value_counts(["status", "annotation", "reason"]).reset_index(name="samples")
    return Section(
        "Samples without a label",
        table=_headed(counts.sort_values("status", kind="stable"), *counts),
    )


def _accuracy(accuracy: Accuracy) -> Section:
    drawn = []
    for column, by in ("true", "class"), ("study", "study"):
        if column in accuracy.predictions:
            table = accuracy.by(column)
            worst = table.groupby(by)["accuracy"].min().nsmallest(_MOST_ROWS_DRAWN).index
            which = "each" if len(worst) == table[by].nunique() else f"the {len(worst)} worst by"
            draw = partial(plots.draw_accuracy, table=table[table[by].isin(worst)], by=by)
            caption = f"Accuracy in {which} {by}, with its number of samples."
            drawn.append(Plot(f"accuracy_by_{by}", caption, draw, (4.4, 1.3 + 0.17 * len(worst))))
    scores = accuracy.scores
    bounds = zip(scores["accuracy_low"], scores["accuracy_high"], strict=True)
    scores = scores.assign(interval=[f"{low:.2f} to {high:.2f}" for low, high in bounds])
    columns = "validation", "level", "classifier", "samples", "accuracy", "interval"
    return Section(
        "How often it is right",
        plots=drawn,
        table=_headed(scores, *columns, "balanced_accuracy"),
        help="Accuracy is agreement with the given labels, wrong ones included. Folds mix the "
        "studies, so they flatter; one study out is what to expect of a new study, and can only "
        "test the classes that another study has. Calls come from the blend. Intervals are 95%.",
    )


def _errors(own: LabelAnnotation, accuracy: Accuracy) -> Section:
    confusion, how = accuracy.confusion(), accuracy.headline["validation"]
    side = min(max(3.6, 1.8 + 0.22 * len(confusion)), 12)
    calibration = partial(
        draw_calibration, predictions=accuracy.headline_predictions, positive=None, prevalence=None
    )
    finding = "No class was left out of training, so only distance guards against a new one."
    if own.novel_caught is not None:
        finding = (
            f"With each class left out of training in turn, {own.novel_caught:.0%} of its samples "
            "looked too new to be filled in."
        )
    draw = partial(draw_confusion, confusion=confusion)
    return Section(
        "Confusions and probabilities",
        finding,
        [
            Plot("confusion", f"Held-out calls ({how}).", draw, (side + 0.2, side)),
            Plot("calibration", f"Stated against observed accuracy ({how}).", calibration),
        ],
    )


def _markers(own: LabelAnnotation, markers: pd.DataFrame) -> Section:
    if own.clustering is None:
        return Section("Markers", "No gene is significantly raised in any class.")
    genes, classes = [*own.clustering.profiles], sorted(set(own.clustering.samples["class"]))
    draw = partial(draw_heat_map, clustering=own.clustering, genes=genes, classes=classes)
    size = 6.4, 2 + 0.125 * len(genes) + 0.05 * len(classes)
    first = markers.groupby("class").head(_MARKERS_NAMED).groupby("class")["gene"].agg(", ".join)
    return Section(
        "Markers",
        "The genes most raised in each class; markers.csv has more.",
        [Plot("markers", "The first markers of each class, clustered both ways.", draw, size)],
        _headed(first.reset_index(name="markers"), "class", "markers"),
        "These describe the labelled samples, and were chosen on them. Where a class comes from "
        "one study, a marker may be that study's.",
    )


def _gene_sets(enrichment: pd.DataFrame) -> Section:
    found = enrichment[enrichment["p_adjusted"] < MARKER_FDR]
    if found.empty:
        return Section("Gene sets", "No set is over-represented among any class's markers.")
    first = found.sort_values(["class", "p"]).groupby("class").head(_SETS_NAMED)
    return Section(
        "Gene sets",
        "The sets most over-represented among each class's markers; enrichment.csv has them all.",
        table=_headed(first, "class", "set", "description", "overlap", "set_size", "p_adjusted"),
    )


def _methods(result: Annotation) -> str:
    options, sentences = result.options, []
    if not (scores := result.scores).empty:
        classifiers = ", ".join(scores["classifier"].unique()[1:])
        sentences += [
            f"Labels were learnt by cohortwise's classifiers ({classifiers}), with normalisation "
            "and the choice of genes fitted on training samples only. Their held-out scores were "
            "blended into probabilities, for each fold on the other folds. A given label was "
            "suspected when, with its patient held out, the profile was at least "
            f"{options.suspect_odds:g} times likelier under the other classes, and half of "
            "the labels so listed were expected to be wrong. A call needed a "
            f"probability of {options.min_probability:g}, allowing for {options.novel_share:.0%} "
            "of unlabelled samples being of no labelled class. Markers were found by limma, at a "
            f"false discovery rate of {MARKER_FDR}."
        ]
    if result.sex_markers is not None:
        sentences.append("Sex was called from XIST and genes of the Y chromosome.")
    return " ".join(sentences)
