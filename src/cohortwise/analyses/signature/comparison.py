"""What is compared with what: the contrasts, the independent units, and the design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from cohortwise.analyses.selection import Task, find_category
from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.model.clinical import ClinicalCoding
from cohortwise.model.samples import Samples
from cohortwise.options.signature import SignatureOptions
from cohortwise.stats.design import class_indicators
from cohortwise.stats.moments import gene_means
from cohortwise.stats.splits import FEWEST_PATIENTS

Replicates: TypeAlias = Literal["paired", "merge", "independent"]


class Confounded(InputError):
    """The classes cannot be told from what is adjusted for."""


@dataclass(frozen=True)
class Contrast:
    """A class against another, or against the average of the others when ``control`` is None."""

    name: str
    case: int
    control: int | None

    def weights(self, present: Integers) -> Floats | None:
        """On the means of the classes that are present; None when a side is absent."""
        is_case = present == self.case
        is_control = ~is_case if self.control is None else present == self.control
        if not (is_case.any() and is_control.any()):
            return None
        return is_case - is_control / is_control.sum()


@dataclass(frozen=True, eq=False)
class Units:
    """Profiles that count as replicates. ``design`` starts with one column for each class."""

    values: Floats
    labels: Integers
    design: Floats


@dataclass(frozen=True, eq=False)
class Comparison:
    """The tests to make, settled once so that every fold makes the same ones.

    ``adjusted_for`` names the covariates, and the study where there are several.
    """

    contrasts: tuple[Contrast, ...]
    replicates: Replicates
    adjusted_for: tuple[str, ...]

    def units(self, samples: Samples, *, counts: bool) -> Units:
        """Merge each patient's samples of a class, by summing counts or averaging other values."""
        groups = _groups(samples, self.replicates)
        firsts = np.array([rows[0] for rows in groups], dtype=int)
        values, labels = samples.values[firsts], samples.labels[firsts]
        if len(np.unique(labels)) < 2:
            raise Confounded(
                "No patient has samples of two classes. Leave out --replicates paired."
            )
        coded = ClinicalCoding.fit(samples.clinical).transform(samples.clinical)
        coded = np.hstack([coded, class_indicators(samples.studies)])
        nuisance = coded[firsts]
        for unit, rows in enumerate(groups):
            if len(rows) > 1:
                values[unit] = gene_means(samples.values[rows]) * (len(rows) if counts else 1)
                nuisance[unit] = coded[rows].mean(axis=0)
        blocks = samples.patients[firsts] if self.replicates == "paired" else np.zeros_like(labels)
        patients = class_indicators(blocks)
        # Patients go last, where the solver can eliminate them cheaply.
        columns = [class_indicators(labels), _independent(nuisance, patients), patients[:, 1:]]
        design = np.hstack(columns)
        if np.linalg.matrix_rank(design) < design.shape[1] or len(design) <= design.shape[1]:
            names = [*self.adjusted_for, *(["the patient"] if self.replicates == "paired" else [])]
            others = " and ".join(names) or "single patients"
            raise Confounded(
                f"The classes cannot be told apart from {others}: they are confounded, or there "
                "are too few samples to adjust for so much. "
                "Adjust for less, or select samples in which the classes cut across it."
            )
        return Units(values, labels, design)


def make_comparison(task: Task, options: SignatureOptions) -> tuple[Comparison, list[str]]:
    """The comparison that the options ask for, and notes on what was inferred."""
    replicates, notes = _replicates(task.samples, options.replicates)
    adjusted_for = list(options.covariates)
    if options.study and len(task.studies) > 1 and options.study not in adjusted_for:
        adjusted_for.append(options.study)
        notes.append(f'The tests of differential expression are adjusted for "{options.study}".')
    return Comparison(_contrasts(task, options), replicates, tuple(adjusted_for)), notes


def _contrasts(task: Task, options: SignatureOptions) -> tuple[Contrast, ...]:
    classes = task.classes
    case, control = (
        None if name is None else classes.index(find_category(name, classes, f"{flag} {name}"))
        for flag, name in (("--positive", options.positive), ("--reference", options.reference))
    )
    if case is not None and case == control:
        raise InputError("--positive and --reference name the same class.")
    if task.samples.positive is not None:
        case, control = task.samples.positive, 1 - task.samples.positive
    against = "the rest" if control is None else classes[control]
    cases = range(len(classes)) if case is None else [case]
    return tuple(Contrast(f"{classes[c]} vs {against}", c, control) for c in cases if c != control)


def _replicates(samples: Samples, asked: str) -> tuple[Replicates, list[str]]:
    n_samples, n_patients = len(samples.labels), len(np.unique(samples.patients))
    if n_patients == n_samples:
        if asked == "paired":
            raise InputError("--replicates paired needs --group to name each sample's patient.")
        return "independent", []
    if asked == "independent":
        return "independent", [
            f"{n_samples} samples of {n_patients} patients are tested as if they were unrelated, "
            "as asked, so p-values may be too small."
        ]
    holds = pd.crosstab(samples.patients, samples.labels).to_numpy() > 0
    spans = holds.sum(axis=1) > 1
    enough = max(FEWEST_PATIENTS, holds.sum(axis=0).min() / 2)
    paired = asked == "paired" or (asked == "auto" and holds[spans].sum(axis=0).min() >= enough)
    replicates: Replicates = "paired" if paired else "merge"
    sizes = [len(rows) for rows in _groups(samples, replicates)]
    notes = []
    if paired:
        notes.append(f"Classes are compared within the {spans.sum()} patients who have several.")
    if merged := sum(size > 1 for size in sizes):
        notes.append(
            f"For the tests, a patient's samples of one class are merged into one ({merged} times)."
        )
    if unused := n_samples - sum(sizes):
        why = "of patients with one class" if paired else "whose patient also has a rarer class"
        notes.append(f"The tests leave out {unused} samples {why}; see --replicates.")
    return replicates, notes


def _groups(samples: Samples, replicates: Replicates) -> Sequence[Integers]:
    """The rows of each unit."""
    if replicates == "independent":
        return list(np.arange(len(samples.labels))[:, None])
    sizes = np.bincount(samples.labels)
    groups = []
    for patient in np.unique(samples.patients):
        rows = np.flatnonzero(samples.patients == patient)
        labels = np.unique(samples.labels[rows])
        if replicates == "merge":
            labels = labels[[sizes[labels].argmin()]]
        if replicates == "merge" or len(labels) > 1:
            groups += [rows[samples.labels[rows] == label] for label in labels]
    return groups


def _independent(columns: Floats, given: Floats) -> Floats:
    """The columns that follow neither from the given indicators nor from earlier columns."""
    remainders = columns - given @ ((given.T @ columns) / given.sum(axis=0)[:, None])
    kept = []
    for position, remainder in enumerate(remainders.T):
        if (norm := np.linalg.norm(remainder)) > 1e-8:
            kept.append(position)
            remainders -= np.outer(remainder, remainder @ remainders / norm**2)
    return columns[:, kept]
