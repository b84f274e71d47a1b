"""Ways to divide samples into training and test sets. None divides a patient."""

from dataclasses import dataclass

import numpy as np

from cohortwise.arrays import Integers

# Of each class, for it to be learnt and tested
FEWEST_PATIENTS = 3


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of the training and test samples, and the seed of whatever is fitted on them."""

    train: Integers
    test: Integers
    seed: int


def patients_per_class(labels: Integers, patients: Integers) -> Integers:
    """How many different patients each class has."""
    return np.bincount(np.unique(np.column_stack([labels, patients]), axis=0)[:, 0])


def deal(labels: Integers, patients: Integers, n_hands: int, rng: np.random.Generator) -> Integers:
    """Deal whole patients into hands that are alike in size and in classes: a hand a sample."""
    holdings, patient_of = _holdings(labels, patients)
    order = rng.permutation(len(holdings))
    # Large patients go first, so that small ones can even out what they leave.
    order = order[np.argsort(-holdings[order].sum(axis=1), kind="stable")]
    dealt = np.zeros((n_hands, holdings.shape[1]))
    rarity = 1 / np.maximum(holdings.sum(axis=0), 1)
    hand_of = np.empty(len(holdings), dtype=int)
    for patient in order:
        crowding = dealt @ (holdings[patient] * rarity)
        hand_of[patient] = np.lexsort((dealt.sum(axis=1), crowding))[0]
        dealt[hand_of[patient]] += holdings[patient]
    return hand_of[patient_of]


def k_fold(
    labels: Integers, patients: Integers, n_folds: int, rng: np.random.Generator
) -> list[Split]:
    """Stratified folds in which every sample is tested once."""
    return leave_one_out(deal(labels, patients, n_folds, rng), patients, rng)


def leave_one_out(blocks: Integers, patients: Integers, rng: np.random.Generator) -> list[Split]:
    """Test on each block in turn. Its patients' samples in other blocks are not trained on."""
    splits = []
    for block in np.unique(blocks):
        test = np.flatnonzero(blocks == block)
        train = np.flatnonzero(~np.isin(patients, patients[test]))
        splits.append(Split(train, test, draw_seed(rng)))
    return splits


def shuffle_split(
    labels: Integers, patients: Integers, train_size: int, rng: np.random.Generator
) -> Split:
    """A stratified random training set of about ``train_size``; all others are tested."""
    holdings, patient_of = _holdings(labels, patients)
    sizes = holdings.sum(axis=0)
    quotas = np.diff(np.round(np.cumsum(sizes) * train_size / sizes.sum()), prepend=0)
    # Every class keeps two samples to learn from and one to be tested on.
    wanted = np.minimum(np.maximum(quotas, 2), sizes - 1)
    untaken = np.count_nonzero(holdings, axis=0)
    training = np.zeros(len(holdings), dtype=bool)
    for patient in rng.permutation(len(holdings)):
        own = holdings[patient] > 0
        if (wanted[own] > 0).any() and (untaken[own] > 1).all():
            training[patient] = True
            wanted -= holdings[patient]
            untaken -= own
    chosen = training[patient_of]
    return Split(np.flatnonzero(chosen), np.flatnonzero(~chosen), draw_seed(rng))


def shuffle_labels(
    labels: Integers, patients: Integers, studies: Integers, rng: np.random.Generator
) -> Integers:
    """Labels as they could have fallen had expression nothing to do with them.

    Patients of one study, with as many samples and classes as each other, trade their labels, and
    each then shuffles them among its own samples.
    """
    alike: dict[tuple[int, int, int], list[Integers]] = {}
    by_patient = np.argsort(patients, kind="stable")
    for own in np.split(by_patient, np.flatnonzero(np.diff(patients[by_patient])) + 1):
        alike.setdefault((studies[own[0]], len(own), len(set(labels[own]))), []).append(own)
    shuffled = labels.copy()
    for members in alike.values():
        positions = np.array(members)
        shuffled[positions] = rng.permuted(rng.permutation(labels[positions]), axis=1)
    return shuffled


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that every library accepts."""
    return int(rng.integers(2**31))


def _holdings(labels: Integers, patients: Integers) -> tuple[Integers, Integers]:
    """Each patient's number of samples in each class, and each sample's patient."""
    distinct, patient_of = np.unique(patients, return_inverse=True)
    holdings = np.zeros((len(distinct), labels.max() + 1), dtype=int)
    np.add.at(holdings, (patient_of, labels), 1)
    return holdings, patient_of
