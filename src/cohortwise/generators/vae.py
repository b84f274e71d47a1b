"""Variational autoencoders, with the layers of "Optimizing sample size for supervised machine
learning with bulk transcriptomic sequencing: a learning curve approach"."""

from dataclasses import dataclass

from pydantic import NonNegativeFloat, StrictBool

from cohortwise.generators.deep import DeepGenerator
from cohortwise.nets.autoencoders import VariationalLearner
from cohortwise.nets.parameters import Count, Widths


@dataclass(eq=False, repr=False, kw_only=True)
class ConditionalVAE(DeepGenerator):
    """One variational autoencoder, whose encoder and decoder are told the class.

    Parameters
    ----------
    hidden
        The encoder's layers; the decoder has them in reverse.
    latent
        The size of the code.
    kl_weight
        The b of a reconstruction-to-KL ratio of 1:b, against squared errors summed over the
        network's outputs. By default the paper's 10 on unscaled genes, and otherwise 1.
    """

    hidden: Widths = (256, 128, 64)
    latent: Count = 32
    kl_weight: NonNegativeFloat | None = None

    def _learner(self, output: str) -> VariationalLearner:
        usual = 10.0 if self.space == "genes" else 1.0
        kl_weight = usual if self.kl_weight is None else self.kl_weight
        return VariationalLearner(
            tuple(self.hidden), self.latent, kl_weight, output, self.learning_rate
        )


@dataclass(eq=False, repr=False, kw_only=True)
class VariationalAutoencoder(ConditionalVAE):
    """A variational autoencoder for each class."""

    per_class: StrictBool = True
