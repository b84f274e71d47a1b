"""Tables that give the gene of each probe or transcript."""

import re
from collections.abc import Sequence

import pandas as pd

from cohortwise.arrays import evenly
from cohortwise.errors import InputError
from cohortwise.io.cells import as_text, is_missing
from cohortwise.io.context import Reading
from cohortwise.io.gene_names import gene_key
from cohortwise.io.headings import names_symbols
from cohortwise.wording import some

SEVERAL = " /// "
_GENE_ID = re.compile(r"(entrez|ensembl|gene).?(gene)?.?(id)?", re.IGNORECASE)


def gene_column(table: pd.DataFrame) -> str | None:
    """The column that best names genes: symbols, else ids. A gene's "name" may be its title."""
    names = [name for name in table.columns.unique() if table[name].ndim == 1]
    for fits in (
        lambda name: names_symbols(name) and "symbol" in name.lower(),
        lambda name: name == "gene_assignment",
        lambda name: names_symbols(name) and not table[name].astype(str).str.contains(" ").any(),
        _GENE_ID.fullmatch,
        lambda name: name in ("IDENTIFIER", "Description"),
    ):
        if found := next(filter(fits, names), None):
            return str(found)
    return None


def probe_genes(platform: pd.DataFrame, name: str, reading: Reading) -> pd.Series | None:
    """The genes of a GEO platform's probes, if it names any."""
    column = gene_column(platform.iloc[:, 1:])
    if column is None:
        reading.note(f"{name} names no genes, so its probes were kept. --gene-map can name them.")
        return None
    return genes_by_id(platform.iloc[:, 0].tolist(), platform[column].tolist())


def find_map(table: pd.DataFrame, ids: Sequence[str], name: str, reading: Reading) -> pd.Series:
    """A user's map: from the column that holds these ids, to the column that names genes."""
    # The header joins the rows, since many maps have none.
    columns = [[heading, *cells] for heading, cells in table.items()]
    keys = {gene_key(probe) for probe in ids[evenly(len(ids), 500)]}
    hits = [len(keys.intersection(map(gene_key, cells))) for cells in columns[:4]]
    source = hits.index(max(hits))
    if not max(hits) or len(columns) < 2:
        raise InputError(
            f"--gene-map needs a column of the table's ids ({some(ids, 3)}) and one of genes; "
            f"{name} begins with {some(columns[0], 3)}."
        )
    others = [i for i in range(len(columns)) if i != source]
    named = gene_column(table.iloc[:, others])
    target = (
        list(table.columns).index(named) if named else min(others, key=lambda i: (i < source, i))
    )
    if len(others) > 1:
        reading.note(f'Genes were taken from the column "{columns[target][0]}" of {name}.')
    return genes_by_id(columns[source], columns[target])


def genes_by_id(ids: Sequence[str], cells: Sequence[object]) -> pd.Series:
    """Each id's gene; several are joined by ``SEVERAL``, whether listed in a cell or in rows."""
    genes: dict[str, dict[str, None]] = {}
    for probe, cell in zip(ids, cells, strict=True):
        for entry in (
            re.split(r"///|[;,]", text)
            if " // " not in (text := as_text(cell))
            else text.split("///")
        ):
            # Affymetrix writes "transcript // symbol // title // ...".
            gene = entry.split(" // ")[:2][-1].strip()
            if not is_missing(gene):
                genes.setdefault(probe, {})[gene] = None
    return pd.Series({probe: SEVERAL.join(names) for probe, names in genes.items()}, dtype=object)
