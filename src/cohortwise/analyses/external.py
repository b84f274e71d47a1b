"""Lining up another cohort with the one that a model is trained on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.analyses.patients import find_patients
from cohortwise.analyses.selection import Task, apply_where, clinical_sheet, labelled
from cohortwise.analyses.splitting import Design
from cohortwise.arrays import Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.identifiers import match_genes
from cohortwise.io.scale import without_negatives
from cohortwise.model.clinical import ClinicalCoding
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.stats.relatedness import joined_by
from cohortwise.stats.splits import Split


def comparable(new: Scale, trained: Scale) -> bool:
    """Whether values of one scale can be read as values of the other."""
    return (new in UNLOGGED) == (trained in UNLOGGED)


def onto_scale(cohort: Cohort, trained: Scale) -> Cohort:
    """Take or undo logs as the training data need, each sample on its own."""
    cohort = without_negatives(cohort)
    if cohort.scale == trained:
        return cohort
    difference = (
        f"The model learnt from the {trained} scale, and the new values are {cohort.scale}."
    )
    if comparable(cohort.scale, trained):
        return cohort.noting(f"{difference} Check that they were processed alike.")
    values = cohort.expression
    if trained in UNLOGGED:
        converted = replace(cohort, expression=2 ** values.clip(upper=100), scale="linear")
        return converted.noting(f"{difference} They are taken as log2 values, and unlogged.")
    if cohort.scale == "counts":
        totals = values.sum(axis=1)
        values = values.div(totals.where(totals > 0) / 1e6, axis=0)
    converted = replace(cohort, expression=np.log2(values + 1), scale="log")
    return converted.noting(f"{difference} They are logged, counts as counts per million.")


def check_coverage(measured: Mask, genes: list[str], least: float) -> None:
    """Refuse data that hold too few of a model's genes."""
    if measured.mean() < least or not measured.any():
        absent = ", ".join([gene for gene, m in zip(genes, measured, strict=True) if not m][:5])
        raise InputError(
            f"The new data hold {measured.sum():,} of the model's {len(genes):,} genes "
            f"({measured.mean():.0%}), and {least:.0%} are needed. Absent, for example: {absent}. "
            "Check the identifiers, or give --shared-with NEW_FILE to train on the genes that "
            "both data sets have."
        )


def with_test_cohort(task: Task, test: Cohort, options: EvaluateOptions) -> tuple[Task, Design]:
    """Append a test cohort to a task, and return the one split that tests on it."""
    training, known = task.cohort, task.samples
    test = _selected_alike(test, options.where)
    if not comparable(test.scale, training.scale) and options.normalise != "ranks":
        test = test.noting(
            "predict takes values of another scale only with --adapt, so go by the adapted scores."
        )
    test = onto_scale(test, training.scale)
    mapping = training.provenance.get("gene_mapping", {})
    test = labelled(match_genes(test, list(training.expression), mapping), task.label)
    codes = {name.casefold(): code for code, name in enumerate(task.classes)}
    given = test.categories(task.label)
    labels = given.map(lambda name: task.classes.index(name) if name in task.classes else None)
    labels = labels.fillna(given.str.casefold().map(codes))
    if labels.isna().any():
        raise InputError(
            f'The test cohort has a class "{given[labels.isna()].iloc[0]}" that training lacks. '
            f"The training classes are: {', '.join(task.classes)}."
        )
    numeric = {name: pd.api.types.is_numeric_dtype(c) for name, c in known.clinical.items()}
    clinical = clinical_sheet(test, numeric)
    test = test.noting(*_check_covariates(known.clinical, clinical))
    both = Cohort(
        pd.concat([training.expression, test.expression]),
        pd.concat([training.samples, test.samples]),
        training.scale,
    )
    patients = joined_by(find_patients(both, options.group)[0], pd.Series(known.patients))
    train, tested = np.split(np.arange(len(patients)), [len(known.labels)])
    seen = np.isin(patients[tested], patients[train])
    if seen.all():
        raise InputError(
            "Every test sample has its profile or its patient among the training samples. "
            "If the cohorts only number their patients alike, make the ids differ."
        )
    notes = [f"Test cohort: {note}" for note in test.notes]
    if seen.any():
        notes.append(f"{seen.sum()} test samples are of training patients, and are not scored.")
    inputs = training.provenance.get("inputs", {}) | test.provenance.get("inputs", {})
    samples = replace(
        known,
        values=np.ascontiguousarray(both.expression.to_numpy()),
        labels=np.concatenate([known.labels, labels.to_numpy(dtype=int)]),
        patients=patients,
        studies=np.concatenate([known.studies, np.full(len(tested), known.studies.max() + 1)]),
        clinical=pd.concat([known.clinical, clinical]),
    )
    if len(np.unique(samples.labels[tested[~seen]])) < 2:
        raise InputError("The test cohort holds only one class. Use predict to score its samples.")
    both = replace(both, notes=training.notes, provenance={"inputs": inputs})
    design = Design(
        [Split(train, tested[~seen], options.seed)],
        ["test"],
        f"a separate test cohort of {(~seen).sum()} samples",
        tests_new_studies=True,
        notes=tuple(notes),
    )
    return replace(task, cohort=both, samples=samples), design


def _selected_alike(test: Cohort, rules: tuple[str, ...]) -> Cohort:
    """Apply the rules of --where, but for those that name no column of it or leave no sample."""
    for rule in rules:
        try:
            test = apply_where(test, [rule], checked=True)
        except InputError as reason:
            test = test.noting(f"{rule} is not applied. {reason}")
    return test


def _check_covariates(training: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """Blank covariates would weaken the clinical model, and so flatter what expression adds."""
    coding = ClinicalCoding.fit(training)
    for name, count in coding.count_unknown(test).items():
        if count > len(test) / 2:
            raise InputError(
                f'{count} of {len(test)} test samples have no "{name}" like those of training. '
                "Code it alike in both cohorts, or leave it out of --covariates."
            )
    return coding.unknowns(test)
