"""Lists, counts, chances and intervals as every message and report writes them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd


def some(items: Iterable[object], most: int = 4) -> str:
    """The first few items, for a message."""
    texts = [str(item) for item in items]
    shown = ", ".join(text if len(text) <= 80 else text[:77] + "..." for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 gene" or "2,000 genes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], word: str = "and") -> str:
    """Each distinct item, as in "a, b and c"."""
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} {word} {last}" if others else last


def heading(name: str) -> str:
    """A column's or a metric's name as a heading. Capitals within it stay."""
    return (name[:1].upper() + name[1:]).replace("_", " ")


def percent(chance: float) -> str:
    """No forecast or model is sure enough for 0% or 100%."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def with_interval(scores: Any, metric: str, style: str = ".2f") -> str:
    """A metric and its interval in words. A score short of perfect is never shown as 1.00."""
    estimate, low, high = (scores[metric + suffix] for suffix in ("", "_low", "_high"))
    if pd.isna(estimate):
        return "not defined"
    shown = f"{min(estimate, 0.999):.3f}" if 0.995 <= estimate < 1 - 1e-9 else f"{estimate:{style}}"
    return f"{shown} ({low:{style}} to {high:{style}})"
