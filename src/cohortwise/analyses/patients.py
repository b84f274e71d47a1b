"""Which samples come from one patient, and so must share a fold."""

import re

import numpy as np
import pandas as pd

from cohortwise.analyses.unnamed_patients import inferred_note, unnamed_patients
from cohortwise.arrays import Integers
from cohortwise.cohort import Cohort
from cohortwise.io.merge_record import SAME_AS
from cohortwise.options.reading import UNLOGGED
from cohortwise.stats.relatedness import find_copies, linked_groups, sharing

_PATIENT_COLUMN = re.compile(
    r"(patient|subject|donor|individual|participant|volunteer|person|animal|mouse|rat|case(?=id))"
    r"(id|identifier|no|nr|num|number|code|name|barcode)?|(p|pt|pat|subj)id|bcrpatientbarcode|usubjid"
)
_NO_GROUP = "none"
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
    named = [group] if group else _patient_columns(cohort)
    if group == _NO_GROUP and group not in cohort.samples:
        named = []
    links = np.empty((0, 2), dtype=int)
    for column in named:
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
    patients = linked_groups(links, len(ids))
    if not group and labels is not None:
        patients, source = unnamed_patients(cohort, patients, labels, study)
        notes += [inferred_note(patients, source)] if source else []
    return patients, tuple(notes)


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


def _not_yet_linked(pairs: Integers, links: Integers, n_samples: int) -> Integers:
    codes = linked_groups(links, n_samples)
    return pairs[codes[pairs[:, 0]] != codes[pairs[:, 1]]]


def _copies(cohort: Cohort) -> dict[tuple[int, int], float]:
    return find_copies(cohort.expression.to_numpy(), unlogged=cohort.scale in UNLOGGED)
