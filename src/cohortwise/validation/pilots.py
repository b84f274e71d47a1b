"""One trial of a generator: fit it on a pilot, draw, and score against the other real samples."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.io.extras import require
from cohortwise.model.synthesis import Blueprint, Profiles, Synthesiser
from cohortwise.options.reading import Scale
from cohortwise.stats.fidelity.covariance import set_covariances
from cohortwise.stats.splits import Split, draw_seed
from cohortwise.validation.fidelity import Reference, deviations
from cohortwise.validation.runner import Arrays, pack

MOST_SCORED = 500  # distances and clustering grow with the square of this
_MOST_SEARCHED = 1000  # synthetic samples, for traces of the pilot


@dataclass(frozen=True, eq=False)
class Trial:
    """What is scored, on which split. ``maker`` is a blueprint, or samples made elsewhere.

    ``released`` is how many samples of each class are written for a real one.
    """

    maker: Blueprint | Profiles
    split: Split
    released: Floats
    pictures: tuple[str, ...] = ()


def draw_pilot(
    labels: Integers, patients: Integers, sizes: Integers, rng: np.random.Generator
) -> Split:
    """So many samples of each class, patient by patient; the other patients are the test."""
    order = np.argsort(rng.permutation(patients.max() + 1)[patients], kind="stable")
    pilot = np.concatenate([order[labels[order] == c][:size] for c, size in enumerate(sizes)])
    return Split(
        np.sort(pilot), np.flatnonzero(~np.isin(patients, patients[pilot])), draw_seed(rng)
    )


def run_trial(real: Profiles, scale: Scale, groups: Sequence[Integers], trial: Trial) -> Arrays:
    """``scores`` has a row for the synthetic samples and one for the real yardstick.

    A trial that fails has only ``failure``, its packed message, so that a grid can go on.
    """
    try:
        return _scored(real, scale, groups, trial)
    except ValueError as error:
        return {"failure": pack(str(error))}


def _scored(real: Profiles, scale: Scale, groups: Sequence[Integers], trial: Trial) -> Arrays:
    split, maker = trial.split, trial.maker
    rng = np.random.default_rng(split.seed)
    pilot, unseen = real.rows(rng.permutation(split.train)), real.rows(rng.permutation(split.test))
    unseen = unseen.rows(slice(MOST_SCORED))
    if isinstance(maker, Profiles):
        drawn = maker.rows(rng.permutation(len(maker.labels))[:_MOST_SEARCHED])
    else:
        fitted = Synthesiser(maker, real.rows(split.train), split.seed)
        drawn = fitted.draw(_counts_to_draw(trial, pilot, unseen), split.seed)
        pilot, unseen = pilot.genes(fitted.kept), unseen.genes(fitted.kept)
        groups = [np.flatnonzero(np.isin(fitted.kept, group)) for group in groups]
    classes, (drawn, pilot, unseen) = _in_shared_classes(drawn, pilot, unseen)
    reference = Reference(unseen, scale, groups, split.seed)
    drawn, pilot = reference.logged(drawn), reference.logged(pilot)
    found = {
        "scores": reference.scores(drawn, pilot),
        "sizes": np.array([len(pilot.labels), len(unseen.labels)]),
    }
    if trial.pictures:
        drawn = reference.matched(drawn)
        found |= _pictures(reference, drawn, reference.matched(pilot), trial.pictures)
        found["point_labels"] = classes[np.concatenate([reference.real.labels, drawn.labels])]
    return found


def _counts_to_draw(trial: Trial, pilot: Profiles, unseen: Profiles) -> dict[int, int]:
    """As many as are unseen or, if more, as are released: more samples give more away."""
    n_seen, n_unseen = (
        np.bincount(x.labels, minlength=len(trial.released)) for x in (pilot, unseen)
    )
    released = trial.released * n_seen
    released *= _MOST_SEARCHED / max(released.sum(), _MOST_SEARCHED)
    return {int(c): max(int(n_unseen[c]), round(released[c])) for c in np.flatnonzero(n_seen)}


def _in_shared_classes(*sets: Profiles) -> tuple[Integers, list[Profiles]]:
    n_classes = 1 + max(profiles.labels.max(initial=0) for profiles in sets)
    fewest = np.min([np.bincount(profiles.labels, minlength=n_classes) for profiles in sets], 0)
    classes = np.flatnonzero(fewest >= 2)
    if not len(classes):
        raise InputError(
            "No class has two real samples that the generator saw, two that it did not, and two "
            "synthetic ones, so nothing can be scored. Give --no-fidelity."
        )
    kept = [profiles.rows(np.isin(profiles.labels, classes)) for profiles in sets]
    return classes, [Profiles(values, np.searchsorted(classes, labels)) for values, labels in kept]


def _pictures(
    reference: Reference, drawn: Profiles, pilot: Profiles, embeddings: Sequence[str]
) -> Arrays:
    real = reference.real
    stacked = np.vstack([real.values, drawn.values])
    pca = PCA(min(2, stacked.shape[1]), random_state=0).fit(real.values)
    found = {
        "pca": np.pad(pca.transform(stacked), ((0, 0), (0, 2 - pca.n_components))),
        "covariances": np.concatenate(
            [set_covariances(deviations(x), reference.gene_sets[:1]) for x in (real, pilot, drawn)]
        ),
    }
    errors = [reference.covariance_errors(profiles) for profiles in (pilot, drawn)]
    found |= {name: np.array([each[name] for each in errors]) for name in errors[0]}
    if "umap" in embeddings:
        with warnings.catch_warnings(action="ignore"):  # it objects to being seeded
            found["umap"] = require("umap", "umap").UMAP(random_state=0).fit_transform(stacked)
    return found
