"""Normalising flows, with the layers of "Optimizing sample size for supervised machine learning
with bulk transcriptomic sequencing: a learning curve approach"."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import NonNegativeInt

from cohortwise.generators.deep import DeepGenerator
from cohortwise.nets.flows import NORMALISE, FlowLearner
from cohortwise.nets.parameters import Count, Share


@dataclass(eq=False, repr=False, kw_only=True)
class Flow(DeepGenerator):
    """A flow soon learns a small cohort by heart, so by default withheld samples stop it.

    Parameters
    ----------
    blocks
        How often its steps are repeated.
    width
        The units in each of its networks' two hidden layers.
    """

    steps: ClassVar[tuple[str, ...]]

    blocks: Count = 5
    width: Count = 226
    patience: NonNegativeInt | None = 10
    validation: Share = 0.2

    def _learner(self, output: str) -> FlowLearner:
        return FlowLearner(self.steps, self.blocks, self.width, self.learning_rate)


class MaskedAutoregressiveFlow(Flow):
    """MAF: each coordinate is scaled and shifted according to those before it."""

    steps = ("autoregressive", NORMALISE)


class RealNVP(Flow):
    """Half the coordinates are scaled and shifted according to the other half, in turns."""

    steps: ClassVar[tuple[str, ...]] = ("coupling", NORMALISE)
    centres_classes = True  # a coupling's label reaches only half of the coordinates


class Glow(RealNVP):
    """RealNVP with a learnt mixing of the coordinates before each coupling."""

    steps = (NORMALISE, "mixing", "coupling")
