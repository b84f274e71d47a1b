"""Which trainings can share one program on a GPU, and how their arrays are joined."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

MOST_BYTES = 2 * 2**30
_COPIES_OF_WEIGHTS = 8  # with gradients and moments, before and after a step
_COPIES_OF_A_BATCH = 256  # a guess at the activations, which convolutions make many of


class Kind(NamedTuple):
    """What trainings must share to be batched, and how many of them fit in ``MOST_BYTES``."""

    signature: Hashable
    most: int


def kind_of(
    learner: Hashable, parameters: Any, data: list[Any], block_shape: tuple[int, int]
) -> Kind:
    leaves, structure = jax.tree.flatten((parameters, data))
    shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
    weights = sum(leaf.nbytes for leaf in jax.tree.leaves(parameters))
    rows = len(data[0]) + _COPIES_OF_A_BATCH * block_shape[1]
    needed = _COPIES_OF_WEIGHTS * weights + rows * sum(array[0].nbytes for array in data)
    most = 2 ** (max(MOST_BYTES // needed, 1).bit_length() - 1)
    return Kind((learner, structure, shapes, block_shape), most)


def stacked(members: Sequence[Any]) -> Any:
    """Equal trees as one with a first axis, padded to a power of two to spare compilations."""
    fillers = [members[0]] * (2 ** (len(members) - 1).bit_length() - len(members))
    return jax.tree.map(lambda *leaves: np.stack(leaves), *members, *fillers)


def unstacked(tree: Any, n_members: int) -> list[Any]:
    """The members again, on the host, each with arrays of its own."""
    tree = jax.device_get(tree)
    return [jax.tree.map(lambda leaf, n=n: leaf[n].copy(), tree) for n in range(n_members)]
