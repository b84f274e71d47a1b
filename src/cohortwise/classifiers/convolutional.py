"""Classifiers of profiles laid out as square images. A fitted one predicts without JAX."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from cohortwise.arrays import Floats, Integers
from cohortwise.classifiers.base import Classifier
from cohortwise.nets import images
from cohortwise.nets.image_settings import AdversarialSettings, ReaderSettings
from cohortwise.nets.parameters import Count
from cohortwise.stats.weights import balancing_weights


@dataclass(eq=False, repr=False, kw_only=True)
class _ImageClassifier(ReaderSettings, Classifier):
    trains_networks = True

    epochs: Count | None = None
    random_state: int | None = 0

    @abstractmethod
    def _learner(self) -> Any:
        """A learner of :mod:`cohortwise.nets.image_learners`."""

    @abstractmethod
    def _features(self, pixels: Floats) -> Floats:
        """What the last convolution makes of an image."""

    def _fit(self, values: Floats, labels: Integers) -> None:
        from cohortwise.nets.loop import train

        learner, rng = self._learner(), np.random.default_rng(self.random_state)
        network = learner.initial(values.shape[1], len(self.classes_), rng)
        self.scale_, self.frame_ = images.learn_scale(values), network["frame"]
        targets = np.eye(len(self.classes_))[labels] * balancing_weights(labels)[:, None]
        (network, _), self.loss_curve_ = train(
            learner,
            network,
            (self._pixels(values).astype(np.float32), targets.astype(np.float32)),
            epochs=self.epochs or images.epochs_for(len(values), self.batch_size),
            batch_size=self.batch_size,
            rng=rng,
        )
        self.layers_, self.head_ = network["reader"], network["labels"]["head"]

    def _scores(self, values: Floats) -> Floats:
        passes = images.in_passes(values, self.frame_)
        scores = [images.scores(self.head_, self._features(self._pixels(rows))) for rows in passes]
        return np.vstack(scores)

    def _pixels(self, values: Floats) -> Floats:
        return images.as_pixels(images.rescaled(values, self.scale_), self.frame_)


@dataclass(eq=False, repr=False, kw_only=True)
class ConvolutionalNetwork(_ImageClassifier):
    """Convolutions with batch normalisation and ReLU, then a dense layer.

    It takes the parameters of :class:`cohortwise.nets.image_settings.ReaderSettings`, and
    ``epochs``: by default as many as make 300 steps, and at least 10.
    """

    def _learner(self) -> Any:
        from cohortwise.nets.image_learners import ConvolutionalLearner

        return self._build(ConvolutionalLearner)

    def _fit(self, values: Floats, labels: Integers) -> None:
        super()._fit(values, labels)
        # The first pass fills these in, and they then stay as they are.
        self.moments_: list[Any] = []
        rows = np.random.default_rng(0).permutation(len(values))[: images.SAMPLES_FOR_MOMENTS]
        self._features(self._pixels(values[rows]).astype(np.float32))

    def _features(self, pixels: Floats) -> Floats:
        return images.read(self.layers_, self.frame_, pixels, 0, self.moments_)


@dataclass(eq=False, repr=False, kw_only=True)
class TrainedDiscriminator(AdversarialSettings, _ImageClassifier):
    """T-GAN-D: the critic of an auxiliary-classifier WGAN-GP. Its generator is not kept.

    It takes the parameters of :class:`ConvolutionalNetwork` and of
    :class:`cohortwise.nets.image_settings.AdversarialSettings`.
    """

    class_weight: PositiveFloat = 10.0
    synthetic_weight: NonNegativeFloat = 0.3

    def _learner(self) -> Any:
        from cohortwise.nets.image_learners import AuxiliaryLearner

        return self._build(AuxiliaryLearner, output="linear")

    def _features(self, pixels: Floats) -> Floats:
        return images.read(self.layers_, self.frame_, pixels, self.leak)
