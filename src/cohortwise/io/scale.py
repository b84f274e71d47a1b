"""Recognise what expression values are, and say on what evidence."""

from dataclasses import replace

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.wording import counted

DESCRIPTIONS: dict[Scale, str] = {
    "counts": "counts",
    "linear": "linear values",
    "log": "log values",
    "zscore": "z-scores",
}
SCALE_NOTE = "Read as "
_ABOUT_CYCLES = (
    " If they are qPCR cycles (Ct), every fold change has the wrong sign and loading is not "
    "removed: give the reference genes' Ct minus each gene's instead."
)
_FEWEST_TO_SEE_SKEW = 8
_CELLS_EXAMINED = 200_000
# log2 of a billion reads: no count or intensity has a higher logarithm.
HIGHEST_LOG = 30


def settle_scale(
    values: Floats, given: Scale | None, declared: Scale | None = None, *, array: bool = False
) -> tuple[Scale, str]:
    """The scale of samples x genes, with a note: as given, as the format declares, or as seen.

    ``array`` says that the values come from a microarray, whose whole numbers are not counts.
    """
    seen, evidence = _recognise(values)
    if array and seen == "counts":
        seen, evidence = "linear", "whole numbers, but from a microarray"
    if given is None:
        if declared:
            seen, evidence = declared, "the file says so"
        note = f"{SCALE_NOTE}{DESCRIPTIONS[seen]}: {evidence}. If that is wrong, give --scale."
        return seen, note + _ABOUT_CYCLES * (seen == "log" and _could_be_cycles(values))
    unlogged = given in UNLOGGED
    looks_logged = seen in ("log", "zscore")
    if unlogged and (given == "counts" or looks_logged) and np.nanmin(values) < 0:
        raise InputError(
            f"--scale {given} does not fit: some values are negative, and they look like "
            f"{DESCRIPTIONS[seen]} ({evidence}). Leave out --scale, or give --scale {seen}."
        )
    note = f"{SCALE_NOTE}{DESCRIPTIONS[given]}, as given."
    if unlogged == looks_logged:
        fate = "logged a second time" if unlogged else "used without a logarithm"
        note += f" They look like {DESCRIPTIONS[seen]} ({evidence}); if so, they will be {fate}."
    return given, note


def without_negatives(cohort: Cohort) -> Cohort:
    """Linear values below zero, which background subtraction leaves, as zeros.

    Reading does not do this, since the scale may yet be settled otherwise.
    """
    n_negative = cohort.scale == "linear" and int((cohort.expression.to_numpy() < 0).sum())
    if not n_negative:
        return cohort
    return replace(cohort, expression=cohort.expression.clip(lower=0)).noting(
        f"{counted(n_negative, 'negative value')} became 0, as linear values below the background."
    )


def may_be_ratios(cohort: Cohort) -> bool:
    """Whether values were taken for logs only because there are too few to see them skewed."""
    is_guess = cohort.scale == "log" and not cohort.provenance.get("scale_is_fixed", True)
    is_few = min(cohort.expression.shape) < _FEWEST_TO_SEE_SKEW
    return is_guess and is_few and not (cohort.expression.to_numpy() <= 0).any()


def is_logged(values: Floats) -> bool:
    """Whether these values look like logarithms or z-scores."""
    return _recognise(values)[0] in ("log", "zscore")


def _recognise(values: Floats) -> tuple[Scale, str]:
    some_genes = values[:, :: max(1, values.size // _CELLS_EXAMINED) | 1]
    seen = some_genes[np.isfinite(some_genes) & (some_genes != 0)]
    if seen.size < 1000:
        seen = values[np.isfinite(values) & (values != 0)]
    if not seen.size:
        return "counts", "every value is zero"
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))
    span = f"they run from {_rounded(lowest)} to {_rounded(highest)}"
    if lowest >= 0 and (seen == np.round(seen)).all():
        return "counts", f"whole numbers, none negative; {span}"
    if lowest >= 0 and (total := _common_total(values)):
        return "linear", f"every sample adds up to {total:,}, as TPM and other proportions do"
    if lowest < 0 and _standardised(some_genes):
        return "zscore", f"centred on 0 with a standard deviation near 1; {span}"
    top, middle = np.quantile(np.abs(seen), [0.999, 0.5])
    centred = (seen < 0).mean() > 0.3 and middle < 5
    if lowest > 0 and top <= 100 and _skewed_at_the_top(some_genes):
        return "linear", f"{span}, and even the highest genes are skewed, as ratios are"
    if centred or top <= HIGHEST_LOG or (top <= 100 and top < 3 * middle):
        return "log", f"{span}, without the long upper tail of unlogged values"
    # Reads that map to one gene only leave many estimated counts whole; scaling leaves none.
    small = seen[seen < 100]
    whole = (small == np.round(small)).mean() if small.size >= 20 else 0.0
    # A floor is one whole number many times over.
    if lowest == 0 and whole > 0.25 and len(np.unique(small[small % 1 == 0])) > 1:
        return "counts", f"estimated counts, as {whole:.0%} of the small ones are whole; {span}"
    return "linear", f"{span}, with a long upper tail, and are not counts of reads"


def _skewed_at_the_top(values: Floats) -> bool:
    """Small unlogged values, such as ratios and 2^-ΔCt, are skewed even in the highest genes."""
    values = values[:, np.isfinite(values).mean(axis=0) > 0.8]
    # Logs of sparse counts are skewed too, but have many ties where there were zeros.
    if (
        min(values.shape) < _FEWEST_TO_SEE_SKEW
        or (values == np.nanmin(values)).sum() > 2 + 0.005 * values.size
    ):
        return False
    means = np.nanmean(values, axis=0)
    highest = means >= np.quantile(means, 0.75)
    deviations = values[:, highest] - means[highest]
    sds = np.nanstd(deviations, axis=0).clip(min=1e-300)
    skews = np.nanmean((deviations / sds) ** 3, axis=0)
    return bool(np.median(sds / means[highest]) > 0.25 and np.median(skews) > 0.4)


def _could_be_cycles(values: Floats) -> bool:
    low, high = np.nanquantile(values[:50], [0.05, 0.95]) if values.shape[1] <= 1000 else (0, 0)
    return bool(low > 14 and 24 < high <= 45)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _common_total(values: Floats) -> int | None:
    totals = np.nansum(values[:50], axis=1)
    # A lone sample can add up to 1 or 100 by chance, but hardly to a million.
    candidates = (1, 100, 1_000_000) if len(totals) > 2 else (1_000_000,)
    return next((total for total in candidates if np.allclose(totals, total, rtol=0.002)), None)


def _standardised(values: Floats) -> bool:
    """Whether these are z-scores, or some samples out of a cohort of z-scores."""
    values = values[:, np.isfinite(values).sum(axis=0) > len(values) / 2]
    if not values.size:
        return False
    if len(values) < 8:
        low, centre, high = np.nanquantile(values, [0.16, 0.5, 0.84])
        return bool(abs(centre) < 0.5 and 0.7 < (high - low) / 2 < 1.4)
    chance = len(values) ** -0.5
    offset = np.median(np.abs(np.nanmean(values, axis=0)))
    narrow, wide = np.quantile(np.nanstd(values, axis=0, ddof=1), [0.25, 0.75])
    return bool(offset < 0.25 + chance and narrow > 0.85 - chance and wide < 1.25 + chance)
