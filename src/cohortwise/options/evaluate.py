"""Options that say how a pipeline is validated."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from cohortwise.options.base import Options, flag
from cohortwise.options.pipeline import OpenShare, Share, TrainOptions


class SplitOptions(Options):
    """Validation"""

    cv: Literal["auto", "kfold", "shuffle", "study"] | Annotated[int, Field(ge=2)] = "auto"
    """kfold, shuffle, study (leave one out) or a number of folds; auto is study given --study."""
    folds: Annotated[int, Field(ge=2)] = 10
    """Folds of kfold; fewer when a class has fewer patients."""
    repeats: PositiveInt | None = None
    """Repeats of kfold (1 by default), or the number of shuffle splits (20)."""
    test_share: OpenShare = 0.2
    """The share of samples that each shuffle split tests on."""
    train_size: Annotated[int, Field(ge=4)] | None = None
    """Train each shuffle split on this many samples, and test on all the others."""
    test_study: str | None = None
    """Test on this study's folds, training on its remainder and all the other studies."""


class StressOptions(Options):
    """Degraded data"""

    stress: bool = False
    """Also score the test samples after three cumulative levels of damage."""
    stress_noise: NonNegativeFloat = 2.0
    """Level 1: uniform noise of up to this many SDs."""
    stress_erased: Share = 0.75
    """Level 2: the share of genes set to their mean."""
    stress_replaced: Share = 0.5
    """Level 3: the share of genes replaced by noise."""
    stress_sd: NonNegativeFloat = 20.0
    """Level 3: the SD of that noise, in the gene's SDs."""
    without_differential: bool = False
    """Repeat the stress test without the genes that are differential in each training fold."""
    differential_fdr: OpenShare = 0.05
    """The false discovery rate that makes a gene differential there."""
    differential_log2_fold: NonNegativeFloat = 1.0
    """The absolute log2 fold change that it must also have."""


class EvaluateOptions(StressOptions, SplitOptions, TrainOptions):
    """Validation"""

    test: Any = None
    """A separate cohort to test on, in place of cross-validation."""
    test_samples: Any = None
    """The sample sheet of --test."""
    permutations: NonNegativeInt = 0
    """Repeat the validation this often with shuffled labels, for a p-value."""

    @model_validator(mode="after")
    def _one_way_to_validate(self) -> Self:
        if self.test is None and self.test_samples is not None:
            raise ValueError("--test-samples goes with --test.")
        splitting = self.model_fields_set & {"cv", "train_size", "test_study"}
        if self.test is not None and splitting:
            raise ValueError(f"--test replaces cross-validation. Leave out {flag(min(splitting))}.")
        return self
