"""The measured part of a learning curve: fit on subsamples, and score the samples left over."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cohortwise.arrays import Integers
from cohortwise.model.failures import attempt
from cohortwise.model.fitting import Fit
from cohortwise.model.recipe import Recipe, make_recipe
from cohortwise.model.samples import Samples
from cohortwise.options.pipeline import PipelineOptions, PreparationOptions
from cohortwise.options.plan import PlanOptions
from cohortwise.options.reading import Scale
from cohortwise.stats.metrics import HeldOut
from cohortwise.stats.splits import Split, draw_seed, k_fold, patients_per_class
from cohortwise.stats.weights import balanced_size
from cohortwise.validation.runner import Arrays, pack, run_folds, unpack

FOLDS = 5
_GENES_OF_OTHER_CLASSIFIERS = 100
_N_SIZES, _FEWEST_TO_TRAIN = 5, 3
# Training sets are balanced, except that a rare class does not hold the others below this.
_ALWAYS_ALLOWED = 16
# Rounds stop once this many samples were tested: more would hardly steady the mean.
_ENOUGH_TESTS, _MOST_ROUNDS = 240, 4


@dataclass(frozen=True, eq=False)
class Step:
    """Each classifier's held-out predictions, when trained on the worth of ``size`` samples.

    A classifier that failed in any fold has its error among the ``failures`` instead.
    """

    size: float
    held_out: dict[str, HeldOut]
    failures: dict[str, str]


def planned_recipe(options: PlanOptions, scale: Scale, n_genes: int) -> Recipe:
    """A recipe in which every classifier has its own candidates."""
    names = [*PreparationOptions.model_fields, "classifier", "parameters", "genes", "inner_folds"]
    given = {name: getattr(options, name) for name in names}
    given["augment"] = ["none"] if options.generator is None else ["none", options.generator]
    # With inner folds, a recipe lists the candidates of every classifier.
    choosing = PipelineOptions.parse(given | {"inner_folds": options.inner_folds or FOLDS})
    recipe = make_recipe(choosing, scale, n_genes)
    arms = [arm for arm in recipe.candidates if not arm.is_synthetic]
    if not (options.inner_folds or options.genes):
        usual = min(_GENES_OF_OTHER_CLASSIFIERS, n_genes)
        arms = [arm for arm in arms if arm.classifier == "auto" or arm.genes == usual]
    return replace(
        recipe,
        options=PipelineOptions.parse(given),
        candidates=tuple(arms),
        arms=tuple(arms),
        for_new_studies=False,
    )


def classifier_names(recipe: Recipe) -> list[str]:
    return list(dict.fromkeys(arm.classifier for arm in recipe.candidates))


def pilot_splits(samples: Samples, rounds: int | None, seed: int) -> list[list[Split]]:
    """The splits at each of a few training sizes, smallest first.

    The largest size anchors the forecast, so it gets most of the fits.
    """
    labels, patients, rng = samples.labels, samples.patients, np.random.default_rng(seed)
    n_patients = patients_per_class(labels, patients)
    rounds = rounds or min(int(np.ceil(_ENOUGH_TESTS / balanced_size(n_patients))), _MOST_ROUNDS)
    largest = max(int(np.bincount(labels).min() * (1 - 1 / FOLDS)), _ALWAYS_ALLOWED)
    largest = min(largest, int(np.bincount(labels).max() * (1 - 1 / FOLDS)))
    smallest = np.clip(largest / 4, _FEWEST_TO_TRAIN, 10)
    quotas = np.unique(np.geomspace(smallest, largest, _N_SIZES).round().astype(int))
    return [
        [
            _subsample(fold.train, samples, quota, rng)
            for _ in range(rounds if quota == largest else -(-rounds // _MOST_ROUNDS))
            for fold in k_fold(labels, patients, FOLDS, rng)
        ]
        for quota in quotas
    ]


def measure_steps(
    samples: Samples, recipe: Recipe, by_size: list[list[Split]], options: PlanOptions
) -> list[Step]:
    """Run the whole pipeline on every split."""
    folds = iter(
        run_folds(
            partial(_predict, samples, recipe),
            [split for splits in by_size for split in splits],
            "Measuring the learning curve",
            options,
        )
    )
    return [_step(samples, recipe, splits, [next(folds) for _ in splits]) for splits in by_size]


def _subsample(rows: Integers, samples: Samples, quota: int, rng: np.random.Generator) -> Split:
    """Up to ``quota`` of these samples a class, patient by patient; all other patients test."""
    turns = rng.permutation(samples.patients.max() + 1)[samples.patients[rows]]
    rows = rows[np.argsort(turns, kind="stable")]
    by_class = [rows[samples.labels[rows] == label][:quota] for label in range(samples.n_classes)]
    train = np.sort(np.concatenate(by_class))
    test = np.flatnonzero(~np.isin(samples.patients, samples.patients[train]))
    return Split(train, test, draw_seed(rng))


def _predict(samples: Samples, recipe: Recipe, split: Split) -> Arrays:
    fit = Fit(recipe, recipe.candidates, samples.rows(split.train), split.seed, tolerant=True)
    chosen = [
        min((arm for arm in recipe.candidates if arm.classifier == name), key=fit.inner_loss)
        for name in classifier_names(recipe)
    ]
    prepared = fit.preparation.transform(samples.values[split.test])
    found: Arrays = {}
    no_covariates = np.empty((len(prepared), 0))
    for arm, head in fit.working_heads(chosen):
        with attempt([arm], fit.failures):
            scores = head.scores(prepared[:, head.genes], samples.n_classes)
            chances, calls = fit.calibrations[arm].decide(scores, no_covariates)
            found |= {f"chances {arm.classifier}": chances, f"calls {arm.classifier}": calls}
    for arm in fit.failures.keys() & chosen:
        found[f"error {arm.classifier}"] = pack(fit.failures[arm])
    return found


def _step(samples: Samples, recipe: Recipe, splits: list[Split], folds: list[Arrays]) -> Step:
    rows = np.concatenate([split.test for split in splits])
    fold = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    held_out, failures = {}, {}
    for name in classifier_names(recipe):
        if errors := [own[f"error {name}"] for own in folds if f"error {name}" in own]:
            failures[name] = unpack(errors[0])
            continue
        calls, chances = (
            np.concatenate([own[f"{part} {name}"] for own in folds])
            for part in ("calls", "chances")
        )
        held_out[name] = HeldOut(samples.labels[rows], calls, chances, fold, samples.patients[rows])
    trained_on = [np.bincount(samples.labels[s.train], minlength=samples.n_classes) for s in splits]
    return Step(balanced_size(np.mean(trained_on, axis=0)), held_out, failures)
