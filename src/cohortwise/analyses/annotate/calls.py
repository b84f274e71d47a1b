"""From probabilities to each sample's call, its status and the reason for it."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from cohortwise.analyses.annotate.labels import Labels
from cohortwise.analyses.annotate.learning import Learnt
from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.stats.splits import FEWEST_PATIENTS

FILLED, CONFIRMED, SUSPECT, UNSURE = STATUSES = (
    "filled in",
    "confirmed",
    "suspected mislabel",
    "unsure",
)
# Below this many patients, a class is too rare in the calibration for that to speak for it.
_SMALL_CLASS = 5
# The share of the evidence that a call needs, so that a class is not called for being common.
_LEAST_EVIDENCE = 0.6


def group_members(groups: list[str]) -> tuple[Integers, np.ndarray]:
    """Each class's group as a code, and the groups' names."""
    names, codes = np.unique(np.array(groups, dtype=object), return_inverse=True)
    return codes, names


def by_group(probabilities: Floats, group_of: Integers) -> Floats:
    return probabilities @ np.eye(group_of.max() + 1)[group_of]


def make_calls(
    labels: Labels,
    learnt: Learnt,
    options: AnnotateOptions,
    *,
    groups: list[str] | None,
    blank: Mask,
    beats_chance: bool,
) -> pd.DataFrame:
    """One row for each sample."""
    classes, everyone = np.array(labels.classes, dtype=object), np.arange(len(labels.codes))
    group_of, group_names = group_members(groups or labels.classes)
    sizes, has_label, bar = labels.class_sizes, labels.codes >= 0, options.min_probability
    known = np.where(blank, 0, 1 - learnt.novelty)
    of_groups = by_group(learnt.probabilities, group_of)
    group = of_groups.argmax(axis=1)
    # First the group, where that is sure; then the class within it.
    barred = (of_groups.max(axis=1) >= bar)[:, None] & (group_of != group[:, None])
    best = np.where(barred, -1, learnt.probabilities).argmax(axis=1)
    ceiling = np.where(sizes < _SMALL_CLASS, (sizes + 1) / (sizes + 2), 1)  # Laplace's rule
    probability = np.minimum(learnt.probabilities[everyone, best] * known, ceiling[best])
    evidence = softmax(learnt.evidence, axis=1)

    against, other_studies = np.zeros(len(best)), np.full(len(best), None, dtype=object)
    against[learnt.in_folds.scored.rows] = learnt.in_folds.log_odds_against()
    blamed, disputed, unvalidated = np.zeros((3, len(best)), dtype=bool)
    blamed[learnt.in_folds.scored.rows] = learnt.in_folds.blamed(options.suspect_odds)
    if judged := learnt.by_study:
        other_studies[judged.scored.rows] = classes[judged.probabilities.argmax(axis=1)]
        disputed[judged.scored.rows] = judged.log_odds_against() >= np.log(options.suspect_odds)
    elif labels.study_names:
        unvalidated = ~np.isin(labels.studies, labels.studies[has_label])
    own_size = np.where(has_label, sizes[labels.codes], _SMALL_CLASS)

    # No class or group is called for these samples, and no label is blamed.
    unjudged = {
        "no expression values": blank,
        "its class is not learnt": labels.given.notna().to_numpy() & ~has_label,
        "the label is not predicted clearly better than chance": np.full(
            len(best), not beats_chance
        ),
        "unlike the labelled samples": learnt.novelty > 0.5,
        "no study could be held out to test on": unvalidated,
        "too few of its class to check": own_size < FEWEST_PATIENTS,
    }
    judgeable = ~np.any(list(unjudged.values()), axis=0)
    suspect = judgeable & blamed & (best != labels.codes)
    doubts = unjudged | {
        "another class fits better": has_label & (best != labels.codes),
        "other studies disagree": disputed,
        "the class has few samples": ceiling[best] < bar,
        "may be of no labelled class": known < bar,
        "further out than most of its class": learnt.remote,
        "the probability is low": probability < bar,
        "the class is common, but the profile says little": (
            evidence[everyone, best] < _LEAST_EVIDENCE
        ),
    }
    reason = np.select(list(doubts.values()), list(doubts), "")
    status = np.select([suspect, reason != "", has_label], [SUSPECT, UNSURE, CONFIRMED], FILLED)
    table = pd.DataFrame(
        {
            "given": labels.given,
            "predicted": classes[best],
            "probability": probability,
            "status": status,
            "reason": reason,
            "annotation": np.where(reason == "", classes[best], None),
            "novelty": np.where(blank, np.nan, learnt.novelty),
            "log10_odds_against": np.where(has_label, against / np.log(10), np.nan),
        }
    )
    if groups:
        is_single = np.bincount(group_of)[group] == 1
        chance = np.minimum(of_groups.max(axis=1) * known, np.where(is_single, ceiling[best], 1))
        sure = (chance >= bar) & (by_group(evidence, group_of)[everyone, group] >= _LEAST_EVIDENCE)
        agrees = ~has_label | (group_of[labels.codes] == group)
        only = (status == UNSURE) & judgeable & sure & agrees & ~is_single & ~disputed
        table["predicted_group"], table["group_probability"] = group_names[group], chance
        table.loc[only, "annotation"] = group_names[group[only]]
        table.loc[only, "reason"] = "only the group is sure"
    if labels.study_names:
        table["study"] = np.array(labels.study_names, dtype=object)[labels.studies]
    if learnt.by_study:
        table["predicted_by_other_studies"] = other_studies
    chances = pd.DataFrame(learnt.probabilities, table.index, [f"p_{name}" for name in classes])
    return pd.concat([table, chances], axis=1)
