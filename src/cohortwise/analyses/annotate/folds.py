"""The folds of one label, and the job that each runs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortwise.analyses.annotate import profiles
from cohortwise.analyses.annotate.features import Table, prepare_features
from cohortwise.analyses.annotate.labels import Labels
from cohortwise.arrays import Floats, Integers
from cohortwise.model.head import fit_heads
from cohortwise.model.preparation import Prepared
from cohortwise.model.recipe import Arm, Recipe, make_recipe
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.options.pipeline import PipelineOptions
from cohortwise.stats.splits import Split, deal, leave_one_out
from cohortwise.validation.runner import Arrays, pack, run_folds, unpack

_MOST_STUDY_FOLDS, _MOST_CLASS_FOLDS = 40, 10


@dataclass(frozen=True, eq=False)
class Scored:
    """Samples as seen by models that were not trained on them.

    Attributes
    ----------
    scores
        Samples x classifiers x classes.
    class_sizes
        Samples x classes: the training samples that each sample's model had.
    """

    rows: Integers
    fold: Integers
    scores: Floats
    class_sizes: Integers
    likeness: Floats
    distance: Floats
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Learner:
    """The job of a fold: learn from its training samples, and score its test samples."""

    tables: list[Table]
    codes: Integers
    studies: Integers
    options: AnnotateOptions
    recipe: Recipe
    classifiers: list[str]

    @classmethod
    def of(cls, tables: list[Table], labels: Labels, options: AnnotateOptions) -> Self:
        others = [
            given
            for given in options.classifier
            if not (isinstance(given, str) and given.lower() == profiles.NAME)
        ]
        pipeline = PipelineOptions(
            classifier=tuple(others) or ("auto",),
            genes=(options.genes,),
            parameters=options.parameters,
            standardise=options.standardise,
        )
        recipe = make_recipe(pipeline, "log", sum(len(table.names) for table in tables))
        names = [profiles.NAME] * (len(others) < len(options.classifier))
        names += [arm.classifier for arm in recipe.candidates if others]
        return cls(tables, labels.codes, labels.studies, options, recipe, names)

    def run(self, splits: list[Split], description: str) -> Scored:
        folds = run_folds(self, splits, description, self.options)
        return Scored(
            np.concatenate([split.test for split in splits]),
            np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
            **{
                name: np.concatenate([fold[name] for fold in folds])
                for name in ("scores", "class_sizes", "likeness", "distance")
            },
            notes=unpack(folds[0]["notes"]),
        )

    def __call__(self, split: Split) -> Arrays:
        """The labels of the test samples are never read."""
        features = prepare_features(self.tables, self.options, split.train, split.test)
        n_classes, studies = self.codes.max() + 1, self.studies[split.train]
        seen, labels = np.unique(self.codes[split.train], return_inverse=True)
        match = profiles.match_profiles(features.train, labels, studies, features.test)
        found = {profiles.NAME: match.scores}
        genes = self.recipe.candidates[0].genes
        if arms := [Arm(name, genes) for name in self.classifiers if name != profiles.NAME]:
            barred = np.zeros(len(features.names), dtype=bool)
            training = Prepared(features.train, labels, studies, barred)
            for arm, head in fit_heads(self.recipe, arms, training, split.seed):
                found[arm.classifier] = head.known_scores(features.test[:, head.genes])
        scores = np.zeros((len(split.test), len(self.classifiers), n_classes))
        for position, name in enumerate(self.classifiers):
            scores[:, position, seen] = found[name] - found[name].mean(axis=1, keepdims=True)
        sizes = np.bincount(self.codes[split.train], minlength=n_classes)
        return {
            "scores": scores,
            "class_sizes": np.tile(sizes, (len(split.test), 1)),
            "likeness": match.likeness,
            "distance": match.distance,
            "notes": pack(features.notes),
        }


def patient_folds(labels: Labels, n_folds: int, rng: np.random.Generator) -> list[Split]:
    """Every labelled sample is tested once, without its patient's other samples."""
    rows = labels.teaching
    return _holding_out(labels, deal(labels.codes[rows], labels.patients[rows], n_folds, rng), rng)


def study_folds(labels: Labels, rng: np.random.Generator) -> list[Split]:
    """Each study is held out, and tested on the classes that the others have."""
    rows = labels.teaching
    blocks = deal(labels.codes[rows], labels.studies[rows], _MOST_STUDY_FOLDS, rng)
    splits = []
    for split in _holding_out(labels, blocks, rng):
        known = split.test[np.isin(labels.codes[split.test], labels.codes[split.train])]
        if len(known):
            splits.append(Split(split.train, known, split.seed))
    return splits


def class_folds(labels: Labels, rng: np.random.Generator) -> list[Split]:
    """Each class is held out, to show what a sample of no known class looks like."""
    block_of = rng.permutation(len(labels.classes)) % _MOST_CLASS_FOLDS
    return _holding_out(labels, block_of[labels.codes[labels.teaching]], rng)


def _holding_out(labels: Labels, blocks: Integers, rng: np.random.Generator) -> list[Split]:
    """Folds in the cohort's own positions, less those that leave fewer than two classes."""
    rows = labels.teaching
    return [
        Split(rows[split.train], rows[split.test], split.seed)
        for split in leave_one_out(blocks, labels.patients[rows], rng)
        if len(np.unique(labels.codes[rows[split.train]])) > 1
    ]
