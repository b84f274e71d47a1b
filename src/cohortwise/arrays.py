"""The arrays that pass between modules. Matrices are samples x genes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def evenly(length: int, enough: int) -> slice:
    """Evenly spaced positions: all of a few, and of many at least ``enough``."""
    return slice(None, None, max(1, length // enough))
