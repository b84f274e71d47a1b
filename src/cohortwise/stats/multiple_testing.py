"""P-values adjusted for the number of tests."""

import numpy as np

from cohortwise.arrays import Floats


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted p-values. NaN marks a test that was not made, and does not count as one."""
    from scipy.stats import false_discovery_control  # Slow to import, and ranking never needs it.

    adjusted = np.full(len(p_values), np.nan)
    tested = ~np.isnan(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
