"""How a generator learns against a critic."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from cohortwise.nets.descent import descend, update
from cohortwise.nets.layers import OUTPUTS, forward, initial_layers, label_weights


@dataclass(frozen=True)
class AdversarialLearner:
    """A GAN or, with ``wasserstein``, a WGAN whose critic is clipped, penalised or both.

    The loss that it reports is the critic's.
    """

    hidden: tuple[int, ...]  # of the generator; the critic has them in reverse
    latent: int
    leak: float
    output: str
    learning_rate: float
    betas: tuple[float, ...]
    critic_steps: int
    wasserstein: bool = False
    clip: float = 0.0
    penalty: float = 0.0

    def initial(self, width: int, n_labels: int, rng: np.random.Generator) -> dict[str, Any]:
        return {
            "generator": initial_layers([self.latent, *self.hidden, width], rng),
            "critic": initial_layers([width, *self.hidden[::-1], 1], rng),
            "labels": [label_weights(n_labels, self.hidden[end], rng) for end in (0, -1)],
        }

    def count_weights(self, width: int) -> int:
        return 2 * width * self.hidden[-1]

    def draw(self, network: Any, labels: Any, rng: np.random.Generator) -> Any:
        latent = rng.standard_normal((len(labels), self.latent), dtype=np.float32)
        return self._generate(_players(network)[0], latent, labels)

    def start(self, parameters: Any) -> tuple[Any, Any]:
        return parameters, [self._optimiser().init(player) for player in _players(parameters)]

    def step(self, state: Any, batch: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        real, labels = batch
        generator, critic = zip(_players(state[0]), state[1], strict=True)
        # One draw for the whole step: each call of the generator is a loop of its own on the CPU.
        noise = jax.random.normal(key, (self.critic_steps, len(real), self.latent + 1))
        latent, mixtures = noise[..., :-1], jax.scipy.special.ndtr(noise[..., -1:])
        # The generator learns from the critic's last fakes, so their forward pass serves both.
        last, pull_back = jax.vjp(lambda g: self._generate(g, latent[-1], labels), generator[0])
        fakes = jnp.concatenate([self._generate(generator[0], latent[:-1], labels), last[None]])

        def train_critic(critic: Any, drawn: Any) -> tuple[Any, jax.Array]:
            (weights, moments), loss = descend(
                self._optimiser(), lambda tried: self._critic_loss(tried, batch, *drawn), critic
            )
            if self.clip:
                weights = jax.tree.map(lambda w: w.clip(-self.clip, self.clip), weights)
            return (weights, moments), loss

        def generator_loss(fake: jax.Array) -> jax.Array:
            scores = self._scores(critic[0], _first_sums(critic[0], fake, labels))
            return -scores.mean() if self.wasserstein else jax.nn.softplus(-scores).mean()

        critic, losses = jax.lax.scan(train_critic, critic, (fakes, mixtures))
        (gradients,) = pull_back(jax.grad(generator_loss)(last))
        generator = update(self._optimiser(), gradients, generator)
        layers, by_label = zip(generator[0], critic[0], strict=True)
        network = {"generator": layers[0], "critic": layers[1], "labels": list(by_label)}
        return (network, [generator[1], critic[1]]), losses.mean()

    def _optimiser(self) -> Any:
        momentum, decay = self.betas
        if momentum:
            return optax.adam(self.learning_rate, momentum, decay)
        # The same steps as Adam's, without storing a first moment that is only the gradient.
        return optax.rmsprop(self.learning_rate, decay, eps_in_sqrt=False, bias_correction=True)

    def _generate(self, generator: Any, latent: Any, labels: Any) -> Any:
        layers, by_label = generator
        return OUTPUTS[self.output](forward(layers, latent, shift=labels @ by_label))

    def _scores(self, critic: Any, first_sums: jax.Array) -> jax.Array:
        def activation(sums: jax.Array) -> jax.Array:
            return jnp.where(sums > 0, sums, self.leak * sums)

        return forward(critic[0][1:], activation(first_sums), activation=activation)[:, 0]

    def _critic_loss(
        self, critic: Any, batch: Any, fake: jax.Array, mixture: jax.Array
    ) -> jax.Array:
        real, labels = batch
        sums = _first_sums(critic, jnp.vstack([real, fake]), jnp.vstack([labels, labels]))
        of_real, of_fake = self._scores(critic, sums).reshape(2, -1)
        if not self.wasserstein:
            return (jax.nn.softplus(-of_real) + jax.nn.softplus(of_fake)).mean() / 2
        loss = (of_fake - of_real).mean()
        if self.penalty:
            # The first layer is linear, so a mixture's sums are the mixture of the sums.
            between = mixture * sums[: len(real)] + (1 - mixture) * sums[len(real) :]
            by_sums = jax.grad(lambda tried: self._scores(critic, tried).sum())(between)
            loss += self.penalty * gradient_penalty(by_sums @ critic[0][0][0].T)
        return loss


def gradient_penalty(slopes: jax.Array) -> jax.Array:
    """The mean squared gap between 1 and the length of each row."""
    return ((jnp.sqrt((slopes**2).sum(axis=1) + 1e-12) - 1) ** 2).mean()


def _first_sums(critic: Any, values: jax.Array, labels: jax.Array) -> jax.Array:
    layers, by_label = critic
    return forward(layers[:1], values, shift=labels @ by_label)


def _players(network: Any) -> list[tuple[Any, Any]]:
    """The layers and label weights of the generator, and of the critic."""
    return list(zip([network["generator"], network["critic"]], network["labels"], strict=True))
