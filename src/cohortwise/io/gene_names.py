"""The spellings of a gene's id, and the table that links human Ensembl, Entrez and symbols."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from cohortwise.arrays import evenly

_HUMAN_GENES = Path(__file__).parent.parent / "data" / "genesets" / "human_gene_ids.tsv.gz"

_VERSIONED = re.compile(r"(ENS[A-Z]*[GTP]\d{11}|[NX][MR]_\d+)\.\d+", re.IGNORECASE)
_GENE_SHAPED = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}|.*_(at|st)$|ILMN_\d|A_\d\d_P|[NX][MR]_\d|([a-z]{3}[-._])?(mir|let)[-._]?\d"
    r"|MIMAT\d|FBgn\d|WBGene\d|AT[1-5]G\d{5}|cg\d{8}|(gene|probe|feature|g)[-._ ]?\d+$"
    r"|Contig\d{3}|[A-Z]{1,2}\d{5,6}_RC$",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"\W")
# The symbols that HGNC replaced because spreadsheets turn them into dates.
_RENAMED = {"SEPT": "SEPTIN", "MARCH": "MARCHF", "MARC": "MTARC"}
_OLD_NAME = re.compile(r"(SEPT|MARCH|MARC)(\d+)")
_RENAMED_SINGLY = {"DEC1": "DELEC1", "SEP15": "SELENOF"}


def gene_key(gene: str) -> str:
    """What an id has in common with its other spellings: versions, letter case, R's mangling."""
    key = without_version(gene).upper()
    if old := _OLD_NAME.fullmatch(key):
        return _RENAMED[old[1]] + old[2]
    if key[:1] == "X" and key[1:2].isdigit():
        key = key[1:]
    return _RENAMED_SINGLY.get(key) or _PUNCTUATION.sub(".", key)


def without_version(gene: str) -> str:
    """An Ensembl or RefSeq id without its version. Others, such as AC002398.12, stay whole."""
    versioned = _VERSIONED.fullmatch(gene)
    return versioned[1] if versioned else gene


def is_symbol(name: str) -> bool:
    """Whether a human gene has exactly this symbol."""
    return name in _symbols()


def is_gene_shaped(name: str) -> bool:
    """Whether a name has the form of a database's or an array's ids."""
    return bool(_GENE_SHAPED.match(name))


def share_of_genes(ids: Sequence[str]) -> float:
    """The share of these ids that look like those of genes or probes."""
    ids = ids[evenly(len(ids), 300)]
    # Short symbols such as C2 and F3 are as likely to be samples.
    like = [
        is_gene_shaped(name) or (len(name) > 2 and is_symbol(name.split("|")[0].upper()))
        for name in ids
    ]
    return sum(like) / max(1, len(like))


def convert_ids(genes: Sequence[str], to: str) -> pd.Series:
    """The human ``symbol``, ``ensembl`` or ``entrez`` id of each gene; NaN where unknown."""
    table, rows = _human_genes(), _rows_by_key()
    numbers = [gene for gene in genes if gene.isdecimal()]
    entrez = _are_entrez(numbers)

    def row(gene: str) -> int:
        if gene.isdecimal() and not entrez:
            return -1
        # TCGA writes SYMBOL|entrez, and other tools an Ensembl id beside the symbol.
        for part in (gene, *gene.split("|")[:2][::-1]):
            if (found := rows.get(gene_key(part))) is not None:
                return found
        return -1

    return table[to].reindex([row(gene) for gene in genes]).set_axis(pd.Index(genes, dtype="str"))


def _are_entrez(numbers: Sequence[str]) -> bool:
    """Numbers are probes, not Entrez ids, where they count up or where few are known."""
    values = {int(number) for number in numbers}
    if len(values) > 10 and max(values) - min(values) < 1.05 * len(values):
        return False
    return sum(number in _rows_by_key() for number in numbers) >= len(numbers) / 2


@cache
def _human_genes() -> pd.DataFrame:
    columns = ["entrez", "symbol", "ensembl"]
    table = pd.read_csv(
        _HUMAN_GENES, sep="\t", usecols=columns, dtype=str, keep_default_na=False, na_values=[""]
    )
    # Where an id has several rows, the oldest Entrez record is the established gene.
    return table.sort_values("entrez", key=pd.to_numeric, kind="stable", ignore_index=True)


@cache
def _symbols() -> frozenset[str]:
    symbols = pd.read_csv(_HUMAN_GENES, sep="\t", usecols=["symbol"], dtype=object, na_filter=False)
    return frozenset(symbols["symbol"].tolist())


@cache
def _rows_by_key() -> dict[str, int]:
    rows: dict[str, int] = {}
    for kind, ids in _human_genes().items():
        known = ids.dropna()
        for row, name in zip(known.index.tolist(), known.tolist(), strict=True):
            rows.setdefault(gene_key(name) if kind == "symbol" else name, row)
    return rows
