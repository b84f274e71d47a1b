"""Whether the study, the batch or the overall level of a sample gives its label away."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from cohortwise.analyses.selection import Task
from cohortwise.arrays import evenly
from cohortwise.cohort import Cohort
from cohortwise.io.headings import names_batches
from cohortwise.model.preparation import FEWEST_GENES_TO_NORMALISE, normalisation
from cohortwise.model.recipe import Recipe
from cohortwise.stats.moments import gene_means, gene_quantiles, gene_sds
from cohortwise.stats.weights import class_means

_ABOVE_CHANCE = 0.1
# The spread of the classes' levels, in SDs of a gene
_LEVELS_APART = 0.3


def confounding_notes(task: Task, recipe: Recipe, study: str | None) -> list[str]:
    """For folds that mix studies, or a model of all of them: what else a score may be due to."""
    notes = [
        f'"{name}" alone tells the label with a balanced accuracy of {score:.2f}, so these results '
        f"may reflect where a sample came from. To find out, evaluate with --study {name} and "
        "no --cv."
        for name, score in telling_columns(task.cohort, task.label, study).items()
    ]
    method = normalisation(recipe, task.samples.values.shape[1])
    if method == "brightness" and _levels_differ(task):
        notes.append(
            "The samples of one class are brighter than another's. Normalising removes a common "
            "factor, but not a background, threshold or ceiling, so these results may still "
            "reflect how the classes were measured."
        )
    if method == "none" and _levels_differ(task):
        remedy = {"counts": "tmm", "linear": "brightness"}.get(recipe.scale, "ranks")
        notes.append(
            "Most genes are higher in one class than in another, and the samples were not "
            "normalised. If that comes from loading or brightness, so do these results. "
            f"To find out, give --normalise {remedy}."
        )
    return notes


def _levels_differ(task: Task) -> bool:
    """Whether the typical gene differs between the classes, clearly and by much."""
    values, labels = task.samples.values, task.samples.labels
    values = values[:, evenly(values.shape[1], 500)]
    sds = gene_sds(values)
    if (sds > 0).sum() < FEWEST_GENES_TO_NORMALISE:
        return False
    z_scores = (values - gene_means(values))[:, sds > 0] / sds[sds > 0]
    levels = np.nan_to_num(gene_quantiles(z_scores.T, (0.5,))[0])
    fitted = class_means(levels[:, None], labels)[labels, 0]
    between, within, n_classes = fitted.var(), (levels - fitted).var(), labels.max() + 1
    freedoms = n_classes - 1, len(labels) - n_classes
    ratio = between / freedoms[0] / max(within / freedoms[1], 1e-12)
    return bool(between > _LEVELS_APART**2 and fdtrc(*freedoms, ratio) < 1e-3)


def telling_columns(cohort: Cohort, label: str, study: str | None) -> dict[str, float]:
    """The columns of studies or batches that predict the label, with their balanced accuracy."""
    columns = [study] if study else [c for c in cohort.samples if names_batches(str(c))]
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
