"""A generator with the steps around it: from values as they were read, and back to such values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats, Integers
from cohortwise.model.preparation import FEWEST_GENES_TO_NORMALISE
from cohortwise.model.recipe import seeded
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.preprocess import STEPS


class Profiles(NamedTuple):
    """Samples x genes values on the input's scale, and each sample's class as a code from 0."""

    values: Floats
    labels: Integers

    def rows(self, rows: Any) -> "Profiles":
        return Profiles(self.values[rows], self.labels[rows])

    def joined(self, other: "Profiles") -> "Profiles":
        return Profiles(np.vstack([self.values, other.values]), np.r_[self.labels, other.labels])

    def genes(self, columns: Any) -> "Profiles":
        return Profiles(self.values[:, columns], self.labels)


@dataclass(frozen=True, eq=False)
class Blueprint:
    """All that is decided before a generator sees a sample. ``classes`` names the codes."""

    generator: Any
    scale: Scale
    genes: list[str]
    classes: list[str]
    normalise: str = "none"
    min_mean: float | None = None
    min_sd: float | None = None
    pretrained: Any = None


class Synthesiser:
    """A generator fitted on the log scale, whose draws come back on the input's.

    Attributes
    ----------
    kept
        Positions of the genes that it makes.
    """

    def __init__(self, blueprint: Blueprint, real: Profiles, seed: int) -> None:
        self.scale, self.names = blueprint.scale, np.array(blueprint.classes, dtype=object)
        self.kept, self.notes = np.arange(len(blueprint.genes)), list[str]()
        if blueprint.min_mean is not None or blueprint.min_sd is not None:
            step = STEPS["filter"](
                min_mean=blueprint.min_mean, min_sd=blueprint.min_sd, log=self.scale in UNLOGGED
            ).fit(real.values)
            self.kept, self.notes = step.kept_, step.notes_
        values = filled(real.genes(self.kept), seed)
        self._totals, self._labels = values.sum(axis=1), real.labels
        self._depths = np.ones(len(values))
        if blueprint.normalise != "none":
            step = STEPS[blueprint.normalise]().fit(values)
            self._depths = np.nan_to_num(step.training_depths_ / step.typical_depth_, nan=1)
            values = values / self._depths[:, None]
        table = pd.DataFrame(
            on_log_scale(values, self.scale), columns=np.array(blueprint.genes)[self.kept]
        )
        start = {} if blueprint.pretrained is None else {"pretrained": blueprint.pretrained}
        self.generator = seeded(blueprint.generator, seed)
        self.generator.fit(table, self.names[real.labels], **start)

    def draw(self, counts: Mapping[int, int], seed: int) -> Profiles:
        """So many samples of each class. Counts come back whole, at depths that real ones have."""
        rng = np.random.default_rng([seed, 1])  # a stream apart from the fit's
        named = {self.names[label]: count for label, count in counts.items()}
        values, _ = self.generator.sample(named, int(rng.integers(2**31)))
        labels = np.repeat(list(counts), list(counts.values()))
        if self.scale not in UNLOGGED:
            return Profiles(values, labels)
        depths = [rng.choice(self._depths[self._labels == c], n) for c, n in counts.items()]
        values = (np.exp2(values) - 1) * np.concatenate(depths)[:, None]
        if len(self.kept) >= FEWEST_GENES_TO_NORMALISE:
            # A few abundant genes make the total, so their tails can give an absurd one.
            totals = np.maximum(values.sum(axis=1), 1e-9)
            values *= (totals.clip(self._totals.min(), self._totals.max()) / totals)[:, None]
        if self.scale == "counts":
            # Rounding to the nearest would silence a gene whose draws all lie below a half.
            values = np.floor(values + rng.random(values.shape))
        return Profiles(values, labels)


def filled(profiles: Profiles, seed: int) -> Floats:
    """Each missing value replaced by a random measured one of its gene, in its class if any.

    A median would narrow the genes, blur the classes, and mark a set by its repeated values.
    """
    if not np.isnan(profiles.values).any():
        return profiles.values
    values, rng = profiles.values.copy(), np.random.default_rng([seed, 2])
    for rows in (*(profiles.labels == c for c in np.unique(profiles.labels)), slice(None)):
        part = values[rows]
        is_missing = np.isnan(part)
        gaps = np.nonzero(is_missing)
        donors = rng.random(len(gaps[1])) * (~is_missing).sum(axis=0)[gaps[1]]
        part[gaps] = np.sort(part, axis=0)[donors.astype(int), gaps[1]]  # NaN sorts last
        values[rows] = part
    return np.nan_to_num(values)


def on_log_scale(values: Floats, scale: Scale) -> Floats:
    return np.log2(values + 1) if scale in UNLOGGED else values
