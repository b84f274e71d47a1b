"""A sample that two studies have must never be on both sides of a split."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortwise as cw
from cohortwise.analyses.patients import find_patients

NUMBERED = [f"S{n}" for n in range(20)]


def sharing(first, second, rows, *, noise=0.0, recalibrated=False):
    """The second study, with the first's samples in these rows."""
    rng, values = np.random.default_rng(9), second.expression.to_numpy().copy()
    values[rows] = first.expression.to_numpy()[rows]
    values += rng.normal(0, noise, values.shape)
    if recalibrated:
        values = values * rng.uniform(0.5, 2, values.shape[1]) + rng.normal(0, 3, values.shape[1])
    return replace(second, expression=pd.DataFrame(values, *second.expression.axes))


def are_separable(result, one, other):
    samples = result.cohort.samples.index
    if one not in samples or other not in samples:
        return False
    by_id = replace(result.cohort, samples=result.cohort.samples.assign(person=samples))
    patients = pd.Series(find_patients(by_id, "person")[0], samples)
    return patients[one] != patients[other]


def test_a_copy_under_another_id_is_dropped_before_the_correction(study):
    result = cw.merge(study(0), sharing(study(0), study(1), [2, 15]))
    assert result.repeats[["sample", "twin", "action"]].to_numpy().tolist() == [
        ["s0_2", "s1_2", "twin dropped"],
        ["s0_15", "s1_15", "twin dropped"],
    ]
    assert result.studies["samples_dropped"].tolist() == [0, 2]
    assert result.cohort.expression.tail(18).mean().abs().max() < 1e-7


@pytest.mark.parametrize("repeats", ["drop", "keep"])
@pytest.mark.parametrize(("n_genes", "noise"), [(40, 0), (400, 0), (400, 0.7)])
def test_a_sample_measured_on_another_platform_is_found(planted, n_genes, noise, repeats):
    a, b = (planted(seed=seed, n_genes=n_genes) for seed in (0, 1))
    result = cw.merge(a, sharing(a, b, [2, 30], noise=noise, recalibrated=True), repeats=repeats)
    assert result.repeats["twin"].tolist() == ["s1_2", "s1_30"]
    assert not are_separable(result, "s0_2", "s1_2")
    assert are_separable(result, "s0_3", "s1_3")
    assert repeats == "drop" or len(result.cohort.samples) == 80


def test_counts_are_recognised_in_their_logarithms(study):
    a, b = study(0, counts=True, n_genes=200), study(1, counts=True, n_genes=200)
    b = sharing(a, b, [4])
    result = cw.merge(a, replace(b, expression=np.log2(b.expression + 1), scale="log"))
    assert result.repeats["twin"].tolist() == ["s1_4"]


def test_two_labs_that_count_from_one_keep_all_their_samples(study, renamed):
    a, b = (renamed(study(seed, effect=4, markers=20), NUMBERED) for seed in (0, 1))
    result = cw.merge(a, b, names="a,b")
    assert result.repeats.empty and len(result.cohort.samples) == 40
    assert are_separable(result, "S0_a", "S0_b")
    assert result.cohort.samples["listed_sample"].tolist() == NUMBERED * 2
    with pytest.raises(cw.InputError, match="one sheet cannot describe"):
        cw.merge(a.expression, b.expression, samples=a.samples)


def test_shared_ids_whose_profiles_agree_are_one_sample(planted, renamed):
    a = renamed(planted((10, 10), seed=0), NUMBERED)
    b = sharing(a, planted((10, 10), seed=1), slice(8), noise=0.8, recalibrated=True)
    result = cw.merge(a, renamed(b, [*NUMBERED[:8], *b.samples.index[8:]]))
    assert result.studies["samples_dropped"].tolist() == [0, 8]


def test_an_accession_is_enough_and_a_lone_shared_id_is_doubtful(study, renamed):
    a, b = (renamed(c, ["GSM123456", "P7", *c.samples.index[2:]]) for c in (study(0), study(1)))
    result = cw.merge(a, b, names="a,b")
    assert result.repeats["evidence"].tolist() == ["same accession", "same id"]
    assert len(result.cohort.samples) == 39 and not are_separable(result, "P7_a", "P7_b")
    again = cw.merge(result.cohort, study(2))
    assert not are_separable(again, "P7_a", "P7_b")


def test_the_labelled_copy_is_kept_and_disagreement_is_reported(study):
    a, b = study(0), sharing(study(0), study(1), [0, 1])
    a.samples.iloc[:2, 0] = [np.nan, "case"]
    result = cw.merge(a, b)
    assert result.repeats[["sample", "labels_differ"]].to_numpy().tolist() == [
        ["s1_0", False],
        ["s0_1", True],
    ]


def test_the_same_study_twice_is_refused(study):
    with pytest.raises(cw.InputError, match="once the repeated ones are dropped"):
        cw.merge(study(0), study(0))


def test_patients_of_two_studies_are_pointed_out(study):
    a, b = (replace(c, samples=c.samples.assign(patient=NUMBERED)) for c in (study(0), study(1)))
    assert any("20 patients" in note for note in cw.merge(a, b).notes)
