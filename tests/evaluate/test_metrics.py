import numpy as np
import pytest
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from cohortwise.stats.intervals import intervals, jackknife
from cohortwise.stats.metrics import HeldOut, Scoring, measure
from cohortwise.stats.multiple_testing import holm


def held_out(n_classes, n_folds, seed, n=90):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(n) % (n_classes + 1) % n_classes)
    odds = np.round(np.exp(rng.normal(size=(n, n_classes)) + np.eye(n_classes)[truth])) + 1
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    return HeldOut(truth, odds.argmax(axis=1), probabilities, np.arange(n) % n_folds, np.arange(n))


def scored(rows, scoring):
    return {k: v[0] for k, v in measure(rows, scoring, np.ones((1, len(rows.truth)))).items()}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_classes", [2, 4])
def test_metrics_equal_scikit_learns(n_classes, seed):
    rows, binary = held_out(n_classes, 1, seed), n_classes == 2
    calls = rows.truth, rows.predicted
    chances = rows.truth, rows.probabilities[:, 1] if binary else rows.probabilities
    average = "binary" if binary else "macro"
    expected = {
        "auc": metrics.roc_auc_score(*chances, multi_class="ovr"),
        "pr_auc": metrics.average_precision_score(*chances),
        "brier": metrics.brier_score_loss(*chances),
        "accuracy": metrics.accuracy_score(*calls),
        "balanced_accuracy": metrics.balanced_accuracy_score(*calls),
        "sensitivity": metrics.recall_score(*calls, average=average),
        "ppv": metrics.precision_score(*calls, average=average),
        "f1_macro": metrics.f1_score(*calls, average="macro"),
        "f1_micro": metrics.f1_score(*calls, average="micro"),
        "kappa": metrics.cohen_kappa_score(*calls),
    }
    if binary:
        expected["specificity"] = metrics.recall_score(*calls, pos_label=0)
        expected["npv"] = metrics.precision_score(*calls, pos_label=0)
    found = scored(rows, Scoring(1 if binary else None))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_studies_count_equally():
    rows = held_out(2, 3, seed=0)
    rows = HeldOut(
        rows.truth, rows.predicted, rows.probabilities, np.arange(90) // 70, rows.patient
    )
    parts = [rows.fold == fold for fold in (0, 1)]
    found = scored(rows, Scoring(1, equal_folds=True))
    aucs = [metrics.roc_auc_score(rows.truth[p], rows.probabilities[p, 1]) for p in parts]
    recalls = [metrics.balanced_accuracy_score(rows.truth[p], rows.predicted[p]) for p in parts]
    assert found["auc"] == pytest.approx(np.mean(aucs))
    assert found["balanced_accuracy"] == pytest.approx(np.mean(recalls))


def test_predictive_values_follow_bayes_rule():
    found = scored(held_out(2, 5, seed=1), Scoring(1, prevalence=0.01))
    hits, false_alarms = 0.01 * found["sensitivity"], 0.99 * (1 - found["specificity"])
    assert found["ppv"] == pytest.approx(hits / (hits + false_alarms))


def test_the_variance_is_nadeau_and_bengios():
    rows = held_out(2, 10, seed=2)
    by_fold = (rows.truth == rows.predicted).reshape(9, 10).mean(axis=0)
    error, freedom = jackknife(rows, Scoring(1), overlap=0.1)["accuracy"].spread()
    assert (error**2, freedom) == (pytest.approx((1 / 10 + 1 / 9) * by_fold.var(ddof=1)), 9)


def test_a_perfect_score_on_few_patients_is_not_certain():
    truth = np.tile(np.arange(12) % 2, 5)
    rows = HeldOut(truth, truth, np.eye(2)[truth], np.arange(60) // 4, np.tile(np.arange(12), 5))
    found = intervals(jackknife(rows, Scoring(1), overlap=1 / 3), rows, Scoring(1))
    assert found["auc"].estimate == 1
    assert found["auc"].low < 0.8
    assert found["sensitivity"].low < 0.65
    assert found["brier"].high > 0.05


def test_holm_equals_statsmodels():
    p_values = np.random.default_rng(0).uniform(0, 0.3, 12)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
