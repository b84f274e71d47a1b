"""Networks on profiles laid out as square images. None of this needs JAX."""

from collections.abc import Sequence
from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.nets.convolutions import convolve, double, halve, with_border

SAMPLES_FOR_MOMENTS = 256
_PIXELS_A_PASS = 500_000
_FURTHEST = 4


def learn_scale(values: Floats) -> Floats:
    """The centre and half-width that take each gene's 2.5th and 97.5th percentiles to -1 and 1."""
    low, high = np.percentile(values, [2.5, 97.5], axis=0)
    half = np.where(high > low, high - low, np.ptp(values, axis=0)) / 2
    return np.array([(low + high) / 2, np.where(half > 0, half, 1)])


def rescaled(values: Floats, scale: Floats) -> Floats:
    return ((values - scale[0]) / scale[1]).clip(-_FURTHEST, _FURTHEST)


def image_side(n_genes: int, halvings: int) -> int:
    """The side of the smallest square that holds the genes and can be halved so often."""
    return -(-(isqrt(n_genes - 1) + 1) // 2**halvings) * 2**halvings


def initial_frame(n_genes: int, side: int, rng: np.random.Generator) -> Floats:
    """Which pixels are genes, and the noise in the others.

    All samples, real and synthetic, get the same noise, so it says nothing of any of them.
    """
    is_gene = np.arange(side**2) < n_genes
    return np.array([is_gene, ~is_gene * rng.uniform(-1, 1, side**2)], dtype=np.float32)[..., None]


def as_pixels(profiles: Any, frame: Any) -> Any:
    """Samples x genes as pixels x samples, with zeros after the genes."""
    spare = frame.shape[1] - profiles.shape[1]
    return profiles.__array_namespace__().pad(profiles.T, [(0, spare), (0, 0)])


def initial_reader(filters: Sequence[int], rng: np.random.Generator) -> list[Any]:
    return [_layer(4 * a, b, b, rng) for a, b in pairwise([1, *filters])]


def count_features(filters: Sequence[int], side: int) -> int:
    return filters[-1] * (side // 2 ** len(filters)) ** 2


def read(layers: Any, frame: Any, pixels: Any, leak: float, moments: Any = None) -> Any:
    """Features x samples. ``moments`` asks for batch normalisation: see :func:`_normalised`."""
    side = isqrt(len(pixels))
    maps = (pixels * frame[0] + frame[1]).reshape(1, side, side, -1)
    for depth, (kernel, gain, bias) in enumerate(layers):
        maps = halve(maps, kernel)
        if moments is not None:
            maps = _normalised(maps, gain, moments, depth)
        maps = _leaky(maps + bias, leak)
    return maps.reshape(-1, pixels.shape[1])


def scores(head: Any, features: Any) -> Any:
    """A dense layer whose last column is its bias."""
    return head[:, :-1] @ features + head[:, -1:]


def initial_painter(
    latent: int, filters: Sequence[int], side: int, rng: np.random.Generator
) -> dict[str, Any]:
    seed = filters[0] * (side // 2 ** (len(filters) - 1)) ** 2
    first = (uniform_weights((seed, latent), latent, rng), *_layer(1, 1, filters[0], rng)[1:])
    return {
        "layers": [first, *(_layer(a, 4 * b, b, rng) for a, b in pairwise(filters))],
        "last": uniform_weights((3, 3, 1, filters[-1]), 9 * filters[-1], rng),
        "offset": np.zeros(1, dtype=np.float32),
    }


def paint(painter: Any, latent: Any, shift: Any, leak: float, moments: list[Any]) -> Any:
    """Pixels x samples, from latent values x samples. ``shift`` is added to the seed."""
    for depth, (weights, gain, bias) in enumerate(painter["layers"]):
        if depth:
            maps = double(maps, weights)
        else:
            side = isqrt(len(weights) // len(gain))
            maps = (weights @ latent + shift).reshape(len(gain), side, side, -1)
        maps = _leaky(_normalised(maps, gain, moments, depth) + bias, leak)
    image = convolve(with_border(maps), painter["last"]) + painter["offset"]
    return image.reshape(-1, latent.shape[1])


def in_passes(rows: Any, frame: Floats) -> list[Any]:
    """Few enough rows at a time that a large image's maps stay small."""
    return np.array_split(
        rows, max(1, min(len(rows), len(rows) * frame.shape[1] // _PIXELS_A_PASS))
    )


def _normalised(maps: Any, gain: Any, moments: list[Any], depth: int) -> Any:
    """Batch normalisation. An empty list is filled with this batch's moments; a full one is used."""
    if depth == len(moments):
        rows = maps.reshape(len(maps), -1)
        mean = rows.mean(axis=1)
        moments.append([mean, abs((rows * rows).mean(axis=1) - mean**2)])
    mean, variance = (moment.reshape(gain.shape) for moment in moments[depth])
    return (maps - mean) * (gain / (variance + 1e-5) ** 0.5)


def _leaky(sums: Any, leak: float) -> Any:
    return sums.__array_namespace__().where(sums > 0, sums, leak * sums)


def _layer(inputs: int, outputs: int, channels: int, rng: np.random.Generator) -> tuple[Any, ...]:
    """A 2 x 2 kernel over cells, and each channel's gain and bias."""
    gain = np.ones((channels, 1, 1, 1), dtype=np.float32)
    return uniform_weights((2, 2, outputs, inputs), 4 * inputs, rng), gain, 0 * gain


def uniform_weights(shape: tuple[int, ...], inputs: int, rng: np.random.Generator) -> Any:
    return (rng.uniform(-1, 1, shape) * (3 / inputs) ** 0.5).astype(np.float32)
