"""Generative adversarial networks. The protocols hold each paper's layers and settings."""

from dataclasses import dataclass, replace

from pydantic import PositiveFloat

from cohortwise.generators.deep import DeepGenerator
from cohortwise.nets.adversarial import AdversarialLearner
from cohortwise.nets.parameters import Count, Share, Widths


@dataclass(eq=False, repr=False, kw_only=True)
class GAN(DeepGenerator):
    """The plain GAN. Its loss says nothing of its progress, so it never stops early.

    Parameters
    ----------
    hidden
        The generator's layers; the critic has them in reverse.
    latent
        The size of the generator's random input.
    leak
        The slope of the critic's ReLU below zero.
    betas
        Adam's two decay rates.
    critic_steps
        The critic's updates on each batch, for the generator's one.
    """

    stops_early = False

    hidden: Widths = (128, 256)
    latent: Count = 32
    leak: Share = 0.0
    betas: tuple[Share, Share] = (0.5, 0.999)
    critic_steps: Count = 1

    def _learner(self, output: str) -> AdversarialLearner:
        return AdversarialLearner(
            tuple(self.hidden),
            self.latent,
            self.leak,
            output,
            self.learning_rate,
            tuple(self.betas),
            self.critic_steps,
        )


class _Wasserstein(GAN):
    """The critic's loss estimates a distance, so its size can judge the epochs."""

    stops_early = True
    warm_up = 10

    def _badness(self, loss: float) -> float:
        return abs(loss)


@dataclass(eq=False, repr=False, kw_only=True)
class WassersteinGAN(_Wasserstein):
    """The critic's weights are kept within ``clip`` of zero."""

    clip: PositiveFloat = 0.01

    def _learner(self, output: str) -> AdversarialLearner:
        return replace(super()._learner(output), wasserstein=True, clip=self.clip)


@dataclass(eq=False, repr=False, kw_only=True)
class PenalisedWassersteinGAN(_Wasserstein):
    """WGAN-GP: the critic pays ``penalty`` times the squared gap between its slope and 1."""

    penalty: PositiveFloat = 10.0

    def _learner(self, output: str) -> AdversarialLearner:
        return replace(super()._learner(output), wasserstein=True, penalty=self.penalty)
