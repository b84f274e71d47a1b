"""Options that say which samples a command works on, and how it runs."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt

from cohortwise.options.base import Options


def _as_tuple(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


class WhereOptions(Options):
    """Samples"""

    where: Annotated[tuple[str, ...], BeforeValidator(_as_tuple)] = ()
    """Keep the samples with COLUMN=VALUE or COLUMN!=VALUE; A|B means either. May be repeated."""

    def sheet_columns(self) -> list[str]:
        """The columns of the sample sheet that these options name."""
        named = [getattr(self, name, None) for name in ("label", "group", "study")]
        selected = [rule.partition("=")[0].removesuffix("!").strip() for rule in self.where]
        return [name for name in (*named, *getattr(self, "covariates", ()), *selected) if name]


class SampleOptions(WhereOptions):
    """Samples"""

    group: str | None = None
    """The column that names the patient, whose samples then stay in one fold. By default patients
    are looked for; none turns that off."""
    study: str | None = None
    """The column that names the study of origin."""


class LabelOptions(SampleOptions):
    """Samples"""

    label: str
    """The column of the sample sheet to predict."""
    positive: str | None = None
    """The class of interest, of two. Guessed from the names, else the rarer."""


class MachineOptions(Options):
    """Running"""

    jobs: PositiveInt | None = None
    """Cores to use; all by default. The result does not depend on it."""
    cache: Path | None = None
    """A folder that keeps finished folds, so that the same run repeated takes them up."""
    scheduler: str | None = None
    """Run the folds on the Dask cluster at this address, such as tcp://HOST:8786."""


class RunOptions(MachineOptions):
    """Running"""

    seed: NonNegativeInt = 0
    """The same seed gives the same result."""
