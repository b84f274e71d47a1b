"""Learning one label: the validations, the calibration and the model for unlabelled samples."""

from dataclasses import dataclass, replace

import numpy as np

from cohortwise.analyses.annotate import profiles
from cohortwise.analyses.annotate.blend import Judged
from cohortwise.analyses.annotate.features import Table
from cohortwise.analyses.annotate.folds import Learner, class_folds, patient_folds, study_folds
from cohortwise.analyses.annotate.labels import Labels
from cohortwise.analyses.annotate.novelty import Novelty, class_reach
from cohortwise.arrays import Floats, Mask
from cohortwise.errors import InputError
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.stats.splits import Split, draw_seed

_FEWEST_TO_CALIBRATE = 10


@dataclass(frozen=True, eq=False)
class Learnt:
    """What is known of every sample, without its own label.

    Attributes
    ----------
    in_folds, by_study
        The labelled samples with patients held out, and with studies held out if that can be done.
    probabilities, evidence
        Samples x classes, given that a sample is of one of the classes.
    novelty
        The chance that it is of none.
    if_left_out
        That chance for samples whose class was left out of training.
    remote
        Unlabelled samples that lie further out than most held-out members of their likeliest class.
    """

    classifiers: list[str]
    in_folds: Judged
    by_study: Judged | None
    probabilities: Floats
    evidence: Floats
    novelty: Floats
    if_left_out: Floats
    remote: Mask
    notes: list[str]


def learn(tables: list[Table], labels: Labels, options: AnnotateOptions) -> Learnt:
    """Judge each labelled sample out of fold, and the others by a model of all the labelled."""
    rng, learner = np.random.default_rng(options.seed), Learner.of(tables, labels, options)
    splits = patient_folds(labels, options.folds, rng)
    if sum(len(split.test) for split in splits) < len(labels.teaching):
        raise InputError(f'A fold leaves only one class of "{labels.name}". Give more --folds.')
    scored = learner.run(splits, f"Checking {labels.name}")
    truth = labels.codes[scored.rows]
    in_folds = Judged.of(scored, truth, np.ones(len(truth)))
    by_study, notes = _by_study(learner, labels, rng)

    def trusted(judged: Judged) -> Floats:
        """Samples whose label the profile bears out show what a known class looks like."""
        weights = profiles.study_damping(judged.truth, labels.studies[judged.scored.rows])
        sound = judged.judgeable & (judged.log_odds_against() < np.log(options.suspect_odds))
        return weights * (sound if sound.any() else 1)

    shape = len(labels.codes), len(labels.classes)
    probabilities, evidence, novelty = np.empty(shape), np.empty(shape), np.empty(shape[0])
    probabilities[scored.rows], evidence[scored.rows] = in_folds.probabilities, in_folds.evidence
    # Unlabelled samples are taken to come from new studies, wherever that could be measured.
    model_for = by_study or in_folds
    left_out = None
    if options.novel_share and (splits := class_folds(labels, rng)):
        left_out = replace(learner, classifiers=[profiles.NAME]).run(splits, "Leaving classes out")
    guard = Novelty.fit(model_for.scored, trusted(model_for), left_out)
    novelty[scored.rows] = guard.outlying(scored)
    remote = np.zeros(shape[0], dtype=bool)
    if len(rest := np.flatnonzero(labels.codes < 0)):
        new = learner.run([Split(labels.teaching, rest, draw_seed(rng))], "Filling in")
        probabilities[rest], evidence[rest] = model_for.judge(new.scores, new.class_sizes)
        # Beside labelled samples of its own study and class, a sample must be as close as they are.
        cells = {*zip(labels.studies[scored.rows], truth, strict=True)}
        called = probabilities[rest].argmax(axis=1)
        is_home = np.array(
            [cell in cells for cell in zip(labels.studies[rest], called, strict=True)]
        )
        at_home = Novelty.fit(scored, trusted(in_folds), left_out).chance(new, options.novel_share)
        novelty[rest] = np.maximum(guard.chance(new, options.novel_share), at_home * is_home)
        if left_out:
            reach = np.where(is_home, class_reach(in_folds)[called], class_reach(model_for)[called])
            remote[rest] = new.distance > reach
        notes += new.notes
    return Learnt(
        learner.classifiers,
        in_folds,
        by_study,
        probabilities,
        evidence,
        novelty,
        guard.chance(left_out, options.novel_share) if left_out else np.empty(0),
        remote,
        notes,
    )


def _by_study(
    learner: Learner, labels: Labels, rng: np.random.Generator
) -> tuple[Judged | None, list[str]]:
    if not labels.study_names:
        return None, [
            "Without --study, probabilities hold only for samples from the same sources as the "
            "labelled ones, and are too sure for another laboratory's."
        ]
    splits = study_folds(labels, rng)
    tested = [code for split in splits for code in labels.codes[split.test]]
    if len(splits) < 2 or len(tested) < _FEWEST_TO_CALIBRATE or len(set(tested)) < 2:
        return None, [
            f'Too few classes of "{labels.name}" are labelled in two studies to hold a study out. '
            "Scores may come from recognising the study, and samples of other studies are unsure."
        ]
    scored, notes = learner.run(splits, "Leaving studies out"), []
    if any(len(np.unique(labels.studies[split.test])) > 1 for split in splits):
        notes.append("There are so many studies that some are held out together.")
    truth = labels.codes[scored.rows]
    weights = profiles.study_damping(truth, labels.studies[scored.rows])
    return Judged.of(scored, truth, weights), notes
