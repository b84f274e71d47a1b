"""The generator of T-GAN-D."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat

from cohortwise.arrays import Floats, Integers
from cohortwise.generators.deep import BatchFraction, DeepGenerator, SpaceName
from cohortwise.nets import images
from cohortwise.nets.image_learners import AuxiliaryLearner
from cohortwise.nets.image_settings import AdversarialSettings
from cohortwise.nets.parameters import Share


@dataclass(eq=False, repr=False, kw_only=True)
class ImageGAN(AdversarialSettings, DeepGenerator):
    """An auxiliary-classifier WGAN-GP on profiles laid out as square images.

    It also takes the parameters of :class:`cohortwise.nets.image_settings.AdversarialSettings`.
    A batch is ``batch_fraction`` of the rows, and at most ``batch_size``. It never stops early.
    """

    stops_early = False

    space: SpaceName = "genes"
    batch_fraction: BatchFraction = 1.0
    dropout: Share = 0.0
    weight_decay: NonNegativeFloat = 0.0

    def _learner(self, output: str) -> AuxiliaryLearner:
        return self._build(AuxiliaryLearner, output=output)

    def _fit(self, values: Floats, labels: Integers, pretrained: Any = None) -> None:
        self.scale_ = images.learn_scale(values)
        super()._fit(images.rescaled(values, self.scale_), labels, pretrained)

    def _sample(self, label: int, count: int, rng: np.random.Generator) -> Floats:
        return self.scale_[0] + self.scale_[1] * super()._sample(label, count, rng)

    def _batch_size(self, n_rows: int) -> int:
        return min(self.batch_size, super()._batch_size(n_rows))
