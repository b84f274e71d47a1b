"""The spellings of a sample's id, and how two lists of ids are matched."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from cohortwise.arrays import Integers, evenly
from cohortwise.io.headings import names_row_numbers

_SAMPLE_SHAPED = re.compile(
    r"GSM\d|TCGA[-._]|[SED]R[RXS]\d|GTEX[-._]|.*\.(cel|bam)(\.gz)?$"
    r"|(sample|patient|subject|donor|case|control|ctrl|tumou?r|normal|s|pt)[-._ ]?\d+$",
    re.IGNORECASE,
)
_FILE_ENDING = re.compile(
    r"([._-]?(Aligned|ReadsPerGene)(\.sortedByCoord)?\.out|[._](sorted|markdup|dedup|rna_seq"
    r"|augmented_star_gene_counts|htseq|featurecounts|counts?|quant|abundance|genes|isoforms)"
    r"|\.(results|bam|sam|cram|cel|txt|tsv|csv|tab|sf|fastq|fq|gz|bz2|xz|zip|xlsx?))+$",
    re.IGNORECASE,
)
_TCGA = re.compile(r"TCGA[-._][A-Z0-9]{2}[-._][A-Z0-9]{4}(?![A-Z0-9])", re.IGNORECASE)
_NOT_IN_R_NAMES = re.compile(r"[^\w.]")
_SEPARATORS = re.compile(r"[\W_]+")


def share_of_samples(ids: Sequence[str]) -> float:
    """The share of these ids that look like those of samples."""
    ids = ids[evenly(len(ids), 300)]
    return sum(bool(_SAMPLE_SHAPED.match(name)) for name in ids) / max(1, len(ids))


def are_row_numbers(heading: str, cells: Sequence[str]) -> bool:
    """Whether a column of a sheet only counts its rows."""
    first = int(cells[0] == "1") if cells else 0
    return names_row_numbers(heading) and all(c == str(i) for i, c in enumerate(cells, first))


def without_file_ending(name: str) -> str:
    """A sample's name out of the path of its file."""
    return _FILE_ENDING.sub("", re.split(r"[/\\]", name)[-1])


def r_name(name: str) -> str:
    """An id as R's ``make.names`` leaves it."""
    valid_start = name[:1].isalpha() or (name[:1] == "." and not name[1:2].isdigit())
    return _NOT_IN_R_NAMES.sub(".", name if valid_start else "X" + name)


def tcga_barcode(name: str) -> str | None:
    """The id as a TCGA barcode in its official spelling, if it is one."""
    return _SEPARATORS.sub("-", name.upper()) if _TCGA.match(name) else None


def _loose(name: str) -> str:
    return _SEPARATORS.sub(".", r_name(name).casefold())


def _unpadded(name: str) -> str:
    digits = name.removeprefix("X").removesuffix(".0")
    return digits.lstrip("0") if digits.isdecimal() else name


def _of_file(name: str) -> str:
    accession = re.match(r"GSM\d+(?=[._-])", name)
    return _loose(accession[0] if accession else without_file_ending(name))


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "exactly": str,
    "allowing for R's changes to names": r_name,
    "ignoring case and punctuation": _loose,
    "ignoring leading zeros": _unpadded,
    "ignoring file endings": _of_file,
}
BY_BARCODE = "by the start of their TCGA barcodes"


def match_ids(ids: Sequence[str], listed: Sequence[str]) -> tuple[Integers, dict[str, list[int]]]:
    """For each id its position in ``listed`` (which has no repeats) or -1; and which matched how.

    A looser spelling is tried on what is left, and counts only where it is one to one. Only a
    TCGA patient or sample may stand for several longer barcodes.
    """
    found = np.full(len(ids), -1)
    ways: dict[str, list[int]] = {}
    for way, spell in _SPELLINGS.items():
        open_ids = np.flatnonzero(found < 0).tolist()
        if not open_ids:
            return found, ways
        free = sorted(set(range(len(listed))) - set(found.tolist()))
        theirs = _unique_keys({i: spell(listed[i]) for i in free if listed[i]})
        for key, i in _unique_keys({i: spell(ids[i]) for i in open_ids}).items():
            if key and key in theirs:
                found[i] = theirs[key]
                ways.setdefault(way, []).append(i)

    barcodes = {i: code for i, name in enumerate(listed) if (code := tcga_barcode(name))}
    whole = _unique_keys(barcodes)
    starts = {size: _unique_keys({i: c[:size] for i, c in barcodes.items()}) for size in (15, 16)}
    for i in np.flatnonzero(found < 0).tolist() if barcodes else ():
        code = tcga_barcode(ids[i]) or ""
        shorter = (whole[code[:size]] for size in (20, 19, 16, 15, 12) if code[:size] in whole)
        found[i] = next(shorter, starts.get(len(code), {}).get(code, -1))
        if found[i] >= 0:
            ways.setdefault(BY_BARCODE, []).append(i)
    return found, ways


def _unique_keys(keys: dict[int, str]) -> dict[str, int]:
    counts = Counter(keys.values())
    return {key: position for position, key in keys.items() if counts[key] == 1}
