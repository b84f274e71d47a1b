"""Gene symbols that a spreadsheet has turned into dates."""

import datetime
import re
from collections.abc import Sequence

from cohortwise.io.context import Reading
from cohortwise.io.gene_names import share_of_genes
from cohortwise.wording import some

_MONTHS = "mar|mrz|mär|sept?|oct|okt|dec|dez|nov|feb|apr"
_DAY_FIRST = re.compile(rf"(\d\d?)[-. /]+({_MONTHS})\.?(?:[-. /]\d+)?", re.IGNORECASE)
_MONTH_FIRST = re.compile(rf"({_MONTHS})[-. /]+(\d\d?)", re.IGNORECASE)
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[ T]00:00:00)?")
_NUMERIC = re.compile(r"\d\d?[./]\d\d?[./]\d{2,4}")
_MONTH_NUMBERS = {
    "mar": 3,
    "mrz": 3,
    "mär": 3,
    "sep": 9,
    "oct": 10,
    "okt": 10,
    "dec": 12,
    "dez": 12,
}
# 1-Mar and 2-Mar are left out: each may be a MARCH or a MARC.
_SYMBOLS = {
    **{(3, day): f"MARCH{day}" for day in range(3, 12)},
    **{(9, day): f"SEPT{day}" for day in range(1, 15)},
    (9, 15): "SEP15",
    (10, 4): "OCT4",
    (12, 1): "DEC1",
}


def repair_dates(genes: Sequence[str], reading: Reading) -> list[str]:
    """The ids, with each date that only one symbol can have given turned back into that symbol."""
    ids = list(genes)
    suspects = [i for i, gene in enumerate(ids) if gene[:1].isdigit() or _MONTH_FIRST.match(gene)]
    # Among symbols, a rare five-digit number is a date that has lost its format.
    serials = len(suspects) < len(ids) / 20 and bool(suspects) and share_of_genes(ids) > 0.3
    dates = {i: date for i in suspects if (date := _month_and_day(ids[i], serials=serials))}
    if not dates:
        return ids
    is_mouse = sum(map(str.istitle, ids[:500])) > len(ids[:500]) / 2 and len(dates) < len(ids) / 2
    repaired, flagged = [], []
    for i, date in dates.items():
        if symbol := _SYMBOLS.get(date):
            symbol = symbol.capitalize() if is_mouse else symbol
            repaired.append(f"{ids[i]} to {symbol}")
            ids[i] = symbol
        elif not ids[i].isdecimal():
            # Two rows of 2-Mar are two genes, and must not be merged as repeats.
            flagged.append(ids[i])
            if (repeat := flagged.count(ids[i])) > 1:
                ids[i] += f" ({repeat})"
    if repaired:
        reading.note(
            f"Symbols that a spreadsheet had made into dates were restored: {some(repaired)}."
        )
    if flagged:
        reading.note(
            "These ids are symbols that a spreadsheet made into dates, and were left as they are, "
            f"since each could be more than one gene: {some(dict.fromkeys(flagged))}."
        )
    return ids


def _month_and_day(gene: str, *, serials: bool) -> tuple[int, int] | None:
    if found := _DAY_FIRST.fullmatch(gene):
        return _MONTH_NUMBERS.get(found[2][:3].lower(), 0), int(found[1])
    if found := _MONTH_FIRST.fullmatch(gene):
        return _MONTH_NUMBERS.get(found[1][:3].lower(), 0), int(found[2])
    if found := _ISO.fullmatch(gene):
        year, month, day = map(int, found.groups())
        # Where months come before years, SEPT2 becomes the first of September 2002.
        return (0, 0) if day == 1 and year <= 2015 else (month, day)
    if serials and gene.isdecimal() and 42400 < int(gene) < 50000:
        date = datetime.date(1899, 12, 30) + datetime.timedelta(int(gene))
        return date.month, date.day
    return (0, 0) if _NUMERIC.fullmatch(gene) else None
