"""Networks on profiles laid out as square images. None of this needs JAX.

The reader takes images to features, and the painter makes images. Pixels are samples x side².
"""

from collections.abc import Sequence
from itertools import pairwise
from math import isqrt, prod
from typing import Any

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.nets.convolutions import convolve, double, halve, with_border

SAMPLES_FOR_MOMENTS = 256
_PIXELS_A_PASS = 500_000
_FURTHEST = 4
_STEPS, _FEWEST_EPOCHS = 300, 10


def learn_scale(values: Floats) -> Floats:
    """The centre and half-width that take each gene's 2.5th and 97.5th percentiles to -1 and 1."""
    low, high = np.percentile(values, [2.5, 97.5], axis=0)
    half = np.where(high > low, high - low, np.ptp(values, axis=0)) / 2
    return np.array([(low + high) / 2, np.where(half > 0, half, 1)])


def rescaled(values: Floats, scale: Floats) -> Floats:
    return ((values - scale[0]) / scale[1]).clip(-_FURTHEST, _FURTHEST)


def epochs_for(n_rows: int, batch_size: int) -> int:
    """A classifier's default, which gives a small cohort as many steps as a large one."""
    return max(_FEWEST_EPOCHS, _STEPS // -(-n_rows // batch_size))


def image_side(n_genes: int, halvings: int) -> int:
    """The side of the smallest square that holds the genes and can be halved so often."""
    return -(-(isqrt(n_genes - 1) + 1) // 2**halvings) * 2**halvings


def initial_frame(n_genes: int, side: int, rng: np.random.Generator) -> Any:
    """Which pixels are genes, and the noise in the others.

    All samples, real and synthetic, get the same noise, so it says nothing of any of them.
    """
    is_gene = np.arange(side**2) < n_genes
    return np.array([is_gene, ~is_gene * rng.uniform(-1, 1, side**2)], dtype=np.float32)


def as_pixels(profiles: Any, frame: Any) -> Any:
    spare = frame.shape[1] - profiles.shape[1]
    return profiles.__array_namespace__().pad(profiles, [(0, 0), (0, spare)])


def in_passes(rows: Any, frame: Floats) -> list[Any]:
    """Few enough rows at a time that a large image's maps stay small."""
    return np.array_split(rows, 1 + len(rows) * frame.shape[1] // _PIXELS_A_PASS)


def initial_reader(filters: Sequence[int], rng: np.random.Generator) -> list[Any]:
    return [_layer((2, 2, 4 * a, b), b, rng) for a, b in pairwise([1, *filters])]


def count_features(filters: Sequence[int], side: int) -> int:
    return filters[-1] * (side // 2 ** len(filters)) ** 2


def read(layers: Any, frame: Any, pixels: Any, leak: float, moments: Any = None) -> Any:
    """Samples x features. ``moments`` asks for batch normalisation: see :func:`_normalised`."""
    side = isqrt(pixels.shape[1])
    maps = (pixels * frame[0] + frame[1]).reshape(-1, side, side, 1)
    for depth, (kernel, gain, bias) in enumerate(layers):
        maps = halve(maps, kernel)
        if moments is not None:
            maps = _normalised(maps, gain, moments, depth)
        maps = _leaky(maps + bias, leak)
    return maps.reshape(len(maps), prod(maps.shape[1:]))


def scores(head: Any, features: Any) -> Any:
    """A dense layer, outputs x features, whose last column is its bias."""
    return features @ head[:, :-1].T + head[:, -1]


def initial_painter(
    latent: int, filters: Sequence[int], side: int, rng: np.random.Generator
) -> dict[str, Any]:
    seed = _layer((latent, filters[0] * (side // 2 ** (len(filters) - 1)) ** 2), filters[0], rng)
    return {
        "layers": [seed, *(_layer((2, 2, a, 4 * b), b, rng) for a, b in pairwise(filters))],
        "last": uniform_weights((3, 3, filters[-1], 1), rng) / 2,
        "offset": np.zeros(1, dtype=np.float32),
    }


def paint(painter: Any, latent: Any, shift: Any, leak: float, moments: list[Any]) -> Any:
    """Pixels from latent values. ``shift`` is added to the seed."""
    for depth, (weights, gain, bias) in enumerate(painter["layers"]):
        if not depth:
            side = isqrt(weights.shape[1] // len(gain))
            maps = (latent @ weights + shift).reshape(-1, side, side, len(gain))
        else:
            maps = double(maps, weights)
        maps = _leaky(_normalised(maps, gain, moments, depth) + bias, leak)
    image = convolve(with_border(maps), painter["last"]) + painter["offset"]
    return image.reshape(len(image), image.shape[1] ** 2)


def uniform_weights(shape: tuple[int, ...], rng: np.random.Generator) -> Any:
    """Weights that keep the variance of what they sum. The last axis is the outputs."""
    return (rng.uniform(-1, 1, shape) * (3 / prod(shape[:-1])) ** 0.5).astype(np.float32)


def _normalised(maps: Any, gain: Any, moments: list[Any], depth: int) -> Any:
    """Batch normalisation. An empty list gets this batch's moments; a full one's are used."""
    if depth == len(moments):
        # Over samples first: those are sums of long rows, which are quick and round little.
        mean, square = (
            power.mean(axis=0).reshape(-1, len(gain)).mean(axis=0) for power in (maps, maps * maps)
        )
        moments.append([mean, abs(square - mean**2)])
    mean, variance = moments[depth]
    return (maps - mean) * (gain / (variance + 1e-5) ** 0.5)


def _leaky(sums: Any, leak: float) -> Any:
    # No branch, and a slope without a gradient: the penalty then needs no second pass back.
    return sums * (leak + (1 - leak) * (sums > 0).astype(sums.dtype))


def _layer(shape: tuple[int, ...], channels: int, rng: np.random.Generator) -> tuple[Any, ...]:
    """Weights, and each channel's gain and bias."""
    gain = np.ones(channels, dtype=np.float32)
    return uniform_weights(shape, rng), gain, 0 * gain
