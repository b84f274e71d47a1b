"""The multilayer perceptron."""

from collections.abc import Sequence

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.classifiers.base import Classifier, per_class
from cohortwise.errors import InputError
from cohortwise.nets.layers import forward, initial_layers
from cohortwise.nets.padding import pad, padded_size
from cohortwise.stats.weights import balancing_weights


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
    optimiser
        ``adam``, ``adamax``, ``rmsprop`` or ``sgd``.
    """

    trains_networks = True

    def __init__(
        self,
        widths: Sequence[int] = (150, 50),
        *,
        dropout: float | Sequence[float] = 0.3,
        input_dropout: float = 0.0,
        l2: float = 0.0,
        optimiser: str = "adam",
        learning_rate: float = 1e-3,
        epochs: int = 30,
        batch_size: int = 32,
        random_state: int | None = 0,
    ) -> None:
        self.widths = widths
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.l2 = l2
        self.optimiser = optimiser
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.batch_size = batch_size
        self.random_state = random_state

    def _fit(self, values: Floats, labels: Integers) -> None:
        from cohortwise.nets.loop import train
        from cohortwise.nets.supervised import OPTIMISERS, CrossEntropyLearner

        if self.optimiser not in OPTIMISERS:
            raise InputError(f"The optimiser must be one of {', '.join(OPTIMISERS)}.")
        if min(self.epochs, self.batch_size, *self.widths) < 1:
            raise InputError("epochs, batch_size and widths must be at least 1.")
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
        if len(rates) != len(self.widths) + 1 or not all(0 <= rate < 1 for rate in rates):
            raise InputError("dropout takes one share below 1, or one for each hidden layer.")
        return rates
