"""SyntheSize: fit a generator to the pilot, and cross-validate within its synthetic samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.analyses.plan.measuring import FOLDS, Step, measure_steps, planned_recipe
from cohortwise.analyses.plan.study import Study
from cohortwise.arrays import Integers
from cohortwise.errors import InputError
from cohortwise.model.preparation import prepare
from cohortwise.model.recipe import DEFAULT_GENERATOR, Recipe, seeded
from cohortwise.model.samples import Samples
from cohortwise.options.pipeline import PreparationOptions
from cohortwise.options.plan import PlanOptions
from cohortwise.stats.learning_curve.power_law import FEWEST_SIZES
from cohortwise.stats.splits import Split, k_fold

_POOL, _DRAWS = 1000, 5
_MOST_GENES = 2000
# Training samples a class: those measured by default, and the range within which --sizes are
_USUAL_QUOTAS, _FEWEST, _MOST = (12, 24, 48, 100, 200), 4, 1000


def generator_name(options: PlanOptions) -> str:
    given = DEFAULT_GENERATOR if options.generator is None else options.generator
    return given.lower() if isinstance(given, str) else type(given).__name__


def synthetic_steps(
    samples: Samples, recipe: Recipe, study: Study, options: PlanOptions
) -> tuple[list[Step], list[str]]:
    """Scores of classifiers that are both trained and tested on synthetic samples, and notes."""
    if (name := generator_name(options)) not in recipe.generators:
        raise InputError(f'--generator takes the name of one generator, not "{name}".')
    values, notes = prepare(recipe, samples.values, samples.labels)[1].values, []
    if values.shape[1] > _MOST_GENES:
        values = values[:, np.sort(np.argsort(-values.var(axis=0))[:_MOST_GENES])]
        notes.append(f"The generator models the {_MOST_GENES:,} most variable genes.")
    generator = seeded(recipe.generators[name], options.seed).fit(values, samples.labels)
    drawn = np.round(_quotas(study, options) / (1 - 1 / FOLDS)).astype(int)
    a_class = max(_POOL // study.n_classes, 2 * int(drawn.max()))
    profiles, labels = generator.sample(dict.fromkeys(range(study.n_classes), a_class))
    pool = replace(
        samples,
        values=profiles,
        labels=labels,
        patients=np.arange(len(labels)),
        studies=np.zeros_like(labels),
        clinical=pd.DataFrame(index=range(len(labels))),
    )
    # The generator learnt from prepared values, so what it draws is not prepared again.
    unprepared = {name: field.default for name, field in PreparationOptions.model_fields.items()}
    as_drawn = options.model_copy(update=unprepared | {"standardise": options.standardise})
    rng = np.random.default_rng([options.seed, 1])
    by_size = [
        [split for _ in range(options.repeats or _DRAWS) for split in _within(labels, count, rng)]
        for count in np.unique(drawn)
    ]
    on_pool = planned_recipe(as_drawn, "log", profiles.shape[1])
    return measure_steps(pool, on_pool, by_size, options), notes


def _quotas(study: Study, options: PlanOptions) -> Integers:
    asked = np.round(np.array(options.sizes) * study.worth / study.n_classes).astype(int)
    asked = np.unique(asked[(asked >= _FEWEST) & (asked <= _MOST)])
    return asked if len(asked) >= FEWEST_SIZES else np.union1d(asked, _USUAL_QUOTAS)


def _within(labels: Integers, a_class: int, rng: np.random.Generator) -> list[Split]:
    """The folds of one draw from the pool."""
    by_class = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    rows = np.concatenate([rng.choice(own, a_class, replace=False) for own in by_class])
    folds = k_fold(labels[rows], rows, FOLDS, rng)
    return [Split(rows[fold.train], rows[fold.test], fold.seed) for fold in folds]
