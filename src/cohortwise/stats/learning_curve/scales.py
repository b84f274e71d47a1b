"""One scale for all metrics and class ratios: the separation of Gaussian classes.

At separation z, two classes' scores lie z SDs to either side of the threshold.
"""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from cohortwise.arrays import Floats
from cohortwise.stats.weights import balanced_size

_SEPARATIONS = np.linspace(-5, 6, 1101)
# Imagined errors of each class: a handful of real ones says little of which class is harder.
_PRIOR_ERRORS = 3.0


def balanced_accuracy_at(separation: Floats, n_classes: int) -> Floats:
    """The chance that the right class outscores all the others."""
    return np.interp(separation, _SEPARATIONS, _balanced_accuracies(n_classes))


def separation_at(balanced_accuracy: Floats, n_classes: int) -> Floats:
    return np.interp(balanced_accuracy, _balanced_accuracies(n_classes), _SEPARATIONS)


def auc_at(separation: Floats) -> Floats:
    return ndtr(np.sqrt(2) * separation)


def balanced_accuracy_like(auc: Floats, n_classes: int) -> Floats:
    """The balanced accuracy of the separation that has this AUC."""
    return balanced_accuracy_at(ndtri(auc) / np.sqrt(2), n_classes)


def error_patterns(confusion: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Plausible ways for errors to fall, given those of a pilot: draws x true x called.

    ``confusion`` counts patients. Each pattern, times the balanced error rate, gives the share of
    each class that is called as each other class.
    """
    n_classes = len(confusion)
    sizes = confusion.sum(axis=1, keepdims=True)
    evidence = confusion * balanced_size(sizes) / n_classes / sizes
    patterns = rng.gamma(evidence + _PRIOR_ERRORS / (n_classes - 1), size=(count, *confusion.shape))
    patterns *= 1 - np.eye(n_classes)
    return n_classes * patterns / patterns.sum(axis=(1, 2), keepdims=True)


def accuracy_and_f1(balanced: Floats, patterns: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """What balanced accuracies (draws x sizes) come to where classes have these shares."""
    errors = (1 - balanced)[:, :, None]
    hits = shares * (1 - errors * patterns.sum(axis=2)[:, None]).clip(min=0)
    called = hits + errors * (shares @ patterns)[:, None]
    return hits.sum(axis=2), (2 * hits / (shares + called)).mean(axis=2)


@cache
def _balanced_accuracies(n_classes: int) -> Floats:
    noise, weights = np.polynomial.hermite_e.hermegauss(60)
    beats_all = ndtr(np.sqrt(2) * _SEPARATIONS[:, None] + noise) ** (n_classes - 1)
    return beats_all @ weights / weights.sum()
