"""The multilayer perceptron."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from cohortwise.arrays import Floats, Integers
from cohortwise.classifiers.base import Classifier, per_class
from cohortwise.errors import InputError
from cohortwise.nets.layers import forward, initial_layers
from cohortwise.nets.padding import pad, padded_size
from cohortwise.nets.parameters import Count, Share, check_parameters
from cohortwise.stats.weights import balancing_weights


@dataclass(eq=False, repr=False)
class MultilayerPerceptron(Classifier):
    """A fully connected ReLU network. Predicting from a fitted one does not need JAX.

    Parameters
    ----------
    widths
        Units in each hidden layer.
    dropout
        The share dropped after each hidden layer: one number, or one a layer.
    input_dropout
        The share of genes dropped.
    l2
        The weight in the loss of the summed squares of the weights.
    """

    trains_networks = True

    widths: Sequence[Count] = (150, 50)
    _: KW_ONLY
    dropout: Share | Sequence[Share] = 0.3
    input_dropout: Share = 0.0
    l2: NonNegativeFloat = 0.0
    optimiser: Literal["adam", "adamax", "rmsprop", "sgd"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    epochs: Count = 30
    batch_size: Count = 32
    random_state: int | None = 0

    def _fit(self, values: Floats, labels: Integers) -> None:
        from cohortwise.nets.loop import train
        from cohortwise.nets.supervised import CrossEntropyLearner

        check_parameters(self)
        rng = np.random.default_rng(self.random_state)
        n_genes, n_classes = values.shape[1], len(self.classes_)
        width = padded_size(n_genes, 64)
        outputs = n_classes if n_classes > 2 else 1
        (first, bias), *deeper = initial_layers([n_genes, *self.widths, outputs], rng)
        (layers, _), self.loss_curve_ = train(
            CrossEntropyLearner(self._dropout_rates(), self.l2, self.optimiser, self.learning_rate),
            [(pad(first, width), bias), *deeper],
            (
                pad(values.astype(np.float32), width, axis=1),
                labels.astype(np.int32),
                balancing_weights(labels).astype(np.float32),
            ),
            epochs=self.epochs,
            batch_size=self.batch_size,
            rng=rng,
        )
        (first, bias), *deeper = layers
        self.layers_ = [(first[:n_genes], bias), *deeper]

    def _scores(self, values: Floats) -> Floats:
        return per_class(forward(self.layers_, values))

    def _dropout_rates(self) -> tuple[float, ...]:
        hidden = np.atleast_1d(self.dropout).tolist()
        rates = (self.input_dropout, *hidden * (len(self.widths) if len(hidden) == 1 else 1))
        if len(rates) != len(self.widths) + 1:
            raise InputError("dropout takes one share below 1, or one for each hidden layer.")
        return rates
