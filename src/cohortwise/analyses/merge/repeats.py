"""Find the samples that occur in two studies, and tell them from ids that merely collide."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import binom

from cohortwise.analyses.patients import near_duplicates
from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.stats.relatedness import linked_groups
from cohortwise.stats.twins import fingerprints, standouts

# Evidence, strongest first. Only the first three are enough to drop a sample.
SAME_PROFILE = "same profile"
SAME_ACCESSION = "same accession"
ID_AND_PROFILE = "same id, similar profile"
SIMILAR_PROFILE = "similar profile"
ID_ONLY = "same id"
CERTAIN = (SAME_PROFILE, SAME_ACCESSION, ID_AND_PROFILE)

_ACCESSION = re.compile(
    r"(GSM|[SED]R[RXS]|SAM[NED][AG]?|EGA[NR])\d{4,}"
    # A shorter barcode names only the patient.
    r"|(TCGA|TARGET|GTEX)([-._][A-Z0-9]+){3}",
    re.IGNORECASE,
)
# This many shared ids with unrelated profiles are two labs counting from 1.
_FEWEST_NUMBERED = 5


def find_repeats(cohort: Cohort, ids: pd.Index, parts: Integers) -> pd.DataFrame:
    """Pairs of positions, ``first`` and ``second``, that may be one sample, with the ``evidence``.

    ``cohort`` is on a log scale and indexed by position, and ``parts`` are its studies. Samples
    of two parts are compared in every way; those of one part only for being copies.
    """
    found: dict[tuple[int, int], str] = {}
    prints = fingerprints(cohort.expression.to_numpy(), parts)
    # Copies that were normalised differently are close only once each study is reduced to these.
    for view in (cohort, Cohort(pd.DataFrame(prints), cohort.samples, "zscore")):
        copies = near_duplicates(view)[["sample", "twin"]].to_numpy().tolist()
        found |= dict.fromkeys(map(tuple, copies), SAME_PROFILE)
    members = [np.flatnonzero(parts == part) for part in range(parts.max() + 1)]
    for rows, columns in combinations(members, 2):
        for row, column, evidence in _compare(
            prints[rows] @ prints[columns].T, ids[rows], ids[columns]
        ):
            first, second = sorted((int(rows[row]), int(columns[column])))
            found.setdefault((first, second), evidence)
    pairs = [(*pair, evidence) for pair, evidence in sorted(found.items())]
    return pd.DataFrame(pairs, columns=["first", "second", "evidence"]).astype(
        {"first": int, "second": int}
    )


def _compare(
    resemblance: Floats, ids: pd.Index, others: pd.Index
) -> Iterator[tuple[int, int, str]]:
    """The pairs of two studies, each with its strongest evidence first."""
    similar = dict(standouts(resemblance).tolist())
    partners = others.get_indexer(ids)
    rows = np.flatnonzero(partners >= 0)
    namesakes = resemblance[rows, partners[rows]]
    hits = np.count_nonzero((namesakes >= resemblance[rows].max(axis=1)) & (namesakes > 0))
    # Twice the chance of a stranger, as two lists may both have their controls first.
    by_chance = binom.sf(hits - 1, len(rows), min(1, 2 / len(others)))
    ids_agree = hits >= max(3, len(rows) / 4) and by_chance < 1e-4
    for row in rows.tolist():
        if _ACCESSION.match(ids[row]):
            yield row, partners[row], SAME_ACCESSION
        elif similar.get(row) == partners[row] or (ids_agree and hits >= len(rows) / 2):
            yield row, partners[row], ID_AND_PROFILE
        elif ids_agree or len(rows) < _FEWEST_NUMBERED:
            yield row, partners[row], ID_ONLY
    for row, column in similar.items():
        yield row, column, SIMILAR_PROFILE


def families(pairs: pd.DataFrame, n_samples: int) -> Integers:
    """For each sample, the position of the first one that the pairs lead to."""
    groups = linked_groups(pairs[["first", "second"]].to_numpy(), n_samples)
    return np.unique(groups, return_index=True)[1][groups]


def first_copies(pairs: pd.DataFrame, parts: Integers, labelled: Mask) -> Mask:
    """Keep a certain repeat in one study only: the first in which it has a label, if any."""
    heads = families(pairs[pairs["evidence"].isin(CERTAIN)], len(parts))
    home: dict[int, int] = {}
    for sample in np.argsort(~labelled, kind="stable"):
        home.setdefault(heads[sample], parts[sample])
    return parts == [home[head] for head in heads]


def unique_ids(ids: list[str], studies: list[str]) -> list[str]:
    """Ids that collide get their study after them, which leaves a barcode recognisable."""
    uses, taken, unique = Counter(ids), set(ids), []
    for sample, study in zip(ids, studies, strict=True):
        name = sample
        while uses[sample] > 1 and name in taken:
            name += f"_{study}"
        taken.add(name)
        unique.append(name)
    return unique
