"""Resemblance one marker at a time."""

import numpy as np
from scipy.stats import median_abs_deviation

from cohortwise.arrays import Floats, Mask


def varies(values: Floats) -> Mask:
    return np.ptp(values, axis=0) > 0


def dead_in_a_resample(real: Floats, size: int) -> float:
    """How many varying markers would sit at their lowest throughout a bootstrap sample."""
    varying = real[:, varies(real)]
    return float(((varying == varying.min(axis=0)).mean(axis=0) ** size).sum())


def marker_deviations(drawn: Floats, real: Floats) -> dict[str, float]:
    """How far the markers' means, SDs and shares of zeros are from the real ones.

    ``*_mad`` is the figure of "Optimizing sample size for supervised machine learning with bulk
    transcriptomic sequencing". It is centred and leaves out dead markers, so it misses a bias
    that all markers share; ``*_error``, the median absolute difference, does not. For
    sparsity it is the mean over the markers that have zeros, as often most have none.
    """
    counted = varies(real)
    alive = counted & varies(drawn)
    has_zeros = (drawn == 0).any(axis=0) | (real == 0).any(axis=0)
    sds = drawn.std(axis=0, ddof=1), real.std(axis=0, ddof=1)
    differences = {
        "mean": drawn.mean(axis=0) - real.mean(axis=0),
        "sd": sds[0] - sds[1],
        "sparsity": (drawn == 0).mean(axis=0) - (real == 0).mean(axis=0),
    }
    scores = {"expressed_share": 1 - (counted & ~alive).mean()}
    if counted.any():
        scores["spread"] = np.median(sds[0][counted] / sds[1][counted])
        for name, difference in differences.items():
            scores[f"{name}_error"] = np.median(np.abs(difference[counted]))
            if alive.any():
                scores[f"{name}_mad"] = median_abs_deviation(difference[alive], scale="normal")
        scores["sparsity_error"] = _mean(np.abs(differences["sparsity"])[counted & has_zeros])
    return scores


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def concordance(first: Floats, second: Floats) -> float:
    """Lin's concordance correlation: 1 only when the two are equal."""
    covariance = np.mean((first - first.mean()) * (second - second.mean()))
    total = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    return float(2 * covariance / total) if total > 0 else np.nan
