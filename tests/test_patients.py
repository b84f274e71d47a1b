import numpy as np
import pandas as pd
import pytest

from cohortwise import Cohort, annotate, evaluate
from cohortwise.analyses.patients import find_patients
from cohortwise.analyses.selection import make_task
from cohortwise.analyses.survival.follow_up import follow_up
from cohortwise.options.samples import LabelOptions
from cohortwise.options.survival import OutcomeOptions


def patients(values, sheet=None, group=None, scale="log"):
    expression = pd.DataFrame(values, dtype=float).rename(index=str, columns=str)
    samples = pd.DataFrame(sheet or {}, index=expression.index)
    return find_patients(Cohort(expression, samples, scale), group)[0].tolist()


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_named_group_with_gaps(random):
    sheet = {"family": ["x", None, "x", None], "patient": [1, 2, 3, 3]}
    assert patients(random.normal(size=(4, 30)), sheet, "family") == [0, 1, 0, 2]


def test_a_column_of_patients_is_found_but_not_one_of_classes(random):
    values = random.normal(size=(5, 30))
    assert patients(values, {"Donor ID": ["d1", "d2", "d1", "d3", "d3"]}) == [0, 1, 0, 2, 2]
    assert patients(values, {"subject": ["well", "sick", "well", "mild", "sick"]}) == [*range(5)]


def test_a_resequenced_library_at_another_depth(random):
    rates = random.lognormal(6, 1.5, 2000) * random.lognormal(0, 0.4, (30, 2000))
    rates[1] = rates[0] / 3
    assert patients(random.poisson(rates), scale="counts") == [0, *range(29)]


def test_copies_among_few_genes(random):
    values = random.normal(size=(6, 8))
    values[5] = values[0]
    assert patients(values) == [0, 1, 2, 3, 4, 0]


@pytest.mark.parametrize("kind", ["few genes", "small counts", "tight classes", "empty libraries"])
def test_unrelated_samples_stay_apart(random, kind):
    values = {
        "few genes": random.normal(size=(200, 3)),
        "small counts": random.poisson(1, (200, 3)),
        "tight classes": random.normal(0, 9, (40, 80)).repeat(5, 0) + random.normal(size=(200, 80)),
        "empty libraries": random.poisson(50, (200, 80)) * (np.arange(200) > 2)[:, None],
    }[kind]
    assert patients(values, scale="counts" if values.min() == 0 else "log") == [*range(200)]


def time_course(seed, ids="S{n}", *, own=0.5, patients=16):
    """Four samples of each patient, who differ by noise of their own and not by class."""
    rng, patient = np.random.default_rng(seed), np.repeat(np.arange(patients), 4)
    values = (
        8 + rng.normal(0, own, (patients, 200))[patient] + rng.normal(0, 0.5, (len(patient), 200))
    )
    index = [ids.format(n=n, p=p, t=n % 4, d=n % 4 // 2, r=n % 2) for n, p in enumerate(patient)]
    sheet = pd.DataFrame({"label": np.where(patient % 2, "case", "control")}, index)
    return Cohort(pd.DataFrame(values, index).add_prefix("gene"), sheet, "log"), patient


def patients_of_task(cohort, **options):
    return make_task(cohort, LabelOptions(label="label", **options)).samples.patients


@pytest.mark.parametrize(
    "ids",
    [
        "P{p}_day{t}",
        "day{t}-P{p}",
        "P{p}.blood.{t}",
        "P{p}T{t}",
        "GSM{n}_P{p}_day{t}",
        "P{p}_day{d}_rep{r}",
    ],
)
def test_patients_are_found_in_the_sample_ids(ids):
    cohort, patient = time_course(0, ids)
    assert (patients_of_task(cohort) == patient).all()


@pytest.mark.parametrize("heading", ["mouse", "PatientName", "pid", "Proband", "chip"])
def test_patients_are_found_under_any_heading(heading):
    cohort, patient = time_course(1)
    cohort.samples[heading] = patient + 100
    assert (patients_of_task(cohort) == patient).all()
    assert not evaluate(cohort, "label", genes=200, augment="none", folds=4, jobs=1).beats_chance


@pytest.mark.parametrize("seed", range(10))
def test_groups_whose_members_are_unalike_are_not_patients(seed):
    cohort, patient = time_course(seed, "P{p}_{t}", own=0)
    cohort.samples["score"] = patient
    assert len(set(patients_of_task(cohort))) == len(patient)


def test_a_named_group_is_not_second_guessed():
    cohort, patient = time_course(0, "P{p}_day{t}")
    cohort.samples["animal"] = range(len(patient))
    assert len(set(patients_of_task(cohort, group="animal"))) == len(patient)


def test_one_patient_who_changes_class_does_not_hide_the_others():
    cohort, patient = time_course(0, "P{p}_day{t}")
    cohort.samples.iloc[0, 0] = "case"
    assert (patients_of_task(cohort) == patient).all()


def test_survival_counts_an_unnamed_patient_once_but_keeps_a_batch_whole():
    cohort, patient = time_course(0, "P{p}_day{t}", patients=40)
    cohort.samples["event"] = patient % 4 > 0
    censored_together = np.where(cohort.samples["event"], np.arange(160) + 1, 200)
    for times, expected in (patient + 1, 40), (censored_together, 160):
        cohort.samples["time"] = times
        followed = follow_up(cohort, OutcomeOptions.parse({"time": "time", "event": "event"}), [])
        assert len(followed.cohort.samples) == expected


def test_annotate_does_not_learn_a_label_from_unnamed_patients():
    cohort, _ = time_course(0, "P{p}_day{t}")
    assert annotate(cohort, "label", tsne=False, jobs=1).scores["accuracy"].max() < 0.75


def test_biopsies_within_patients_and_titles():
    cohort, patient = time_course(0)
    cohort.samples["biopsy"] = np.arange(64) // 2
    cohort.expression.iloc[:] += (
        np.random.default_rng(1).normal(0, 0.5, (32, 200)).repeat(2, axis=0)
    )
    cohort.samples["title"] = [
        f"{'case' if p % 2 else 'ctrl'} {p // 2}, day {n % 4}" for n, p in enumerate(patient)
    ]
    assert (patients_of_task(cohort) == patient).all()
    assert len(set(patients_of_task(cohort, group="none"))) == 64


@pytest.mark.parametrize("levels", [("0h", "6h", "24h"), ("mock", "LPS", "IFN")])
def test_the_cells_of_a_factorial_design_are_not_patients(levels):
    cohort, cell = time_course(0, patients=6)
    conditions = [f"{'KO' if c % 2 else 'WT'}_{levels[c // 2]}" for c in cell]
    ids = [f"{condition}_{n % 4}" for n, condition in enumerate(conditions)]
    sheet = cohort.samples.set_axis(ids).assign(condition=conditions)
    assert len(set(patients_of_task(Cohort(cohort.expression.set_axis(ids), sheet, "log")))) == 24
