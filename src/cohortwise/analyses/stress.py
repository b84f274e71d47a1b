"""How scores hold up as the test samples are degraded."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from cohortwise.analyses.splitting import Design
from cohortwise.model.failures import failure_notes
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.stats.degradation import LEVELS, Degradation
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.validation.classification import CrossValidation, Name, Stressed, Trial
from cohortwise.validation.comparison import Scoreboard, flattened

ALL_GENES, REDUCED = "all genes", "without differential genes"

_FALSE_ALARMS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Stress:
    """By gene set, arm and level (0 is the native data): the scores, and the mean ROC curves.

    ``p_versus_first`` compares an arm with the first one, at the same level.
    """

    scores: pd.DataFrame
    curves: pd.DataFrame
    notes: list[str]


def degradation(options: EvaluateOptions) -> Degradation | None:
    if not (options.stress or options.without_differential):
        return None
    amounts = options.stress_noise, options.stress_erased, options.stress_replaced
    return Degradation(*amounts, options.stress_sd)


def stress_test(
    trial: Trial, run: CrossValidation, design: Design, scoring: Scoring, options: EvaluateOptions
) -> Stress:
    """Tabulate a run, and on request repeat it without the differentially expressed genes."""
    runs, notes = {ALL_GENES: run}, []
    if options.without_differential:
        cut_offs = options.differential_fdr, options.differential_log2_fold
        recipe = replace(
            trial.recipe, arms=tuple(trial.stressed_arms), without_differential=cut_offs
        )
        runs[REDUCED] = replace(trial, recipe=recipe, adapt=False).run(
            design.splits, "Without differential genes", options
        )
        notes = failure_notes(runs[REDUCED].failures, f"Failed {REDUCED}, and left out there")
    rows, curves = [], []
    for genes, source in runs.items():
        arms = [arm for arm in trial.stressed_arms if arm not in source.failures]
        names: dict[tuple[int, int], Name] = {
            (position, level): Stressed(arm, level) if level else arm
            for level in (0, *LEVELS)
            for position, arm in enumerate(arms)
        }
        held_out = {name: source.held_out[name] for name in names.values()}
        board = Scoreboard(held_out, scoring, design.overlap)
        for (position, level), name in names.items():
            row = {"genes": genes, "arm": str(arms[position]), "level": level}
            others = {"native": names[position, 0], "first": names[0, level]}
            tests = {
                f"{metric}_p_versus_{versus}": np.nan
                if other == name
                else (board.metrics[name][metric] - board.metrics[other][metric]).p_value()
                for metric in ("auc", "accuracy")
                for versus, other in others.items()
            }
            rows.append(row | flattened(board.intervals[name]) | tests)
            curves.append(pd.DataFrame(row | _mean_roc(held_out[name], scoring)))
    return Stress(pd.DataFrame(rows), pd.concat(curves, ignore_index=True), notes)


def _mean_roc(held_out: HeldOut, scoring: Scoring) -> dict[str, np.ndarray]:
    """Sensitivity at each false-alarm rate, averaged over the folds, as the AUC is."""
    classes = np.unique(held_out.truth) if scoring.positive is None else [scoring.positive]
    hits = []
    for code in classes:
        is_case, chances = held_out.truth == code, held_out.probabilities[:, code]
        folds = [held_out.fold == fold for fold in np.unique(held_out.fold)]
        mixed = [own for own in folds if 0 < is_case[own].mean() < 1]
        for own in mixed or [np.ones_like(is_case)]:
            hits.append(np.interp(_FALSE_ALARMS, *roc_curve(is_case[own], chances[own])[:2]))
    return {"false_alarms": _FALSE_ALARMS, "sensitivity": np.mean(hits, axis=0)}
