"""From the validation options to the folds that are run."""

from dataclasses import dataclass

import numpy as np

from cohortwise.analyses.selection import Task, find_category
from cohortwise.errors import InputError
from cohortwise.options.base import flag
from cohortwise.options.evaluate import SplitOptions
from cohortwise.stats.splits import Split, k_fold, leave_one_out, patients_per_class, shuffle_split

_SHUFFLE_SPLITS = 20


@dataclass(frozen=True, eq=False)
class Design:
    """The folds, a name for each, and what they are called in a sentence."""

    splits: list[Split]
    names: list[str]
    description: str
    by_study: bool = False
    tests_new_studies: bool = False
    notes: tuple[str, ...] = ()
    about_auc: tuple[str, ...] = ()  # notes that hold only where the folds are scored by AUC

    @property
    def overlap(self) -> float:
        """The smaller side of a typical split, as a share of both sides."""
        sizes = np.mean([(len(split.train), len(split.test)) for split in self.splits], axis=0)
        return float(sizes.min() / sizes.sum())


def make_design(task: Task, options: SplitOptions, seed: int) -> Design:
    """Divide a task's samples as the options say."""
    rng = np.random.default_rng(seed)
    scheme, given = options.cv, options.model_fields_set
    if scheme == "auto":
        scheme = "shuffle" if given & {"train_size", "test_share"} else "kfold"
        scheme = "study" if len(task.studies) > 1 and not options.test_study else scheme
    if isinstance(scheme, int) and "folds" in given and scheme != options.folds:
        raise InputError(f"--cv {scheme} and --folds {options.folds} disagree. Give one of them.")
    if options.train_size and scheme != "shuffle":
        raise InputError("--train-size goes with --cv shuffle.")
    if options.test_study and scheme in ("study", "shuffle"):
        raise InputError("--test-study goes with --cv kfold.")
    if scheme == "study":
        design = _by_study(task, given, rng)
    elif scheme == "shuffle":
        design = _shuffled(task, options, rng)
    else:
        n_folds = scheme if isinstance(scheme, int) else options.folds
        design = _in_folds(task, n_folds, options, rng)
    for name, split in zip(design.names, design.splits, strict=True):
        if len(np.unique(task.samples.labels[split.train])) < 2 or not len(split.test):
            raise InputError(
                f'Holding out "{name}" leaves fewer than two classes to learn from, so the label '
                "cannot be told apart from the study or patient. Both must cut across the classes."
            )
    return design


def _in_folds(task: Task, asked: int, options: SplitOptions, rng: np.random.Generator) -> Design:
    samples, tested, of = task.samples, np.arange(len(task.samples.labels)), ""
    if options.test_study:
        if len(task.studies) < 2:
            raise InputError("--test-study needs --study to name a column of two or more studies.")
        study = find_category(options.test_study, task.studies, "--test-study")
        tested = np.flatnonzero(samples.studies == task.studies.index(study))
        of = f" of {study}, training on its remainder and all other studies"
    labels, patients = samples.labels[tested], samples.patients[tested]
    # An AUC needs two classes in each fold. Of many classes, a rare one may miss some folds.
    n_folds = min(asked, sorted([0, *patients_per_class(labels, patients)])[-2])
    if n_folds < 2:
        raise InputError(f"{options.test_study} needs two patients in each of two classes.")
    repeats, splits = options.repeats or 1, []
    for fold in (fold for _ in range(repeats) for fold in k_fold(labels, patients, n_folds, rng)):
        train = np.flatnonzero(~np.isin(samples.patients, patients[fold.test]))
        splits.append(Split(train, tested[fold.test], fold.seed))
    repeated = f", repeated {repeats} times" if repeats > 1 else ""
    note = f"There are {n_folds} folds in place of {asked}, so that each holds two classes."
    return Design(
        splits,
        _numbered(splits),
        f"stratified {n_folds}-fold cross-validation{of}{repeated}",
        notes=(note,) if n_folds < asked else (),
    )


def _shuffled(task: Task, options: SplitOptions, rng: np.random.Generator) -> Design:
    labels, patients = task.samples.labels, task.samples.patients
    size = options.train_size or round(len(labels) * (1 - options.test_share))
    least, most = 2 * len(task.classes), len(labels) - len(task.classes)
    if options.train_size and not least <= size <= most:
        raise InputError(f"--train-size must be from {least} to {most} for these samples.")
    repeats = options.repeats or _SHUFFLE_SPLITS
    splits = [shuffle_split(labels, patients, size, rng) for _ in range(repeats)]
    typical = round(np.mean([len(split.train) for split in splits]))
    description = f"{repeats} stratified random splits with {typical} training samples"
    return Design(splits, _numbered(splits), description)


def _by_study(task: Task, given: set[str], rng: np.random.Generator) -> Design:
    if len(task.studies) < 2:
        raise InputError("--cv study needs --study to name a column with two or more studies.")
    splits = leave_one_out(task.samples.studies, task.samples.patients, rng)
    description = f"leaving out each of {len(splits)} studies in turn"
    labels, notes = task.samples.labels, []
    if unused := sorted(given & {"folds", "repeats", "test_share"}):
        notes.append(f"Studies are left out in turn, so {flag(unused[0])} is not used; see --cv.")
    if most := max(len(labels) - len(split.train) - len(split.test) for split in splits):
        shared = (
            f"Up to {most} samples are not trained on, because the held-out study has the same "
            "patient. If the studies only number their patients alike, make the ids differ."
        )
        if any(len(np.unique(labels[split.train])) < 2 for split in splits):
            raise InputError(shared)
        notes.append(shared)
    about_auc = []
    if (mixed := sum(len(np.unique(labels[split.test])) > 1 for split in splits)) < len(splits):
        rests = (
            f"the {mixed} of {len(splits)} with"
            if mixed
            else "pairs across them, as there is none with"
        )
        about_auc.append(f"Of the studies, the AUC rests on {rests} more than one class.")
    return Design(
        splits,
        task.studies,
        description,
        by_study=True,
        tests_new_studies=True,
        notes=tuple(notes),
        about_auc=tuple(about_auc),
    )


def _numbered(splits: list[Split]) -> list[str]:
    return [str(number) for number in range(1, len(splits) + 1)]
