"""Choosing how several studies are represented, by what carries over to a held-out one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from cohortwise.model.fitting import Fit
from cohortwise.model.preparation import FEWEST_GENES_TO_NORMALISE
from cohortwise.model.recipe import Arm, Recipe
from cohortwise.model.samples import Samples


def best_fit(recipe: Recipe, arms: Sequence[Arm], training: Samples, seed: int) -> Fit:
    """Fit ``arms`` under the representation whose candidates did best in the inner folds.

    An arm that fails is entered in the fit's ``failures``, and the others go on.
    """
    variants, prepared = _representations(recipe, training), None
    if len(variants) > 1:
        fits = _fits(variants, training, seed)
        best = min(fits, key=lambda fit: min(map(fit.inner_loss, recipe.candidates)))
        if tuple(arms) == recipe.candidates:
            return best
        variants, prepared = [best.recipe], (best.preparation, best.prepared)
    # Without inner folds there is one candidate, and the rest of what was asked stands in for it.
    arms = list(dict.fromkeys([*arms, *recipe.asked]))
    return Fit(variants[0], arms, training, seed, tolerant=True, prepared=prepared)


def _fits(variants: list[Recipe], training: Samples, seed: int) -> Iterator[Fit]:
    """Studies are corrected after the preparation, so each normalisation needs only one."""
    for _, alike in groupby(variants, lambda variant: variant.options.normalise):
        prepared = None
        for variant in alike:
            fit = Fit(variant, variant.candidates, training, seed, tolerant=True, prepared=prepared)
            prepared = fit.preparation, fit.prepared
            yield fit


def _representations(recipe: Recipe, training: Samples) -> list[Recipe]:
    """What the options leave open: values or ranks, as they are or centred within studies."""
    options = recipe.options
    if len(np.unique(training.studies)) < 2 or not options.inner_folds:
        return [recipe]
    corrections = ["none", "centre"] if options.correct == "auto" else [options.correct]
    normalisations: list[str] = [options.normalise]
    # Ranking z-scores within a sample says nothing of abundance.
    rankable = recipe.scale != "zscore" and training.values.shape[1] >= FEWEST_GENES_TO_NORMALISE
    if options.normalise == "auto" and rankable:
        normalisations.append("ranks")
    return [
        replace(recipe, options=options.model_copy(update={"correct": c, "normalise": n}))
        for n in normalisations
        for c in corrections
    ]
