"""Which samples come from one patient, and so must share a fold."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from cohortwise.arrays import Integers
from cohortwise.cohort import Cohort
from cohortwise.io.merge_record import SAME_AS
from cohortwise.options.reading import UNLOGGED
from cohortwise.stats.relatedness import find_copies, linked_groups, nearest_in_class, sharing

_PATIENT_COLUMN = re.compile(
    r"(patient|subject|donor|individual|participant|volunteer|person|animal|mouse|rat|case(?=id))"
    r"(id|identifier|no|nr|num|number|code|name|barcode)?|(p|pt|pat|subj)id|bcrpatientbarcode|usubjid"
)
_ID_PARTS = {
    "start": r"^(.+)[-_. ][^-_. ]+$",
    "first part": r"^([^-_. ]+)[-_. ]",
    "end": r"^[^-_. ]+[-_. ](.+)$",
    "stem": r"^(\D*\d+)[A-Za-z]+\d*$",
}
FEWEST_PATIENTS = 3
_FEWEST_GROUPS, _LARGEST_GROUP = 6, 20
_NOBODY = r"(?i)unknown|missing|none|not available|[-?.]"
_TCGA_PATIENT = r"(?i)^TCGA[-._]([A-Z0-9]{2})[-._]([A-Z0-9]{4})(?:$|[-._])"


def find_patients(
    cohort: Cohort, group: str | None, labels: Integers | None = None, study: str | None = None
) -> tuple[Integers, tuple[str, ...]]:
    """One code a sample, shared by related samples, and notes on what related them.

    Samples are related by the ``group`` column (else by a column that evidently names patients),
    by their TCGA barcodes, and by identical or nearly identical profiles. Given ``labels`` and no
    ``group``, patients that only other columns or the ids show are looked for too.
    """
    ids = cohort.expression.index
    notes = []
    links = np.empty((0, 2), dtype=int)
    for column in [group] if group else _patient_columns(cohort):
        pairs = sharing(cohort.categories(column).where(lambda ids: ~ids.str.fullmatch(_NOBODY)))
        if len(pairs):
            links = np.vstack([links, pairs])
            notes.append(
                f'Samples that share a value of "{column}" are kept in one fold: '
                f"{len(ids):,} samples, {len(ids) - len(pairs):,} patients."
            )
        if group and (unknown := cohort.column(group).isna().sum()):
            notes.append(f'Samples with no "{group}" count as one patient each ({unknown:,}).')

    if SAME_AS in cohort.samples and len(pairs := sharing(cohort.categories(SAME_AS))):
        links = np.vstack([links, pairs])
        notes.append(f"Samples that merge found repeated are kept in one fold ({len(pairs):,}).")

    barcodes = ids.to_series().str.extract(_TCGA_PATIENT)
    pairs = _not_yet_linked(sharing((barcodes[0] + barcodes[1]).str.upper()), links, len(ids))
    if len(pairs):
        links = np.vstack([links, pairs])
        notes.append(
            f"TCGA barcodes show {len(pairs):,} further samples of patients already present. "
            "Each patient's samples are kept in one fold."
        )

    pairs = np.array(sorted(_copies(cohort)), dtype=int).reshape(-1, 2)
    pairs = _not_yet_linked(pairs, links, len(ids))
    if len(pairs):
        links = np.vstack([links, pairs])
        examples = "; ".join(f"{ids[first]} and {ids[second]}" for first, second in pairs[:3])
        notes.append(
            f"Identical or nearly identical profiles are kept in one fold ({len(pairs):,} "
            f"pair{'s' * (len(pairs) > 1)}: {examples}{'; ...' * (len(pairs) > 3)})."
        )
    patients, inferred = linked_groups(links, len(ids)), list[str]()
    if labels is not None and not group:
        patients, inferred = unnamed_patients(cohort, patients, labels, study)
    return patients, (*notes, *inferred)


def unnamed_patients(
    cohort: Cohort, patients: Integers, labels: Integers, study: str | None
) -> tuple[Integers, list[str]]:
    """The patients, joined further by a column or a part of the ids that behaves as patients do.

    That is, it makes small groups of one class whose members resemble each other. Split over
    folds, each would be recognised by its others, and pure noise would score perfectly.
    """
    if not labels.any():  # with one class, any prefix of the ids would seem to go with it
        return patients, []
    nearest = None
    for source, keys in _possible_patients(cohort, study):
        joined = joined_by(patients, keys)
        if not _are_small_pure_groups(joined, labels) or joined.max() == patients.max():
            continue
        if nearest is None:
            nearest = nearest_in_class(
                cohort.expression.to_numpy(), labels, unlogged=cohort.scale in UNLOGGED
            )
        if _keep_together(joined, patients, labels, nearest):
            return joined, [
                f"Samples that share {source} go with one class and resemble each other, so they "
                f"count as one patient: {len(labels):,} samples, {joined.max() + 1:,} patients. "
                "If that is wrong, name the patients with --group."
            ]
    return patients, []


def joined_by(patients: Integers, keys: pd.Series) -> Integers:
    """The patients, with those that share a key made one. ``keys`` may stop short of the end."""
    return linked_groups(np.vstack([sharing(keys), sharing(pd.Series(patients))]), len(patients))


def near_duplicates(cohort: Cohort) -> pd.DataFrame:
    """Pairs of profiles far more alike than those of two patients.

    The columns are ``sample``, ``twin`` and ``relative_distance``: the distance between the two
    over that to their other neighbours, 0 for copies. Technical replicates are found when their
    noise is small beside the differences between patients; repeat biopsies usually are not.
    """
    found = _copies(cohort)
    pairs = np.array(sorted(found), dtype=int).reshape(-1, 2)
    ids = cohort.expression.index
    return pd.DataFrame(
        {
            "sample": ids[pairs[:, 0]],
            "twin": ids[pairs[:, 1]],
            "relative_distance": np.array([found[pair] for pair in sorted(found)]),
        }
    )


def _patient_columns(cohort: Cohort) -> list[str]:
    """Columns named for patients, unless a few words show them to be classes (subject: healthy)."""
    return [
        name
        for name, column in cohort.samples.items()
        if _PATIENT_COLUMN.fullmatch(re.sub(r"[^a-z]", "", str(name).lower()))
        and column.nunique() > 2
        and (column.nunique() >= 8 or all(re.search(r"\d|^.$", str(v)) for v in column.dropna()))
    ]


def _possible_patients(cohort: Cohort, study: str | None) -> Iterator[tuple[str, pd.Series]]:
    """Columns of ids, which have digits as kinds of tissue do not; then parts of the sample ids."""
    for name, column in cohort.samples.items():
        is_study = str(name).casefold() == (study or "").casefold()
        if not is_study and _FEWEST_GROUPS <= column.nunique() < column.count():
            keys = cohort.categories(name)
            if keys.dropna().str.contains(r"\d").all():
                yield f'a value of "{name}"', keys
    ids = cohort.samples.index.to_series().astype("str")
    for part, pattern in _ID_PARTS.items():
        keys = ids.str.extract(pattern)[0]
        if keys.notna().any():
            yield f'the {part} of their id (such as "{keys.dropna().iloc[0]}")', keys


def _are_small_pure_groups(groups: Integers, labels: Integers) -> bool:
    sizes = np.bincount(groups)
    pairs = np.unique(np.column_stack([groups, labels]), axis=0)
    return bool(
        (np.bincount(pairs[:, 0])[sizes > 1] == 1).sum()
        >= max(_FEWEST_GROUPS, 0.8 * (sizes > 1).sum())
        and np.bincount(pairs[:, 1]).min() >= FEWEST_PATIENTS
        and np.median(sizes[groups]) <= _LARGEST_GROUP
    )


def _keep_together(groups: Integers, known: Integers, labels: Integers, nearest: Integers) -> bool:
    """Whether far more samples have their nearest neighbour in their group than chance gives."""
    first, second = nearest[known[nearest[:, 0]] != known[nearest[:, 1]]].T
    chances = (np.bincount(groups)[groups[first]] - 1) / (np.bincount(labels)[labels[first]] - 1)
    hits, n_tried = (groups[first] == groups[second]).sum(), (chances > 0).sum()
    if hits < max(n_tried / 4, 2 * chances.sum(), 1):
        return False
    # Neighbours are often mutual, so two hits count as one.
    return bool(bdtrc(hits // 2 - 1, n_tried // 2, chances.sum() / n_tried) < 0.01)


def _not_yet_linked(pairs: Integers, links: Integers, n_samples: int) -> Integers:
    codes = linked_groups(links, n_samples)
    return pairs[codes[pairs[:, 0]] != codes[pairs[:, 1]]]


def _copies(cohort: Cohort) -> dict[tuple[int, int], float]:
    return find_copies(cohort.expression.to_numpy(), unlogged=cohort.scale in UNLOGGED)
