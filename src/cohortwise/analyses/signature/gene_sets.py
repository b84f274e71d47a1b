"""The signature set against gene sets, and against a user's own list."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.gene_sets import GeneSets, matching_keys, read_collections, read_gene_list
from cohortwise.options.signature import SignatureOptions
from cohortwise.stats.enrichment import over_representation
from cohortwise.wording import some

_COLUMNS = [
    *("collection", "set", "description", "contrast", "overlap", "expected", "set_size"),
    *("selected", "background", "p", "p_adjusted", "genes"),
]
# Fewer matches than this are coincidences of spelling, not the same kind of id.
_LEAST_ANNOTATED_SHARE = 0.02


class KnownGenes:
    """Gene sets and a gene list, matched to the tested genes before any long work starts.

    Attributes
    ----------
    inputs
        The SHA-256 of each of the user's files that was read.
    """

    def __init__(self, options: SignatureOptions, tested: Sequence[str]) -> None:
        self.keys, self.min_size = matching_keys(tested), options.min_set_size
        self._background = set(self.keys.values())
        self.notes: list[str] = []
        collections = read_collections(options.gene_sets)
        files = [sets.path for sets in collections if sets.path]
        self.collections = [found for sets in collections if (found := self._match_sets(sets))]
        if len(self.collections) < len(collections):
            self.notes.append(
                f"The Gene Ontology is not tested: it names human genes (such as TP53), and these "
                f"are {some(tested)}. If they are probes, give --gene-map; or give "
                "--gene-sets a GMT file with such ids."
            )
        self.listed: dict[str, str] = {}
        if isinstance(options.gene_list, Path):
            files.append(options.gene_list)
            self.listed = self._match(read_gene_list(options.gene_list), options.gene_list.name)
        elif options.gene_list:
            self.listed = self._match(options.gene_list, "the gene list")
        reading = Reading()
        for file in files:
            reading.record(file)
        self.inputs = reading.inputs

    def enrichment(self, signature: pd.DataFrame) -> pd.DataFrame:
        """The sets that hold a gene of the signature, corrected by contrast and collection."""
        tables = []
        for contrast, genes in signature.groupby("contrast", sort=False)["gene"]:
            names = {self.keys[gene]: gene for gene in genes}
            for sets, background in self.collections:
                table = over_representation(names, background, sets.members, min_size=self.min_size)
                table = table[table["overlap"] > 0]
                tables.append(
                    table.assign(
                        collection=sets.name,
                        description=table["set"].map(sets.descriptions),
                        contrast=contrast,
                        genes=[" ".join(names[key] for key in keys) for keys in table["genes"]],
                    )
                )
        return (
            pd.concat(tables, ignore_index=True)[_COLUMNS]
            if tables
            else pd.DataFrame(columns=_COLUMNS)
        )

    def overlap(self, genes: Iterable[str]) -> tuple[pd.DataFrame, dict[str, float]]:
        """Each listed gene's standing, and the test of the overlap; both empty without a list."""
        chosen, keys = {self.keys[gene] for gene in genes}, list(self.listed.values())
        table = pd.DataFrame(
            {
                "gene": list(self.listed),
                "tested": [key in self._background for key in keys],
                "in_signature": [key in chosen for key in keys],
            }
        )
        if not keys:
            return table, {}
        [test] = over_representation(chosen, self._background, {"": keys}).to_dict("records")
        return table, {name: test[name] for name in ("overlap", "expected", "set_size", "p")}

    def _match_sets(self, sets: GeneSets) -> tuple[GeneSets, set[str]] | None:
        """The sets by matching key, and their background."""
        genes = list(dict.fromkeys(chain.from_iterable(sets.members.values())))
        if sets.path:
            keys, background = self._match(genes, sets.name), self._background
        else:
            # Studied genes are annotated more often, so unannotated ones would flatter every term.
            keys = matching_keys(genes)
            background = self._background.intersection(keys.values())
            if len(background) < _LEAST_ANNOTATED_SHARE * len(self._background):
                return None
            self.notes.append(
                f"The background of {sets.name} is the {len(background):,} tested genes that it "
                f"annotates, of {len(self._background):,}."
            )
        members = {name: [keys[gene] for gene in genes] for name, genes in sets.members.items()}
        return GeneSets(sets.name, members, sets.descriptions, sets.path), background

    def _match(self, genes: Sequence[str], source: str) -> dict[str, str]:
        keys = matching_keys(genes)
        absent = [gene for gene, key in keys.items() if key not in self._background]
        ours = f"the tested genes are {some(self.keys)}"
        if len(absent) == len(keys):
            raise InputError(
                f"No gene of {source} was tested. It has {some(absent)}; {ours}. "
                "Give it the ids of the expression table, or human symbols, Ensembl or Entrez ids."
            )
        others = f" Among the others are {some(absent)}; {ours}." if absent else ""
        matched = len(keys) - len(absent)
        self.notes.append(
            f"{matched:,} of the {len(keys):,} genes in {source} were tested.{others}"
        )
        return keys
