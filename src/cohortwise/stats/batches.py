"""Batch corrections that never see a label: a gain and a shift for each batch and gene."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.stats.batch_moments import ROUNDING, batch_moments
from cohortwise.stats.combat import fit_combat
from cohortwise.stats.moments import gene_quantiles

RESCALE_QUANTILES = (0.025, 0.975)


def fit_correction(method: str, values: Floats, batches: Integers) -> tuple[Floats, Floats]:
    """Batches x genes gains and shifts: ``gain[b] * x + shift[b]`` corrects a sample of batch b.

    Parameters
    ----------
    method
        ``standardise`` gives each gene a mean of 0 and an SD of 1 in each batch. ``rescale`` puts
        its 2.5th and 97.5th percentiles at -1 and +1. ``combat`` stays on the input's scale.
    values
        Samples x genes, on a log scale. Missing values are ignored.
    batches
        Codes from 0, all present.

    Notes
    -----
    The answer is always finite. Where a gene has no spread in a batch, as in a batch of one sample,
    only its mean is estimated there.
    """
    if method == "combat":
        fit = fit_combat(values, batches)
        return fit.gain, fit.shift
    if method not in ("standardise", "rescale"):
        raise InputError(f'No correction "{method}". Choose standardise, rescale or combat.')
    counts, centres, squares, varies = batch_moments(values, batches)
    spreads = np.sqrt(np.where(varies, squares, 0) / np.maximum(counts - 1, 1))
    if method == "rescale":
        for batch, (centre, spread) in enumerate(zip(centres, spreads, strict=True)):
            block = values[batches == batch]
            low, high = gene_quantiles(block, RESCALE_QUANTILES)
            # A gene seen in very few samples has equal percentiles: its range stands in.
            tied = high - low <= ROUNDING * np.abs(high)
            extent = np.fmax.reduce(block[:, tied]) - np.fmin.reduce(block[:, tied])
            centre[:], spread[:] = (high + low) / 2, (high - low) / 2
            spread[tied] = np.where(varies[batch, tied], extent / 2, 0)
    gain = 1 / _borrow_spreads(spreads, counts)
    return gain, -gain * np.nan_to_num(centres)


def _borrow_spreads(spreads: Floats, counts: Floats) -> Floats:
    """Where a batch has no spread, the gene's mean spread in the other batches, or else 1."""
    weights = counts * (spreads > 0)
    elsewhere = (weights * spreads).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
    return np.where(spreads > 0, spreads, np.where(elsewhere > 0, elsewhere, 1.0))
