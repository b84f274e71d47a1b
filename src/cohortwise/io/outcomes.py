"""Events and follow-up times as clinical tables code them."""

import re

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.io.cells import as_text, decimal_mark, is_missing_number, to_numbers
from cohortwise.wording import some

# Whole labels only: "ALIVE OR DEAD TUMOR FREE" is censored, though it contains DEAD.
_EVENTS = {
    *("yes", "y", "true", "event", "dead", "deceased", "died", "death", "expired", "progressed"),
    *("progression", "recurred", "recurrence", "recurred progressed", "relapse", "relapsed"),
    *("died of disease", "dead of disease", "dead with tumor", "dod", "metastasis"),
}
_OTHER_DEATHS = {"died of other causes", "dead of other causes", "dead tumor free"}
_CENSORED = {
    *("no", "n", "false", "no event", "censored", "alive", "living", "diseasefree", "ned"),
    *("disease free", "progressionfree", "progression free", "no progression", "not recurred"),
    *("no recurrence", "no relapse", "relapse free", "alive or dead tumor free"),
    *("lost to follow up", *_OTHER_DEATHS),
}
_CODED = re.compile(r"([01])(\s*:.*)?")
_BARE = re.compile(r"[01](\.0)?|y(es)?|no?|true|false", re.IGNORECASE)
_OF_CENSORING = re.compile(r"\b(cens(or[a-z]*)?|cnsr|alive|living)\b")


def read_events(column: pd.Series) -> tuple[pd.Series, str]:
    """1 for an event, 0 for censoring, NaN for unknown; and a note of what was counted as which."""
    texts = column.astype(object).map(as_text)
    labels = texts[~texts.map(is_missing_number).astype(bool)].value_counts().sort_index()
    codes = {label: _event_code(label) for label in labels.index}
    if unknown := [f'"{label}"' for label, code in codes.items() if code is None]:
        raise InputError(
            f'"{column.name}" has event codes of unknown meaning: {some(unknown)}. Write 1 for an '
            "event and 0 for a patient without one."
        )
    if _OF_CENSORING.search(_words(str(column.name))) and any(map(_BARE.fullmatch, codes)):
        raise InputError(
            f'In a column named "{column.name}", 1 or yes could mean an event or the lack of one. '
            'Write "event" and "censored" in it or, if 1 is the event, name it "event".'
        )
    events = texts.map(codes).astype(float)

    def tally(code: int) -> str:
        spelt = some(label for label in codes if codes[label] == code)
        return f"{(events == code).sum():,}" + (f" ({spelt})" if spelt else "")

    n_unknown = events.isna().sum()
    note = f'"{column.name}": events {tally(1)}, censored {tally(0)}, unknown {n_unknown:,}.'
    if _OTHER_DEATHS.intersection(map(_words, codes)):
        note += " Deaths from other causes count as censored."
    return events, note


def read_times(column: pd.Series) -> pd.Series:
    """Follow-up times as numbers; NaN where the table says that there is none."""
    texts = [as_text(cell) for cell in column.tolist()]
    is_text = column.dtype.kind not in "iuf"
    times = to_numbers(texts, decimal_mark(texts, f'"{column.name}"') if is_text else "point")
    valid = np.isfinite(times) & (times >= 0)
    if wrong := [
        t for t, ok in zip(texts, valid, strict=True) if not ok and not is_missing_number(t)
    ]:
        raise InputError(
            f'"{column.name}" should hold times from 0 up, but has {some(dict.fromkeys(wrong))}. '
            "Correct these, or leave them empty."
        )
    return pd.Series(times, index=column.index, name=column.name)


def _event_code(label: str) -> int | None:
    if coded := _CODED.fullmatch(label.removesuffix(".0")):
        return int(coded[1])
    return 1 if _words(label) in _EVENTS else 0 if _words(label) in _CENSORED else None


def _words(label: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", label.lower().replace("tumour", "tumor")))
