"""Turn probes, transcripts and repeated ids into one column a gene."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.draft import Draft
from cohortwise.io.files import existing, first_line
from cohortwise.io.formats import geo
from cohortwise.io.gene_map import SEVERAL, find_map, gene_column, genes_by_id
from cohortwise.io.gene_names import convert_ids, gene_key, without_version
from cohortwise.io.sheets import read_text_table
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.wording import counted, some

# The column of a cohort's gene table that holds the genes of probes not yet collapsed.
PENDING = "collapses_to"
_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d|[NX][MR]_\d")
_RULES = {"sum": "their sum", "mean": "their mean", "highest": "the highest on average"}


def usual_rule(scale: Scale | None, ids: Sequence[str]) -> str:
    """Reads, and the abundances of transcripts, add up; other measurements are averaged."""
    adds_up = scale == "counts" or (scale == "linear" and _TRANSCRIPT.match(ids[0]))
    return "sum" if adds_up else "mean"


def combine(values: Floats, groups: Sequence[Sequence[int]], rule: str) -> Floats:
    """A column for each group of columns: the sum or mean of the values present, else NaN."""
    sizes = np.array([len(group) for group in groups], dtype=int)
    members = np.array([i for group in groups for i in group], dtype=int)
    filled = np.flatnonzero(sizes)
    starts = (np.cumsum(sizes) - sizes)[filled]
    combined = np.full((len(values), len(groups)), np.nan)
    # A sample at a time needs no copy of the matrix.
    for row, result in zip(values, combined, strict=True) if len(filled) else ():
        cells = row[members]
        present = ~np.isnan(cells)
        totals = np.add.reduceat(np.where(present, cells, 0), starts)
        counts = np.add.reduceat(present, starts, dtype=int)
        result[filled] = totals / np.where(counts, counts if rule == "mean" else 1, np.nan)
    return combined


def positions_by_name(names: Iterable[str]) -> dict[str, list[int]]:
    """Where each name occurs; empty names are passed over."""
    groups: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if name:
            groups.setdefault(name, []).append(position)
    return groups


def merge_repeated_genes(draft: Draft, reading: Reading) -> None:
    """Make the gene ids unique."""
    _resolve_par_y(draft, reading)
    ids = draft.genes.index
    if ids.has_duplicates:
        rule = usual_rule(draft.scale, ids)
        repeated = ids[ids.duplicated()].unique()
        reading.note(
            f"{counted(len(repeated), 'gene id')} occurred more than once ({some(repeated)}); "
            f"the values of each were replaced by {_RULES[rule]}."
        )
        _collapse(draft, positions_by_name(ids.tolist()), rule)


def collapse_to_genes(draft: Draft, reading: Reading) -> dict[str, Any]:
    """Apply the gene map and ``--gene-ids``, if any. Gives the mapping for a model to keep.

    A cohort read for a trained model keeps its probes, so that the model's own choice of probes
    can be applied and is not made again on the new samples.
    """
    ids = draft.genes.index.tolist()
    targets = _targets(draft, ids, reading)
    if targets is None:
        return {}
    several = [probe for probe, gene in zip(ids, targets, strict=True) if SEVERAL in gene]
    unmapped = [probe for probe, gene in zip(ids, targets, strict=True) if not gene]
    targets = ["" if SEVERAL in gene else gene for gene in targets]
    groups = positions_by_name(targets)
    if not groups:
        raise InputError(
            f"None of the ids ({some(ids, 3)}) could be mapped to a gene. --gene-ids knows human "
            "symbols, Ensembl and Entrez ids; for others give --gene-map."
        )
    if len(reading.known_genes):
        draft.genes = draft.genes.assign(**{PENDING: targets})
        return {}

    rule = reading.options.collapse or usual_rule(draft.scale, ids)
    rule = usual_rule(draft.scale, ids) if rule == "none" else rule
    if rule == "sum" and draft.scale in ("log", "zscore"):
        raise InputError("--collapse sum needs unlogged values. Give --collapse mean or highest.")
    if rule == "highest":
        means = np.nanmean(draft.values, axis=0)
        groups = {gene: [max(group, key=means.__getitem__)] for gene, group in groups.items()}
    reading.note(
        f"{counted(len(ids), 'id')} became {counted(len(groups), 'gene')}; where a gene has "
        f"several, it got {_RULES[rule]}."
    )
    for dropped, why in ((several, "several genes"), (unmapped, "no known gene")):
        if dropped:
            reading.note(f"Left out {counted(len(dropped), 'id')} with {why}: {some(dropped)}.")
    _collapse(draft, groups, rule)
    members = {gene: [ids[i] for i in group] for gene, group in groups.items()}
    return {"rule": rule, "members": members}


def _targets(draft: Draft, ids: list[str], reading: Reading) -> list[str] | None:
    """The gene of each id, empty where it has none; None if the ids are to stay."""
    options = reading.options
    probes = None if options.collapse == "none" else _probes(draft, ids, reading)
    targets = None
    if probes is not None:
        exact = probes.to_dict()
        loose = {gene_key(probe): gene for probe, gene in exact.items()}
        targets = [exact.get(probe) or loose.get(gene_key(probe), "") for probe in ids]
    if options.gene_ids:
        converted = convert_ids(targets or ids, options.gene_ids).fillna("").tolist()
        pairs = zip(targets or ids, converted, strict=True)
        targets = [old if SEVERAL in old else new for old, new in pairs]
    return targets


def _probes(draft: Draft, ids: list[str], reading: Reading) -> pd.Series | None:
    if reading.options.gene_map:
        path = existing(reading.options.gene_map)
        if geo.is_geo(
            first_line(path) if path.suffix in (".gz", ".soft", ".txt", ".annot") else ""
        ):
            table = geo.read_platform(path, reading)
            if table is None:
                raise InputError(f"{path.name} has no table of probes. Give the GPL file.")
        else:
            table = next(iter(read_text_table(path, reading).values()))
        return find_map(table, ids, path.name, reading)
    if draft.probes is not None:
        return draft.probes
    column = gene_column(draft.genes)
    if reading.options.collapse and column:
        reading.note(f'Genes were taken from the column "{column}".')
        return genes_by_id(ids, draft.genes[column].tolist())
    if reading.options.collapse and not reading.options.gene_ids:
        raise InputError("--collapse needs the gene of each probe. Give --gene-map.")
    if _TRANSCRIPT.match(ids[0]) and not reading.options.gene_ids:
        remedy = "--collapse sum" if column else "--gene-map"
        reading.note(
            f"The ids are transcripts, and were kept so. To add them up by gene, give {remedy}."
        )
    return None


def _collapse(draft: Draft, groups: dict[str, list[int]], rule: str) -> None:
    draft.values = combine(draft.values, list(groups.values()), rule)
    draft.genes = draft.genes.iloc[[group[0] for group in groups.values()]].set_axis(list(groups))


def _resolve_par_y(draft: Draft, reading: Reading) -> None:
    """GENCODE lists the genes that X and Y share twice; aligners count them on X."""
    ids = draft.genes.index.tolist()
    copies = np.array([gene.endswith("_PAR_Y") for gene in ids], dtype=bool)
    if not copies.any():
        return
    on_x = {without_version(gene): i for i, gene in enumerate(ids) if not copies[i]}
    unlogged = draft.scale in UNLOGGED
    draft.values = draft.values.copy()
    for i in np.flatnonzero(copies):
        twin = on_x.get(without_version(ids[i].removesuffix("_PAR_Y")))
        if twin is None:
            ids[i], copies[i] = ids[i].removesuffix("_PAR_Y"), False
        elif unlogged:
            draft.values[:, twin] += np.nan_to_num(draft.values[:, i])
    draft.genes.index = pd.Index(ids)
    draft.keep_genes(~copies)
    fate = "added to" if unlogged else "dropped in favour of"
    reading.note(f"{counted(copies.sum(), 'gene')} marked _PAR_Y: {fate} the copy on X.")
