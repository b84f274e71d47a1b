"""Sex from XIST and the genes of the Y chromosome, which needs no labels."""

import re

import numpy as np
import pandas as pd

from cohortwise.analyses.annotate.calls import CONFIRMED, FILLED, SUSPECT, UNSURE
from cohortwise.arrays import Floats, Mask
from cohortwise.cohort import Cohort
from cohortwise.io.identifiers import to_symbols
from cohortwise.options.reading import UNLOGGED
from cohortwise.wording import some

FEMALE, MALE = "female", "male"
# Expressed in most tissues. Nearly every platform that measures the first sees it in a male.
Y_GENES = ("RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "USP9Y", "ZFY", "TXLNGY")
_SPELLINGS = {FEMALE: r"f|w|females?|wom[ae]n|xx", MALE: r"m|males?|m[ae]n|xy"}

# Levels are shares of the way from a sample's background to its bright genes.
_BRIGHT, _NOISE, _DETECTED, _FULLY_ON = 0.9, 0.01, 0.05, 0.3
_FEWEST_GENES, _LEAST_LOG_RANGE, _FEWEST_TO_SPLIT = 1000, 2.0, 8
_SURE = 0.75


def is_sex(label: str) -> bool:
    """Whether a column's name says that it holds the sex."""
    return bool({"sex", "gender"} & set(re.split(r"[\W_]+", label.casefold())))


def spellings(values: pd.Series) -> dict[str, str] | None:
    """How a column spells each sex; None if it uses codes whose meaning is not known."""
    found: dict[str, str] = {}
    for value in values.value_counts().index:
        if not (sex := _sex_of(value)):
            return None
        found.setdefault(sex, value)
    return {FEMALE: FEMALE, MALE: MALE} | found


def call_sex(cohort: Cohort) -> tuple[pd.DataFrame | None, list[str]]:
    """Each sample's ``xist`` and ``y`` level, best guess, score and doubt; None without markers."""
    symbols = to_symbols(list(cohort.expression.columns)).to_numpy()
    values = cohort.expression.to_numpy(dtype=float)
    on_x, on_y = symbols == "XIST", np.isin(symbols, Y_GENES)
    if not (on_x.any() or on_y.any()):
        return None, []
    markers = on_x | on_y
    levels, how = _against_own_genes(values, markers, cohort), "its own other genes"
    if levels is None:
        levels, how = _against_cohort(values[:, markers], cohort), "the other samples"
    if levels is None:
        return None, ["XIST and Y genes do not split these samples in two, so they are not used."]
    xist = np.fmax.reduce(levels[:, on_x[markers]], axis=1, initial=0)
    y = _y_level(levels[:, on_y[markers]], symbols[on_y] == Y_GENES[0])
    # A marker that is never seen may not have been measured, so its absence proves nothing.
    sees_x, sees_y = (xist >= _DETECTED).any(), (y >= 2 * _DETECTED).any()
    male = (y + _NOISE) / (y + (xist if sees_x else _DETECTED) + 2 * _NOISE)
    score = np.maximum(male, 1 - male).clip(max=0.99)
    doubts = {
        "XIST and Y genes are missing": np.isnan(levels).all(axis=1),
        "both XIST and Y genes are on": np.minimum(xist, y) >= _FULLY_ON,
        "neither XIST nor Y genes are on": (np.maximum(xist, y) < _DETECTED)
        & (sees_x or not sees_y),
        "XIST and Y genes do not settle it": score < _SURE,
    }
    doubt = np.select(list(doubts.values()), list(doubts), "")
    table = {"xist": xist, "y": y, "sex": np.where(male > 0.5, MALE, FEMALE)}
    table |= {"score": np.where(doubt == "", score, score.clip(max=_SURE)), "doubt": doubt}
    notes = [f"Sex markers ({some(symbols[markers], 9)}) are set, in each sample, against {how}."]
    if sees_y and not sees_x:
        notes.append("XIST is not seen, so a male sample that has lost Y passes for female.")
    return pd.DataFrame(table, cohort.expression.index), notes


def calls_from_markers(given: pd.Series, markers: pd.DataFrame) -> pd.DataFrame:
    """The annotations of a sex column that has too few labels to learn from."""
    predicted = markers["sex"].map(spellings(given))
    sure, differs = markers["doubt"] == "", given.map(_sex_of, na_action="ignore") != markers["sex"]
    status = np.select([~sure, given.isna(), differs], [UNSURE, FILLED, SUSPECT], CONFIRMED)
    reason = markers["doubt"].mask(status == SUSPECT, "XIST and Y genes disagree")
    return pd.DataFrame(
        {
            "given": given,
            "predicted": predicted,
            "probability": markers["score"],
            "status": status,
            "reason": reason,
            "annotation": predicted.where(reason == ""),
        }
    )


def with_second_opinion(calls: pd.DataFrame, markers: pd.DataFrame) -> pd.DataFrame:
    """Learnt calls, in which the markers settle what is unsure and dispute what they contradict."""
    if spellings(calls["given"]) is None:
        return calls.assign(by_markers=markers["sex"].where(markers["doubt"] == ""))
    second, calls = calls_from_markers(calls["given"], markers), calls.copy()
    sure, agree = second["status"] != UNSURE, second["predicted"] == calls["predicted"]
    settled = sure & (calls["status"] == UNSURE)
    calls.loc[settled, second.columns] = second[settled]
    clash = sure & ~settled & ~agree
    mixed = markers["doubt"].str.startswith("both") & (calls["status"] != SUSPECT)
    calls.loc[clash | mixed, ["status", "annotation"]] = UNSURE, None
    calls.loc[clash, "reason"] = "XIST and Y genes disagree with the model"
    calls.loc[mixed, "reason"] = markers["doubt"][mixed]
    return calls.assign(by_markers=second["predicted"].where(sure))


def _y_level(levels: Floats, is_first: Mask) -> Floats:
    """The surest Y gene, unless two are fully on: others' probes often bind their X twins."""
    ordered = np.sort(np.pad(np.nan_to_num(levels), ((0, 0), (2, 0))), axis=1)
    first = np.fmax.reduce(levels[:, is_first], axis=1, initial=np.nan)
    return np.where(np.isnan(first) | (ordered[:, -2] >= _FULLY_ON), ordered[:, -1], first)


def _sex_of(value: str) -> str | None:
    return next((sex for sex, ways in _SPELLINGS.items() if re.fullmatch(ways, value, re.I)), None)


def _against_own_genes(values: Floats, markers: Mask, cohort: Cohort) -> Floats | None:
    """Works for one sample, or one sex, but needs abundances of many genes."""
    if cohort.scale == "zscore" or values.shape[1] < _FEWEST_GENES:
        return None
    is_log, ends = cohort.scale == "log", np.full((len(values), 2), np.nan)
    for row, own in zip(values, ends, strict=True):
        measured = row[~np.isnan(row)]
        if len(above := measured[measured > measured.min(initial=np.inf)]):
            own[:] = np.quantile(measured, 0.25), np.quantile(above, _BRIGHT)
    levels = values[:, markers]
    if is_log:
        ranges = np.diff(ends)[np.isfinite(ends[:, 0])]
        if not len(ranges) or np.median(ranges) < _LEAST_LOG_RANGE:  # ratios, not abundances
            return None
        levels, ends = np.exp2(levels - ends[:, 1:]), np.exp2(ends - ends[:, 1:])
    return ((levels - ends[:, :1]) / np.diff(ends).clip(min=1e-12)).clip(min=0)


def _against_cohort(markers: Floats, cohort: Cohort) -> Floats | None:
    """For panels, ratios and z-scores: two markers must split the samples in the same way."""
    logged = np.log2(markers + 1) if cohort.scale in UNLOGGED else markers
    levels = np.column_stack([_two_states(column) for column in logged.T])
    split = pd.DataFrame(levels).dropna(axis=1, how="all")
    if split.shape[1] < 2 or (split.corr().abs().to_numpy() < 0.7).any():
        return None
    return levels


def _two_states(column: Floats) -> Floats:
    """0 near the lower of two well-separated modes and 1 near the upper; NaN if there is one."""
    ordered, undivided = np.sort(column[~np.isnan(column)]), np.full(len(column), np.nan)
    if len(ordered) < _FEWEST_TO_SPLIT or ordered[0] == ordered[-1]:
        return undivided
    below = np.arange(2, len(ordered) - 1)
    sums = np.cumsum(ordered - ordered.mean())[below - 1]
    between = sums**2 / (below * (len(ordered) - below))
    if between.max() < 0.85 * ordered.var():  # halving a bell curve explains 0.64
        return undivided
    low, high = (side.mean() for side in np.split(ordered, [below[between.argmax()]]))
    return (2 * (column - low) / (high - low) - 0.5).clip(0, 1)
