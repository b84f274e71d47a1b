"""Which patients take part, and what happened to them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortwise.analyses.confounding import telling_columns
from cohortwise.analyses.merged_cohorts import merge_notes, refuse_kept_label
from cohortwise.analyses.patients import find_patients
from cohortwise.analyses.selection import (
    apply_where,
    clinical_columns,
    coded_studies,
    without_values,
)
from cohortwise.analyses.synthetic_rows import real_samples
from cohortwise.analyses.unnamed_patients import inferred_note, unnamed_patients
from cohortwise.arrays import Integers
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.outcomes import read_events, read_times
from cohortwise.io.sample_types import one_tumour_per_patient
from cohortwise.model.risk.fitting import Patients
from cohortwise.options.survival import OutcomeOptions
from cohortwise.stats.relatedness import joined_by
from cohortwise.stats.survival.outcomes import LOW, UNKNOWN, Outcomes
from cohortwise.wording import counted, some

FEWEST_EVENTS = 10
MOST_PATIENTS = 20_000  # the C-index looks at every pair
_OTHER_CAUSES = (
    "Unless every death is the event, deaths from other causes count as censoring. A "
    "probability is then that of the event had no such death come first, and runs high."
)


@dataclass(frozen=True, eq=False)
class FollowUp:
    """A cohort with one sample a patient, the same as arrays, and the names of its studies."""

    cohort: Cohort
    patients: Patients
    studies: list[str]
    horizon: float
    endpoint: str


def follow_up(cohort: Cohort, options: OutcomeOptions, clinical: list[str]) -> FollowUp:
    """Select the patients and read their outcomes; ``clinical`` names the columns to code."""
    cohort = real_samples(apply_where(cohort, options.where))
    outcome_columns = {cohort.column(name).name for name in (*options.time, *options.event)}
    for name in outcome_columns:
        refuse_kept_label(cohort, str(name))
    if leaked := [name for name in clinical if cohort.column(name).name in outcome_columns]:
        raise InputError(f'"{leaked[0]}" is part of the outcome, so it cannot predict it too.')
    cohort = _one_a_patient(_followed(cohort, options), options)
    ends, notes = _first_events(cohort, options)
    studies, names = coded_studies(cohort, options.study)
    outcomes = Outcomes(ends["time"].to_numpy(), ends["event"].to_numpy(dtype=bool), studies)
    horizon = options.horizon or _default_horizon(outcomes)
    if not options.horizon:
        notes.append(f"The horizon is {horizon:g}; --horizon sets it, in the units of --time.")
    check_outcomes(outcomes, horizon, options)
    if options.study:
        notes += _short_studies(outcomes, names, horizon)
    else:
        notes += _telling_studies(cohort, outcomes, horizon)
    sheet = clinical_columns(cohort, clinical, options.event[0])
    notes += [
        f'{count:,} patients have no "{name}". Models take them as average in it, and hazard '
        "ratios with it leave them out."
        for name, count in sheet.isna().sum().items()
        if count
    ]
    values = np.ascontiguousarray(cohort.expression.to_numpy(dtype=float))
    if n_missing := np.isnan(values).sum():
        notes.append(f"{n_missing:,} missing values are filled from the training patients.")
    cohort = cohort.noting(*merge_notes(cohort, options.study), *notes, _OTHER_CAUSES)
    endpoint = " or ".join(options.event)
    return FollowUp(cohort, Patients(values, sheet, outcomes), names, horizon, endpoint)


def _first_events(cohort: Cohort, options: OutcomeOptions) -> tuple[pd.DataFrame, list[str]]:
    """The first of the endpoints to happen or, with none, the first to be lost sight of."""
    events, notes = zip(*(read_events(cohort.column(name)) for name in options.event), strict=True)
    happened = np.column_stack(events)
    times = np.column_stack([read_times(cohort.column(name)) for name in options.time])
    # An event at an unknown time may have come first, so such a patient's outcome is unknown.
    undated = ((happened == 1) & np.isnan(times)).any(axis=1)
    times = np.where(np.isnan(happened) | undated[:, None], np.nan, times)
    first_event = np.fmin.reduce(np.where(happened == 1, times, np.nan), axis=1)
    event = np.isfinite(first_event)
    ends = {"time": np.where(event, first_event, np.fmin.reduce(times, axis=1)), "event": event}
    combined = []
    if len(events) > 1:
        partial = np.isnan(times).any(axis=1).sum()
        combined = [f"The first of these events counts: {event.sum():,} patients have one."]
        combined += [f"{partial:,} patients lack one endpoint; the others count."] * bool(partial)
    return pd.DataFrame(ends), [*notes, *combined]


def _followed(cohort: Cohort, options: OutcomeOptions) -> Cohort:
    known = _first_events(cohort, options)[0]["time"].notna().to_numpy()
    blank = known & without_values(cohort)
    if not (known & ~blank).any():
        raise InputError(f'No sample has "{options.time[0]}", "{options.event[0]}" and expression.')
    for count, what in ((~known).sum(), "time or event"), (blank.sum(), "expression values"):
        if count:
            cohort = cohort.noting(f"Left out for having no {what}: {counted(count, 'sample')}.")
    return cohort.subset(known & ~blank)


def _one_a_patient(cohort: Cohort, options: OutcomeOptions) -> Cohort:
    if len(cohort.samples) > MOST_PATIENTS:
        raise InputError(f"A risk model takes at most {MOST_PATIENTS:,} patients.")
    patients, _ = find_patients(cohort, options.group)
    if not options.group:
        patients, notes = _with_unnamed_patients(cohort, patients, options)
        cohort = cohort.noting(*notes)
    keep = one_tumour_per_patient(cohort, patients)
    if not keep.any():
        raise InputError("Every sample is marked as normal tissue, in its barcode or sample_type.")
    if keep.all():
        return cohort
    return cohort.subset(keep).noting(
        "Each patient counts once, with the primary tumour if there is one. That leaves out "
        f"{counted((~keep).sum(), 'sample')} of normal tissue, or of the same patient or profile."
    )


def _with_unnamed_patients(
    cohort: Cohort, patients: Integers, options: OutcomeOptions
) -> tuple[Integers, list[str]]:
    """A patient's samples share their event; a batch of several patients must not lose them."""
    ends, _ = _first_events(cohort, options)
    alike, source = unnamed_patients(
        cohort, patients, pd.factorize(ends["event"])[0], options.study
    )
    if not source:
        return patients, []
    times = ends["time"][ends["event"]].groupby(alike[ends["event"]]).agg(["size", "nunique"])
    if (times["nunique"][times["size"] > 1] == 1).mean() > 0.8:
        patients = joined_by(patients, ends.groupby([alike, "time", "event"]).ngroup())
        return patients, [inferred_note(patients, source)]
    return patients, [
        f"Samples that share {source} go with the outcome and resemble each other. If they were "
        "processed together, the scores may reflect that and no biology."
    ]


def _short_studies(outcomes: Outcomes, names: list[str], horizon: float) -> list[str]:
    ends = pd.Series(outcomes.time).groupby(np.array(names)[outcomes.study]).max()
    if not (short := [*ends.index[ends < horizon]]):
        return []
    return [
        f"No patient of {some(short)} is followed to the horizon. Probabilities there borrow the "
        "later hazard of other training studies, and run low if none of them is followed that long."
    ]


def _telling_studies(cohort: Cohort, outcomes: Outcomes, horizon: float) -> list[str]:
    label, classes = "class at the horizon", outcomes.classes(horizon)
    classed = replace(cohort, samples=cohort.samples.assign(**{label: classes}))
    return [
        f'"{name}" alone tells who has an event by the horizon with a balanced accuracy of '
        f"{score:.2f}, so a model may be recognising where a patient came from. To find out, run "
        f"survival with --study {name}."
        for name, score in telling_columns(classed.subset(classes != UNKNOWN), label, None).items()
    ]


def _default_horizon(outcomes: Outcomes) -> float:
    """The time that a fifth of the patients outlast, rounded down to two digits."""
    time = max(float(np.quantile(outcomes.time, 0.8)), 1e-9)
    unit = 10 ** (np.floor(np.log10(time)) - 1)
    return float(f"{np.floor(time / unit + 1e-9) * unit:.2g}")


def check_outcomes(
    outcomes: Outcomes, horizon: float, options: OutcomeOptions, of: str = ""
) -> None:
    """Refuse too few events, or too short a follow-up; ``of`` says whose, in the message."""
    if (total := outcomes.event.sum()) < FEWEST_EVENTS:
        raise InputError(
            f'Only {total} of {len(outcomes)} patients{of} have an event in "{options.event[0]}". '
            f"A risk model needs at least {FEWEST_EVENTS}."
        )
    if not (outcomes.classes(horizon) == LOW).any():
        raise InputError(
            f"No patient{of} is followed to the horizon of {horizon:g} without an event; the "
            f'longest "{options.time[0]}" is {outcomes.time.max():g}. Give a shorter --horizon.'
        )
    if (early := outcomes.until(horizon).event.sum()) < FEWEST_EVENTS:
        needed = np.sort(outcomes.time[outcomes.event])[FEWEST_EVENTS - 1]
        raise InputError(
            f"Only {early} events{of} fall within the horizon of {horizon:g}, and {FEWEST_EVENTS} "
            f"are needed. Give a --horizon of at least {needed:g}, in the units of "
            f'"{options.time[0]}".'
        )
