"""What ``plan`` returns, and how it is put in words."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from cohortwise.analyses.plan.study import Study
from cohortwise.analyses.result import Result
from cohortwise.analyses.setup import Setup
from cohortwise.arrays import Floats
from cohortwise.options.plan import PlanOptions
from cohortwise.stats.learning_curve.power_law import PowerLaw
from cohortwise.stats.learning_curve.sizes import LEVEL_GAIN, Band, validation_size
from cohortwise.wording import percent

METRIC_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "auc": "AUC",
    "f1": "F1 score",
}
_WIDTHS = (0.05, 0.1, 0.2)
_LIKELY_TO_SETTLE = 0.5


@dataclass(frozen=True)
class Need:
    """The samples that a target takes. A size is None when it lies past the forecast.

    Attributes
    ----------
    verdict
        ``reachable`` when the band's lower edge gets there, ``unlikely`` when not even its upper
        edge does. The anchored forecast must agree, whatever the method.
    chance
        Of reaching the target at the largest size considered, by the anchored forecast.
    """

    verdict: Literal["reachable", "undecided", "unlikely"]
    n: int | None
    n_low: int | None
    n_high: int | None
    chance: float


@dataclass(frozen=True, eq=False)
class Forecast:
    """One classifier's learning curve by the chosen method, beside what real samples show."""

    band: Band
    anchored: Band
    real: Band
    synthetic: Band | None
    law: PowerLaw | None
    beats_chance: bool
    need: Need | None
    chances: Floats | None

    @property
    def levels_off(self) -> int | None:
        """A curve that may be flat throughout has no such point to plan by."""
        return self.anchored.levels_off() if self.beats_chance else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan(Result):
    """Learning curves, and the sample sizes that follow from them.

    Attributes
    ----------
    forecasts
        By classifier. The first is the headline: the best of several would be flattered by luck.
    failures
        The error of each classifier that has no forecast.
    confounding
        A sentence for each column of studies or batches that gives the label away.
    larger_pilots
        Where the headline is undecided: by size of pilot, the chance that it would settle that.
    """

    command: ClassVar[str] = "plan"

    options: PlanOptions
    setup: Setup
    study: Study
    forecasts: dict[str, Forecast]
    failures: dict[str, str]
    confounding: list[str]
    larger_pilots: dict[int, float]

    @property
    def headline(self) -> Forecast:
        return next(iter(self.forecasts.values()))

    @property
    def metric_name(self) -> str:
        return METRIC_NAMES[self.study.metric]

    @property
    def curve(self) -> pd.DataFrame:
        """The forecast with its 90% band, at the sizes to report."""
        tables = []
        for name, forecast in self.forecasts.items():
            table = self._table(name, forecast.band)
            if forecast.chances is not None and forecast.law is None:
                table["chance_of_target"] = forecast.chances
            tables.append(table[table["n"].isin(self.study.reported)])
        return pd.concat(tables, ignore_index=True)

    @property
    def measured(self) -> pd.DataFrame:
        """The scores behind the curve. Only real ones have a range, that of the pilot's luck."""
        tables = []
        for name, forecast in self.forecasts.items():
            tables.append(self._table(name, forecast.real).assign(samples="real"))
            if forecast.synthetic:
                table = self._table(name, forecast.synthetic)
                tables.append(table.assign(low=np.nan, high=np.nan, samples="synthetic"))
        return pd.concat(tables, ignore_index=True)

    @property
    def validation(self) -> pd.DataFrame:
        """New patients that it takes to measure the finished model, by width of interval."""
        study, anchored = self.study, self.headline.anchored
        expected = anchored.at(study.reported[-1])[0]
        if self.options.target:
            expected = min(self.options.target, float(anchored.estimate[-1]))
        widths = sorted({*_WIDTHS, self.options.width})
        sizes = [validation_size(study.metric, expected, w, study.shares) for w in widths]
        return pd.DataFrame({"width": widths, "score": expected, "patients": sizes})

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "curve.csv": self.curve,
            "measured.csv": self.measured,
            "validation.csv": self.validation,
        }

    def findings(self) -> dict[str, Any]:
        by_classifier = {name: _findings(forecast) for name, forecast in self.forecasts.items()}
        return {
            **next(iter(by_classifier.values())),
            "largest_size": self.study.grid[-1],
            "shares": dict(zip(self.setup.class_sizes, self.study.shares, strict=True)),
            "larger_pilots": self.larger_pilots,
            "validation_patients": self._validation_asked()["patients"].astype(int),
            "classifiers": by_classifier,
            "failed": self.failures,
            "data": self.setup.findings(),
        }

    def answer(self) -> list[str]:
        return [
            *self.about_target(),
            *self.confounding,
            *(f"{name} failed, and has no curve: {why}" for name, why in self.failures.items()),
            self.about_pilot(),
            self.about_level(),
            self.about_validation(),
        ]

    def about_target(self) -> list[str]:
        forecast, need = self.headline, self.headline.need
        size = int(self.study.grid[-1] if need else self.study.reported[-1])
        which = "anchored forecast of" if forecast.law else "forecast"
        expected = f"the {which} {self.metric_name} is {_ranged(*forecast.anchored.at(size))}"
        if need is None:
            return [f"With {size:,} training samples, {expected}.", *self._about_method(size)]
        article = "an" if self.metric_name[0] in "aAF" else "a"
        goal = f"{article} {self.metric_name} of {self.options.target:g}"
        if need.verdict == "reachable":
            return [
                f"It takes about {need.n:,} training samples ({need.n_low:,} to {need.n_high:,}) "
                f"for {goal}. The first number gives an even chance of it, and the last 95%.",
                *self._about_method(need.n or size),
            ]
        lines = [
            f"This pilot cannot show that {goal} is reachable. With {size:,} training samples, "
            f"{expected}, and the chance of the target is {percent(need.chance)}."
        ]
        if need.verdict == "undecided" and need.n and forecast.law is None:
            lines.append(
                f"The chance passes 5% at about {need.n_low:,} samples and 50% at about "
                f"{need.n:,}, but the target may never be reached."
            )
        return [*lines, *self._about_method(size), *self._about_larger_pilots()]

    def about_pilot(self) -> str:
        real = self.headline.real
        luck = "" if self.headline.beats_chance else ", which luck alone could give"
        return (
            f"On the pilot's own held-out samples, {next(iter(self.forecasts))} scores "
            f"{_ranged(*real.at(real.sizes[-1]))} at a size of {real.sizes[-1]:,}{luck}. "
            "Ranges are 90%."
        )

    def about_level(self) -> str:
        if not self.headline.beats_chance:
            return "With no clear signal, the pilot cannot say where the curve levels off."
        if (size := self.headline.levels_off) is None:
            return f"The curve is still rising at {self.study.grid[-1]:,} samples."
        return (
            f"The curve levels off at roughly {size:,} samples, where doubling them adds less "
            f"than {LEVEL_GAIN:g}."
        )

    def about_validation(self) -> str:
        row = self._validation_asked()
        return (
            f"Validating a score near {row['score']:.2f} takes another {row['patients']:,.0f} "
            f"patients, for a 95% interval {row['width']:g} wide."
        )

    def _about_method(self, size: int) -> list[str]:
        """A power law is always set beside the anchored forecast."""
        forecast = self.headline
        if forecast.law is None:
            return []
        own, (anchored, _, high) = forecast.band.at(size), forecast.anchored.at(size)
        source = "synthetic samples" if forecast.synthetic else "real subsamples"
        warning = " Do not plan on the power law." if own[0] > high else ""
        reached = forecast.band.needed(self.options.target)[0] if self.options.target else None
        claim = f" By itself, the law reaches the target at {reached:,}." if reached else ""
        return [
            f"At {size:,}, the power law on {source} gives {_ranged(*own)}, where the forecast "
            f"anchored to real samples gives {anchored:.2f}.{claim}{warning}"
        ]

    def _about_larger_pilots(self) -> list[str]:
        if not self.larger_pilots:
            return []
        enough = [n for n, chance in self.larger_pilots.items() if chance >= _LIKELY_TO_SETTLE]
        size = min(enough, default=max(self.larger_pilots))
        return [
            f"With the pilot enlarged to {size:,} samples, the chance of settling this either way "
            f"is {percent(self.larger_pilots[size])}."
        ]

    def _validation_asked(self) -> pd.Series:
        table = self.validation
        return table[table["width"] == self.options.width].iloc[0]

    def _table(self, classifier: str, band: Band) -> pd.DataFrame:
        lines = {"estimate": band.estimate, "low": band.low, "high": band.high}
        return pd.DataFrame(
            {"n": band.sizes, "classifier": classifier, "metric": self.study.metric, **lines}
        )


def _ranged(estimate: float, low: float, high: float) -> str:
    return f"{estimate:.2f} ({low:.2f} to {high:.2f})"


def _findings(forecast: Forecast) -> dict[str, Any]:
    need, law = forecast.need, forecast.law
    return {
        "reachable": need and need.verdict == "reachable",
        "needed": need and asdict(need),
        "levels_off": forecast.levels_off,
        "beats_chance": forecast.beats_chance,
        "power_law": law and {"a": law.a, "b": law.b, "c": law.c},
    }
