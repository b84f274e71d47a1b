"""Convolutions as slices and matrix products, on numpy arrays and, in training, on JAX's.

The gradient of XLA's own convolution is some 40 times slower inside a compiled loop on the CPU.
Maps are samples x rows x columns x channels, and kernels rows x columns x inputs x outputs.
"""

from itertools import product
from typing import Any


def convolve(maps: Any, kernel: Any) -> Any:
    """Stride 1, without a border. The narrower side of the product is the one that is shifted."""
    size, _, inputs, outputs = kernel.shape
    side = maps.shape[1] - size + 1
    taps = [
        (slice(None), slice(row, row + side), slice(column, column + side))
        for row, column in product(range(size), repeat=2)
    ]
    if inputs <= outputs:
        patches = maps.__array_namespace__().concatenate([maps[tap] for tap in taps], axis=-1)
        return _mix(patches, kernel.reshape(-1, outputs))
    parts = _mix(maps, kernel.transpose(2, 0, 1, 3).reshape(inputs, -1))
    # Split, not sliced: the gradient is then one concatenation, and no sum of padded arrays.
    split = maps.__array_namespace__().split(parts, len(taps), axis=-1)
    return sum(part[tap] for part, tap in zip(split, taps, strict=True))


def halve(maps: Any, kernel: Any) -> Any:
    """A 4 x 4 convolution of stride 2, as a 2 x 2 one over cells of four pixels."""
    n, side, _, channels = maps.shape
    half = side // 2 + 1
    cells = with_border(maps).reshape(n, half, 2, half, 2 * channels).swapaxes(2, 3)
    return convolve(cells.reshape(n, half, half, 4 * channels), kernel)


def double(maps: Any, kernel: Any) -> Any:
    """A transposed 4 x 4 convolution of stride 2, as a 2 x 2 one that makes cells of four."""
    cells = convolve(with_border(maps), kernel)
    n, half, _, channels = cells.shape
    rows = cells.reshape(n, half, half, 2, channels // 2).swapaxes(2, 3)
    return rows.reshape(n, 2 * half, 2 * half, channels // 4)[:, 1:-1, 1:-1]


def with_border(maps: Any) -> Any:
    return maps.__array_namespace__().pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)])


def _mix(maps: Any, weights: Any) -> Any:
    return (maps.reshape(-1, len(weights)) @ weights).reshape(*maps.shape[:-1], weights.shape[1])
