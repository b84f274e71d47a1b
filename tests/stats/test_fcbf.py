import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import normalized_mutual_info_score

import cohortwise as cw
from cohortwise.stats.fcbf import discretise, fcbf, symmetrical_uncertainty


def cut_points(values, labels):
    """Fayyad and Irani's recursion for one gene, as their paper states it."""

    def bits(part):
        return entropy(np.bincount(part), base=2)

    def remaining(cut):
        return sum(side.mean() * bits(labels[side]) for side in (values < cut, values >= cut))

    if len(candidates := np.unique(values)[1:]) == 0:
        return []
    cut, n = min(candidates, key=remaining), len(values)
    sides = values < cut, values >= cut
    whole, left, right = (len(set(p)) * bits(p) for p in (labels, *(labels[s] for s in sides)))
    delta = np.log2(3 ** len(set(labels)) - 2) - (whole - left - right)
    if bits(labels) - remaining(cut) <= (np.log2(n - 1) + delta) / n:
        return []
    return sorted([cut, *(c for s in sides for c in cut_points(values[s], labels[s]))])


def test_a_case_worked_by_hand():
    """Of 8 samples a cut must gain (log2 7 + log2 7 - 2 + 2 E1 + 2 E2) / 8 bits: 0.45 if it is
    clean and gains 1, and 0.63 if it leaves one sample of five astray (E = 0.72) and gains 0.55."""
    labels = np.repeat([0, 1], 4)
    clean, astray = [1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 3, 6, 4, 5, 7, 8]
    genes, bins = discretise(np.array([astray, clean, [5] * 8], dtype=float).T, labels)
    assert genes.tolist() == [1]
    assert bins.tolist() == [labels.tolist()]
    # 2 x 0.5488 / (1 + 0.9544)
    assert symmetrical_uncertainty(np.array([[0, 0, 0, 1, 1, 1, 1, 1]]), labels) == pytest.approx(
        0.5616, abs=1e-4
    )


def test_bins_and_uncertainty_match_their_definitions():
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    values = (rng.normal(size=(90, 12)) + labels[:, None] * np.linspace(0, 4, 12)).round(1)
    expected = [np.digitize(gene, cut_points(gene, labels)) for gene in values.T]
    genes, bins = discretise(values, labels)
    assert {row.max() for row in expected} >= {0, 1, 2}
    assert genes.tolist() == [n for n, row in enumerate(expected) if row.any()]
    np.testing.assert_array_equal(bins, np.array(expected)[genes])
    assert symmetrical_uncertainty(bins, labels) == pytest.approx(
        [normalized_mutual_info_score(labels, row) for row in bins]
    )


def test_keeps_one_gene_of_each_redundant_group():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(600, 3))
    labels = (causes > 0).sum(axis=1) >= 2
    copies = np.repeat(causes, 5, axis=1) + rng.normal(0, 0.05, (600, 15))
    selected = fcbf(np.hstack([copies, rng.normal(size=(600, 30))]), labels)
    assert sorted(selected // 5) == [0, 1, 2]


def test_noise_selects_nothing():
    assert not len(fcbf(np.random.default_rng(0).normal(size=(200, 20)), np.arange(200) % 2))


@pytest.mark.parametrize(("effect", "low", "high"), [(2.5, 0.9, 1), (0, 0.3, 0.7)])
def test_is_learnt_within_the_folds_and_described_truthfully(planted, effect, low, high):
    cohort = planted((40, 40), n_genes=200, effect=effect, counts=True)
    result = cw.evaluate(
        cohort, "label", classifier="lda", ranking="fcbf", genes=50, folds=4, jobs=1
    )
    assert low <= result.headline["auc"] <= high
    assert list(result.chosen) == ["lda on up to 50 genes selected by FCBF"]
    assert len(result.top_genes) < 50
