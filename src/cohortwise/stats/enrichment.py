"""Over-representation of gene sets among selected genes, by the hypergeometric test."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from cohortwise.stats.multiple_testing import benjamini_hochberg


def over_representation(
    selected: Collection[str],
    background: Collection[str],
    sets: Mapping[str, Collection[str]],
    *,
    min_size: int = 1,
) -> pd.DataFrame:
    """One row for each set with ``min_size`` genes in the background, most significant first.

    Genes outside the background count neither in a set nor as selected. Sets that hold no
    selected gene are tests all the same, and count in ``p_adjusted``.
    """
    universe = frozenset(background)
    chosen = universe.intersection(selected)
    members = {name: universe.intersection(genes) for name, genes in sets.items()}
    members = {name: genes for name, genes in members.items() if len(genes) >= max(min_size, 1)}
    hits = [sorted(genes & chosen) for genes in members.values()]
    sizes = np.array([len(genes) for genes in members.values()], dtype=int)
    overlaps = np.array([len(genes) for genes in hits], dtype=int)
    # Thousands of sets share a few hundred tables, and each tail is slow to sum.
    tables, which = np.unique(np.column_stack([overlaps, sizes]), axis=0, return_inverse=True)
    p = hypergeom.sf(tables[:, 0] - 1, len(universe), tables[:, 1], len(chosen))[which].clip(0, 1)
    table = pd.DataFrame(
        {
            "set": list(members),
            "overlap": overlaps,
            "expected": sizes * len(chosen) / max(len(universe), 1),
            "set_size": sizes,
            "selected": len(chosen),
            "background": len(universe),
            "p": p,
            "p_adjusted": benjamini_hochberg(p),
            "genes": pd.Series(hits, dtype=object),
        }
    )
    return table.sort_values("p", kind="stable", ignore_index=True)
