"""``evaluate``: how well can this label be predicted?"""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.confounding import confounding_notes
from cohortwise.analyses.evaluation import Evaluation
from cohortwise.analyses.external import check_coverage, with_test_cohort
from cohortwise.analyses.feasibility import check_feasible
from cohortwise.analyses.loading import parse
from cohortwise.analyses.merged_cohorts import fitted_corrections
from cohortwise.analyses.selection import Task, make_task
from cohortwise.analyses.setup import Setup
from cohortwise.analyses.splitting import Design, make_design
from cohortwise.analyses.stress import degradation, stress_test
from cohortwise.analyses.studies import study_table
from cohortwise.errors import InputError
from cohortwise.io.examples import example
from cohortwise.io.reading import read
from cohortwise.io.scale import without_negatives
from cohortwise.model.failures import failure_notes
from cohortwise.model.recipe import Recipe, make_recipe
from cohortwise.options.base import with_files
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.options.predict import MIN_COVERAGE
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.stats.splits import shuffle_labels
from cohortwise.validation.classification import (
    HEADLINE,
    CrossValidation,
    Name,
    Stressed,
    Trial,
    headline_only,
    score_relabelled,
)
from cohortwise.validation.comparison import Scoreboard, flattened
from cohortwise.validation.runner import run_folds


def evaluate(cohort: Any, label: str | None = None, **given: Any) -> Evaluation:
    """Cross-validate the whole pipeline, from raw values to calibrated calls.

    Parameters
    ----------
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    label
        The column of the sample sheet to predict.
    given
        Any option of ``cohortwise evaluate``, with underscores for hyphens. ``classifier`` also
        takes scikit-learn classifiers, and ``test`` a cohort.
    """
    options, reading = parse(EvaluateOptions, {"label": label, **given})
    task = make_task(without_negatives(read(cohort, **reading)), options, options.covariates)
    recipe = make_recipe(options, task.cohort.scale, task.samples.values.shape[1])
    training = task
    if options.test is None:
        design = make_design(task, options, options.seed)
    else:
        reading |= {"samples": options.test_samples, "known_genes": list(task.cohort.expression)}
        task, design = with_test_cohort(task, read(options.test, **reading), options)
    notes = [*design.about_auc, *check_feasible(task, recipe, [s.train for s in design.splits])]

    mixes_studies = not (design.tests_new_studies or options.test_study)
    recipe = replace(recipe, for_new_studies=design.tests_new_studies)
    trial = Trial(task.samples, recipe, design.tests_new_studies, degradation(options))
    run = trial.run(design.splits, "Cross-validating", options)
    if options.test is not None:
        notes.append(_test_coverage(task, run))
    scoring = Scoring(task.samples.positive, options.prevalence, equal_folds=design.by_study)
    native: dict[Name, HeldOut] = {
        name: rows for name, rows in run.held_out.items() if not isinstance(name, Stressed)
    }
    board = Scoreboard(native, scoring, design.overlap)
    headline = flattened(board.intervals[HEADLINE])
    chosen = Counter(run.chosen)
    predictions = _predictions(task, design, run)
    permutation_p = None
    if options.permutations:
        null = _shuffled_aucs(
            task, headline_only(recipe, run), design, scoring=scoring, options=options
        )
        permutation_p = float((1 + (null >= headline["auc"] - 1e-12).sum()) / (1 + len(null)))
    notes += [*run.notes, *failure_notes(run.failures, "Failed, and left out of the scores")]
    studies, more = study_table(task, recipe, run, options) if design.by_study else (None, [])
    stress = stress_test(trial, run, design, scoring, options) if trial.stress else None
    return Evaluation(
        notes=(*task.cohort.notes, *design.notes, *notes, *more, *(stress.notes if stress else [])),
        options=options,
        inputs=task.cohort.provenance.get("inputs", {}),
        setup=Setup.of(training, recipe),
        validation=design.description,
        headline=headline,
        scores=board.scores(),
        predictions=predictions,
        confusion=pd.crosstab(predictions["true"], predictions["predicted"]).reindex(
            index=task.classes, columns=task.classes, fill_value=0
        ),
        top_genes=_top_genes(task, run),
        augmentation=board.augmentation(recipe),
        genes_enough=board.genes_enough(chosen.most_common(1)[0][0]),
        expression_adds=board.expression_adds(),
        chosen={str(arm): count for arm, count in chosen.most_common()},
        representations=dict(Counter(run.representations).most_common()),
        permutation_p=permutation_p,
        confounding=confounding_notes(task, recipe, options.study) if mixes_studies else [],
        corrected_in_merging=bool(fitted_corrections(task.cohort)),
        studies=studies,
        stress=stress,
        failures={str(arm): reason for arm, reason in run.failures.items()},
    )


def demo(**given: Any) -> Evaluation:
    """Evaluate oestrogen receptor status in the bundled breast tumour arrays."""
    return evaluate(example("breast-array"), **{"label": "er"} | with_files(given))


def _predictions(task: Task, design: Design, run: CrossValidation) -> pd.DataFrame:
    held_out, classes = run.held_out[HEADLINE], np.array(task.classes, dtype=object)
    table = pd.DataFrame(
        {
            "sample": task.cohort.samples.index[run.rows],
            "fold": np.array(design.names, dtype=object)[held_out.fold],
            "true": classes[held_out.truth],
            "predicted": classes[held_out.predicted],
            **{f"p_{name}": held_out.probabilities[:, code] for code, name in enumerate(classes)},
        }
    )
    return table.iloc[np.argsort(run.rows, kind="stable")].reset_index(drop=True)


def _top_genes(task: Task, run: CrossValidation) -> pd.DataFrame:
    """The headline's genes by their median rank over the folds."""
    used = np.unique(np.concatenate(run.genes))
    unranked = max(map(len, run.genes)) + 1
    ranks = np.full((len(run.genes), len(used)), unranked)
    for fold, genes in enumerate(run.genes):
        ranks[fold, np.searchsorted(used, genes)] = np.arange(1, len(genes) + 1)
    typical = np.median(ranks, axis=0)
    table = pd.DataFrame(
        {
            "gene": task.cohort.expression.columns[used],
            "median_rank": np.where(typical < unranked, typical, np.nan),
            "share_of_folds": (ranks < unranked).mean(axis=0),
            "share_in_top_20": (ranks <= min(20, unranked - 1)).mean(axis=0),
        }
    )
    return table.iloc[np.lexsort((ranks.mean(axis=0), typical))].reset_index(drop=True)


def _test_coverage(task: Task, run: CrossValidation) -> str:
    [genes] = run.genes
    measured = np.isfinite(task.samples.values[np.ix_(run.rows, genes)]).any(axis=0)
    check_coverage(measured, list(task.cohort.expression.columns[genes]), MIN_COVERAGE)
    return f"The test cohort holds {measured.sum():,} of the model's {len(genes):,} genes."


def _shuffled_aucs(
    task: Task, recipe: Recipe, design: Design, *, scoring: Scoring, options: EvaluateOptions
) -> np.ndarray:
    samples, rng = task.samples, np.random.default_rng([options.seed, 1])
    relabelled = []
    for _ in range(options.permutations):
        labels = shuffle_labels(samples.labels, samples.patients, samples.studies, rng)
        if options.test is None:  # folds are stratified, so they follow the labels
            shuffled = replace(task, samples=replace(samples, labels=labels))
            design = make_design(shuffled, options, options.seed)
        relabelled.append((labels, design.splits))
    if all(np.array_equal(labels, samples.labels) for labels, _ in relabelled):
        raise InputError("The label is the same throughout each study, so it cannot be permuted.")
    runs = run_folds(
        partial(score_relabelled, samples, recipe, scoring), relabelled, "Shuffling labels", options
    )
    return np.concatenate([run["auc"] for run in runs])
