"""The whole pipeline as one scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from cohortwise.arrays import Floats, Integers
from cohortwise.errors import InputError
from cohortwise.estimator import GeneEstimator, encode_labels
from cohortwise.io.reading import read
from cohortwise.model.fitting import Fit
from cohortwise.model.recipe import make_recipe
from cohortwise.model.samples import Samples
from cohortwise.model.trained import Model
from cohortwise.options.pipeline import PipelineOptions
from cohortwise.options.reading import Scale


class ExpressionClassifier(ClassifierMixin, GeneEstimator):
    """Filter, normalise, rank, classify and calibrate raw expression values.

    ``predict`` aims at balanced accuracy, so for unequal classes it can differ from the most
    probable class. Of two classes, the second in ``classes_`` is the positive one.

    Parameters
    ----------
    classifier
        A name, a scikit-learn classifier, or a list to choose among.
    genes
        The number of top genes, or a list to choose among.
    scale
        What the values are; recognised from them by default.
    options
        Any other model option of :func:`cohortwise.train`.
    """

    def __init__(
        self,
        classifier: Any = "auto",
        *,
        genes: Any = None,
        scale: Scale | None = None,
        options: dict[str, Any] | None = None,
        random_state: int = 0,
    ) -> None:
        self.classifier = classifier
        self.genes = genes
        self.scale = scale
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from samples x genes values; ``groups`` names each sample's patient."""
        values = self._learn_genes(X)
        self.classes_, labels = encode_labels(y, len(values))
        n_classes = len(self.classes_)
        if n_classes < 2:
            raise InputError("A classifier needs samples of two or more classes.")
        given = {"classifier": self.classifier, "genes": self.genes}
        options = PipelineOptions.parse(given | (self.options or {}))
        if options.covariates:
            raise InputError("Covariates need a sample sheet. Use cohortwise.train.")
        genes = getattr(self, "feature_names_in_", [f"x{n}" for n in range(values.shape[1])])
        scale = self.scale or read(pd.DataFrame(values).add_prefix("x")).scale
        recipe = make_recipe(options, scale, values.shape[1])
        training = Samples(
            _floored(values, scale),
            labels,
            patients=np.arange(len(labels))
            if groups is None
            else encode_labels(groups, len(labels))[1],
            studies=np.zeros_like(labels),
            clinical=pd.DataFrame(index=range(len(labels))),
            n_classes=n_classes,
            positive=1 if n_classes == 2 else None,
        )
        fit = Fit(recipe, recipe.candidates, training, self.random_state)
        self.model_ = Model.from_fit(fit, genes, [str(name) for name in self.classes_])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, in the order of ``classes_``."""
        return self._decide(X)[0]

    def predict(self, X: Any) -> Any:
        """The class that is called for each sample."""
        called = self._decide(X)[1]
        return self.classes_[called]

    def _decide(self, X: Any) -> tuple[Floats, Integers]:
        values = _floored(self._align_genes(X), self.model_.scale)
        scores = self.model_.scores(self.model_.select(values))
        return self.model_.calibration.decide(scores, np.empty((len(scores), 0)))


def _floored(values: Floats, scale: str) -> Floats:
    """Linear values below the background count as zero."""
    return values.clip(min=0) if scale == "linear" else values
