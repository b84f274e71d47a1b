"""What a reader found, on its way to becoming a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats, Mask
from cohortwise.options.reading import Scale


@dataclass
class Draft:
    """Samples x genes whose ids may still repeat. Steps change it in place, to spare memory.

    Attributes
    ----------
    samples, genes
        What the file says of each, indexed by id.
    scale
        The scale, if the format declares it.
    array
        Whether a microarray measured the values.
    probes
        The gene of each probe, if the file came with its platform.
    numbered
        Whether the samples have no ids but their row numbers.
    mixed
        Whether one table holds the expression and some of the sample sheet.
    """

    values: Floats
    samples: pd.DataFrame
    genes: pd.DataFrame
    scale: Scale | None = None
    array: bool = False
    probes: pd.Series | None = None
    numbered: bool = False
    mixed: bool = False

    @classmethod
    def of(
        cls,
        values: Floats,
        sample_ids: Sequence[str],
        gene_ids: Sequence[str],
        *,
        samples: pd.DataFrame | None = None,
        genes: pd.DataFrame | None = None,
    ) -> Self:
        """A draft whose tables of samples and genes are in the order of their ids."""
        return cls(values, _indexed(samples, sample_ids), _indexed(genes, gene_ids))

    def keep_genes(self, keep: Mask) -> None:
        """Drop the unmarked genes."""
        if not keep.all():
            self.values, self.genes = self.values.compress(keep, axis=1), self.genes[keep]

    def keep_samples(self, keep: Mask) -> None:
        """Drop the unmarked samples."""
        if not keep.all():
            self.values, self.samples = self.values[keep], self.samples[keep]

    def move_to_sheet(self, move: Mask) -> None:
        """Take the marked columns for facts about the samples, not genes."""
        for position in np.flatnonzero(move):
            if (name := self.genes.index[position]) not in self.samples:
                self.samples[name] = self.values[:, position].copy()
        self.keep_genes(~move)


def _indexed(table: pd.DataFrame | None, ids: Sequence[str]) -> pd.DataFrame:
    index = pd.Index(ids, dtype=object)
    return pd.DataFrame(index=index) if table is None else table.set_axis(index)
