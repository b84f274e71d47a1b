"""Options of ``annotate``."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from cohortwise.options.base import CommaList
from cohortwise.options.pipeline import OneOrMore, Parameters, Share
from cohortwise.options.samples import RunOptions, SampleOptions, WhereOptions


def _as_sources(value: Any) -> Any:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


class AnnotateOptions(RunOptions, SampleOptions):
    """Annotation"""

    label: OneOrMore[str]
    """The columns to fill in and check. sex needs no labels where XIST or Y genes are measured."""
    hierarchy: Path | dict[str, str] | None = None
    """A table of two columns, each class and its group; or none. By default five built-in
    groups of tissues, where they fit."""
    features: Annotated[tuple[Any, ...], BeforeValidator(_as_sources)] = ()
    """Another table of the same samples, such as contaminant counts. May be repeated."""
    features_only: bool = False
    """Learn from --features alone."""
    min_probability: Annotated[float, Field(gt=0.5, lt=1)] = 0.8
    """The probability that a call needs; below it, a sample is unsure."""
    suspect_odds: Annotated[float, Field(gt=1)] = 5.0
    """To suspect a label, the profile must be at least this many times likelier if it is wrong."""
    novel_share: Annotated[float, Field(ge=0, lt=1)] = 0.15
    """The share of unlabelled samples expected to be of no labelled class; 0 if there are none."""
    min_class_size: PositiveInt = 1
    """Do not learn the classes with fewer samples."""
    classifier: OneOrMore[Any] = ("profile", "auto")
    """profile, or any classifier of evaluate. Several are scored apart, and blended."""
    genes: PositiveInt | Literal["all"] = 500
    """The number of top genes for each classifier but profile, which uses all."""
    parameters: Parameters = Field({})
    """Set a classifier's parameter, as in mlp.epochs=100. May be repeated."""
    normalise: Literal[
        "auto", "none", "cpm", "upper-quartile", "tmm", "median-of-ratios", "brightness"
    ] = "auto"
    """How counts and linear values are made comparable; auto is cpm for counts, and brightness
    for linear values of 200 genes or more."""
    max_zero_share: Share = 1.0
    """Drop genes that are zero in more than this share of the training samples."""
    log: bool = True
    """Take logs of counts and linear values."""
    standardise: Literal["zscore", "minmax", "none"] = "zscore"
    """How each gene is scaled for each classifier but profile."""
    folds: Annotated[int, Field(ge=2)] = 10
    """Folds in which the given labels are checked."""
    markers: PositiveInt = 25
    """The most markers to list for each class."""
    gene_sets: CommaList[str | Path] = ()
    """Sets to test the markers against: GMT files, go, go-bp, go-mf or go-cc."""
    tsne: bool = True
    """Draw the samples by t-SNE."""

    def sheet_columns(self) -> list[str]:
        named = [*self.label, self.group, self.study]
        return [*filter(None, named), *WhereOptions(where=self.where).sheet_columns()]
