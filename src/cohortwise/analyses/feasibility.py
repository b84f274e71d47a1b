"""What can be said about a recipe and its samples before any fitting starts."""

import numpy as np

from cohortwise.analyses.duration import announce_duration
from cohortwise.analyses.selection import Task
from cohortwise.arrays import Integers
from cohortwise.errors import InputError
from cohortwise.model.recipe import Recipe


def check_feasible(task: Task, recipe: Recipe, training_sets: list[Integers]) -> list[str]:
    """Refuse what cannot be done on these training sets, and note where it falls short."""
    options, samples = recipe.options, task.samples
    if samples.positive is None and (options.prevalence or options.sensitivity):
        raise InputError("--prevalence and --sensitivity need a label with two classes.")
    if options.correct not in ("auto", "none") and len(task.studies) < 2:
        raise InputError("--correct needs --study to name a column of two or more studies.")
    sizes = np.array(
        [np.bincount(samples.labels[rows], minlength=samples.n_classes) for rows in training_sets]
    )
    fewest = np.where(sizes, sizes, len(samples.labels)).min(axis=0)
    for name in {arm.augment for arm in recipe.arms if arm.is_synthetic and options.augment}:
        if fewest.min() < (needed := recipe.generators[name].min_class_size):
            raise InputError(
                f'--augment {name} needs {needed} training samples of each class, but "'
                f'{task.classes[fewest.argmin()]}" has {fewest.min()} in one fold. '
                "Merge that class with another, or leave it out with --where."
            )
    if options.sensitivity and samples.positive is not None:
        needed = int(np.ceil(options.sensitivity / (1 - options.sensitivity) - 1e-9))
        if (cases := fewest[samples.positive]) < needed:
            raise InputError(
                f"A threshold for a sensitivity of {options.sensitivity:g} takes {needed} positive "
                f"training samples to learn, and there are {cases}. Ask for at most "
                f"{np.floor(100 * cases / (cases + 1)) / 100:g}."
            )
    notes = []
    if unseen := [name for name, n in zip(task.classes, sizes.min(axis=0), strict=True) if not n]:
        notes.append(
            f"Some folds have no training sample of {', '.join(unseen)}. "
            "Those classes' test samples count as errors there."
        )
    in_use = {name for arm in recipe.arms for name in (arm.classifier, arm.augment)}
    if idle := sorted(set(options.parameters) - in_use):
        notes.append(f"--parameters sets {', '.join(idle)}, which this run does not use.")
    if recipe.ranking in ("voom", "deseq2") and np.isnan(samples.values).any():
        notes.append("Where training counts are missing, genes are ranked by limma on the logs.")
    if recipe.ranking == "fcbf":
        notes.append(
            "FCBF selects its own genes in each fold, so a number of genes is an upper limit. "
            "Where it selects none, the best gene by limma stands in."
        )
    if not options.inner_folds:
        notes.append("With --inner-folds 0, probabilities are the classifier's own, uncalibrated.")
    n_genes, jobs = samples.values.shape[1], getattr(options, "jobs", None)
    announce_duration(recipe, sizes.sum(axis=1).tolist(), n_genes, jobs)
    return notes
