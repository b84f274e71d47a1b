"""The methods of differential expression, behind one call."""

from typing import TypeAlias

from cohortwise.arrays import Floats
from cohortwise.stats.deseq2 import CountFit, adjust_after_filtering, deseq2
from cohortwise.stats.limma import LinearFit, limma
from cohortwise.stats.multiple_testing import benjamini_hochberg
from cohortwise.stats.size_factors import ratio_depths, tmm_depths
from cohortwise.stats.voom import voom

METHODS = ("limma", "voom", "deseq2")

GeneFit: TypeAlias = LinearFit | CountFit


def default_depths(values: Floats, method: str) -> Floats | None:
    """The effective library sizes that a method is run with in R; limma needs none."""
    if method == "limma":
        return None
    return tmm_depths(values) if method == "voom" else ratio_depths(values)


def fit_genes(
    values: Floats,
    design: Floats,
    *,
    method: str,
    depths: Floats | None = None,
    tested: int | None = None,
) -> GeneFit:
    """Fit the design to log values (``limma``) or to raw counts (``voom``, ``deseq2``).

    Contrasts will be among the first ``tested`` coefficients, by default all of them.
    """
    if depths is None:
        depths = default_depths(values, method)
    if depths is None or method == "limma":
        return limma(values, design, tested=tested)
    return (voom if method == "voom" else deseq2)(values, design, depths, tested=tested)


def adjusted_p_values(fit: GeneFit, p_values: Floats) -> Floats:
    """Benjamini-Hochberg over the genes, which DESeq2 precedes by independent filtering."""
    if isinstance(fit, CountFit):
        return adjust_after_filtering(p_values, fit.means)
    return benjamini_hochberg(p_values)
