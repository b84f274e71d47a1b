"""Convolutions as slices and matrix products, on numpy arrays and, in training, on JAX's.

XLA's own convolution is several times slower inside a compiled loop on the CPU. Maps are channels
x rows x columns x samples: with samples last, every slice moves whole vectors. Kernels are rows x
columns x outputs x inputs.
"""

from itertools import product
from typing import Any


def convolve(maps: Any, kernel: Any) -> Any:
    """Stride 1, without a border. The narrower side of the product is the one that is shifted."""
    size, _, outputs, inputs = kernel.shape
    side = maps.shape[1] - size + 1
    taps = [
        (slice(None), slice(row, row + side), slice(column, column + side))
        for row, column in product(range(size), repeat=2)
    ]
    if inputs <= outputs:
        patches = maps.__array_namespace__().concatenate([maps[tap] for tap in taps])
        return _mix(kernel.transpose(2, 0, 1, 3).reshape(outputs, -1), patches)
    parts = _mix(kernel.reshape(-1, inputs), maps)
    return sum(parts[n * outputs : (n + 1) * outputs][tap] for n, tap in enumerate(taps))


def halve(maps: Any, kernel: Any) -> Any:
    """A 4 x 4 convolution of stride 2, as a 2 x 2 one over cells of four pixels."""
    return convolve(_to_cells(with_border(maps)), kernel)


def double(maps: Any, kernel: Any) -> Any:
    """A transposed 4 x 4 convolution of stride 2, as a 2 x 2 one that makes cells of four."""
    return _from_cells(convolve(with_border(maps), kernel))[:, 1:-1, 1:-1]


def with_border(maps: Any) -> Any:
    return maps.__array_namespace__().pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)])


def _mix(weights: Any, maps: Any) -> Any:
    return (weights @ maps.reshape(len(maps), -1)).reshape(len(weights), *maps.shape[1:])


def _to_cells(maps: Any) -> Any:
    channels, side, _, n = maps.shape
    split = maps.reshape(channels, side // 2, 2, side // 2, 2, n)
    return split.transpose(2, 4, 0, 1, 3, 5).reshape(4 * channels, side // 2, side // 2, n)


def _from_cells(cells: Any) -> Any:
    channels, side, _, n = cells.shape
    split = cells.reshape(2, 2, channels // 4, side, side, n)
    return split.transpose(2, 3, 0, 4, 1, 5).reshape(channels // 4, 2 * side, 2 * side, n)
