"""The one training loop. A network supplies its optimiser step; this runs it, compiled.

The host draws the batches, and the compiled program runs a block of them for a count of steps
that is an argument. So one program serves any number of epochs, and of rows up to a padded size.
Trainings that meet on a GPU go through the same program under ``vmap``.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.nets.batching import Kind, kind_of, stacked, unstacked
from cohortwise.nets.compilation import keep_compiled_programs
from cohortwise.nets.padding import pad, padded_size
from cohortwise.nets.together import Meeting, allowance, check_abandoned

DIVERGED = "The network's training diverged. Lower its learning_rate."
_STEPS_A_BLOCK = 1024
_FEWEST_WEIGHTS_FOR_A_GPU = 1_000_000
# Weights x rows of one call of the program, which Ctrl-C cannot interrupt: seconds on a CPU.
_WORK_A_CALL = 2**32


class Learner(Protocol):
    """How a network learns. It is hashable, and equal learners share one compiled program."""

    def start(self, parameters: Any) -> Any:
        """The state that training carries: the parameters and what the optimiser needs."""

    def step(self, state: Any, batch: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        """One update: the new state and the batch's loss."""

    def __hash__(self) -> int: ...


def train(
    learner: Learner,
    parameters: Any,
    data: tuple[Any, ...],
    *,
    epochs: int,
    batch_size: int,
    rng: np.random.Generator,
    should_stop: Callable[[Any, float], bool] | None = None,
) -> tuple[Any, Floats]:
    """Train on the rows of the arrays in ``data``; return the last state and each epoch's loss.

    Every batch is full: the last of an epoch is topped up from the epoch's first rows.
    ``should_stop`` is asked after each epoch, with the state and the epoch's loss. It must copy
    what it keeps of the state, and may be called from another thread.
    """
    keep_compiled_programs()
    n_rows = len(data[0])
    steps_an_epoch = -(-n_rows // batch_size)
    block_size = steps_an_epoch if should_stop else _STEPS_A_BLOCK
    training = _Training(
        learner,
        parameters,
        [pad(array, padded_size(n_rows, 1024)) for array in data],
        (padded_size(block_size, 16), batch_size),
        _blocks(n_rows, (steps_an_epoch, batch_size), epochs, block_size, rng),
        should_stop,
    )
    if meeting := allowance().meeting:
        meeting.ask(kind_of(learner, parameters, training.data, training.block_shape), training)
    else:
        _try([training], _device_for(training))
    if "RESOURCE_EXHAUSTED" in str(training.error):
        raise MemoryError from training.error
    if training.error:
        raise training.error
    return training.state, np.concatenate(training.losses).reshape(-1, steps_an_epoch).mean(axis=1)


def gpu_meeting() -> Meeting | None:
    """Where threads' trainings are batched; None on a CPU, on which that is slower."""
    return None if jax.default_backend() == "cpu" else Meeting(_run_batches)


@dataclass(eq=False)
class _Training:
    """One network's part in a run."""

    learner: Learner
    parameters: Any
    data: list[Any]
    block_shape: tuple[int, int]
    blocks: Iterator[tuple[Any, np.uint32]]
    should_stop: Callable[[Any, float], bool] | None
    losses: list[Floats] = field(default_factory=list)
    state: Any = None
    error: Exception | None = None

    @property
    def n_weights(self) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(self.parameters))

    def next_block(self) -> tuple[Any, np.int32, np.uint32]:
        """Padded batches, how many count, and a seed. None count once the training is over."""
        nothing: Any = np.zeros((0, self.block_shape[1]), dtype=np.int32), np.uint32(0)
        batches, seed = next(self.blocks, nothing)
        return pad(batches, self.block_shape[0]), np.int32(len(batches)), seed

    def review(self, losses: Floats, state: Any) -> None:
        """Take in a block. A failure ends this training, and no other in its batch."""
        self.losses.append(losses)
        try:
            if not np.isfinite(losses).all():
                raise InputError(DIVERGED)
            if self.should_stop and self.should_stop(state, float(losses.mean())):
                self.blocks = iter(())
        except Exception as error:
            self.error, self.blocks = error, iter(())


def _run_batches(kind: Kind, trainings: list[_Training]) -> None:
    for start in range(0, len(trainings), kind.most):
        _try(trainings[start : start + kind.most], jax.devices()[0])


def _try(trainings: Sequence[_Training], device: Any) -> None:
    try:
        _run(trainings, device)
    except Exception as error:
        for training in trainings:
            training.error = error


def _run(trainings: Sequence[_Training], device: Any) -> None:
    """Run trainings of one learner and shape in step. One alone needs no axis of members."""
    first, batched = trainings[0], len(trainings) > 1

    def join(members: list[Any]) -> Any:
        return stacked(members) if batched else members[0]

    def split(tree: Any) -> list[Any]:
        return unstacked(tree, len(trainings)) if batched else [jax.device_get(tree)]

    parameters, data = jax.device_put(join([(t.parameters, t.data) for t in trainings]), device)
    state = jax.device_put(_start(first.learner, batched, parameters), device)
    del parameters
    steps_a_call = max(_WORK_A_CALL // (first.n_weights * first.block_shape[1]), 1)
    while True:
        blocks = [training.next_block() for training in trainings]
        counts = [int(n_steps) for _, n_steps, _ in blocks]
        if not any(counts):
            break
        block, parts = join(blocks), []
        for start in range(0, max(counts), steps_a_call):
            check_abandoned()
            span = np.int32(start), np.int32(min(start + steps_a_call, max(counts)))
            state, part = _run_block(first.learner, batched, state, data, block, span)
            parts.append(split(part))
        watched = any(training.should_stop for training in trainings)
        states = split(state) if watched else [None] * len(trainings)
        losses = np.sum(parts, axis=0)
        for member in np.flatnonzero(counts).tolist():
            trainings[member].review(losses[member, : counts[member]], states[member])
        del states  # a view of the state would keep the next call from reusing its memory
    for training, own in zip(trainings, split(state), strict=True):
        training.state = own


def _device_for(training: _Training) -> Any:
    """Alone, a small network stays on the CPU: other processes may be queueing for the GPU."""
    if training.n_weights < _FEWEST_WEIGHTS_FOR_A_GPU:
        with suppress(RuntimeError):  # JAX_PLATFORMS may rule the CPU out
            return jax.devices("cpu")[0]
    return jax.devices()[0]


def _blocks(
    n_rows: int, shape: tuple[int, int], epochs: int, block_size: int, rng: np.random.Generator
) -> Iterator[tuple[Any, np.uint32]]:
    waiting: list[Integers] = []
    for epoch in range(1, epochs + 1):
        waiting.extend(np.resize(rng.permutation(n_rows), shape))
        while len(waiting) >= block_size or (waiting and epoch == epochs):
            yield np.array(waiting[:block_size], dtype=np.int32), np.uint32(rng.integers(2**32))
            del waiting[:block_size]


@partial(jax.jit, static_argnums=(0, 1))
def _start(learner: Learner, batched: bool, parameters: Any) -> Any:
    return (jax.vmap(learner.start) if batched else learner.start)(parameters)


@partial(jax.jit, static_argnums=(0, 1), donate_argnums=2)
def _run_block(
    learner: Learner, batched: bool, state: Any, data: Any, block: Any, span: Any
) -> tuple[Any, jax.Array]:
    """Take the steps of a block that lie within ``span``. The losses of the others are zero."""

    def run(state: Any, data: Any, batches: Any, n_steps: Any, seed: Any) -> tuple[Any, jax.Array]:
        key = jax.random.key(seed)

        def advance(index: Any, carried: tuple[Any, jax.Array]) -> tuple[Any, jax.Array]:
            state, losses = carried
            batch = [array[batches[index]] for array in data]
            state, loss = learner.step(state, batch, jax.random.fold_in(key, index))
            return state, losses.at[index].set(loss)

        last = jnp.minimum(span[1], n_steps)
        return jax.lax.fori_loop(span[0], last, advance, (state, jnp.zeros(len(batches))))

    return (jax.vmap(run) if batched else run)(state, data, *block)
