"""A trained classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cohortwise.arrays import Floats
from cohortwise.model.adaptation import Adapter
from cohortwise.model.calibration import Calibration
from cohortwise.model.chain import Chain
from cohortwise.model.familiarity import Familiarity
from cohortwise.model.fitting import Fit
from cohortwise.stats.weights import class_means


@dataclass(frozen=True, eq=False, repr=False)
class Model(Chain):
    """What :func:`cohortwise.train` learns from a label.

    Attributes
    ----------
    adapter, adapted_calibration
        For a whole batch that is first moved onto the training data.
    """

    classes: list[str]
    positive: int | None
    calibration: Calibration
    adapter: Adapter
    adapted_calibration: Calibration

    @classmethod
    def from_fit(
        cls, fit: Fit, genes: Sequence[str], classes: Sequence[str], **about: Any
    ) -> "Model":
        """Fit the chosen arm on all of a fit's samples."""
        arm, head = fit.chosen_head()
        selected = fit.prepared.values[:, head.genes]
        return cls(
            classes=list(classes),
            positive=fit.training.positive,
            scale=fit.recipe.scale,
            input_genes=list(genes),
            preparation=fit.preparation,
            head=replace(head, correction=None),  # new samples are of no training study
            coding=fit.coding,
            calibration=fit.calibrations[arm],
            familiarity=Familiarity.fit(selected),
            centroids=class_means(selected, fit.training.labels),
            adapter=fit.adapter(arm, head),
            adapted_calibration=fit.calibration(arm, adapted=True),
            about={"configuration": str(arm), "representation": fit.recipe.representation, **about},
        )

    def __repr__(self) -> str:
        return f"Model({self.about['configuration']}; classes {', '.join(self.classes)})"

    def scores(self, selected: Floats) -> Floats:
        return self.head.scores(selected, len(self.classes))

    def logits(self, selected: Floats) -> Floats:
        return self.calibration.slope * self.scores(selected) + self.calibration.offsets
