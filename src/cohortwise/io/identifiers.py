"""Find a model's genes in a new cohort, whatever that cohort calls them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cohortwise.cohort import Cohort
from cohortwise.io.collapse import PENDING, combine, positions_by_name, usual_rule
from cohortwise.io.gene_names import convert_ids, gene_key
from cohortwise.wording import counted, some


def to_symbols(genes: Sequence[str]) -> pd.Series:
    """The human symbol of each Ensembl id, Entrez id or symbol; NaN where it is unknown."""
    return convert_ids(list(genes), "symbol")


def match_genes(cohort: Cohort, genes: Sequence[str], mapping: dict[str, Any]) -> Cohort:
    """The cohort with exactly these genes, in this order; NaN where it lacks one.

    ``mapping`` is the training cohort's ``provenance["gene_mapping"]``. A gene is made from the
    probes that made it in training if the cohort has them. Otherwise it is sought by its id, by
    another spelling of that id, and by the other types of human id. No value depends on the other
    samples.
    """
    genes, columns = list(genes), cohort.expression.columns.tolist()
    notes: list[str] = []
    groups = _training_probes(columns, genes, mapping.get("members", {}), notes)
    if groups:
        rule = mapping["rule"]
    else:
        rule = usual_rule(cohort.scale, columns)
        if cohort.provenance.get("gene_mapping", {}).get("rule") == "highest":
            notes.append(
                "The highest probes were chosen on these samples, and may not be those of "
                "training. Give the probes uncollapsed to have the training choice applied."
            )
    groups |= _find([gene for gene in genes if gene not in groups], columns, notes)
    if PENDING in cohort.genes:
        mapped = cohort.genes[PENDING].reindex(columns).tolist()
        others = _find([gene for gene in genes if gene not in groups], mapped, notes)
        if others:
            notes.append(f"{counted(len(others), 'gene')} came from this cohort's own gene map.")
        groups |= others

    values = combine(cohort.expression.to_numpy(), [groups.get(gene, []) for gene in genes], rule)
    index = pd.Index(genes, dtype="str")
    return replace(
        cohort,
        expression=pd.DataFrame(values, cohort.expression.index, index, copy=False),
        genes=pd.DataFrame(index=index),
        notes=(*cohort.notes, *notes),
    )


def _training_probes(
    columns: list[str], genes: list[str], members: dict[str, list[str]], notes: list[str]
) -> dict[str, list[int]]:
    probes = [probe for gene in genes for probe in members.get(gene, ())]
    places = _by_spelling(probes, columns)
    groups = {
        gene: found
        for gene in genes
        if (found := [i for probe in members.get(gene, ()) for i in places.get(probe, ())])
    }
    if groups:
        notes.append(f"{counted(len(groups), 'gene')} came from the same ids as in training.")
    if partial := [gene for gene, found in groups.items() if len(found) < len(members[gene])]:
        notes.append(f"Only some of the training ids are here for {some(partial)}.")
    return groups


def _find(genes: list[str], offered: list[str], notes: list[str]) -> dict[str, list[int]]:
    found = _by_spelling(genes, offered)
    if respelt := [gene for gene, (i, *_) in found.items() if offered[i] != gene]:
        notes.append(
            f"{counted(len(respelt), 'gene')} matched despite version, letter case or "
            f'punctuation, such as "{offered[found[respelt[0]][0]]}" for "{respelt[0]}".'
        )
    if len(found) == len(genes):
        return found
    taken = {i for group in found.values() for i in group}
    entrez = convert_ids(offered, "entrez").fillna("").tolist()
    places = positions_by_name("" if i in taken else gene for i, gene in enumerate(entrez))
    converted = {
        gene: places[number]
        for gene, number in convert_ids(genes, "entrez").dropna().items()
        if gene not in found and number in places
    }
    if converted:
        gene, (position, *_) = next(iter(converted.items()))
        notes.append(
            f"{counted(len(converted), 'gene')} matched through another type of id, such as "
            f'"{offered[position]}" for "{gene}".'
        )
    return found | converted


def _by_spelling(wanted: list[str], offered: list[str]) -> dict[str, list[int]]:
    """Where each id is offered: as it is, or in a spelling that no other id on either side has."""
    exact = positions_by_name(offered)
    found = {name: exact[name] for name in wanted if name in exact}
    if len(found) < len(wanted):
        loose = positions_by_name(map(gene_key, offered))
        claims = Counter(map(gene_key, set(wanted)))
        for name in wanted:
            places = loose.get(key := gene_key(name), [])
            if name not in found and claims[key] == 1 and len({offered[i] for i in places}) == 1:
                found[name] = places
    return found
