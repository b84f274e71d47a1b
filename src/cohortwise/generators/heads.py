"""Offline heads: more rows for a network to train on, each made from one real row."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.nets.autoencoders import AutoencoderLearner
from cohortwise.nets.layers import initial_layers
from cohortwise.nets.loop import train

_NOISY_COPIES = 9
_AUTOENCODER, _ROUNDS = (256, 128, 64, 128, 256), 2

# Rows out for each row in
HEAD_ROWS = {"none": 1, "autoencoder": 2**_ROUNDS, "gaussian": 1 + _NOISY_COPIES}


def gaussian_head(rows: Floats, rng: np.random.Generator) -> tuple[Floats, Integers]:
    """The rows and nine copies with standard normal noise; also the row that each came from."""
    parents = np.tile(np.arange(len(rows)), HEAD_ROWS["gaussian"])
    extended = rows[parents]
    extended[len(rows) :] += rng.standard_normal(extended[len(rows) :].shape, dtype=np.float32)
    return extended, parents


def autoencoder_head(
    rows: Floats,
    learner: AutoencoderLearner,
    *,
    epochs: int,
    batch_size: int,
    rng: np.random.Generator,
) -> tuple[Floats, Integers]:
    """The rows doubled twice by their reconstructions; also the row that each came from."""
    parents = np.tile(np.arange(len(rows)), HEAD_ROWS["autoencoder"])
    layers = initial_layers([rows.shape[1], *_AUTOENCODER, rows.shape[1]], rng)
    for _ in range(_ROUNDS):
        (layers, _), _ = train(
            learner, layers, (rows,), epochs=epochs, batch_size=batch_size, rng=rng
        )
        rebuilt = learner.reconstruct(layers, rows)
        # A ReLU output can die, and its marker would be zero in every new row.
        rows = np.vstack([rows, np.where(rebuilt.any(axis=0), rebuilt, rows)])
    return rows, parents
