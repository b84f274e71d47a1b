"""``annotate``: fill in missing labels, and catch wrong ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.analyses.annotate import sex
from cohortwise.analyses.annotate.accuracy import Accuracy
from cohortwise.analyses.annotate.calls import make_calls
from cohortwise.analyses.annotate.description import MarkerSearch, map_samples
from cohortwise.analyses.annotate.features import Table, gather_tables
from cohortwise.analyses.annotate.hierarchy import Hierarchy
from cohortwise.analyses.annotate.labels import Labels, code_labels, given_values
from cohortwise.analyses.annotate.learning import learn
from cohortwise.analyses.annotate.result import Annotation, LabelAnnotation
from cohortwise.analyses.confounding import telling_columns
from cohortwise.analyses.loading import load
from cohortwise.analyses.merged_cohorts import merge_notes
from cohortwise.analyses.selection import apply_where, without_values
from cohortwise.analyses.synthetic_rows import real_samples
from cohortwise.arrays import Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.wording import counted, some


def annotate(cohort: Any, label: str | list[str] | None = None, **given: Any) -> Annotation:
    """Learn from the labelled samples, and give every sample a call and a status.

    Parameters
    ----------
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    label
        One or more columns of the sample sheet. ``sex`` need not be one, if XIST or Y genes
        are measured.
    given
        Any option of ``cohortwise annotate``, with underscores for hyphens. ``hierarchy`` also
        takes a dict from class to group, and ``features`` cohorts and DataFrames.
    """
    cohort, options = load(cohort, AnnotateOptions, {"label": label, **given})
    cohort = real_samples(apply_where(cohort, options.where))
    tables, cohort = gather_tables(cohort, options)
    notes, ids = [*cohort.notes, *merge_notes(cohort, options.study)], cohort.samples.index
    blank = np.all([_without_values(table) for table in tables], axis=0)
    if blank.any():
        notes.append(f"{counted(blank.sum(), 'sample')} without values: {some(ids[blank])}.")
    markers = None
    if any(map(sex.is_sex, options.label)) and not options.features_only:
        markers, marker_notes = sex.call_sex(cohort)
        notes += marker_notes

    # Whatever can be refused is refused before the long work starts.
    columns = {name: _column(cohort, name, blank, markers, options) for name in options.label}
    learnable = [labels for labels in columns.values() if isinstance(labels, Labels)]
    hierarchy = Hierarchy(options.hierarchy)
    hierarchy.check_applies([name for labels in learnable for name in labels.classes])
    searches = {labels.name: MarkerSearch.of(tables, labels, options) for labels in learnable}
    inputs = cohort.provenance["inputs"] | hierarchy.inputs

    found = {}
    for name, column in columns.items():
        if isinstance(column, LabelAnnotation):
            found[name] = column
            notes.append(
                f'"{name}" has too few labels to learn from, and is called from XIST and Y genes. '
                "Its probability is the share of their signal on one side, and is not calibrated."
            )
            continue
        groups, group_notes = hierarchy.groups(name, column.classes)
        found[name], learning_notes = _learnt(tables, searches[name], groups, blank, options)
        if not options.study:
            found[name] = replace(found[name], confounding=_confounding(cohort, column))
        notes += [*column.notes, *group_notes, *learning_notes]
        if known := searches[name].known:
            notes, inputs = notes + known.notes, inputs | known.inputs
        if markers is not None and sex.is_sex(name):
            calls = sex.with_second_opinion(found[name].calls, markers)
            found[name] = replace(found[name], calls=calls)
    tsne = None
    if options.tsne and learnable:
        with progress.task("Mapping the samples"):
            tsne, map_notes = map_samples(tables, ids, blank, options)
        notes += map_notes
    return Annotation(
        notes=tuple(dict.fromkeys(notes)),
        options=options,
        inputs=inputs,
        labels=found,
        sex_markers=markers,
        tsne=tsne,
    )


def _confounding(cohort: Cohort, labels: Labels) -> tuple[str, ...]:
    labelled = Cohort(cohort.samples[[]], cohort.samples, cohort.scale).subset(labels.codes >= 0)
    return tuple(
        f'"{name}" alone tells the label with a balanced accuracy of {score:.2f}, so these calls '
        f"may rest on where a sample came from. Give --study {name}."
        for name, score in telling_columns(labelled, labels.name, None).items()
    )


def _without_values(table: Table) -> Mask:
    values = pd.DataFrame(table.values, copy=False)
    return without_values(Cohort(values, values[[]], table.scale))


def _column(
    cohort: Cohort, name: str, blank: Mask, markers: pd.DataFrame | None, options: AnnotateOptions
) -> Labels | LabelAnnotation:
    """A column that can be learnt, or else the sex as its markers call it."""
    try:
        return code_labels(cohort, name, blank, options)
    except InputError as error:
        if not sex.is_sex(name):
            raise
        if markers is None:
            raise InputError(
                f"{error} Nor can sex be called without labels: that takes XIST or Y genes, by "
                "symbol, Ensembl or Entrez id (for probes, give --gene-map), among a thousand "
                "genes or in samples of both sexes."
            ) from None
        for other in filter(None, (options.group, options.study)):
            cohort.column(other)  # a misspelt column is no lack of labels
        given = pd.Series(np.nan, cohort.samples.index, dtype="str")
        if name.strip().casefold() in [str(column).casefold() for column in cohort.samples]:
            given = given_values(cohort, name)[0]
        if sex.spellings(given) is None:
            raise
        return LabelAnnotation(sex.calls_from_markers(given, markers))


def _learnt(
    tables: list[Table],
    search: MarkerSearch,
    groups: list[str] | None,
    blank: Mask,
    options: AnnotateOptions,
) -> tuple[LabelAnnotation, list[str]]:
    learnt = learn(tables, search.labels, options)
    accuracy = Accuracy.of(search.labels, learnt, groups)
    markers, caught = search.markers(options.markers), None
    if len(learnt.if_left_out):
        caught = float((1 - learnt.if_left_out < options.min_probability).mean())
    return LabelAnnotation(
        make_calls(
            search.labels,
            learnt,
            options,
            groups=groups,
            blank=blank,
            beats_chance=accuracy.beats_chance,
        ),
        accuracy,
        caught,
        markers,
        search.enrichment(markers),
        search.clustering(markers),
    ), learnt.notes
