"""Stack the inputs into one cohort in which every sample has an id of its own."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortwise.analyses.merge import repeats
from cohortwise.analyses.merge.inputs import STUDY, Input
from cohortwise.analyses.merge.scales import common_scale
from cohortwise.arrays import Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.io.context import Reading
from cohortwise.io.merge_record import SAME_AS
from cohortwise.io.sheet_values import typed_sheet
from cohortwise.options.merge import MergeOptions
from cohortwise.wording import counted, some


@dataclass(frozen=True, eq=False)
class Joined:
    """The studies side by side on a log scale, before any correction.

    Attributes
    ----------
    label
        The column of classes, as the sheet spells it.
    kept
        Which of the inputs' samples are in the cohort.
    sources
        The name of each sample's input.
    repeats
        The pairs of samples that may be one, and what was done about each.
    """

    cohort: Cohort
    label: str | None
    kept: Mask
    sources: pd.Series
    repeats: pd.DataFrame


def join(inputs: list[Input], options: MergeOptions) -> Joined:
    """Stack inputs that have the same genes, and settle the samples that they repeat."""
    sizes = [len(i.cohort.samples) for i in inputs]
    sources = pd.Series(np.repeat([i.name for i in inputs], sizes))
    expression = pd.concat([i.cohort.expression for i in inputs])
    ids, reading = expression.index, Reading()
    sheet = typed_sheet(pd.concat([i.cohort.samples for i in inputs], ignore_index=True), reading)
    # Logarithms mixed with z-scores have no unit either.
    cohort = Cohort(expression.reset_index(drop=True), sheet, common_scale(inputs) or "zscore")
    label = _label(cohort, options.label, sources, reading)
    studies = cohort.categories(STUDY)
    parts = pd.MultiIndex.from_arrays([sources, studies]).factorize()[0]

    pairs = repeats.find_repeats(cohort, ids, parts)
    labels = cohort.categories(label) if label else pd.Series(np.nan, sheet.index)
    kept = np.ones(len(ids), dtype=bool)
    if options.repeats == "drop":
        kept = repeats.first_copies(pairs, parts, labels.notna().to_numpy())
    names = ids.to_numpy(dtype=object, copy=True)
    names[kept] = repeats.unique_ids(ids[kept].tolist(), studies[kept].tolist())
    if (renamed := names != ids).any():
        sheet = sheet.assign(listed_sample=ids)
        reading.note(
            f"Ids that several studies use got their study after them ({some(names[renamed], 2)}). "
            "They count as different samples unless repeats.csv lists them."
        )
    if (ties := _ties(pairs, sheet, sources, names, kept)).notna().any():
        sheet = sheet.assign(**{SAME_AS: ties})
    table = _describe(pairs, names, studies, labels, kept, parts)
    if n_disputed := table["labels_differ"].sum():
        reading.note(
            f'"{label}" differs within {counted(n_disputed, "pair")} of repeated samples. '
            "Check them in repeats.csv."
        )
    index = pd.Index(names, dtype="str", name="sample")
    cohort = replace(cohort, expression=expression.set_axis(index), samples=sheet.set_axis(index))
    cohort = cohort.subset(kept).noting(*reading.notes)
    return Joined(cohort, label, kept, sources.set_axis(index)[kept], table)


def _label(cohort: Cohort, asked: str | None, sources: pd.Series, reading: Reading) -> str | None:
    if not asked and not any(name.casefold() == "label" for name in cohort.samples):
        reading.note("Give --label to check whether the classes are spread over the studies.")
        return None
    column = cohort.column(asked or "label")
    if not asked:
        reading.note(f'"{column.name}" is checked against the studies; --label names another.')
    has_labels = column.notna().groupby(sources, sort=False).any()
    if not has_labels.all():
        reading.note(f'No sample of {some(has_labels.index[~has_labels])} has a "{column.name}".')
    return str(column.name)


def _ties(
    pairs: pd.DataFrame, sheet: pd.DataFrame, sources: pd.Series, names: np.ndarray, kept: Mask
) -> pd.Series:
    """For the kept samples that must share a fold, the name of the first of them."""
    if SAME_AS in sheet:  # an input was itself merged
        earlier = (
            sheet.index.to_series().groupby([sources, sheet[SAME_AS]]).transform("min").dropna()
        )
        pairs = pd.concat(
            [pairs, pd.DataFrame({"first": earlier.astype(int), "second": earlier.index})]
        )
    family = pd.Series(names)[kept].groupby(repeats.families(pairs, len(names))[kept])
    return family.transform("first").where(family.transform("size") > 1).astype("str")


def _describe(
    pairs: pd.DataFrame,
    names: np.ndarray,
    studies: pd.Series,
    labels: pd.Series,
    kept: Mask,
    parts: Integers,
) -> pd.DataFrame:
    first, second = pairs["first"].to_numpy(), pairs["second"].to_numpy()
    first, second = np.where(kept[first], [first, second], [second, first])
    classes, _ = pd.factorize(labels)
    one, other = classes[first], classes[second]
    table = pd.DataFrame(
        {
            "sample": names[first],
            STUDY: studies.to_numpy()[first],
            "twin": names[second],
            "twin_study": studies.to_numpy()[second],
            "evidence": pairs["evidence"],
            "labels_differ": (one != other) & (one >= 0) & (other >= 0),
            "action": np.where(kept[second], "kept in one fold", "twin dropped"),
        }
    )
    return table[parts[first] != parts[second]].reset_index(drop=True)
