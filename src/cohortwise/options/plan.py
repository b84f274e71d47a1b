"""Options of ``plan``."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from cohortwise.options.base import CommaList, by_class
from cohortwise.options.pipeline import OneOrMore, OpenShare, Parameters, PreparationOptions
from cohortwise.options.samples import LabelOptions, RunOptions

Metric: TypeAlias = Literal["balanced_accuracy", "accuracy", "auc", "f1"]


def _metric_name(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return value.strip().lower().replace("-", "_").replace(" ", "_").removesuffix("_macro")


class PlanOptions(RunOptions, PreparationOptions, LabelOptions):
    """Plan"""

    target: OpenShare | None = None
    """The score that the study should reach."""
    metric: Annotated[Metric, BeforeValidator(_metric_name)] = "balanced_accuracy"
    """balanced_accuracy, accuracy, auc or f1 (the mean over the classes)."""
    sizes: CommaList[Annotated[int, Field(ge=4, le=1_000_000)]] = ()
    """Numbers of training samples, of all classes together, to report at."""
    method: Literal["anchored", "subsample", "synthesize"] = "anchored"
    """anchored, or the power law on real samples (subsample) or on synthetic (synthesize)."""
    ratio: Annotated[dict[str, PositiveFloat], BeforeValidator(by_class)] = Field({})
    """The classes' expected ratio, as in case=1,control=3. Equal by default."""
    prevalence: OpenShare | None = None
    """The expected share of the positive class of two, in place of --ratio."""
    width: Annotated[float, Field(ge=0.005, le=0.5)] = 0.1
    """The full width of the 95% interval that a validation cohort should give."""
    generator: Any = None
    """For synthesize: the generator, as for evaluate --augment; copula by default."""
    classifier: OneOrMore[Any] = ("auto",)
    """One or more, as for evaluate. Each gets a curve, and the first is the headline."""
    parameters: Parameters = Field({})
    """Set a classifier's or the generator's parameter, as in svm.C=10. May be repeated."""
    genes: CommaList[PositiveInt | Literal["all"]] = ()
    """The number of top genes, or all: 1000 for auto, else 100. Several need --inner-folds."""
    inner_folds: Annotated[int, Field(ge=0)] = 0
    """Calibrate, and choose the number of genes, in this many inner folds as train does. Slow."""
    repeats: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Rounds of 5-fold cross-validation; by default up to 4 of the pilot, and 5 of synthetic."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.ratio and self.prevalence:
            raise ValueError("Give --ratio or --prevalence, not both.")
        if self.generator is not None and self.method != "synthesize":
            raise ValueError("--generator goes with --method synthesize.")
        if len(self.genes) > 1 and not self.inner_folds:
            raise ValueError("Choosing among several --genes needs --inner-folds, such as 5.")
        return self
