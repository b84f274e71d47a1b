"""Put the samples of several files into one draft, matching their genes by id."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.gene_names import without_version
from cohortwise.io.limits import check_shape
from cohortwise.wording import counted


def stack(drafts: Sequence[Draft], reading: Reading) -> Draft:
    """All the samples, on all the genes; a gene that a file lacks is missing for its samples."""
    first = drafts[0]
    if len(drafts) == 1:
        return first
    genes, keys = first.genes, _keys(first)
    places: list[slice | np.ndarray] = []
    for draft in drafts:
        if draft.genes.index.equals(first.genes.index):
            places.append(slice(len(first.genes)))
            continue
        own = _keys(draft)
        new = ~own.isin(keys)
        if (~new).sum() < min(len(own), len(first.genes)) / 2:
            raise InputError(
                f"The files of {first.samples.index[0]} and {draft.samples.index[0]} list "
                f"different genes ({first.genes.index[0]}, ... and {draft.genes.index[0]}, ...). "
                "Give only files that were made in the same way."
            )
        genes, keys = pd.concat([genes, draft.genes[new]]), keys.append(own[new])
        places.append(keys.get_indexer(own))

    samples = pd.concat([draft.samples for draft in drafts])
    check_shape("These files", len(genes), len(samples))
    values, start = np.full((len(samples), len(genes)), np.nan), 0
    for draft, place in zip(drafts, places, strict=True):
        values[start : start + len(draft.samples), place] = draft.values
        start += len(draft.samples)
    if partial := sum(len(draft.genes) < len(genes) for draft in drafts):
        reading.note(f"{counted(partial, 'file')} did not list every gene; the rest are missing.")
    declared = {draft.scale for draft in drafts}
    scale = first.scale if len(declared) == 1 else None
    return Draft(values, samples, genes, scale, first.array, first.probes, mixed=first.mixed)


def _keys(draft: Draft) -> pd.Index:
    """Ids without versions, with a repeated id numbered so that each repeat finds its own."""
    ids = pd.Series([without_version(gene) for gene in draft.genes.index], dtype=object)
    return pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount()])
