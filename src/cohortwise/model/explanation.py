"""Which genes drive a score, for any classifier."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.model.chain import Chain

MOST_GENES_EXPLAINED = 1000


def contributions(model: Chain, selected: Floats, classes: Integers) -> Floats:
    """How far each gene raises each sample's log odds of its entry in ``classes``.

    It is what is lost when that gene alone is missing, against the sample's
    strongest other class; exact for a linear model. ``selected`` is from :meth:`Chain.select`.
    The result is samples x the model's first 1,000 genes.
    """
    explained = np.arange(min(selected.shape[1], MOST_GENES_EXPLAINED))
    found = np.empty((len(selected), len(explained)))
    for row, (profile, own) in enumerate(zip(selected, classes, strict=True)):
        variants = np.tile(profile, (len(explained) + 1, 1))
        variants[explained, explained] = np.nan
        logits = model.logits(variants)
        rival = np.where(np.arange(logits.shape[1]) == own, -np.inf, logits[-1]).argmax()
        margins = logits[:, own] - logits[:, rival]
        found[row] = margins[-1] - margins[:-1]
    return found
