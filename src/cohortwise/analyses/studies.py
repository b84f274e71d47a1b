"""Each study's score when it was held out, beside its score within itself."""

import numpy as np
import pandas as pd

from cohortwise.analyses.selection import Task
from cohortwise.arrays import Mask
from cohortwise.model.failures import CannotFit, failure_notes
from cohortwise.model.recipe import Recipe
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.stats.intervals import intervals, jackknife
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.stats.splits import FEWEST_PATIENTS, Split, k_fold, patients_per_class
from cohortwise.validation.classification import (
    ADAPTED,
    HEADLINE,
    CrossValidation,
    Trial,
    headline_only,
)
from cohortwise.validation.comparison import flattened

FROZEN, WITHIN = "held out", "within study"
_FOLDS_WITHIN = 5


def study_table(
    task: Task, recipe: Recipe, run: CrossValidation, options: EvaluateOptions
) -> tuple[pd.DataFrame, list[str]]:
    """One row for each study and way to test on it: held out, adapted, and within itself; notes."""
    samples, notes = task.samples, []
    ways = {FROZEN: (run, HEADLINE), ADAPTED: (run, ADAPTED)}
    if splits := _splits_within(task, options.seed):
        trial = Trial(samples, headline_only(recipe, run))
        try:
            within = trial.run(splits, "Within each study", options)
        except CannotFit as error:
            notes.append(f"There are no scores within single studies. {error}")
        else:
            ways[WITHIN] = within, HEADLINE
            notes += failure_notes(within.failures, "Failed within single studies")
    scoring, rows = Scoring(samples.positive, options.prevalence), []
    for code, study in enumerate(task.studies):
        for way, (source, name) in ways.items():
            if (own := samples.studies[source.rows] == code).any():
                part = _part(source.held_out[name], own)
                overlap = 1 / max(len(np.unique(part.fold)), 2)
                found = intervals(jackknife(part, scoring, overlap), part, scoring)
                rows.append({"study": study, "n": own.sum(), "tested": way, **flattened(found)})
    return pd.DataFrame(rows), notes


def _splits_within(task: Task, seed: int) -> list[Split]:
    """Folds that train and test on one study, for each that has enough of two classes."""
    samples, rng, splits = task.samples, np.random.default_rng(seed), []
    for code in range(len(task.studies)):
        own = np.flatnonzero(samples.studies == code)
        sizes = np.sort(patients_per_class(samples.labels[own], samples.patients[own]))
        if len(sizes) > 1 and sizes[-2] >= FEWEST_PATIENTS:
            n_folds = min(_FOLDS_WITHIN, sizes[-2])
            for split in k_fold(samples.labels[own], samples.patients[own], n_folds, rng):
                splits.append(Split(own[split.train], own[split.test], split.seed))
    return splits


def _part(held_out: HeldOut, keep: Mask) -> HeldOut:
    return HeldOut(**{name: column[keep] for name, column in vars(held_out).items()})
