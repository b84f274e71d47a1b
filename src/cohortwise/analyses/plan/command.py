"""``plan``: how many samples does a classifier need?"""

from typing import Any

from cohortwise.analyses.confounding import confounding_notes
from cohortwise.analyses.feasibility import check_feasible
from cohortwise.analyses.loading import load
from cohortwise.analyses.plan import forecasting
from cohortwise.analyses.plan.forecasting import Anchored
from cohortwise.analyses.plan.measuring import (
    Step,
    classifier_names,
    measure_steps,
    pilot_splits,
    planned_recipe,
)
from cohortwise.analyses.plan.result import Forecast, Need, Plan
from cohortwise.analyses.plan.study import Study, study_notes
from cohortwise.analyses.plan.synthetic import synthetic_steps
from cohortwise.analyses.selection import make_task
from cohortwise.analyses.setup import Setup
from cohortwise.errors import InputError
from cohortwise.model.preparation import prepare
from cohortwise.options.plan import PlanOptions
from cohortwise.stats.learning_curve.sizes import Band


def plan(cohort: Any, label: str | None = None, **given: Any) -> Plan:
    """Forecast a classifier's score at sample sizes beyond a pilot's.

    The forecast is for more patients like the pilot's. It is too hopeful if the pilot's genes or
    samples were picked with the labels in view, or if a batch goes with the label.

    Parameters
    ----------
    cohort
        The pilot: a :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    label
        The column of the sample sheet to predict.
    given
        Any option of ``cohortwise plan``, with underscores for hyphens. ``classifier`` also takes
        scikit-learn classifiers, ``generator`` a generator, and ``ratio`` a dictionary.
    """
    cohort, options = load(cohort, PlanOptions, {"label": label, **given})
    task = make_task(cohort, options)
    study = Study.of(task, options)
    recipe = planned_recipe(options, task.cohort.scale, study.n_genes)
    by_size = pilot_splits(task.samples, options.repeats, options.seed)
    notes = check_feasible(task, recipe, [split.train for split in by_size[-1]])
    notes = [note for note in notes if "--inner-folds" not in note]  # no probability is reported
    notes += prepare(recipe, task.samples.values, task.samples.labels)[0].notes
    real = measure_steps(task.samples, recipe, by_size, options)
    synthetic: list[Step] = []
    if options.method == "synthesize":
        synthetic, generator_notes = synthetic_steps(task.samples, recipe, study, options)
        notes += [
            *generator_notes,
            "The curve is of classifiers trained and tested on synthetic samples. A generator "
            "turns the pilot's noise into signal, and this band does not allow for that.",
        ]
    failures = {name: why for step in (*real, *synthetic) for name, why in step.failures.items()}
    names = [name for name in classifier_names(recipe) if name not in failures]
    if not names:
        raise InputError("\n".join(f"{name} failed: {why}" for name, why in failures.items()))
    if len(names) > 1:
        notes.append(f"The answer is for {names[0]}, as the best of several is flattered by luck.")
    anchors = {name: Anchored.of(real, name, study, options.seed) for name in names}
    forecasts = {
        name: forecast(name, anchored, options, real=real, synthetic=synthetic)
        for name, anchored in anchors.items()
    }
    need, larger_pilots = forecasts[names[0]].need, {}
    if options.target and need and need.verdict == "undecided":
        larger_pilots = anchors[names[0]].larger_pilots(options.target, options.seed)
    if need and need.n_low == study.grid[0]:
        notes.append(f"No size below {study.grid[0]:,} was considered.")
    return Plan(
        notes=(*task.cohort.notes, *notes, *study_notes(task, study, options)),
        options=options,
        inputs=task.cohort.provenance.get("inputs", {}),
        setup=Setup.of(task, recipe),
        study=study,
        forecasts=forecasts,
        failures=failures,
        confounding=confounding_notes(task, recipe, options.study),
        larger_pilots=larger_pilots,
    )


def forecast(
    name: str, anchored: Anchored, options: PlanOptions, *, real: list[Step], synthetic: list[Step]
) -> Forecast:
    """One classifier's curve by the chosen method."""
    study, target, law = anchored.study, options.target, None
    band = anchored_band = anchored.band()
    if options.method != "anchored":
        law = forecasting.power_law(synthetic or real, name, study)
        band = forecasting.power_law_band(law, study, with_luck=not synthetic)
    return Forecast(
        band=band,
        anchored=anchored_band,
        real=forecasting.measured(real, name, study),
        synthetic=forecasting.measured(synthetic, name, study) if synthetic else None,
        law=law,
        beats_chance=forecasting.beats_chance(real, name, study),
        need=_need(band, anchored, target) if target else None,
        chances=anchored.chances(target) if target else None,
    )


def _need(band: Band, anchored: Anchored, target: float) -> Need:
    """A power law may ask for more samples than the anchored forecast does, but never fewer."""
    n, fewest, most = (
        None if own is None or real is None else max(own, real)
        for own, real in zip(band.needed(target), anchored.band().needed(target), strict=True)
    )
    chance = float(anchored.chances(target)[-1])
    if most is not None:
        return Need("reachable", n, fewest, most, chance)
    unlikely = anchored.band().high[-1] < target
    return Need("unlikely" if unlikely else "undecided", n, fewest, most, chance)
