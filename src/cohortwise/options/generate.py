"""Options of ``generate``."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from cohortwise.options.base import CommaList, by_class
from cohortwise.options.pipeline import OneOrMore, Parameters
from cohortwise.options.samples import RunOptions, SampleOptions


class GeneratorOptions(SampleOptions):
    """Generator (given lists, the first of each makes the samples, and all are scored)"""

    model: OneOrMore[str] = ("copula",)
    """One or more of {generators}. repeat, which copies real samples, cannot be first."""
    epochs: CommaList[PositiveInt | Literal["early"]] = ()
    """The most epochs that a network trains for, or early: up to 1000, with a patience of 30."""
    batch_fraction: CommaList[Annotated[float, Field(gt=0, le=1)]] = ()
    """The share of the training rows in each of a network's batches; 0.1 by default."""
    head: CommaList[Literal["none", "autoencoder", "gaussian"]] = ()
    """More rows for a network to train on: none, autoencoder or gaussian."""
    transfer: CommaList[Any] = ()
    """A larger cohort or a saved generator for a network to start from, or none."""
    normalise: OneOrMore[Literal["none", "cpm", "upper-quartile", "tmm", "median-of-ratios"]] = (
        "none",
    )
    """Model depth-normalised values, and put real depths back afterwards."""
    min_mean: OneOrMore[float | Literal["none"]] = ("none",)
    """Drop genes with a lower mean, on the log scale."""
    min_sd: NonNegativeFloat | None = None
    """Drop genes with a lower standard deviation, on the log scale."""
    parameters: Parameters = Field({})
    """Set a generator's parameter, as in vae.kl_weight=10. May be repeated."""


class FidelityOptions(GeneratorOptions):
    """Fidelity"""

    fidelity: bool = True
    """Refit on part of the samples, and score the result against the others."""
    pilot_size: CommaList[Annotated[int, Field(ge=2)]] = ()
    """Samples of each class in that part; half by default."""
    repeats: PositiveInt = 3
    """How many such pilots to draw."""
    test: Any = None
    """Real samples that the generator never saw, to score against in place of that."""
    test_samples: Any = None
    """The sample sheet of --test."""
    synthetic: Any = None
    """Score these samples, made elsewhere from EXPRESSION, and make none. Needs --test."""
    synthetic_samples: Any = None
    """The sample sheet of --synthetic."""
    marker_groups: Path | None = None
    """A GMT file, or a miRBase GFF for miRNA clusters, to compare partial correlations within."""
    umap: bool = False
    """Draw a UMAP beside the PCA. Needs the umap extra."""


class GenerateOptions(RunOptions, FidelityOptions):
    """Synthetic samples"""

    label: str | None = None
    """The column of the sample sheet that holds the classes, if there are any."""
    n: PositiveInt | None = None
    """How many samples to make in all; as many as there are real ones by default."""
    balance: bool = False
    """Make the classes equal in size, in place of keeping their proportions."""
    class_counts: Annotated[dict[str, Annotated[int, Field(ge=0)]], BeforeValidator(by_class)] = (
        Field({})
    )
    """How many of each class to make, as in tumour=50,normal=20."""
    save_generator: bool = False
    """Also write the fitted generator. It holds patients' data, so share it as you would those."""

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.class_counts and (self.n or self.balance or not any(self.class_counts.values())):
            raise ValueError("--class-counts needs a count above 0, and no --n or --balance.")
        if (self.class_counts or self.balance) and not self.label:
            raise ValueError("--class-counts and --balance need --label.")
        for name in ("test", "synthetic"):
            if getattr(self, name) is None and getattr(self, f"{name}_samples") is not None:
                raise ValueError(f"--{name}-samples goes with --{name}.")
        if self.synthetic is not None and self.test is None:
            raise ValueError(
                "--synthetic needs --test, real samples that its generator never saw. Against the "
                "ones that it learnt from, plain copies would score best."
            )
        if self.test is not None and (self.pilot_size or not self.fidelity):
            raise ValueError("--test scores the whole fit: leave out --pilot-size, --no-fidelity.")
        return self
