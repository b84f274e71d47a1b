"""How the image networks learn: a plain classifier, and a critic that classifies too.

A batch is profiles and their class indicators, which may be scaled to weigh the classes.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from cohortwise.nets import images
from cohortwise.nets.adversarial import gradient_penalty
from cohortwise.nets.descent import descend, update
from cohortwise.nets.layers import OUTPUTS, label_weights


@dataclass(frozen=True)
class ConvolutionalLearner:
    """Cross-entropy of a network with ReLU and batch normalisation."""

    filters: tuple[int, ...]
    dropout: float
    weight_decay: float
    learning_rate: float

    def initial(self, width: int, n_labels: int, rng: np.random.Generator) -> dict[str, Any]:
        side = self._side(width)
        # From zero, or a small cohort's scores would keep the noise that they started with.
        head = np.zeros((n_labels, images.count_features(self.filters, side) + 1), np.float32)
        return {
            "frame": images.initial_frame(width, side, rng),
            "reader": images.initial_reader(self.filters, rng),
            "labels": {"head": head},
        }

    def start(self, network: Any) -> tuple[Any, Any]:
        return network, self._optimiser().init((network["reader"], network["labels"]))

    def step(self, state: Any, batch: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        (network, moments), frame = state, state[0]["frame"]
        pixels = images.as_pixels(batch[0], frame)
        pixels *= self._kept(pixels.shape, key)

        def loss(tried: Any) -> jax.Array:
            features = images.read(tried[0], frame, pixels, 0, moments=[])
            return _cross_entropy(images.scores(tried[1]["head"], features), batch[1])

        learnt = network["reader"], network["labels"]
        ((reader, labels), moments), value = descend(self._optimiser(), loss, (learnt, moments))
        return (network | {"reader": reader, "labels": labels}, moments), value

    def _side(self, width: int) -> int:
        return images.image_side(width, len(self.filters))

    def _optimiser(self) -> Any:
        return optax.chain(
            optax.scale_by_rms(),
            optax.add_decayed_weights(self.weight_decay),
            optax.scale_by_learning_rate(self.learning_rate),
        )

    def _kept(self, shape: tuple[int, ...], key: jax.Array) -> Any:
        """What dropout multiplies the pixels by."""
        if not self.dropout:
            return 1.0
        return jax.random.bernoulli(key, 1 - self.dropout, shape) / (1 - self.dropout)


@dataclass(frozen=True)
class AuxiliaryLearner(ConvolutionalLearner):
    """A WGAN-GP whose critic also names the class. The loss that it reports is the critic's."""

    generator_filters: tuple[int, ...]
    latent: int
    leak: float
    critic_steps: int
    penalty: float
    class_weight: float
    synthetic_weight: float
    output: str = "linear"

    def initial(self, width: int, n_labels: int, rng: np.random.Generator) -> dict[str, Any]:
        network, side = super().initial(width, n_labels, rng), self._side(width)
        painter = images.initial_painter(self.latent, self.generator_filters, side, rng)
        n_features = images.count_features(self.filters, side)
        network["labels"]["seed"] = label_weights(n_labels, painter["layers"][0][0].shape[1], rng)
        critic = images.uniform_weights((n_features + 1, 1), rng).T
        return network | {"painter": painter, "critic": critic}

    def count_weights(self, width: int) -> int:
        seed_side = self._side(width) // 2 ** (len(self.generator_filters) - 1)
        return self.latent * self.generator_filters[0] * seed_side**2

    def finished(self, network: Any, real: Any) -> Any:
        """Freeze the generator's batch moments, over classes in their real shares."""
        rng, moments = np.random.default_rng(0), list[Any]()
        labels = rng.choice(real[1], images.SAMPLES_FOR_MOMENTS)
        latent = rng.standard_normal((len(labels), self.latent), dtype=np.float32)
        self._generate(_players(network)[0], latent, labels, moments)
        return network | {"moments": moments}

    def draw(self, network: Any, labels: Any, rng: np.random.Generator) -> Any:
        drawn = []
        for rows in images.in_passes(labels, network["frame"]):
            latent = rng.standard_normal((len(rows), self.latent), dtype=np.float32)
            drawn.append(self._generate(_players(network)[0], latent, rows, network["moments"]))
        return np.vstack(drawn)[:, network["frame"][0] > 0]

    def start(self, network: Any) -> tuple[Any, Any]:
        return network, [self._optimiser().init(player) for player in _players(network)]

    def step(self, state: Any, batch: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        frame = state[0]["frame"]
        real, labels = images.as_pixels(batch[0], frame), batch[1]
        generator, critic = zip(_players(state[0]), state[1], strict=True)
        for_noise, for_dropout = jax.random.split(key)
        noise = jax.random.normal(for_noise, (self.critic_steps, len(real), self.latent + 1))
        latent, mixtures = noise[..., :-1], jax.scipy.special.ndtr(noise[..., -1:])
        kept = self._kept(real.shape, for_dropout)

        def generate(weights: Any, latent: jax.Array) -> jax.Array:
            return self._generate(weights, latent, labels > 0, moments=[])

        def train_critic(critic: Any, drawn: Any) -> tuple[Any, jax.Array]:
            rows = real * kept, drawn[0] * kept, drawn[1], labels
            return descend(
                self._optimiser(), lambda tried: self._critic_loss(tried, frame, rows), critic
            )

        def generator_loss(fake: jax.Array) -> jax.Array:
            realness, logits = self._judge(critic[0], frame, fake * kept)
            return self.class_weight * _cross_entropy(logits, labels) - realness.mean()

        # The generator learns from the critic's last fakes, so their forward pass serves both.
        last, pull_back = jax.vjp(lambda weights: generate(weights, latent[-1]), generator[0])
        earlier = jax.lax.map(lambda drawn: generate(generator[0], drawn), latent[:-1])
        critic, losses = jax.lax.scan(
            train_critic, critic, (jnp.concatenate([earlier, last[None]]), mixtures)
        )
        [gradients] = pull_back(jax.grad(generator_loss)(last))
        generator = update(self._optimiser(), gradients, generator)
        (painter, seed), (reader, realness, head) = generator[0], critic[0]
        network = {"frame": frame, "painter": painter, "reader": reader, "critic": realness}
        network["labels"] = {"seed": seed, "head": head}
        return (network, [generator[1], critic[1]]), losses.mean()

    def _side(self, width: int) -> int:
        return images.image_side(width, max(len(self.filters), len(self.generator_filters) - 1))

    def _generate(self, generator: Any, latent: Any, labels: Any, moments: list[Any]) -> Any:
        painter, seed = generator
        pixels = images.paint(painter, latent, labels @ seed, self.leak, moments)
        return OUTPUTS[self.output](pixels)

    def _judge(self, critic: Any, frame: Any, pixels: Any) -> tuple[jax.Array, jax.Array]:
        """How real each sample looks, and its score for each class."""
        reader, realness, head = critic
        scores = images.scores(
            jnp.vstack([realness, head]), images.read(reader, frame, pixels, self.leak)
        )
        return scores[:, 0], scores[:, 1:]

    def _critic_loss(self, critic: Any, frame: Any, rows: Any) -> jax.Array:
        real, fake, mixture, labels = rows
        realness, logits = self._judge(critic, frame, jnp.vstack([real, fake]))
        of_real, of_fake = realness.reshape(2, -1)
        between = mixture * real + (1 - mixture) * fake
        slopes = jax.grad(lambda pixels: self._judge(critic, frame, pixels)[0].sum())(between)
        steepness = gradient_penalty(slopes)
        confusion = 2 * _cross_entropy(logits, jnp.vstack([labels, self.synthetic_weight * labels]))
        return (of_fake - of_real).mean() + self.penalty * steepness + self.class_weight * confusion


def _players(network: Any) -> list[tuple[Any, ...]]:
    """The weights of the generator, and of the critic."""
    labels = network["labels"]
    return [
        (network["painter"], labels["seed"]),
        (network["reader"], network["critic"], labels["head"]),
    ]


def _cross_entropy(logits: jax.Array, labels: jax.Array) -> Any:
    if not labels.shape[1]:
        return 0.0
    return -(labels * jax.nn.log_softmax(logits)).sum(axis=1).mean()
