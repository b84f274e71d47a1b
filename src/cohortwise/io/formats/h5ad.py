"""AnnData objects and their h5ad files."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.extras import require
from cohortwise.io.limits import check_shape


def read_h5ad(path: Path, reading: Reading) -> Draft:
    """An h5ad file, whose matrix stays on disk until its size has been checked."""
    anndata = require("anndata", "h5ad")
    with warnings.catch_warnings(action="ignore"):
        try:
            annotated = anndata.read_h5ad(path, backed="r")
        except Exception as error:
            raise InputError(f"Cannot read {path.name} as h5ad: {error}") from None
        try:
            return from_anndata(annotated, reading, path.name)
        finally:
            annotated.file.close()


def from_anndata(annotated: Any, reading: Reading, name: str = "The AnnData") -> Draft:
    """``X`` or a layer, with ``obs`` as the sample sheet."""
    check_shape(name, *annotated.shape)
    has_x = "X" in annotated.file if annotated.isbacked else annotated.X is not None
    parts = ["X"] * has_x + list(annotated.layers) + ["raw"] * (annotated.raw is not None)
    if not parts:
        raise InputError(f"{name} holds no expression matrix: it has neither X nor layers.")
    part = reading.choose("matrix", parts, "X" if has_x else None)
    source = annotated.raw if part == "raw" else annotated
    matrix = source.X if part in ("X", "raw") else source.layers[part]
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    if dense.shape != source.shape:
        raise InputError(f"{name} is incomplete: its sample and gene names do not fit its matrix.")
    return Draft.of(
        np.array(dense, dtype=float),
        [as_text(sample) for sample in annotated.obs_names],
        [as_text(gene) for gene in source.var_names],
        samples=annotated.obs,
        genes=source.var,
    )
