"""Options that say what is fitted on training samples."""

import tomllib
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from cohortwise.options.base import CommaList, Item, Options
from cohortwise.options.samples import LabelOptions, RunOptions

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
OpenShare: TypeAlias = Annotated[float, Field(gt=0, lt=1)]
OneOrMore: TypeAlias = Annotated[CommaList[Item], Field(min_length=1)]


def _as_tables(value: Any) -> Any:
    """Read ``method.parameter=value`` from the command line as the TOML that it is."""
    if not isinstance(value, str | list | tuple):
        return value
    tables: dict[str, dict[str, Any]] = {}
    for assignment in [value] if isinstance(value, str) else value:
        if isinstance(assignment, dict):
            for method, table in assignment.items():
                tables.setdefault(method, {}).update(table)
            continue
        name, _, text = str(assignment).partition("=")
        method, _, parameter = name.strip().partition(".")
        if not (parameter and text):
            raise ValueError("write METHOD.PARAMETER=VALUE, such as mlp.epochs=100")
        try:
            setting = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            setting = text.strip()
        tables.setdefault(method, {})[parameter] = setting
    return tables


Parameters: TypeAlias = Annotated[dict[str, dict[str, Any]], BeforeValidator(_as_tables)]


class PreparationOptions(Options):
    """Preparation"""

    min_count: NonNegativeFloat | None = None
    """Keep genes that reach this value in --min-samples samples; 10 for counts by default."""
    min_samples: PositiveInt | None = None
    """See --min-count. By default half the smallest class, and at most 10."""
    max_zero_share: Share = 1.0
    """Drop genes that are zero in more than this share of the samples."""
    min_mean: float | None = None
    """Drop genes with a lower mean, on the log scale."""
    min_sd: NonNegativeFloat | None = None
    """Drop genes with a lower standard deviation, on the log scale."""
    normalise: Literal[
        "auto", "none", "cpm", "upper-quartile", "tmm", "median-of-ratios", "brightness", "ranks"
    ] = "auto"
    """How samples are made comparable; auto is tmm for counts, and brightness for
    linear values of 200 genes or more."""
    log: bool = True
    """Take log2(x + 1) of counts and linear values. Other scales are never logged."""
    standardise: Literal["zscore", "minmax", "none"] = "zscore"
    """How each gene is scaled for the classifier."""
    ranking: Literal["auto", "limma", "voom", "deseq2", "fcbf"] = "auto"
    """How genes are ranked; auto is voom for counts and limma otherwise. fcbf keeps only genes
    that are relevant and not redundant."""


class PipelineOptions(PreparationOptions):
    """Model"""

    classifier: OneOrMore[Any] = ("auto",)
    """One or more of {classifiers}."""
    genes: CommaList[PositiveInt | Literal["all"]] = ()
    """Numbers of top genes to try, or all. By default 5 to 1000."""
    augment: CommaList[Any] = ()
    """Generators of synthetic training samples, or none: {generators}. repeat only
    copies real samples, as a control."""
    augment_on: Literal["top", "all"] = "top"
    """Fit generators on the top genes, or on all that pass the filter."""
    factor: OneOrMore[Annotated[float, Field(gt=0, le=100)]] = (2,)
    """Synthetic samples for each real one."""
    balance: bool = False
    """Spend the synthetic samples on the smaller classes."""
    parameters: Parameters = Field({})
    """Set a method's parameter, as in mlp.epochs=100. May be repeated."""
    correct: Literal["auto", "none", "centre", "standardise", "rescale", "combat"] = "auto"
    """With --study: how training studies are corrected; auto takes what transfers best."""
    covariates: CommaList[str] = ()
    """Clinical columns to use beside expression."""
    prevalence: OpenShare | None = None
    """The share of the positive class where the model will be used; by default as in training."""
    sensitivity: OpenShare | None = None
    """Set the threshold for this sensitivity, in place of the best balanced accuracy."""
    inner_folds: Annotated[int, Field(ge=0)] = 5
    """Folds within the training samples that calibrate and choose; 0 does neither."""

    @field_validator("inner_folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("use 0, or 2 and more")
        return folds

    @model_validator(mode="after")
    def _has_inner_folds(self) -> Self:
        if not self.inner_folds and (self.covariates or self.sensitivity):
            raise ValueError("--covariates and --sensitivity need --inner-folds of 2 or more.")
        return self


class TrainOptions(RunOptions, PipelineOptions, LabelOptions):
    """Model"""
