"""One step down a loss, and the learner of every network that has a single loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import jax
import optax


def descend(
    optimiser: Any, loss: Callable[[Any], jax.Array], state: tuple[Any, Any]
) -> tuple[tuple[Any, Any], jax.Array]:
    """Update a pair of parameters and optimiser moments; return it and the loss before."""
    value, gradients = jax.value_and_grad(loss)(state[0])
    return update(optimiser, gradients, state), value


def update(optimiser: Any, gradients: Any, state: tuple[Any, Any]) -> tuple[Any, Any]:
    """The parameters and optimiser moments after one step against these gradients."""
    parameters, moments = state
    updates, moments = optimiser.update(gradients, moments, parameters)
    return optax.apply_updates(parameters, updates), moments


class Minimiser(ABC):
    """A learner whose state is its parameters and its optimiser's moments."""

    @abstractmethod
    def _optimiser(self) -> Any:
        """An Optax optimiser."""

    @abstractmethod
    def _loss(self, parameters: Any, batch: Any, key: jax.Array) -> jax.Array:
        """The mean loss of a batch."""

    def start(self, parameters: Any) -> tuple[Any, Any]:
        return parameters, self._optimiser().init(parameters)

    def step(self, state: Any, batch: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        return descend(self._optimiser(), lambda tried: self._loss(tried, batch, key), state)
