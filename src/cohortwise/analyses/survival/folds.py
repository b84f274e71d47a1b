"""The folds of ``survival``, the job that each runs, and its results put together."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cohortwise.analyses.selection import Task, find_category
from cohortwise.analyses.splitting import Design, make_design
from cohortwise.analyses.survival.follow_up import FollowUp, check_outcomes
from cohortwise.arrays import Integers, Mask
from cohortwise.errors import InputError
from cohortwise.model.risk.calibration import Risks
from cohortwise.model.risk.fitting import Patients, RiskFit
from cohortwise.model.risk.recipe import RiskRecipe, Sources
from cohortwise.model.samples import Samples
from cohortwise.options.evaluate import SplitOptions
from cohortwise.options.survival import SurvivalOptions
from cohortwise.stats.splits import Split, shuffle_labels
from cohortwise.validation.runner import Arrays, pack, run_folds, unpack

_FEWEST_TRAINING_EVENTS = 5
# auto shares most of its work among the outcomes of a job; a classifier shares little.
_ORDERS_A_JOB = {True: 250, False: 4}


def make_folds(data: FollowUp, options: SurvivalOptions) -> Design:
    """Folds alike in their share of events, or whole studies."""
    outcomes, everyone = data.patients.outcomes, np.arange(len(data.patients.values))
    if options.test_study and len(data.studies) > 1:
        study = find_category(options.test_study, data.studies, "--test-study")
        tested = outcomes.rows(outcomes.study == data.studies.index(study))
        check_outcomes(tested, data.horizon, options, f" of {study}")
    if np.bincount(outcomes.study).max() < 2:
        raise InputError(f'No two patients share a "{options.study}", so none can be compared.')
    labels = outcomes.until(data.horizon).event.astype(int)
    samples = Samples(
        data.patients.values, labels, everyone, outcomes.study, data.patients.clinical, 2, 1
    )
    task = Task(data.cohort, samples, data.endpoint, ["no event", "event"], data.studies)
    asked = options.model_dump(include={"cv", "folds", "test_study"}, exclude_unset=True)
    design = make_design(task, SplitOptions(**asked), options.seed)
    if options.train_on != "both":
        design = _trained_on(design, outcomes.study, data.studies, options.train_on)
    for name, split in zip(design.names, design.splits, strict=True):
        if (events := labels[split.train].sum()) < _FEWEST_TRAINING_EVENTS:
            raise InputError(
                f'Holding out "{name}" leaves {events} events by the horizon to learn from, and '
                f"{_FEWEST_TRAINING_EVENTS} are needed. Give a later --horizon, or --cv 10."
            )
    return design


def _trained_on(design: Design, studies: Integers, names: list[str], source: str) -> Design:
    own = studies == studies[design.splits[0].test[0]]
    name = names[studies[own][0]]
    if source == "own":
        splits = [replace(split, train=split.train[own[split.train]]) for split in design.splits]
        description = f"stratified {len(splits)}-fold cross-validation of {name} alone"
        return replace(design, splits=splits, description=description)
    whole = Split(np.flatnonzero(~own), np.flatnonzero(own), design.splits[0].seed)
    return Design([whole], [name], f"a test on {name}, training on the other studies alone")


def outcome_orders(design: Design, studies: Integers, count: int, seed: int) -> Integers:
    """Whose outcome each patient gets: its own in the first row, then ``count`` permutations.

    Outcomes move only within a fold and study. So the folds stay stratified, as they were for the
    real outcomes, and the test is exact.
    """
    everyone, blocks = np.arange(len(studies)), studies * (len(design.splits) + 1)
    for fold, split in enumerate(design.splits, start=1):
        blocks[split.test] += fold
    rng = np.random.default_rng([seed, 1])
    orders = [shuffle_labels(everyone, everyone, blocks, rng) for _ in range(count)]
    return np.array([everyone, *orders])


class Work(NamedTuple):
    """Each order of outcomes is learnt from the first sources, the real one from the rest too."""

    recipe: RiskRecipe
    split: Split
    orders: Integers
    sources: tuple[Sources, ...]


@dataclass(frozen=True, eq=False)
class RiskTrial:
    """The job of a fold: fit a model for each order of outcomes, and score the test patients."""

    patients: Patients

    def __call__(self, work: Work) -> Arrays:
        """The test patients meet only fitted steps, and their outcomes are never read."""
        recipe, split, orders, sources = work
        test, risks = self.patients.rows(split.test), []
        try:
            fit = RiskFit(recipe, self.patients.rows(split.train), split.seed)
            score = fit.scorer(test)
            for order in orders:
                models = fit.learn(self.patients.outcomes.rows(order[split.train]), sources)
                risks += [model.risks(score, test) for model in models]
                sources = sources[:1]
        except InputError as error:
            return {"failure": pack(str(error))}
        return {"risks": np.array(risks), "notes": pack(fit.preparation.notes)}


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each model's risks of the tested patients, in the order of ``rows``.

    ``shuffled_high`` holds the first model's groups under each permutation.
    """

    rows: Integers
    fold: Integers
    risks: dict[str, Risks]
    shuffled_high: list[Mask]
    failures: dict[str, str]
    notes: list[str]


def cross_validate(
    patients: Patients,
    recipes: list[RiskRecipe],
    design: Design,
    *,
    orders: Integers,
    comparisons: dict[str, Sources],
    options: SurvivalOptions,
) -> OutOfFold:
    """Run every model; the first also from the sources in ``comparisons``, and on permutations."""
    first, asked, size = recipes[0], Sources(options.covariates), _ORDERS_A_JOB[not recipes[0].arm]
    runs = [(first, orders[:size], (asked, *comparisons.values()))]
    runs += [(recipe, orders[:1], (asked,)) for recipe in recipes[1:]]
    runs += [(first, orders[at : at + size], (asked,)) for at in range(size, len(orders), size)]
    works = [
        Work(recipe, split, own, sources)
        for recipe, own, sources in runs
        for split in design.splits
    ]
    done = iter(run_folds(RiskTrial(patients), works, "Cross-validating", options))
    tested = np.concatenate([split.test for split in design.splits])
    order, failures, said = np.argsort(tested), {}, list[str]()
    found: dict[str, list[Risks]] = {recipe.name: [] for recipe in recipes}
    for recipe, *_ in runs:
        folds = [next(done) for _ in design.splits]
        if failed := [fold["failure"] for fold in folds if "failure" in fold]:
            failures[recipe.name] = unpack(failed[0])
            continue
        said = said or unpack(folds[0]["notes"])
        whole = np.concatenate([fold["risks"] for fold in folds], axis=2)[:, :, order]
        found[recipe.name] += [Risks(risk, high > 0, chance) for risk, high, chance in whole]
    risks = {name: own[0] for name, own in found.items() if name not in failures}
    further = found[first.name][1:] if first.name in risks else []
    numbers = np.repeat(np.arange(len(design.splits)), [len(s.test) for s in design.splits])
    return OutOfFold(
        rows=tested[order],
        fold=numbers[order],
        risks=risks | dict(zip(comparisons, further, strict=False)),
        shuffled_high=[shuffled.high for shuffled in further[len(comparisons) :]],
        failures=failures,
        notes=[f"In the first fold: {note}" for note in said],
    )
