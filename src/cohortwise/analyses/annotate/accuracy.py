"""How well a label was predicted in samples that were held out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cohortwise.analyses.annotate.blend import Judged
from cohortwise.analyses.annotate.calls import by_group, group_members
from cohortwise.analyses.annotate.labels import Labels
from cohortwise.analyses.annotate.learning import Learnt
from cohortwise.arrays import Integers
from cohortwise.stats.intervals import intervals, jackknife
from cohortwise.stats.metrics import HeldOut, Scoring

BLEND, ONE_STUDY_OUT = "blend", "one study out"
_METRICS = ("accuracy", "balanced_accuracy", "f1_macro", "kappa")
_SHUFFLES = 100


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Agreement with the given labels, suspect ones included.

    Attributes
    ----------
    scores
        A row for each validation, classifier and level. The first is the headline.
    predictions
        The held-out calls of every validation.
    within_studies
        Whether the folds' calls tell classes apart inside a study, and not only the studies.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    within_studies: bool

    @classmethod
    def of(cls, labels: Labels, learnt: Learnt, groups: list[str] | None) -> Self:
        n_folds = learnt.in_folds.scored.fold.max() + 1
        validations = {ONE_STUDY_OUT: learnt.by_study, f"{n_folds}-fold": learnt.in_folds}
        scores, predictions = [], []
        for name, judged in validations.items():
            if judged is not None:
                rows = _scores(labels, judged, learnt.classifiers, groups, name == ONE_STUDY_OUT)
                scores += [{"validation": name} | row for row in rows]
                predictions.append(_predictions(labels, judged).assign(validation=name))
        within = learnt.by_study is None or _right_within_studies(labels, learnt.in_folds)
        return cls(pd.DataFrame(scores), pd.concat(predictions, ignore_index=True), within)

    @property
    def headline(self) -> dict[str, Any]:
        return dict(self.scores.iloc[0])

    @property
    def headline_predictions(self) -> pd.DataFrame:
        return self.predictions[self.predictions["validation"] == self.headline["validation"]]

    @property
    def beats_chance(self) -> bool:
        """Luck in a small cohort, or recognising the studies, can make the blend sure of itself."""
        blends = self.scores.drop_duplicates("validation")
        if not self.within_studies:
            blends = blends[blends["validation"] == ONE_STUDY_OUT]
        tested = self.predictions.groupby("validation")["true"].nunique()[blends["validation"]]
        return bool((blends["balanced_accuracy_low"].to_numpy() > 1 / tested.to_numpy()).any())

    def by(self, column: str) -> pd.DataFrame:
        """Accuracy in each validation, for each value of ``true`` or ``study``."""
        right = self.predictions["true"] == self.predictions["predicted"]
        parts = right.groupby([self.predictions["validation"], self.predictions[column]])
        table = parts.agg(samples="size", accuracy="mean").reset_index()
        return table.rename(columns={"true": "class"})

    def confusion(self) -> pd.DataFrame:
        tested = self.headline_predictions
        classes = sorted({*tested["true"], *tested["predicted"]})
        counts = pd.crosstab(tested["true"], tested["predicted"])
        return counts.reindex(index=classes, columns=classes, fill_value=0)


def _right_within_studies(labels: Labels, judged: Judged) -> bool:
    """A permutation test of the number of right calls, with labels shuffled inside each study."""
    studies, rng = labels.studies[judged.scored.rows], np.random.default_rng(0)
    called = judged.probabilities.argmax(axis=1)
    in_order = called[np.argsort(studies, kind="stable")]
    shuffled = (np.lexsort((rng.random(len(studies)), studies)) for _ in range(_SHUFFLES))
    by_luck = max((judged.truth[order] == in_order).sum() for order in shuffled)
    return bool((judged.truth == called).sum() > by_luck)


def _scores(
    labels: Labels, judged: Judged, classifiers: list[str], groups: list[str] | None, studies: bool
) -> list[dict[str, Any]]:
    scored, tested = judged.scored, judged.judgeable
    rows, truth, fold = scored.rows[tested], judged.truth[tested], scored.fold[tested]
    blended, one_hot = judged.probabilities[tested], np.eye(len(labels.classes))
    alone = np.where(scored.class_sizes[:, None] > 0, scored.scores, -np.inf)[tested].argmax(axis=2)
    chances = {BLEND: blended} | {name: one_hot[alone[:, n]] for n, name in enumerate(classifiers)}
    levels: dict[str, Integers] = {"class": np.arange(len(labels.classes))}
    if groups:
        levels["group"] = group_members(groups)[0]
    found = []
    for level, code_of in levels.items():
        for name, of_classes in chances.items():
            chance = by_group(of_classes, code_of)
            held_out = HeldOut(
                code_of[truth], chance.argmax(axis=1), chance, fold, labels.patients[rows]
            )
            # Samples of one study err together, so there the interval is over studies.
            blocks = replace(held_out, patient=fold) if studies else held_out
            spread = jackknife(blocks, Scoring(), 1 / max(len(np.unique(fold)), 2))
            bounds = intervals({m: spread[m] for m in _METRICS}, held_out, Scoring())
            row: dict[str, Any] = {"level": level, "classifier": name, "samples": len(rows)}
            for metric, (estimate, low, high) in bounds.items():
                row |= {metric: estimate, f"{metric}_low": low, f"{metric}_high": high}
            found.append(row | {"commonest_class": np.bincount(held_out.truth).max() / len(rows)})
    return found


def _predictions(labels: Labels, judged: Judged) -> pd.DataFrame:
    classes, rows = np.array(labels.classes, dtype=object), judged.scored.rows
    table = pd.DataFrame(
        {
            "sample": labels.given.index[rows],
            "true": classes[judged.truth],
            "predicted": classes[judged.probabilities.argmax(axis=1)],
            **{f"p_{name}": judged.probabilities[:, code] for code, name in enumerate(classes)},
        }
    )
    if labels.study_names:
        table.insert(1, "study", np.array(labels.study_names, dtype=object)[labels.studies[rows]])
    return table[judged.judgeable]
