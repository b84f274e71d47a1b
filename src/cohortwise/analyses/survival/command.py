"""``survival``: who is at high risk, and how sure is that?"""

from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.loading import load
from cohortwise.analyses.splitting import Design
from cohortwise.analyses.survival import scores
from cohortwise.analyses.survival.folds import OutOfFold, cross_validate, make_folds, outcome_orders
from cohortwise.analyses.survival.follow_up import FEWEST_EVENTS, FollowUp, follow_up
from cohortwise.analyses.survival.hazards import hazard_table
from cohortwise.analyses.survival.panels import Panel, risk_panels
from cohortwise.analyses.survival.result import (
    CLINICAL_ONLY,
    COHORTS,
    EXPRESSION_ONLY,
    WITH_CLINICAL,
    Stratification,
)
from cohortwise.analyses.survival.training import announce_training
from cohortwise.arrays import Integers, Mask
from cohortwise.errors import InputError
from cohortwise.model.risk.calibration import Risks
from cohortwise.model.risk.recipe import Sources, make_risk_recipes
from cohortwise.options.survival import SurvivalOptions
from cohortwise.stats.survival.concordance import c_index
from cohortwise.stats.survival.curves import log_rank
from cohortwise.stats.survival.outcomes import HIGH, LOW, UNKNOWN, Outcomes
from cohortwise.wording import some

_PERMUTATIONS_OF_AUTO = 99
_MOST_STRATA = 12
_FEWEST_TO_DIVIDE = 10


def survival(cohort: Any, **given: Any) -> Stratification:
    """Give every patient an out-of-fold risk, group and probability, and judge them.

    Parameters
    ----------
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    given
        ``time``, ``event`` and any other option of ``cohortwise survival``, with underscores for
        hyphens. ``model`` also takes scikit-learn classifiers.
    """
    cohort, options = load(cohort, SurvivalOptions, given)
    clinical = tuple(dict.fromkeys([*options.covariates, *options.markers]))
    data = follow_up(cohort, options, list(clinical))
    outcomes, horizon = data.patients.outcomes, data.horizon
    strata = _strata(data, options)
    asked = make_risk_recipes(options, cohort.scale, cohort.expression.shape[1], horizon)
    design = make_folds(data, options)
    count = options.permutations
    count = count if count is not None else _PERMUTATIONS_OF_AUTO * (asked[0].arm is None)
    orders = outcome_orders(design, outcomes.study, count, options.seed)
    sizes = [len(split.train) for split in design.splits]
    announce_training(data, [*asked, *asked[:1] * count], sizes, options)
    comparisons = _comparisons(options.covariates, clinical)
    run = cross_validate(
        data.patients, asked, design, orders=orders, comparisons=comparisons, options=options
    )
    models = [recipe.name for recipe in asked if recipe.name in run.risks]
    if not models:
        raise InputError(run.failures[asked[0].name])

    tested = outcomes.rows(run.rows)
    scored = _scored(tested, horizon, options.known_classes)
    judged, rows = tested.rows(scored), run.rows[scored]
    risks = {name: own.rows(scored) for name, own in run.risks.items()}
    strata = {name: own[rows] for name, own in strata.items()}
    known = judged.until(horizon)
    cohorts = _cohorts(data)
    folds = {f"fold {name}": run.fold[scored] == code for code, name in enumerate(design.names)}
    panels = risk_panels(
        judged, horizon, {name: risks[name].high for name in models}, folds, strata
    )
    panels.append(Panel(COHORTS, COHORTS, outcomes.pooled(), cohorts))
    complete = data.patients.clinical.iloc[rows].notna().all(axis=1).to_numpy()
    adds = _expression_adds(known, risks, models[0], complete)
    notes = _notes(data, run, scored, asked[0].name)
    if CLINICAL_ONLY in risks and not adds:
        notes.append("Too few patients have every clinical variable to tell what expression adds.")
    return Stratification(
        notes=(*data.cohort.notes, *design.notes, *run.notes, *notes),
        options=options,
        inputs=cohort.provenance.get("inputs", {}),
        endpoint=data.endpoint,
        horizon=horizon,
        n_genes=cohort.expression.shape[1],
        validation=design.description,
        models=models,
        risk=_risk_table(data, design, run, models),
        scores=pd.DataFrame(
            {"model": name, **scores.model_scores(judged, own, horizon)}
            for name, own in risks.items()
        ),
        hazards=hazard_table(
            known,
            {name: own.high for name, own in risks.items()},
            data.patients.clinical.iloc[rows],
            strata,
            adjusted=EXPRESSION_ONLY if EXPRESSION_ONLY in risks else models[0],
        ),
        permutations=len(run.shuffled_high),
        permutation_p=_permutation_p(data, run, orders, options.known_classes),
        expression_adds=adds,
        auc_over_time=scores.auc_over_time(judged, risks, horizon),
        calibration=scores.calibration_table(tested, run.risks[models[0]].probability, horizon),
        cohorts=scores.make_up(outcomes, cohorts, horizon),
        clinical=scores.clinical_make_up(data.patients.clinical, cohorts),
        curves=pd.concat([panel.curves() for panel in panels], ignore_index=True),
        log_rank=pd.DataFrame(panel.test() for panel in panels),
    )


def _comparisons(covariates: tuple[str, ...], clinical: tuple[str, ...]) -> dict[str, Sources]:
    """The models that it takes to say what expression adds to the clinical variables."""
    needed = {
        CLINICAL_ONLY: Sources(clinical, expression=False),
        EXPRESSION_ONLY: Sources(()),
        WITH_CLINICAL: Sources(clinical),
    }
    return {name: own for name, own in needed.items() if clinical and own != Sources(covariates)}


def _strata(data: FollowUp, options: SurvivalOptions) -> dict[str, Mask]:
    strata = {}
    for name in options.strata:
        column = data.cohort.categories(name)
        if not 0 < (count := column.nunique()) <= _MOST_STRATA:
            raise InputError(
                f'--strata takes 1 to {_MOST_STRATA} values, and "{name}" has {count}.'
            )
        for level in sorted(column.dropna().unique()):
            strata[f"{name} = {level}"] = (column == level).to_numpy()
    return strata


def _cohorts(data: FollowUp) -> dict[str, Mask]:
    studies = data.patients.outcomes.study
    return {name: studies == code for code, name in enumerate(data.studies or ["all"])}


def _scored(outcomes: Outcomes, horizon: float, known_classes: bool) -> Mask:
    return (outcomes.classes(horizon) != UNKNOWN) | (not known_classes)


def _permutation_p(
    data: FollowUp, run: OutOfFold, orders: Integers, known_classes: bool
) -> float | None:
    """How often the high group of a whole new cross-validation fared as much worse by chance."""
    if not len(run.shuffled_high):
        return None
    statistics = []
    real_high = next(iter(run.risks.values())).high
    for order, high in zip(orders, [real_high, *run.shuffled_high], strict=True):
        outcomes = data.patients.outcomes.rows(order[run.rows])
        scored = _scored(outcomes, data.horizon, known_classes)
        statistics.append(log_rank(outcomes.rows(scored).until(data.horizon), high[scored] * 1).z)
    return float(np.mean(np.array(statistics) >= statistics[0] - 1e-12))


def _expression_adds(
    known: Outcomes, risks: dict[str, Risks], headline: str, complete: Mask
) -> dict[str, float]:
    """Only in ``complete`` patients: expression gets no credit for standing in for a gap."""
    known = known.rows(complete)
    if CLINICAL_ONLY not in risks or known.event.sum() < FEWEST_EVENTS:
        return {}
    both, alone = risks.get(WITH_CLINICAL, risks[headline]), risks[CLINICAL_ONLY]
    with_expression, without = (c_index(known, own.risk[complete]) for own in (both, alone))
    if without.estimate < 0.5:  # their bad luck is no merit of expression
        without = c_index(known, np.zeros(len(known)))
    return {
        "n_patients": len(known),
        "clinical_only": without.estimate,
        "with_expression": with_expression.estimate,
        **scores.interval("gain", with_expression - without, lowest=-1),
    }


def _risk_table(data: FollowUp, design: Design, run: OutOfFold, models: list[str]) -> pd.DataFrame:
    outcomes = data.patients.outcomes.rows(run.rows)
    true = pd.Series(outcomes.classes(data.horizon)).map({LOW: "low", HIGH: "high"})
    beside = {
        "fold": np.array(design.names, dtype=object)[run.fold],
        "time": outcomes.time,
        "event": outcomes.event.astype(int),
        "true": true,
    }
    samples = data.cohort.samples.index[run.rows]
    tables = [
        pd.DataFrame({"sample": samples, "model": name, **run.risks[name].columns(), **beside})
        for name in models
    ]
    return pd.concat(tables, ignore_index=True)


def _notes(data: FollowUp, run: OutOfFold, scored: Mask, first: str) -> list[str]:
    notes = [f"{name} failed, and is left out: {why}" for name, why in run.failures.items()]
    if first in run.failures:
        notes.append(
            "Only the first model gets a p-value and a measure of what expression adds. For those, "
            f"run again without {first}."
        )
    if not scored.all():
        notes.append(
            f"{(~scored).sum():,} patients were censored before the horizon. They have a risk, "
            "but only the calibration counts them."
        )
    if len(data.studies) > 1:
        notes.append(
            "The C-index, AUC, tests and hazard ratios compare patients within a study only. "
            "Curves, their areas, accuracy and calibration pool the studies."
        )
        studies = np.array(data.studies)[data.patients.outcomes.study[run.rows]]
        high = pd.Series(next(iter(run.risks.values())).high).groupby(studies)
        shares = high.mean()[high.size() >= _FEWEST_TO_DIVIDE]
        if lopsided := [*shares.index[~shares.between(0.02, 0.98)]]:
            notes.append(
                f"Nearly all of {some(lopsided)} fell in one group. If that is the platform and "
                "not the patients, put the studies on one scale with merge --correct rescale."
            )
    return notes
