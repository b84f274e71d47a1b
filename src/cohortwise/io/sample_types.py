"""Tumour or normal tissue, and the one sample to follow for each patient."""

import re

import numpy as np

from cohortwise.arrays import Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.io.cells import as_text
from cohortwise.io.sample_names import tcga_barcode

_TYPE_COLUMN = re.compile(r"[\W_]*sample[\W_]+type[\W_]*", re.IGNORECASE)
_NOT_TUMOUR = re.compile(r"normal|healthy|adjacent|control|non.?tumou?r", re.IGNORECASE)


def one_tumour_per_patient(cohort: Cohort, patients: Integers) -> Mask:
    """Each patient's primary tumour, or failing that another tumour; never normal tissue.

    The type of a sample comes from its TCGA barcode, else from a column ``sample_type``.
    """
    column = next((c for c in cohort.samples if _TYPE_COLUMN.fullmatch(str(c))), None)
    described = [""] * len(patients) if column is None else cohort.samples[column].tolist()
    ranks = np.array([_rank(*pair) for pair in zip(cohort.samples.index, described, strict=True)])
    order = np.argsort(ranks, kind="stable")
    order = order[np.isfinite(ranks[order])]
    keep = np.zeros(len(patients), dtype=bool)
    keep[order[np.unique(patients[order], return_index=True)[1]]] = True
    return keep


def is_normal_tissue(sample: str) -> bool:
    """Whether an id is the TCGA barcode of a normal or control sample."""
    return 10 <= (_tcga_sample_type(sample) or 0) < 30


def _tcga_sample_type(sample: str) -> int | None:
    """The code in a barcode: 1 to 9 are tumours, and 1 is the primary."""
    code = (tcga_barcode(sample) or "")[13:15]
    return int(code) if code.isdecimal() else None


def _rank(sample: str, described: object) -> float:
    if (code := _tcga_sample_type(sample)) is not None:
        return np.inf if is_normal_tissue(sample) else code
    text = as_text(described)
    return np.inf if _NOT_TUMOUR.search(text) else 1 if "primary" in text.lower() else 2
