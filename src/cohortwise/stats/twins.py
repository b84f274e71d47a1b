"""Recognise one sample in two studies, though the platform or the normalisation differs."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.stats.batch_moments import batch_moments
from cohortwise.stats.moments import MAD_TO_SD

GENES_COMPARED = 2000
FEWEST_GENES = 20
# In a smaller study, a sample's own profile makes up too much of the study's mean.
FEWEST_SAMPLES = 5
# A twin's resemblance is this many robust SDs above chance, and this many times the runner-up's.
_LEAST_Z = 6
_LEAST_LEAD = 1.5


def fingerprints(values: Floats, studies: Integers) -> Floats:
    """What sets each sample apart within its study, as rows of unit length.

    The patterns that many samples share, such as tissue, class or sex, are damped: they make
    strangers alike. A row is zero where there is too little to go on.
    """
    counts, means, squares, varies = batch_moments(values, studies)
    usable = np.bincount(studies) >= FEWEST_SAMPLES
    sds = np.sqrt(np.where(varies, squares, 0) / np.maximum(counts, 1))
    # A gene must vary in every study, each on its own scale, to carry over between them.
    liveliness = (sds / np.maximum(sds.mean(axis=1, keepdims=True), 1e-12))[usable]
    least = liveliness.min(axis=0) if usable.any() else np.zeros(values.shape[1])
    genes = np.argsort(-least, kind="stable")[: min(GENES_COMPARED, np.count_nonzero(least))]
    prints = np.zeros((len(values), len(genes)), dtype=np.float32)
    for study in np.flatnonzero(usable) if len(genes) >= FEWEST_GENES else ():
        rows = studies == study
        scores = (values[np.ix_(rows, genes)] - means[study, genes]) / sds[study, genes]
        scores = np.nan_to_num(scores).clip(-4, 4).astype(np.float32)
        left, strengths, right = np.linalg.svd(scores, full_matrices=False)
        prints[rows] = (left * np.minimum(strengths, np.median(strengths))) @ right
    return prints / np.maximum(np.linalg.norm(prints, axis=1, keepdims=True), 1e-12)


def standouts(resemblance: Floats) -> Integers:
    """The (row, column) pairs that resemble each other far more than either does anyone else."""
    if min(resemblance.shape) < FEWEST_SAMPLES or not resemblance.any():
        return np.empty((0, 2), dtype=int)
    fisher = np.arctanh(resemblance.clip(-0.999, 0.999))
    rows, columns = np.arange(len(fisher)), fisher.argmax(axis=1)
    best = fisher[rows, columns]
    runner_up = np.maximum(
        np.partition(fisher, -2, axis=1)[:, -2], np.partition(fisher, -2, axis=0)[-2, columns]
    )
    chance = MAD_TO_SD * np.median(np.abs(fisher))
    found = (best > _LEAST_Z * chance) & (best > _LEAST_LEAD * runner_up)
    return np.column_stack([rows, columns])[found]
