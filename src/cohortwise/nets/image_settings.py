"""The parameters of the image networks, which classifiers and a generator share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat

from cohortwise.nets.parameters import Count, Share, check_parameters

_Filters = Annotated[Sequence[Count], Field(min_length=1, max_length=5)]


@dataclass(eq=False, repr=False, kw_only=True)
class ReaderSettings:
    """The network that reads an image.

    Parameters
    ----------
    filters
        Channels of each 4 x 4 convolution of stride 2.
    dropout
        The share of genes that are hidden from it in training.
    weight_decay
        Each update shrinks the weights by this times ``learning_rate``.
    """

    filters: _Filters = (8, 16)
    dropout: Share = 0.5
    weight_decay: NonNegativeFloat = 1.0
    learning_rate: PositiveFloat = 1e-3
    batch_size: Annotated[Count, Field(ge=2)] = 32

    def _build(self, learner: Any, **others: Any) -> Any:
        """A learner with the parameters that it has fields for."""
        given = check_parameters(self) | others
        return learner(**{field.name: given[field.name] for field in fields(learner)})


@dataclass(eq=False, repr=False, kw_only=True)
class AdversarialSettings(ReaderSettings):
    """The generator that the reader is trained against.

    Parameters
    ----------
    generator_filters
        Channels of the seed, and then of each transposed convolution that doubles its side.
    latent
        The size of the generator's random input.
    leak
        The slope of the ReLUs below zero.
    critic_steps
        The critic's updates on each batch, for the generator's one.
    penalty, class_weight
        The weights in the loss of the gradient penalty and of the classes' cross-entropy.
    synthetic_weight
        How much a synthetic sample's class counts for the critic, beside a real one's.
    """

    generator_filters: _Filters = (8, 8, 4)
    latent: Count = 250
    leak: Share = 0.2
    critic_steps: Count = 3
    penalty: NonNegativeFloat = 10.0
    class_weight: PositiveFloat = 1.0
    synthetic_weight: NonNegativeFloat = 1.0
