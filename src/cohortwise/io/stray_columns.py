"""Find the clinical numbers that a table holds among its genes, under headings of any kind.

One of them left in could give the label away, while a gene taken out costs next to nothing. So
doubt counts against a column, unless its heading is an id of the kind that the genes have.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import dropwhile, takewhile

import numpy as np

from cohortwise.arrays import Floats, Integers, Mask, evenly
from cohortwise.io.gene_names import is_gene_shaped, is_symbol
from cohortwise.io.scale import HIGHEST_LOG

_WORDS = re.compile(r"[a-z]{4}|[A-Za-z]{2}[ _][A-Za-z]{2}|[()%?]").search
_DIGITS = re.compile(r"\d+")
_SPELLINGS: tuple[Callable[[str], bool], ...] = (
    lambda name: is_symbol(name.split("|")[0]),
    lambda name: name[:1].isupper() and is_symbol(name.split("|")[0].upper()),  # as in mice
    lambda name: is_symbol(name.upper()),
)
_EXAMINED, _RECOGNISED, _LONG_SERIES = 400, 0.3, 10
_FEWEST_SAMPLES, _FEW_LEVELS = 6, 5
_RARE = 0.05


def recognise_ids(names: Sequence[str]) -> Mask:
    """The headings that are ids of a kind that this table's genes have; none if no kind shows."""
    known = np.array([is_gene_shaped(name) for name in names], dtype=bool)
    examined = names[evenly(len(names), _EXAMINED)]
    counts = [sum(map(spelling, examined)) for spelling in _SPELLINGS]
    if max(counts) >= 0.2 * len(examined):
        # A looser spelling counts only where it explains much more: "crp" is no gene among TP53s.
        spelling = next(s for s, n in zip(_SPELLINGS, counts, strict=True) if n > 0.7 * max(counts))
        known |= [spelling(name) for name in names]
    # V1, V2, ... or novel-1, novel-2, ...
    patterns = [_DIGITS.sub("#", names[i]) for i in np.flatnonzero(~known).tolist()]
    sizes, enough = Counter(patterns), np.clip(_RECOGNISED * len(names), 3, _LONG_SERIES)
    known[~known] = [sizes[pattern] >= enough for pattern in patterns]
    if known.mean() >= _RECOGNISED:
        return known
    has_digits = np.array([bool(_DIGITS.search(name)) for name in names], dtype=bool)
    return has_digits & (has_digits.mean() > 0.7)


def find_strays(values: Floats, names: Sequence[str], is_id: Mask, *, mixed: bool) -> Mask:
    """The columns that are no genes. ``mixed`` says that the table has some sheet columns."""
    strays, genes = np.zeros(len(names), dtype=bool), np.flatnonzero(is_id)
    if is_id.all() or not (mixed or is_id.any()):
        return strays
    if not is_id.any():
        # With no heading to go by, the genes are in the middle and only values can tell.
        quarter = len(names) // 4
        has_odd_values = _value_test(values, np.arange(quarter, len(names) - quarter))
        for inward in range(quarter), range(len(names) - 1, len(names) - quarter - 1, -1):
            strays[list(takewhile(has_odd_values, inward))] = True
        return strays

    has_odd_values = _value_test(values, genes)
    words_are_odd = mixed and np.mean([bool(_WORDS(names[i])) for i in _spread(genes)]) < 0.2
    between = genes[0] + np.flatnonzero(~is_id[genes[0] : genes[-1]])

    def is_odd(i: int) -> bool:
        return bool(words_are_odd and _WORDS(names[i])) or has_odd_values(i)

    def could_be_gene(i: int) -> bool:
        """Outdated symbols are unknown too; where some lie among the genes, more may lie beside."""
        return not mixed or bool(len(between) and _DIGITS.search(names[i]))

    for outward in range(genes[0] - 1, -1, -1), range(genes[-1] + 1, len(names)):
        # Whatever lies further out than a clinical column is one too.
        strays[list(dropwhile(lambda i: could_be_gene(i) and not is_odd(i), outward))] = True
    if mixed:
        strays[between] = [is_odd(i) for i in between.tolist()]
    return strays


def _spread(positions: Integers) -> list[int]:
    return list(positions[evenly(len(positions), _EXAMINED)])


def _value_test(values: Floats, genes: Integers) -> Callable[[int], bool]:
    """Whether a column's values are of a sort that hardly any gene has."""
    rows = evenly(len(values), _EXAMINED)
    rare = np.mean([_traits(values[rows, i]) for i in _spread(genes)], axis=0) < _RARE
    return lambda i: bool((_traits(values[rows, i]) & rare).any())


def _traits(column: Floats) -> Mask:
    levels = np.unique(column[np.isfinite(column)])
    if len(column) < _FEWEST_SAMPLES or len(levels) < 2:
        return np.zeros(5, dtype=bool)
    whole = not (levels % 1).any()
    coded = whole and len(levels) <= min(_FEW_LEVELS, len(column) / 3) and levels[-1] < 10
    return np.array([whole, not whole, coded, levels[0] < 0, levels[-1] > HIGHEST_LOG])
