"""RDS and RData: matrices, data frames, ExpressionSet, DGEList, EList, SummarizedExperiment."""

import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.files import open_bytes
from cohortwise.io.limits import check_memory, check_shape

SUFFIXES = (".rds", ".rda", ".rdata")


def read_r_expression(path: Path, reading: Reading) -> Draft | pd.DataFrame:
    """A Bioconductor object as a draft; a matrix or data frame, which may lie either way round."""
    objects = {name: item for name, item in _load(path).items() if _size(item)}
    if not objects:
        raise InputError(
            f"{path.name} holds no matrix, data frame, ExpressionSet, DGEList or "
            "SummarizedExperiment. In R, save the expression matrix alone with saveRDS."
        )
    if len(objects) == 1:
        (item,) = objects.values()
        choosing = reading
    else:
        first, second, *_ = sorted(objects, key=lambda name: -_size(objects[name]))
        default = first if _size(objects[first]) > 2 * _size(objects[second]) else None
        item = objects[reading.choose(f"object in {path.name}", list(objects), default)]
        # --table has been spent on the object.
        choosing = reading.with_options(table=None)
    if (parts := _parts(item)) is None:
        frame = _frame(item, path.name)
        _ids(frame.columns, None, "columns", path)
        return frame
    assays, samples, genes = parts
    default = next((name for name in ("counts", "exprs") if name in assays), next(iter(assays)))
    matrix = _frame(assays[choosing.choose("assay", list(assays), default)], path.name)
    sample_ids = _ids(matrix.columns, samples, "samples", path)
    gene_ids = _ids(matrix.index, genes, "genes", path)
    values = matrix.to_numpy(dtype=float, na_value=np.nan).T
    draft = Draft.of(values, sample_ids, gene_ids, samples=samples, genes=genes)
    if isinstance(item, Mapping):
        draft.scale = "counts" if "counts" in item else "log"
    return draft


def read_r_sheets(path: Path) -> dict[str, pd.DataFrame]:
    """The data frames in a file, and the sample tables of its Bioconductor objects."""
    tables = {}
    for name, item in _load(path).items():
        table = parts[1] if (parts := _parts(item)) else item
        if isinstance(table, pd.DataFrame):
            tables[name] = table
    if not tables:
        raise InputError(f"{path.name} holds no data frame to use as the sample sheet.")
    return tables


def _load(path: Path) -> dict[str, Any]:
    import rdata

    content = bytearray()
    with open_bytes(path) as unpacked:
        while block := unpacked.read(1 << 24):
            content += block
            check_memory(path.name, 3 * len(content))
    # rdata warns of each class that it leaves as plain slots, which is how they are wanted here.
    with warnings.catch_warnings(action="ignore"):
        try:
            parsed = rdata.parser.parse_data(cast(bytes, content))
            _drop_functions(parsed.object)
            loaded = rdata.conversion.convert(parsed, default_encoding="utf8")
        except Exception as error:
            raise InputError(
                f"Cannot read {path.name} as an R file ({type(error).__name__}). In R, save the "
                "expression matrix alone with saveRDS."
            ) from None
    return _unlisted("", loaded)


def _unlisted(name: str, item: Any) -> dict[str, Any]:
    """The objects in plain lists, named as R reaches them: ``study$expression``."""
    if not isinstance(item, Mapping) or _parts(item) is not None:
        return {name: item}
    members = {f"{name}${key}".removeprefix("$"): member for key, member in item.items()}
    if any(map(_size, members.values())):  # lists further down are then only by the way
        return members
    return dict(pair for member in members.items() for pair in _unlisted(*member).items())


def _drop_functions(node: Any) -> None:
    """Blank the functions that objects such as a DESeqDataSet carry; rdata fails on most."""
    from rdata.parser import RObject, RObjectType

    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, list | tuple):
            pending += node
        elif hasattr(node, "hash_table"):
            pending += [node.frame, node.hash_table]
        elif isinstance(node, RObject) and node.info.type == RObjectType.CLO:
            node.info.type, node.attributes = RObjectType.NILVALUE, None
        elif isinstance(node, RObject) and node.info.type != RObjectType.STR:
            pending += [node.value, node.attributes]


def _parts(item: Any) -> tuple[dict[str, Any], pd.DataFrame | None, pd.DataFrame | None] | None:
    """The assays, samples and genes of a Bioconductor object."""
    if isinstance(item, Mapping):
        samples = item.get("samples", item.get("targets"))
        assays = {name: item[name] for name in ("counts", "E") if name in item}
        is_edger = isinstance(samples, pd.DataFrame) and ("lib.size" in samples or "E" in item)
        return (assays, samples, item.get("genes")) if assays and is_edger else None
    if hasattr(item, "assayData"):
        # The assays lie in an environment, whose first map is its own content.
        assays = getattr(item.assayData, "maps", [item.assayData])[0]
        return dict(assays), item.phenoData.data, item.featureData.data
    if hasattr(item, "colData") and hasattr(getattr(item, "assays", None), "data"):
        assays = item.assays.data.listData
        if not isinstance(assays, Mapping):
            assays = {str(number): assay for number, assay in enumerate(assays, start=1)}
        return dict(assays), _s4_frame(item.colData), _experiment_genes(item)
    return None


def _experiment_genes(experiment: Any) -> pd.DataFrame:
    if not hasattr(experiment, "rowRanges"):
        return _s4_frame(experiment.elementMetadata, experiment.NAMES)
    ranges = experiment.rowRanges
    named = ranges.partitioning if hasattr(ranges, "partitioning") else ranges.ranges
    return _s4_frame(ranges.elementMetadata, named.NAMES)


def _s4_frame(table: Any, names: Any = None) -> pd.DataFrame:
    names = table.rownames if names is None else names
    index = pd.RangeIndex(int(table.nrows[0])) if isinstance(names, str) else pd.Index(names)
    listed = table.listData if isinstance(table.listData, Mapping) else {}
    columns = {
        str(name): pd.Series(column).array
        for name, column in listed.items()
        if getattr(column, "shape", None) == (len(index),)
    }
    return pd.DataFrame(columns, index=index)


def _size(item: Any) -> int:
    """The number of cells of an object that could be expression; else 0."""
    if parts := _parts(item):
        return max(map(_size, parts[0].values()), default=0)
    shape = item.Dim if hasattr(item, "p") and hasattr(item, "Dim") else getattr(item, "shape", ())
    return math.prod(map(int, shape)) if len(shape) == 2 else 0


def _frame(item: Any, name: str) -> pd.DataFrame:
    if isinstance(item, pd.DataFrame):
        return item
    if hasattr(item, "Dim"):
        from scipy.sparse import csc_array

        check_shape(name, *map(int, item.Dim))
        dense = csc_array((item.x, item.i, item.p), shape=tuple(item.Dim)).toarray()
        rows, columns = (
            item.Dimnames.values() if isinstance(item.Dimnames, Mapping) else item.Dimnames
        )
        return pd.DataFrame(dense, index=rows, columns=columns, copy=False)
    return item.to_pandas() if hasattr(item, "to_pandas") else pd.DataFrame(item)


def _ids(own: pd.Index, table: pd.DataFrame | None, what: str, path: Path) -> list[str]:
    """The names along one side of an assay, which R keeps in step with that side's table."""
    for names in (own, *([] if table is None else [table.index])):
        if not isinstance(names, pd.RangeIndex):
            return [as_text(name) for name in names]
    raise InputError(f"The {what} in {path.name} have no names. Set its dimnames in R.")
