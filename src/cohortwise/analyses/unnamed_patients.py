"""Repeated patients that no heading names, found by how their samples behave.

A column, or a part of the ids, behaves as patients do if it makes small groups of one class whose
members resemble each other. Split over folds, each would be recognised by the others of its group,
and pure noise would score perfectly.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from cohortwise.arrays import Integers
from cohortwise.cohort import Cohort
from cohortwise.options.reading import UNLOGGED
from cohortwise.stats.relatedness import joined_by, nearest_in_class
from cohortwise.stats.splits import FEWEST_PATIENTS

_FEWEST_GROUPS, _LARGEST_GROUP, _SHARE_OF_ONE_CLASS = 6, 20, 0.8
_MOST_PARTS = 5
# At punctuation, and within P3T1, though not before a unit as in 24h
_PARTS = re.compile(r"[-_. ,/]+|(?<=\d)(?=[A-Za-z]+\d)")
_NUMBERING = r"(?i)(p|pt|pat|patient|s|subj|subject|m|mouse|donor|id|no)?\d+"


def unnamed_patients(
    cohort: Cohort, patients: Integers, labels: Integers, study: str | None
) -> tuple[Integers, str]:
    """The patients, joined further by whatever behaves as patients do; and what that is, if any."""
    if not labels.any():  # with one class, any prefix of the ids would seem to go with it
        return patients, ""
    values, nearest, found = cohort.expression.to_numpy(), None, ""
    for source, keys in _candidates(cohort, study):
        joined = joined_by(patients, keys)
        if joined.max() == patients.max() or not _are_small_and_of_one_class(joined, labels):
            continue
        if _is_condition(keys, labels):
            continue
        if nearest is None:
            nearest = nearest_in_class(values, labels, patients, unlogged=cohort.scale in UNLOGGED)
        if _keep_together(joined, patients, labels, nearest):
            # The search goes on, since replicates lie within biopsies, and those within patients.
            patients, nearest, found = joined, None, source
    return patients, found


def inferred_note(patients: Integers, source: str) -> str:
    return (
        f"Samples that share {source} go with one class and resemble each other, so they count as "
        f"one patient: {len(patients):,} samples, {patients.max() + 1:,} patients. If that is "
        "wrong, name the patients with --group, or give --group none."
    )


def _candidates(cohort: Cohort, study: str | None) -> Iterator[tuple[str, pd.Series]]:
    """Columns of ids, and each run of parts of the sample ids or of a column such as a title."""
    texts = {"their id": cohort.samples.index.to_series().astype("str")}
    for name, column in cohort.samples.items():
        n_values = column.nunique()
        if str(name).casefold() == (study or "").casefold() or n_values < _FEWEST_GROUPS:
            continue
        if n_values < column.count():
            keys = cohort.categories(name)
            if keys.dropna().str.contains(r"\d").mean() >= 0.5:  # ids have digits; tissues do not
                yield f'a value of "{name}"', keys
        elif not pd.api.types.is_numeric_dtype(column):
            texts[f'"{name}"'] = cohort.categories(name)
    for name, text in texts.items():
        parts = [part for _, part in _parts(text).items()][:_MOST_PARTS]
        for start in range(len(parts)):
            for keys in accumulate(parts[start:], lambda run, part: run + "_" + part):
                if _FEWEST_GROUPS <= keys.nunique() < keys.count():
                    yield f'a part of {name} (such as "{keys.dropna().iloc[0]}")', keys


def _parts(texts: pd.Series) -> pd.DataFrame:
    return texts.str.split(_PARTS, n=_MOST_PARTS, expand=True).astype("str")


def _is_condition(keys: pd.Series, labels: Integers) -> bool:
    """Whether a part cuts across the classes, as the time in WT_24h does, and is no numbering."""
    for _, part in _parts(keys).items():
        classes = pd.Series(labels).groupby(part.to_numpy()).nunique()
        if (
            len(classes) > 1
            and (classes > 1).mean() > 0.5
            and not classes.index.str.fullmatch(_NUMBERING).all()
        ):
            return True
    return False


def _are_small_and_of_one_class(groups: Integers, labels: Integers) -> bool:
    sizes = np.bincount(groups)
    pairs = np.unique(np.column_stack([groups, labels]), axis=0)
    of_one_class = np.bincount(pairs[:, 0])[sizes > 1] == 1
    # Where one class holds nearly everyone, any small group is of one class.
    shares = np.bincount(labels) / len(labels)
    by_chance = (shares ** sizes[sizes > 1, None]).sum(axis=1).mean()
    return bool(
        of_one_class.sum() >= max(_FEWEST_GROUPS, _SHARE_OF_ONE_CLASS * len(of_one_class))
        and bdtrc(of_one_class.sum() - 1, len(of_one_class), min(by_chance, 1)) < 0.01
        and np.bincount(pairs[:, 1]).min() >= FEWEST_PATIENTS
        and np.median(sizes[groups]) <= _LARGEST_GROUP
    )


def _keep_together(groups: Integers, known: Integers, labels: Integers, nearest: Integers) -> bool:
    """Whether far more patients have their nearest neighbour in their group than chance gives."""
    # One sample speaks for each known patient, whose others would only repeat it.
    first, second = nearest[np.unique(known[nearest[:, 0]], return_index=True)[1]].T
    own = np.bincount(known)[known[first]]
    classmates = (np.bincount(labels)[labels[first]] - own).clip(min=1)
    chances = ((np.bincount(groups)[groups[first]] - own) / classmates).clip(max=1)
    hits, n_tried = (groups[first] == groups[second]).sum(), (chances > 0).sum()
    if hits < max(n_tried / 4, 2 * chances.sum(), 2):
        return False
    # Neighbours are often mutual, so two hits count as one.
    return bool(bdtrc(hits // 2 - 1, n_tried // 2, chances.sum() / n_tried) < 0.01)
