import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.special import ndtr
from scipy.stats import binomtest, norm
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from cohortwise.stats.learning_curve import scales
from cohortwise.stats.learning_curve.posterior import Curves
from cohortwise.stats.learning_curve.power_law import PowerLaw
from cohortwise.stats.learning_curve.sizes import Band, round_sizes, validation_size

SIZES = np.arange(20.0, 201, 20)


def law(n, a, b, c):
    return 1 - a - b * n**c


def test_power_law_and_band_match_scipy():
    scores = law(SIZES, 0.12, 1.5, -0.7) + np.random.default_rng(0).normal(0, 0.004, 10)
    sigma = np.sqrt(10 / np.arange(1, 11))
    best, covariance = curve_fit(law, SIZES, scores, p0=(0, 1, -0.5), sigma=sigma)
    fitted = PowerLaw.fit(SIZES, scores)
    assert [fitted.a, fitted.b, fitted.c] == pytest.approx(best, rel=1e-3)
    slopes = np.array([law(500, *best + d) - law(500, *best) for d in 1e-7 * np.eye(3)]) / 1e-7
    expected = np.sqrt(slopes @ covariance @ slopes)
    assert fitted.standard_error(np.array([500.0]))[0] == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("scores", [np.linspace(0.9, 0.6, 10), np.linspace(0.5, 1, 10), SIZES**0])
def test_power_law_neither_falls_nor_passes_one(scores):
    fitted, far = PowerLaw.fit(SIZES, scores), np.geomspace(10, 1e9)
    assert (np.diff(fitted(far)) >= 0).all()
    assert fitted(far).max() <= 1
    assert np.isfinite(fitted.standard_error(far)).all()


@pytest.mark.parametrize("n_classes", [2, 5])
def test_separation_gives_the_scores_of_simulated_classes(n_classes):
    scores = np.random.default_rng(0).normal(size=(40_000, n_classes))
    scores[:, 0] += np.sqrt(2) * 0.8
    expected = (scores.argmax(axis=1) == 0).mean()
    assert scales.balanced_accuracy_at(0.8, n_classes) == pytest.approx(expected, abs=0.01)


def test_metrics_at_a_class_ratio_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth = (rng.random(100_000) < 0.2).astype(int)
    values = rng.normal(0.8 * (2 * truth - 1))
    called = (values > 0.4).astype(int)
    confusion = np.bincount(2 * truth + called).reshape(2, 2).astype(float)
    balanced = np.full((1, 1), (confusion.diagonal() / confusion.sum(axis=1)).mean())
    patterns = scales.error_patterns(confusion, 1, rng)
    accuracy, f1 = scales.accuracy_and_f1(balanced, patterns, np.array([0.8, 0.2]))
    assert accuracy.item() == pytest.approx(accuracy_score(truth, called), abs=0.005)
    assert f1.item() == pytest.approx(f1_score(truth, called, average="macro"), abs=0.005)
    assert scales.auc_at(0.8) == pytest.approx(roc_auc_score(truth, values), abs=0.005)


def test_a_larger_pilot_pins_down_a_known_curve():
    def nearest_centroid(n):  # its accuracy on 60 Gaussian genes, at a separation of 1
        return norm.cdf(1 / np.sqrt(1 + 60 / n))

    widths = []
    for patients in 40, 800:
        rng, sizes = np.random.default_rng(0), np.geomspace(12, 0.8 * patients, 5)
        curves = Curves.before_pilot(2, 60, rng)
        curves = curves.given(sizes, nearest_centroid(sizes), patients, rng)
        low, high = np.quantile(norm.cdf(curves.outcomes(np.array([2000]), rng)), [0.05, 0.95])
        assert low < nearest_centroid(2000) < high
        widths.append(high - low)
    assert widths[1] < widths[0] / 2


def test_sizes_are_read_off_a_known_curve():
    sizes = round_sizes(10, 2000)
    curve = law(sizes, 0.1, 4, -1.0)
    band = Band(sizes, curve, curve - 0.02, curve + 0.02)
    assert band.needed(0.8501) == (81, 58, 140)
    assert band.needed(0.91) == (None, 400, None)
    assert band.levels_off() in (200, 210)  # where 4/n - 4/2n falls to 0.01


def test_validation_cohort_gives_the_width_asked_for():
    n = validation_size("accuracy", 0.85, 0.1, np.array([0.5, 0.5]))
    low, high = binomtest(round(0.85 * n), n).proportion_ci(method="wilson")
    assert high - low == pytest.approx(0.1, abs=0.002)

    n, rng = (
        validation_size("balanced_accuracy", 0.8, 0.1, np.array([0.9, 0.1])),
        np.random.default_rng(0),
    )
    recalls = [rng.binomial(size, 0.8, 20_000) / size for size in (round(0.9 * n), round(0.1 * n))]
    assert np.ptp(np.quantile(np.mean(recalls, axis=0), [0.025, 0.975])) == pytest.approx(
        0.1, abs=0.005
    )


def test_a_curve_that_is_flat_from_the_start_may_stay_so():
    rng, sizes = np.random.default_rng(0), np.array([12.0, 16, 24, 32, 48])
    curves = Curves.before_pilot(2, 700, rng).given(sizes, np.full(5, 0.9), 60, rng)
    forecast = ndtr(curves.outcomes(np.array([1000.0]), rng))
    assert np.median(forecast) < 0.94
    assert np.quantile(forecast, 0.05) < 0.9
