"""Resemblance of whole profiles: how sets mingle, and how near one lies to another."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import squareform
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import adjusted_rand_score, euclidean_distances, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from cohortwise.arrays import Floats, Integers


def energy_distance(first: Floats, second: Floats) -> float:
    """The unbiased energy distance, over the root of the number of markers.

    It averages 0 for two samples of one population, so it can be a little negative.
    """
    within = sum(euclidean_distances(x).sum() / (len(x) * (len(x) - 1)) for x in (first, second))
    return float(2 * euclidean_distances(first, second).mean() - within) / np.sqrt(first.shape[1])


def pilot_distance(drawn: Floats, pilot: Floats, unseen: Floats) -> float:
    """The median distance to the nearest pilot sample, over that of real samples outside it."""
    usual = np.median(_nearest(unseen, pilot))
    return float(np.median(_nearest(drawn, pilot)) / usual) if usual else np.nan


def copied_share(drawn: Floats, pilot: Floats, unseen: Floats) -> float:
    """The share of profiles within half the distance from the pilot of the nearest unseen one."""
    return float((_nearest(drawn, pilot) < _nearest(unseen, pilot).min() / 2).mean())


def membership_auc(drawn: Floats, pilot: Floats, unseen: Floats) -> float:
    """How well the drawn profiles tell the pilot's patients from others, given their profiles.

    The best of three guesses counts: nearness to a drawn profile, the share of a profile that the
    drawn ones' main directions explain, and the share within their ranges. A cleverer
    guess may do better still.
    """
    candidates = np.vstack([pilot, unseen])
    is_member = np.arange(len(candidates)) < len(pilot)
    centre = drawn.mean(axis=0)
    deviations, candidates = drawn - centre, candidates - centre
    variances, mixtures = np.linalg.eigh(deviations @ deviations.T)
    n_directions = max(1, min(len(pilot), len(drawn) // 2, drawn.shape[1] // 2))
    main = np.flatnonzero(variances > 1e-9 * variances[-1])[-n_directions:]
    explained = (candidates @ deviations.T @ mixtures[:, main]) ** 2 @ (1 / variances[main])
    shares = explained / np.maximum((candidates**2).sum(axis=1), 1e-12)
    within = np.abs(candidates.clip(deviations.min(axis=0), deviations.max(axis=0))).sum(axis=1)
    within /= np.maximum(np.abs(candidates).sum(axis=1), 1e-12)
    guesses = -_nearest(candidates, deviations), shares, within
    return max(float(roc_auc_score(is_member, guess)) for guess in guesses)


def detection_auc(drawn: Floats, real: Floats, seed: int) -> float:
    """The cross-validated AUC of extra trees that tell the two sets apart."""
    is_drawn = np.arange(len(drawn) + len(real)) < len(drawn)
    votes = cross_val_predict(
        ExtraTreesClassifier(100, random_state=seed),
        np.vstack([drawn, real]),
        is_drawn,
        cv=StratifiedKFold(min(3, len(drawn), len(real)), shuffle=True, random_state=seed),
        method="predict_proba",
    )
    return float(roc_auc_score(is_drawn, votes[:, 1]))


def cluster_agreement(values: Floats, groups: Integers) -> float:
    """The adjusted Rand index between some groups and as many of Ward's clusters."""
    tree = ward(squareform(euclidean_distances(values), checks=False))
    return float(adjusted_rand_score(groups, cut_tree(tree, len(np.unique(groups)))[:, 0]))


def _nearest(profiles: Floats, others: Floats) -> Floats:
    return euclidean_distances(profiles, others).min(axis=1)
