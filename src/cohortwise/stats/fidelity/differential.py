"""Whether two sets of samples find the same genes to differ between classes."""

import numpy as np

from cohortwise.arrays import Floats, Integers
from cohortwise.stats.design import class_indicators, distinct_contrasts
from cohortwise.stats.fidelity.markers import concordance
from cohortwise.stats.methods import fit_genes

_SIGNIFICANT = 0.01


def class_tests(values: Floats, labels: Integers, *, are_counts: bool) -> tuple[Floats, Floats]:
    """Genes x contrasts p-values and log2 fold changes, of each class against the others."""
    design = class_indicators(labels)
    contrasts = distinct_contrasts(design.shape[1])
    if are_counts:
        fit = fit_genes(values, design, method="voom", depths=values.sum(axis=1))
    else:
        fit = fit_genes(values, design, method="limma")
    return np.nan_to_num(fit.p_values(contrasts), nan=1.0), fit.effects(contrasts)


def differential_concordance(
    drawn: tuple[Floats, Floats], real: tuple[Floats, Floats]
) -> dict[str, float]:
    """Of -log10 p over all genes, and of fold changes over those significant in the real set."""
    significant = real[0] < _SIGNIFICANT
    if significant.sum() < 2:
        significant[:] = True
    evidence = [-np.log10(np.maximum(p, p[p > 0].min(initial=1))) for p in (drawn[0], real[0])]
    return {
        "p_value_concordance": concordance(*evidence),
        "fold_change_concordance": concordance(drawn[1][significant], real[1][significant]),
    }
