"""A trained risk model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.model.chain import Chain
from cohortwise.model.familiarity import Familiarity
from cohortwise.model.risk.calibration import ClinicalTerms, RiskCalibration, Risks
from cohortwise.model.risk.fitting import Learnt, RiskFit, head_of, raw_scores
from cohortwise.model.risk.hazard import HazardScore
from cohortwise.stats.weights import class_means
from cohortwise.wording import listed


@dataclass(frozen=True, eq=False, repr=False)
class RiskModel(Chain):
    """What :func:`cohortwise.train` learns from ``time`` and ``event``."""

    horizon: float
    terms: ClinicalTerms
    calibration: RiskCalibration

    @classmethod
    def from_fit(
        cls, fit: RiskFit, learnt: Learnt, genes: Sequence[str], **about: Any
    ) -> "RiskModel":
        head = learnt.head
        assert head, "only the comparisons of survival leave expression out"
        if isinstance(linear := head.classifier, HazardScore):
            best_first = np.argsort(-np.abs(linear.weights), kind="stable")
            head = head_of(linear.of_genes(best_first), best_first)
        selected = fit.prepared.values[:, head.genes]
        ranks = raw_scores(head, selected).argsort().argsort()
        configuration = f"{fit.recipe.name} on " + listed(
            [f"{len(head.genes):,} genes", *learnt.coding.levels]
        )
        return cls(
            scale=fit.recipe.steps.scale,
            input_genes=list(genes),
            preparation=fit.preparation,
            head=head,
            coding=learnt.coding,
            familiarity=Familiarity.fit(selected),
            centroids=class_means(selected, 2 * ranks // len(ranks)),
            about={"configuration": configuration, **about},
            horizon=float(fit.recipe.horizon),
            terms=learnt.terms,
            calibration=learnt.calibration,
        )

    def __repr__(self) -> str:
        return f"RiskModel({self.about['configuration']}; horizon {self.horizon:g})"

    def risks(self, selected: Floats, clinical: Floats) -> Risks:
        """From prepared values of its genes, and coded clinical variables."""
        return self.calibration.apply(
            raw_scores(self.head, selected), self.terms.transform(clinical)
        )

    def scores(self, selected: Floats) -> Floats:
        return self.head.known_scores(selected)

    def logits(self, selected: Floats) -> Floats:
        return self.calibration.coefficients[0] * self.scores(selected)
