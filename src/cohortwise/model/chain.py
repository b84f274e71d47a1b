"""What every trained model has: its fitted steps, and the names that it needs to meet new data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.model.clinical import ClinicalCoding
from cohortwise.model.familiarity import Familiarity
from cohortwise.model.head import Head
from cohortwise.model.preparation import Preparation
from cohortwise.options.reading import Scale
from cohortwise.preprocess import STEPS


@dataclass(frozen=True, eq=False, repr=False)
class Chain(ABC):
    """What :func:`cohortwise.train` learns and :func:`cohortwise.predict` applies.

    Attributes
    ----------
    input_genes
        The genes of the training data, in the order that ``preparation`` takes them.
    centroids
        The mean prepared values of the head's genes in each class, or at low and high risk.
    about
        JSON values: what it predicts, the configuration, how identifiers were mapped.
    """

    scale: Scale
    input_genes: list[str]
    preparation: Preparation
    head: Head
    coding: ClinicalCoding
    familiarity: Familiarity
    centroids: Floats
    about: dict[str, Any]

    @property
    def positions(self) -> Integers:
        """Where the head's genes are among ``input_genes``, best first."""
        return self.preparation.kept[self.head.genes]

    @property
    def genes(self) -> list[str]:
        """The genes that the head uses, best first."""
        return [self.input_genes[position] for position in self.positions]

    @property
    def takes_ranks(self) -> bool:
        """Whether it reads only the order of a sample's genes, which a log does not change."""
        return isinstance(self.preparation.steps[-1], STEPS["ranks"])

    def select(self, values: Floats) -> Floats:
        """Prepared values of the head's genes, from raw values of ``input_genes``."""
        return self.preparation.transform(values)[:, self.head.genes]

    @abstractmethod
    def scores(self, selected: Floats) -> Floats:
        """The head's own scores: samples x classes, or low and high risk."""

    @abstractmethod
    def logits(self, selected: Floats) -> Floats:
        """The calibrated scores from expression alone: in the same columns."""

    def signal_kept(self, measured: Mask) -> float:
        """How much of the gap between the classes' scores is left with only these genes.

        Each class's mean profile is scored whole and with the other genes missing.
        """
        masked = np.where(measured, self.centroids, np.nan)
        whole, part = (
            np.diag(scores) - scores.mean(axis=0)
            for scores in map(self.scores, (self.centroids, masked))
        )
        return float(np.clip(part.sum() / whole.sum(), 0, 1)) if whole.sum() > 0 else 1.0
