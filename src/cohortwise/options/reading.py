"""Options that say how to read a cohort."""

from pathlib import Path
from typing import Literal, TypeAlias

from cohortwise.options.base import CommaList, Options

Scale: TypeAlias = Literal["counts", "linear", "log", "zscore"]
UNLOGGED = ("counts", "linear")


class ReadOptions(Options):
    """Reading"""

    scale: Scale | None = None
    """What the values are. Recognised from the data unless given."""

    genes_in: Literal["rows", "columns"] | None = None
    """Where the table has its genes. Settled by the sample sheet or the ids unless given."""

    sample_column: str | None = None
    """The column of the sample sheet that holds the sample ids. Found by its ids unless given."""

    sheet_columns: CommaList[str] = ()
    """Columns of the expression table that describe the samples and are not genes."""

    gene_columns: CommaList[str] = ()
    """Columns of the expression table that are genes, though they look like clinical ones."""

    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, for files in which 1,234 or 1.234 could be read in two ways."""

    table: str | None = None
    """Which part to read: a worksheet, an R object or assay, an h5ad layer, a GEO platform, or
    a quantifier's column such as TPM."""

    strand: Literal["unstranded", "forward", "reverse"] | None = None
    """Which of STAR's three counts to use. Chosen from the counts unless given."""

    gene_map: Path | None = None
    """A table from probes or transcripts to genes, or a GEO platform file."""

    collapse: Literal["mean", "highest", "sum", "none"] | None = None
    """How the probes of a gene become one value: mean (default), highest probe, or sum (default
    for counts and transcripts). none keeps the probes."""

    gene_ids: Literal["symbol", "ensembl", "entrez"] | None = None
    """Convert human gene ids to this type."""

    shared_with: Path | None = None
    """Keep only the genes that this other expression file has, so that a model can score it."""
