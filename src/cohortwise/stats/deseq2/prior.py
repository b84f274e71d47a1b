"""What genes share: the trend of dispersion with mean count, and the scatter around it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from cohortwise.arrays import Floats
from cohortwise.stats.deseq2.dispersion import SMALLEST_DISPERSION
from cohortwise.stats.lowess import lowess
from cohortwise.stats.moments import MAD_TO_SD

SMALLEST_PRIOR_VARIANCE = 0.25


@dataclass(frozen=True)
class DispersionPrior:
    """Log dispersions are normal around ``trend`` of the mean count, with ``variance``.

    ``scatter`` is the SD of the genes' own estimates, which includes their sampling error.
    """

    trend: Callable[[Floats], Floats]
    variance: float
    scatter: float
    notes: tuple[str, ...] = ()


def fit_prior(means: Floats, dispersions: Floats, residual_df: int) -> DispersionPrior:
    """Learn the prior from the genes that vary more than Poisson counts would."""
    informative = dispersions > SMALLEST_DISPERSION
    if not informative.any():
        note = "No gene varies more than Poisson counts would. Are these technical replicates?"
        return DispersionPrior(
            lambda at: np.full_like(at, SMALLEST_DISPERSION), SMALLEST_PRIOR_VARIANCE, 0.0, (note,)
        )
    means, dispersions = means[informative], dispersions[informative]
    trend, notes = _parametric_trend(means, dispersions), []
    if trend is None:
        trend = _local_trend(means, dispersions)
        notes.append(
            "Dispersion does not follow a + b / mean, so its trend is a local regression. "
            "R's DESeq2 uses another smoother here, so its statistics will differ a little."
        )
    residuals = np.log(dispersions / trend(means))
    scatter = MAD_TO_SD * float(np.median(np.abs(residuals - np.median(residuals))))
    if residual_df > 3:
        variance = scatter**2 - special.polygamma(1, residual_df / 2)
    else:
        variance = _match_histogram(residuals, residual_df)
    return DispersionPrior(trend, max(float(variance), SMALLEST_PRIOR_VARIANCE), scatter, (*notes,))


def _parametric_trend(means: Floats, dispersions: Floats) -> Callable[[Floats], Floats] | None:
    """Gamma regression on a + b / mean, refitted without far-off genes until it settles."""
    predictors = np.column_stack([np.ones_like(means), 1 / means])
    coefficients = np.array([0.1, 1.0])
    for _ in range(11):
        ratios = dispersions / (predictors @ coefficients)
        near = (ratios > 1e-4) & (ratios < 15)
        if near.sum() < 3:
            return None
        previous = coefficients
        coefficients = _gamma_regression(predictors[near], dispersions[near], previous)
        if not (coefficients > 0).all():
            return None
        if np.sum(np.log(coefficients / previous) ** 2) < 1e-6:
            return lambda at: coefficients[0] + coefficients[1] / at
    return None


def _gamma_regression(predictors: Floats, response: Floats, coefficients: Floats) -> Floats:
    for _ in range(50):
        weighted = predictors.T / (predictors @ coefficients) ** 2
        step = np.linalg.lstsq(weighted @ predictors, weighted @ response)[0] - coefficients
        while (predictors @ (coefficients + step)).min() <= 0:
            step /= 2
        coefficients = coefficients + step
        if (np.abs(step) <= 1e-7 * np.abs(coefficients)).all():
            break
    return coefficients


def _local_trend(means: Floats, dispersions: Floats) -> Callable[[Floats], Floats]:
    knots, heights = lowess(np.log(means), np.log(dispersions), span=0.7)
    return lambda at: np.exp(np.interp(np.log(at), knots, heights))


def _match_histogram(residuals: Floats, df: int) -> float:
    """The prior variance for so few samples that the estimates' error is far from normal.

    It brings log(chi-square / df) plus normal noise closest to the residuals, by
    Kullback-Leibler divergence. Quadrature stands in for the paper's simulation.
    """
    observed, edges = np.histogram(residuals, np.linspace(-10, 10, 41))
    errors = np.log(special.chdtri(df, (np.arange(400) + 0.5) / 400) / df)
    variances = np.linspace(0.02, 8, 400)
    below = special.ndtr((edges[:, None] - errors) / np.sqrt(variances)[:, None, None])
    expected = np.diff(below.mean(axis=2), axis=1) + 1e-5
    expected /= expected.sum(axis=1, keepdims=True)
    return float(variances[np.argmax(np.log(expected) @ observed)])
