"""How long the networks of a run will train, from their arithmetic, said before they start.

The rates were measured on one core of an AMD EPYC. Other methods take seconds, and count as none.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from math import ceil
from typing import Any

import joblib

from cohortwise.model.inner import ENOUGH_TO_CALIBRATE
from cohortwise.model.recipe import NONE, Recipe
from cohortwise.model.synthesis import Blueprint
from cohortwise.nets.images import count_features, epochs_for, image_side
from cohortwise.nets.padding import padded_size

_WORTH_SAYING = 60
_IMAGE_PRODUCTS_A_SECOND, _DENSE_PRODUCTS_A_SECOND, _UPDATES_A_SECOND = 5e9, 14e9, 4e8
_SECONDS_TO_COMPILE_AN_IMAGE_GAN = 10


def announce_duration(
    recipe: Recipe, training_sizes: Sequence[int], n_genes: int, workers: int | None = None
) -> None:
    """Log how long it takes to fit every arm, with its inner folds, on sets of these sizes."""
    announce(recipe_seconds(recipe, training_sizes, n_genes, workers))


def announce_generators(fits: Sequence[tuple[Blueprint, int]], workers: int | None) -> None:
    """Log how long it takes to fit each generator on its number of samples."""
    seconds = sum(fit_seconds(b.generator, n, len(b.genes), len(b.classes)) for b, n in fits)
    announce(seconds / _cores(workers, len(fits)))


def announce(seconds: float) -> None:
    """Log an estimate, if it is a minute or more."""
    if seconds >= _WORTH_SAYING:
        minutes = round(seconds / 60)
        time = f"{minutes} min" if minutes < 90 else f"{minutes / 60:,.1f} hours"
        logging.getLogger("cohortwise").warning(
            f"Training the networks will take roughly {time} on a CPU. "
            "Fewer epochs, genes or folds shorten it."
        )


def recipe_seconds(
    recipe: Recipe, training_sizes: Sequence[int], n_genes: int, workers: int | None = None
) -> float:
    """Wall seconds on so many cores; all of them by default."""
    sizes = [size for n in training_sizes for size in (n, *_inner_sizes(recipe, n))]
    seconds, programs = 0.0, set()
    for estimator, factor, width in _fits(recipe, n_genes):
        seconds += sum(fit_seconds(estimator, round(n * factor), width) for n in sizes)
        if hasattr(estimator, "generator_filters"):
            programs.add((type(estimator), image_side(width, 2)))
    return seconds / _cores(workers, len(sizes)) + len(programs) * _SECONDS_TO_COMPILE_AN_IMAGE_GAN


def fit_seconds(estimator: Any, n_rows: int, n_genes: int, n_classes: int = 2) -> float:
    """Core seconds of one fit of a classifier or generator, without compilation."""
    if not hasattr(estimator, "epochs"):
        return 0.0
    # A user's own network is unknown, and the fit itself names a setting that makes no sense.
    with suppress(AttributeError, TypeError, ValueError, LookupError, ArithmeticError):
        if hasattr(estimator, "workload"):
            steps, batch, width = estimator.workload(n_rows, n_genes, n_classes)
        else:
            batch, width = estimator.batch_size, n_genes
            steps = (estimator.epochs or epochs_for(n_rows, batch)) * ceil(n_rows / batch)
        step = _image_step if hasattr(estimator, "filters") else _dense_step
        return float(steps * step(estimator, batch, width))
    return 0.0


def _cores(workers: int | None, n_fits: int) -> int:
    return min(workers or joblib.cpu_count(), max(n_fits, 1))


def _inner_sizes(recipe: Recipe, n_rows: int) -> list[int]:
    if not (folds := recipe.options.inner_folds):
        return []
    return [n_rows - n_rows // folds] * min(folds, ceil(ENOUGH_TO_CALIBRATE * folds / n_rows))


def _fits(recipe: Recipe, n_genes: int) -> Iterator[tuple[Any, float, int]]:
    """What is fitted on each training set: the estimator, its rows a sample, and its genes."""
    for arm in recipe.arms:
        yield recipe.classifiers[arm.classifier], 1 + arm.factor, min(arm.genes, n_genes)
    top = min(max(arm.genes for arm in recipe.arms), n_genes)
    for name in {arm.augment for arm in recipe.arms} - {NONE}:
        yield recipe.generators[name], 1, n_genes if recipe.options.augment_on == "all" else top


def _image_step(network: Any, batch: int, width: int) -> float:
    painted = getattr(network, "generator_filters", [1])
    side = image_side(width, max(len(network.filters), len(painted) - 1))
    reader = _convolutions(network.filters, side, 1) + 3 * count_features(network.filters, side)
    if not hasattr(network, "critic_steps"):
        return batch * 4 * reader / _IMAGE_PRODUCTS_A_SECOND
    seed = network.latent * count_features([1] * (len(painted) - 2) + [painted[0]], side)
    painter = seed + _convolutions(painted[-2::-1], side, painted[-1]) + 9 * painted[-1] * side**2
    products = (10 * network.critic_steps + 2) * reader + (network.critic_steps + 2) * painter
    return batch * products / _IMAGE_PRODUCTS_A_SECOND


def _convolutions(filters: Sequence[int], side: int, channels: int) -> int:
    """Products of 4 x 4 convolutions that each halve the side, or double it in reverse."""
    layers = enumerate(pairwise([channels, *filters]), start=1)
    return sum(16 * a * b * (side // 2**depth) ** 2 for depth, (a, b) in layers)


def _dense_step(network: Any, batch: int, width: int) -> float:
    """Each weight is updated, and used in so many passes over the batch."""
    if hasattr(network, "widths"):
        layers, updates, passes = [padded_size(width, 64), *network.widths], 1, 3
    elif hasattr(network, "blocks"):
        layers = [width, network.width, network.width, 2 * width]
        updates, passes = 3 * network.blocks, 9 * network.blocks
    elif hasattr(network, "critic_steps"):
        layers, updates = [network.latent, *network.hidden, width], network.critic_steps + 1
        passes = 4 + network.critic_steps * (9 if hasattr(network, "penalty") else 6)
    else:
        layers, updates, passes = [width, *network.hidden, network.latent], 2, 6
    weights = sum(a * b for a, b in pairwise(layers))
    return weights * (batch * passes / _DENSE_PRODUCTS_A_SECOND + updates / _UPDATES_A_SECOND)
