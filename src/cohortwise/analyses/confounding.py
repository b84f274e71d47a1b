"""Whether the study or batch of a sample gives its label away."""

import re

import numpy as np
import pandas as pd

from cohortwise.analyses.selection import Task
from cohortwise.cohort import Cohort

_BATCH_HEADING = re.compile(
    r"(study|batch|dataset|series|cent(er|re)|site|lab|cohort|plate|platform)([ _.-]?id)?", re.I
)
_ABOVE_CHANCE = 0.1


def confounding_notes(task: Task, study: str | None) -> list[str]:
    """For folds that mix studies, or a model of all of them: a note for each telling column."""
    return [
        f'"{name}" alone tells the label with a balanced accuracy of {score:.2f}, so a model may '
        f"be recognising where a sample came from. To find out, evaluate with --study {name} and "
        "no --cv."
        for name, score in telling_columns(task.cohort, task.label, study).items()
    ]


def telling_columns(cohort: Cohort, label: str, study: str | None) -> dict[str, float]:
    """The columns of studies or batches that predict the label, with their balanced accuracy."""
    columns = [study] if study else [c for c in cohort.samples if _BATCH_HEADING.fullmatch(str(c))]
    labels, found = cohort.categories(label), {}
    for name in columns:
        table = pd.crosstab(cohort.categories(name).to_numpy(), labels.to_numpy()).to_numpy()
        # Tiny batches would tell any label by luck.
        if name == labels.name or len(table) < 2 or table.sum() < 10 * len(table):
            continue
        balanced = (table / table.sum(axis=0)).max(axis=1).sum() / table.shape[1]
        if balanced > 1 / table.shape[1] + max(_ABOVE_CHANCE, np.sqrt(len(table) / table.sum())):
            found[name] = balanced
    return found
