"""The adversarial step takes short cuts. It must land where the textbook's step does."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from cohortwise.nets.adversarial import AdversarialLearner

quickly = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})


def textbook_step(learner, network, real, labels, key):
    """Every pass in full, with plain autodiff and Adam."""

    def run(player, inputs, leak):
        ((weights, biases), *deeper), by_label = player
        sums = inputs @ weights + biases + labels @ by_label
        for weights, biases in deeper:
            sums = jax.nn.leaky_relu(sums, leak) @ weights + biases
        return sums

    def critic_loss(critic, fake, mixture):
        of_real, of_fake = (run(critic, rows, learner.leak) for rows in (real, fake))
        if not learner.wasserstein:
            return -(jax.nn.log_sigmoid(of_real) + jax.nn.log_sigmoid(-of_fake)).mean() / 2
        between = mixture * real + (1 - mixture) * fake
        slopes = jax.grad(lambda rows: run(critic, rows, learner.leak).sum())(between)
        gaps = jnp.linalg.norm(slopes, axis=1) - 1
        return (of_fake - of_real).mean() + learner.penalty * (gaps**2).mean()

    def generator_loss(generator, critic, latent):
        scores = run(critic, jnp.tanh(run(generator, latent, 0)), learner.leak)
        return -(scores if learner.wasserstein else jax.nn.log_sigmoid(scores)).mean()

    adam = optax.adam(learner.learning_rate, *learner.betas)
    generator, critic = zip(
        [network["generator"], network["critic"]], network["labels"], strict=True
    )
    moments = adam.init(critic)
    for noise in jax.random.normal(key, (learner.critic_steps, len(real), learner.latent + 1)):
        latent, mixture = noise[:, :-1], jax.scipy.special.ndtr(noise[:, -1:])
        gradients = jax.grad(critic_loss)(critic, jnp.tanh(run(generator, latent, 0)), mixture)
        updates, moments = adam.update(gradients, moments)
        critic = optax.apply_updates(critic, updates)
    gradients = jax.grad(generator_loss)(generator, critic, latent)
    updates, last_moments = adam.update(gradients, adam.init(generator))
    return [optax.apply_updates(generator, updates), critic], [last_moments[0].nu, moments[0].nu]


@pytest.mark.parametrize(
    "kind",
    [
        {"betas": (0.5, 0.999), "critic_steps": 1},
        {"betas": (0.0, 0.9), "critic_steps": 2, "wasserstein": True, "penalty": 10.0},
    ],
    ids=["gan", "wgan-gp"],
)
def test_a_step_equals_plain_autodiff_with_adam(kind):
    rng, key = np.random.default_rng(0), jax.random.key(0)
    learner = AdversarialLearner((5, 7), 3, 0.2, "tanh", 0.01, **kind)
    network = learner.initial(11, 2, rng)
    batch = rng.uniform(-1, 1, (9, 11)).astype(np.float32), np.eye(2, dtype="f4")[np.arange(9) % 2]
    (ours, moments), _ = quickly(lambda n: learner.step(learner.start(n), batch, key))(network)
    players, squares = quickly(lambda n: textbook_step(learner, n, *batch, key))(network)
    for name, (layers, _) in zip(("generator", "critic"), players, strict=True):
        # Weights only: Adam turns rounding into steps where a bias's gradient is zero.
        for found, expected in zip(ours[name], layers, strict=True):
            np.testing.assert_allclose(found[0], expected[0], atol=1e-5)
    # The second moments hold the gradients' sizes, which Adam's steps hide.
    found = [optax.tree.get(player, "nu") for player in moments]
    for pair in zip(jax.tree.leaves(found), jax.tree.leaves(squares), strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-3, atol=1e-12)
