"""Pick out the expression files and the sample sheets in a folder."""

import re
from pathlib import Path

from cohortwise.errors import InputError
from cohortwise.io.context import Reading
from cohortwise.io.files import plain_name
from cohortwise.wording import counted, some

# In order of preference, as a pipeline leaves several kinds side by side.
_QUANTIFIED = (
    r".*star_gene_counts\.tsv",
    r".*\.genes\.results",
    r".*\.isoforms\.results",
    r"(?!.*genes\.sf).*\.sf",
    r".*abundance.*\.tsv",
    r".*ReadsPerGene\.out\.tab",
    r".*htseq[._]counts(\.txt)?",
)
_CBIOPORTAL = r"data_(mrna|expression|rna_seq|mirna).*\.txt"
_TABLE = r".*\.(csv|tsv|txt|tab|counts?|gct|soft|xlsx?|parquet|h5ad|rds|rda|rdata)"
_SHEET = (
    r"(samples|.*sample[-_ ]?(sheet|info|table).*|.*clinical.*|.*meta[-_ ]?data.*|coldata"
    r"|pheno.*|.*sdrf)\.(csv|tsv|txt|xlsx?)|.*\.cls"
)
_NEITHER = (
    r"(readme|manifest|license|meta_|annotations\.|fidelity\.|tx2gene).*"
    r"|.*(\.idf\.txt|transcript_to_gene.*)"
)


def find_files(folder: Path, reading: Reading) -> tuple[list[Path], list[Path]]:
    """The expression files at any depth, and the sample sheets at the top."""
    everything = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
    )
    neither = set(_named(everything, _NEITHER))
    top = [path for path in everything if path.parent == folder and path not in neither]
    sheets = _named(top, _SHEET)
    if written := _named(top, r"expression\.(csv|tsv)"):
        return written[:1], sheets
    if studies := _named(top, _CBIOPORTAL):
        measured = [path.name for path in studies if "zscore" not in path.name.lower()]
        default = measured[0] if len(measured) == 1 else None
        return [folder / reading.choose("file", [path.name for path in studies], default)], sheets

    files = next(filter(None, (_named(everything, pattern) for pattern in _QUANTIFIED)), None)
    if files is None:
        tables = set(_named(everything, _TABLE)) - {*sheets, *neither}
        files = sorted(tables.intersection(top) or tables)
    if not files:
        raise InputError(f"There are no expression files in {folder}. Give the files themselves.")
    reading.note(
        f"Read {counted(len(files), 'file')} in {folder.resolve().name}: "
        f"{some((path.relative_to(folder).as_posix() for path in files), 3)}."
    )
    return files, sheets


def _named(paths: list[Path], pattern: str) -> list[Path]:
    return [path for path in paths if re.fullmatch(pattern, plain_name(path), re.IGNORECASE)]
