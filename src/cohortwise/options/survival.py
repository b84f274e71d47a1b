"""Options of risk models: the outcome, what is fitted, and how it is validated."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from cohortwise.options.base import CommaList
from cohortwise.options.pipeline import OneOrMore, OpenShare, Parameters, PreparationOptions
from cohortwise.options.samples import RunOptions, SampleOptions


class OutcomeOptions(SampleOptions):
    """Outcome"""

    time: OneOrMore[str]
    """The column of follow-up times; one for each --event, or one for all."""
    event: OneOrMore[str]
    """The column that says who had the event. Of several, the first to happen counts."""
    horizon: PositiveFloat | None = None
    """The time to predict to, in the units of --time. By default one that a fifth outlast."""

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.time) not in (1, len(self.event)):
            raise ValueError("Give one --time column for each --event column, or one for all.")
        return self

    def sheet_columns(self) -> list[str]:
        beside = [name for field in ("markers", "strata") for name in getattr(self, field, ())]
        return [*super().sheet_columns(), *self.time, *self.event, *beside]


class RiskOptions(RunOptions, PreparationOptions, OutcomeOptions):
    """Risk model"""

    model: OneOrMore[Any] = ("auto",)
    """The risk model: auto, which learns from all follow-up, or tgand, cnn or any classifier, on
    the classes at the horizon. survival takes several; the first is its headline."""
    covariates: CommaList[str] = ()
    """Clinical columns to use beside expression."""
    cut: Literal["median", "classes", "call"] | OpenShare = "median"
    """How many patients are high risk: median, classes (in the proportion of the two classes at
    the horizon), call (a classifier's own), or a share. It is learnt in training."""
    genes: PositiveInt | Literal["all"] = 300
    """The number of top genes that a classifier gets, or all. auto weighs every gene."""
    fcbf: CommaList[str] = ()
    """The classifiers whose genes FCBF selects, in place of --ranking."""
    augment: CommaList[Any] = ()
    """Generators of synthetic training samples for the classifiers, or none."""
    factor: Annotated[float, Field(gt=0, le=100)] = 2
    """Synthetic samples for each real one."""
    parameters: Parameters = Field({})
    """Set a method's parameter, as in tgand.epochs=100. May be repeated."""
    correct: Literal["none", "centre", "standardise", "rescale", "combat"] = "centre"
    """With --study: how the training studies are corrected."""
    inner_folds: Annotated[int, Field(ge=2)] = 5
    """Folds within the training patients that set the scale of risks and the cut."""


class SurvivalOptions(RiskOptions):
    """Validation"""

    markers: CommaList[str] = ()
    """Clinical columns to compare the model with. The model does not see them."""
    strata: CommaList[str] = ()
    """Clinical columns, such as stage, within whose values the groups are compared again."""
    cv: Literal["auto", "kfold", "study"] | Annotated[int, Field(ge=2)] = "auto"
    """kfold, study (leave one out) or a number of folds; auto is study given --study."""
    folds: Annotated[int, Field(ge=2)] = 10
    """Folds of kfold; fewer when there are fewer events."""
    test_study: str | None = None
    """Score only this study."""
    train_on: Literal["both", "own", "others"] = "both"
    """With --test-study: train on its own other folds, on the other studies alone, or on both."""
    known_classes: bool = False
    """Score only the patients with an event by the horizon, or followed that long."""
    permutations: NonNegativeInt | None = None
    """Repeat the validation this often with shuffled outcomes, for the p-value; 99 for auto."""

    @model_validator(mode="after")
    def _has_test_study(self) -> Self:
        if self.train_on != "both" and not self.test_study:
            raise ValueError("--train-on goes with --test-study.")
        return self
