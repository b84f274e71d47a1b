"""Give the studies' genes one set of names, and count what each study costs."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.analyses.merge.inputs import STUDY, Input
from cohortwise.arrays import Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.collapse import combine, positions_by_name, usual_rule
from cohortwise.io.gene_names import convert_ids, gene_key
from cohortwise.wording import counted, some

_NOT_A_SYMBOL = re.compile(r"^ENSG\d|^\d+$|\|", re.IGNORECASE)


def name_genes_alike(inputs: list[Input]) -> list[Input]:
    """Match ids across spellings and, where that finds more genes, through human symbols."""
    ids = [i.cohort.expression.columns.tolist() for i in inputs]
    if all(set(own) == set(ids[0]) for own in ids):
        return inputs
    names = _first_spellings(ids)
    # The table of human genes is slow to load, and of no use where all the ids are symbols.
    if any(_NOT_A_SYMBOL.search(gene) for own in ids for gene in own):
        symbols = _first_spellings([_as_symbols(own) for own in ids])
        if _n_shared(symbols) > 1.01 * _n_shared(names):
            names = symbols
    return [_renamed(source, own) for source, own in zip(inputs, names, strict=True)]


def _as_symbols(ids: list[str]) -> list[str]:
    symbols = convert_ids(ids, "symbol").fillna("").tolist()
    return [
        gene if not symbol or gene_key(symbol) == gene_key(gene) else symbol
        for gene, symbol in zip(ids, symbols, strict=True)
    ]


def _first_spellings(ids: list[list[str]]) -> list[list[str]]:
    """Each id as the first study spells it, unless some study tells such spellings apart."""
    keys = [{gene: gene_key(gene) for gene in own} for own in ids]
    unclear = {key for own in keys for key, uses in Counter(own.values()).items() if uses > 1}
    first: dict[str, str] = {}
    return [
        [gene if key[gene] in unclear else first.setdefault(key[gene], gene) for gene in own]
        for own, key in zip(ids, keys, strict=True)
    ]


def _n_shared(names: list[list[str]]) -> int:
    return len(set(names[0]).intersection(*names[1:]))


def _renamed(source: Input, names: list[str]) -> Input:
    cohort, table = source.cohort, source.cohort.expression
    changes = [
        (old, new) for old, new in zip(table.columns.tolist(), names, strict=True) if old != new
    ]
    if not changes:
        return source
    examples = some((f'"{old}" as "{new}"' for old, new in changes), 2)
    notes = [f"Renamed {counted(len(changes), 'gene')} to match the other inputs: {examples}."]
    groups, values = positions_by_name(names), table.to_numpy()
    if several := [name for name, group in groups.items() if len(group) > 1]:
        rule = usual_rule(cohort.scale, names)
        values = combine(values, list(groups.values()), rule)
        notes.append(f"Several ids name one gene, which got their {rule}: {some(several)}.")
    table = pd.DataFrame(values, table.index, pd.Index(list(groups), dtype="str"), copy=False)
    return Input(
        source.name, replace(cohort, expression=table, genes=pd.DataFrame()).noting(*notes)
    )


def choose_genes(inputs: list[Input], max_missing: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The fate of every gene of any study, and what each study measures and costs.

    A study's cost is the number of genes that the merged cohort would gain without it. Studies
    that came in one table lack the same genes, so their input's cost is counted too.
    """
    ids = [i.cohort.expression.columns for i in inputs]
    genes = ids[0].append(ids[1:]).unique()
    parts = [
        (i.name, study, *_presence(i.cohort, study, genes))
        for i in inputs
        for study in i.cohort.samples[STUDY].unique()
    ]
    sources, studies, missing, absent = map(np.array, zip(*parts, strict=True))
    faults, allowed = (absent, 0) if max_missing is None else (missing, max_missing)

    def passing(parts: Mask) -> Mask:
        return (faults[parts].sum(axis=0) <= allowed) & ~absent[parts].all(axis=0)

    kept = passing(np.ones(len(studies), dtype=bool))

    def cost(parts: Mask) -> int:
        return int((passing(~parts) & ~kept).sum())

    costs = pd.DataFrame(
        [
            {
                STUDY: study,
                "genes": (~absent[studies == study]).any(axis=0).sum(),
                "genes_cost": cost(studies == study),
                "input": ", ".join(dict.fromkeys(sources[studies == study])),
                "input_cost": cost(np.isin(sources, sources[studies == study])),
            }
            for study in dict.fromkeys(studies.tolist())
        ]
    ).set_index(STUDY)
    if not kept.any():
        raise _nothing_shared(inputs, costs, max_missing)
    patterns, pattern_of = np.unique(absent.T, axis=0, return_inverse=True)
    lacking = np.array(["; ".join(dict.fromkeys(studies[lacks])) for lacks in patterns], object)
    fates = pd.DataFrame(
        {"kept": kept, "samples_missing": missing.sum(axis=0), "absent_from": lacking[pattern_of]},
        genes.rename("gene"),
    )
    return fates, costs


def _presence(cohort: Cohort, study: str, genes: pd.Index) -> tuple[Integers, Mask]:
    """For each gene, how many of the study's samples lack it, and whether they all do."""
    gaps = np.isnan(cohort.expression.to_numpy())[(cohort.samples[STUDY] == study).to_numpy()]
    missing = np.full(len(genes), len(gaps))
    missing[genes.get_indexer(cohort.expression.columns)] = gaps.sum(axis=0)
    return missing, missing == len(gaps)


def _nothing_shared(
    inputs: list[Input], costs: pd.DataFrame, max_missing: int | None
) -> InputError:
    rule = "is in every study" if max_missing is None else f"meets --max-missing {max_missing}"
    ids = "; ".join(f"{i.name} has {some(i.cohort.expression.columns, 2)}" for i in inputs[:6])
    cost = costs["genes_cost"]
    without = f" Without {cost.idxmax()}, {cost.max():,} would be kept." * (
        len(cost) > 2 and cost.max() > 0
    )
    return InputError(
        f"No gene {rule}: {ids}.{without} Probes need a --gene-map, which takes one file for "
        'each input, with commas between them and "auto" for none.'
    )
