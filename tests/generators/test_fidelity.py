"""The scores, on sets whose faults are known."""

import numpy as np
import pytest
from scipy import stats

from cohortwise.io.mirna_clusters import read_clusters
from cohortwise.model.synthesis import Profiles
from cohortwise.stats.fidelity.covariance import partial_correlations
from cohortwise.stats.fidelity.distances import energy_distance
from cohortwise.stats.fidelity.markers import concordance, marker_deviations
from cohortwise.validation.fidelity import METRICS, Reference
from cohortwise.validation.pilots import draw_pilot


def population(seed):
    rng, labels = np.random.default_rng(seed), np.arange(120) % 2
    values = rng.normal(size=(120, 50))
    values[:, :20] += np.linspace(-3, 3, 20) * labels[:, None]
    values[:, 21] += values[:, 20]
    return Profiles(values, labels)


def scored(drawn):
    reference = Reference(population(0), "log", [np.arange(20, 24)], 0)
    return [dict(zip(METRICS, row, strict=True)) for row in reference.scores(drawn, population(1))]


def test_new_real_samples_score_like_the_yardstick():
    for scores in scored(population(2)):
        assert abs(scores["energy_distance"]) < 0.01
        for name in ("detection_auc", "membership_auc"):
            assert scores[name] == pytest.approx(0.5, abs=0.15)
        for name in ("spread", "pilot_distance", "cari", "expressed_share", "class_ari"):
            assert scores[name] == pytest.approx(1, abs=0.06)
        for name in ("synthetic_trained_auc", *(m for m in METRICS if "concordance" in m)):
            assert scores[name] > 0.9


def test_more_rows_alone_do_not_beat_a_small_pilots_p_values():
    pilot = population(1).rows(np.arange(20))
    scores = Reference(population(0), "log", [], 0).scores(pilot.rows(np.arange(120) % 20), pilot)
    ours, real = scores[:, METRICS.index("p_value_concordance")]
    assert ours == pytest.approx(real)


def test_copies_of_the_pilot_are_caught():
    ours, _ = scored(population(1))
    assert ours["pilot_distance"] < 1e-6 and ours["membership_auc"] == 1


def test_shuffled_labels_and_genes_are_caught():
    values, labels = population(2)
    ours, real = scored(Profiles(np.random.default_rng(0).permuted(values, axis=0), labels))
    assert ours["energy_distance"] > 0.05 and ours["detection_auc"] > 0.6
    assert ours["covariance_nrmse"] > real["covariance_nrmse"]
    assert all(ours[name] < 0.3 for name in METRICS if "concordance" in name)


def test_a_shared_bias_and_dead_markers_are_caught():
    real = population(0).values
    drawn = real / 2 + 1 + real.mean(axis=0) / 2
    drawn[:, :5] = 0
    scores = marker_deviations(drawn, real)
    assert scores["mean_mad"] == pytest.approx(0, abs=1e-9)
    assert [scores[n] for n in ("mean_error", "spread", "expressed_share")] == pytest.approx(
        [1, 0.5, 0.9]
    )


def test_energy_distance_agrees_with_scipy():
    first, second = np.random.default_rng(0).normal([[0], [1]], 1, (2, 1000))
    expected = stats.energy_distance(first, second) ** 2
    assert energy_distance(first[:, None], second[:, None]) == pytest.approx(expected, abs=0.005)


def test_concordance_punishes_a_shift():
    assert concordance(np.array([-1.0, 1]), np.array([1.0, 3])) == pytest.approx(1 / 3)


def test_partial_correlations_find_a_chain():
    values = np.random.default_rng(0).normal(size=(2000, 3)).cumsum(axis=1)
    found = partial_correlations(values)
    assert [found[0, 1], found[1, 2], found[0, 2]] == pytest.approx([0.5, 0.5**0.5, 0], abs=0.06)


def test_no_patient_is_both_in_the_pilot_and_scored():
    labels, patients = np.arange(40) % 2, np.arange(40) // 4
    split = draw_pilot(labels, patients, np.array([5, 3]), np.random.default_rng(0))
    assert np.bincount(labels[split.train]).tolist() == [5, 3]
    assert len(split.test) == 28 and not set(patients[split.train]) & set(patients[split.test])


def test_hairpins_chain_into_clusters(tmp_path):
    places = [("1", 100), ("1", 18_000), ("1", 9000), ("1", 40_000), ("2", 40_100)]
    lines = [
        f"chr{c}\t.\tmiRNA_primary_transcript\t{at}\t{at + 80}\t.\t+\t.\tID=M{n};Name=mir-{n}"
        for n, (c, at) in enumerate(places)
    ]
    mature = "chr1\t.\tmiRNA\t105\t127\t.\t+\t.\tID=T0;Name=miR-0-5p;Derives_from=M0"
    (tmp_path / "hsa.gff3").write_text("\n".join(["##gff-version 3", *lines, mature]))
    assert read_clusters(tmp_path / "hsa.gff3") == [["mir-0", "miR-0-5p", "mir-2", "mir-1"]]
