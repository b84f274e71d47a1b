"""Put counts, linear values and logarithms on one scale."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.analyses.merge.inputs import Input
from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.io.scale import without_negatives
from cohortwise.model.preparation import FEWEST_GENES_TO_NORMALISE, log_offset, usual_normalisation
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.preprocess import STEPS
from cohortwise.preprocess.log2 import Log2
from cohortwise.stats.moments import gene_means

# The genes' mean levels in two studies of one tissue correlate far better than this.
_LEAST_AGREEMENT = 0.3


def on_log_scale(inputs: list[Input], genes: pd.Index) -> list[Input]:
    """The inputs with only these genes, as logarithms at one level. Logarithms stay as they are."""
    logged = [_logged(without_negatives(i.cohort), genes) for i in inputs]
    levels = [np.nanmean(c.expression.to_numpy()) for c in logged]
    given = [level for i, level in zip(inputs, levels, strict=True) if i.cohort.scale == "log"]
    target = np.mean(given or levels[:1])
    # The unit of a count or an intensity is arbitrary, so its logarithm may be shifted freely.
    if len({i.cohort.scale for i in inputs}) > 1:
        for n, (source, cohort) in enumerate(zip(inputs, logged, strict=True)):
            if source.cohort.scale in UNLOGGED and (shift := target - levels[n]):
                logged[n] = replace(cohort, expression=cohort.expression + shift).noting(
                    f"{shift:+.2f} was added throughout, to give it the others' mean level."
                )
    return [Input(i.name, cohort) for i, cohort in zip(inputs, logged, strict=True)]


def _logged(cohort: Cohort, genes: pd.Index) -> Cohort:
    table = cohort.expression
    if cohort.scale not in UNLOGGED:
        return replace(cohort, expression=table.reindex(columns=genes))
    if (method := usual_normalisation(cohort.scale, table.shape[1])) != "none":
        # Depth is measured on all the study's genes, not only on those that it shares.
        step = STEPS[method]()
        values = step.fit_transform(table).reindex(columns=genes).to_numpy()
        values = Log2().fit_transform(values * (1e6 / step.typical_depth_))
        note = f"Values became log2(1 + value per million), with depths by {method}."
    else:
        values = table.reindex(columns=genes).to_numpy()
        offset = log_offset(values) if cohort.scale == "linear" else 1.0
        values = Log2(offset).fit_transform(values)
        unscaled = ", with too few genes to measure depth" * (cohort.scale == "counts")
        note = f"Values became log2({offset:.3g} + value){unscaled}."
    table = pd.DataFrame(values, table.index, genes, copy=False)
    return replace(cohort, expression=table, scale="log").noting(note)


def common_scale(inputs: list[Input]) -> Scale | None:
    """The scale of all the inputs, if they have the same."""
    scales = {i.cohort.scale for i in inputs}
    return scales.pop() if len(scales) == 1 else None


def discordant(inputs: list[Input]) -> list[str]:
    """The logged inputs whose genes' levels are in another order than those of the first."""
    means: Floats = np.column_stack([gene_means(i.cohort.expression.to_numpy()) for i in inputs])
    if len(means) < FEWEST_GENES_TO_NORMALISE or common_scale(inputs) == "zscore":
        return []
    agreement = pd.DataFrame(means).corr(method="spearman")[0]
    return [i.name for i, r in zip(inputs, agreement, strict=True) if r < _LEAST_AGREEMENT]
