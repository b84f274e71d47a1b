"""Give each column of a sample sheet its type, and each label one spelling."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import (
    as_text,
    decimal_mark,
    is_missing,
    is_missing_number,
    is_number,
    to_numbers,
)
from cohortwise.io.context import Reading
from cohortwise.wording import some

# Codes that only look like numbers: 007, a plate's well 1E5, or too many digits for a float.
_CODE = re.compile(r"0\d+|\d+[eE]\d+|\d{16,}")
_GENOTYPE = re.compile(r"((.)\2)+")
_IDLE_SPACE = re.compile(r"(?<!\d)\s+|\s+(?!\d)")


def typed_sheet(sheet: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Numbers as numbers, all else as text, and NaN for what is missing."""
    columns = {
        as_text(name): _typed(column, as_text(name), reading) for name, column in sheet.items()
    }
    return pd.DataFrame(columns, index=sheet.index)


def _typed(
    column: pd.Series, name: str, reading: Reading
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    if column.dtype.kind in "iuf":
        return _whole_if_possible(column.to_numpy(dtype=float, na_value=np.nan))
    cells = [as_text(cell) for cell in column.tolist()]
    counts = Counter(cells)
    present = [text for text in counts if not is_missing(text)]
    numbers = [text for text in present if not is_missing_number(text)]
    if numbers and all(is_number(text) and not _CODE.fullmatch(text) for text in numbers):
        try:
            mark = reading.options.decimal or decimal_mark(numbers, f'the column "{name}"')
        except InputError as doubt:
            reading.note(f"{doubt} Until then the column is text.")
        else:
            values = to_numbers(numbers, mark)
            if np.isfinite(values).all() and not _are_versions(numbers, values):
                if gaps := sorted(set(present) - set(numbers)):
                    reading.note(f'In "{name}", these were read as missing: {some(gaps)}.')
                return _whole_if_possible(to_numbers(cells, mark))
    spellings = _one_spelling_each(present, counts, name, reading)
    return pd.array([spellings.get(text, np.nan) for text in cells], dtype="str")


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    is_whole = np.isfinite(values).all() and not (values % 1).any() and (abs(values) < 2**53).all()
    return values.astype(np.int64) if is_whole else values


def _are_versions(texts: list[str], values: np.ndarray) -> bool:
    """Whether 1.1 and 1.10 both occur, which as numbers would become one patient or class."""
    fractions = values[values % 1 != 0]
    return len(np.unique(fractions)) < len(fractions) and all(
        re.fullmatch(r"\d+\.[1-9]\d?", text) for text in texts
    )


def _one_spelling_each(
    texts: list[str], counts: Counter[str], name: str, reading: Reading
) -> dict[str, str]:
    """Each text's commonest variant in case and spacing."""
    variants = defaultdict(list)
    for text in sorted(texts):
        key = _IDLE_SPACE.sub("", unicodedata.normalize("NFKC", text)).removesuffix(".")
        # AA, Aa and aa are three genotypes, and mM is not MM.
        variants[key if _GENOTYPE.fullmatch(key.casefold()) else key.casefold()].append(text)
    spellings: dict[str, str] = {}
    changes = []
    for group in variants.values():
        usual = max(group, key=lambda text: (counts[text], text.isascii(), -len(text), text))
        spellings |= dict.fromkeys(group, usual)
        changes += [f'"{text}" as "{usual}"' for text in group if text != usual]
    if changes:
        reading.note(
            f'In "{name}", spellings that differ in case or spacing were joined: {some(changes)}.'
        )
    return spellings
