"""How a fully connected classifier learns."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from cohortwise.nets.descent import Minimiser
from cohortwise.nets.layers import Layers, forward


@dataclass(frozen=True)
class CrossEntropyLearner(Minimiser):
    """Weighted cross-entropy with dropout and an L2 penalty. One output serves two classes."""

    dropout: tuple[float, ...]  # of what enters each layer, the genes first
    l2: float
    optimiser: str  # its name in Optax
    learning_rate: float

    def _optimiser(self) -> Any:
        return getattr(optax, self.optimiser)(self.learning_rate)

    def _loss(self, layers: Layers, batch: Any, key: jax.Array) -> jax.Array:
        values, labels, weights = batch
        # One draw for all layers: each call of the generator is a loop of its own on the CPU.
        widths = [len(w) if rate else 0 for (w, _), rate in zip(layers, self.dropout, strict=True)]
        noise = jax.random.uniform(key, (len(values), sum(widths)))
        draws = jnp.split(noise, np.cumsum(widths)[:-1], axis=1)

        def drop(depth: int, inputs: jax.Array) -> jax.Array:
            rate = self.dropout[depth]
            return inputs * (draws[depth] >= rate) / (1 - rate) if rate else inputs

        logits = forward(layers, values, drop)
        if logits.shape[1] == 1:
            losses = optax.sigmoid_binary_cross_entropy(logits[:, 0], labels)
        else:
            losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
        penalty = self.l2 * sum((w**2).sum() for w, _ in layers) if self.l2 else 0
        return (losses * weights).mean() + penalty
