"""``merge``: join studies on their shared genes, and remove what sets the studies apart."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.loading import parse
from cohortwise.analyses.merge.confounding import Confounding, class_by_batch, measure_confounding
from cohortwise.analyses.merge.correction import correct, find_batches, with_record
from cohortwise.analyses.merge.genes import choose_genes, name_genes_alike
from cohortwise.analyses.merge.inputs import STUDY, Input, read_inputs
from cohortwise.analyses.merge.joining import join
from cohortwise.analyses.merge.result import Merge, views
from cohortwise.analyses.merge.scales import common_scale, discordant, on_log_scale
from cohortwise.analyses.patients import find_patients
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.merge_record import FITTED
from cohortwise.io.scale import DESCRIPTIONS
from cohortwise.options.merge import MergeOptions
from cohortwise.wording import counted, some

# Far finer than any measurement, and half as long to write as all the digits.
_DECIMALS = 8


def merge(*cohorts: Any, **given: Any) -> Merge:
    """Join studies from any platforms into one cohort with a ``study`` column.

    Parameters
    ----------
    cohorts
        Each a :class:`Cohort` or anything that :func:`cohortwise.read` takes. They may also come
        as one list, or as one dictionary by study name.
    given
        Any option of ``cohortwise merge``. ``samples``, and options for reading such as ``scale``
        and ``gene_map``, take one value for all the inputs or a list with one for each.

    Returns
    -------
    Merge
        Its ``cohort`` goes into any other command.
    """
    options, reading = parse(MergeOptions, given)
    everything = read_inputs(cohorts, reading, options)
    inputs = name_genes_alike([i for i in everything if len(i.cohort.samples)])
    genes, costs = choose_genes(inputs, options.max_missing)
    shared = genes.index[genes["kept"]].rename(None)
    logged = on_log_scale(inputs, shared)
    joined = join(logged, options)
    batches = find_batches(joined.cohort, joined.sources, options.batch)
    if batches.nunique() < 2:
        raise InputError(
            f"All the samples are of one study, {batches.iloc[0]}"
            + ", once the repeated ones are dropped" * (not joined.kept.all())
            + ". Give another input, or name the column of studies with --study."
        )
    confounding = None
    if joined.label:
        confounding = measure_confounding(
            joined.cohort.categories(joined.label), batches, options.seed
        )
        _refuse_complete(confounding, options)

    cohort, passed_over = correct(joined.cohort, batches, options)
    before, after = views(joined.cohort, cohort, batches)
    if options.correct == "none" and (scale := common_scale(inputs)):
        # Left as they came, counts can still be normalised inside each training fold.
        values = pd.concat([i.cohort.expression.reindex(columns=shared) for i in inputs])
        cohort = replace(
            cohort, expression=values[joined.kept].set_axis(batches.index), scale=scale
        )
        reported = inputs
    else:
        cohort, reported = replace(cohort, expression=cohort.expression.round(_DECIMALS)), logged
    reported = [*reported, *(i for i in everything if not len(i.cohort.samples))]
    files = {k: v for i in everything for k, v in i.cohort.provenance.get("inputs", {}).items()}
    notes = (
        *(f"{i.name}: {note}" for i in reported for note in i.cohort.notes),
        *cohort.notes,
        *_cautions(cohort, logged, batches, options),
    )
    genes["corrected"] = genes.index.isin(shared[~passed_over]) & (options.correct != "none")
    return Merge(
        notes=notes,
        options=options,
        inputs=files,
        cohort=with_record(replace(cohort, notes=notes, provenance={"inputs": files}), options),
        studies=_studies(inputs, cohort, costs),
        genes=genes,
        repeats=joined.repeats,
        batches=batches,
        confounding=confounding,
        before=before,
        after=after,
    )


def _refuse_complete(confounding: Confounding, options: MergeOptions) -> None:
    if confounding.is_complete and options.correct in FITTED:
        raise InputError(
            f'"{confounding.label}" is completely confounded with the '
            f"{confounding.table.index.name}:\n{class_by_batch(confounding.table)}\n"
            "A correction would erase the difference between the classes, and without one a model "
            "would only recognise the study. Add a study that has several classes. To join the "
            "tables all the same, give --correct none."
        )


def _studies(inputs: list[Input], cohort: Cohort, costs: pd.DataFrame) -> pd.DataFrame:
    given = pd.concat(
        i.cohort.samples[[STUDY]].assign(scale=DESCRIPTIONS[i.cohort.scale]) for i in inputs
    ).groupby(STUDY, sort=False)["scale"]
    sizes = cohort.categories(STUDY).value_counts().reindex(costs.index, fill_value=0)
    return pd.DataFrame(
        {
            "scale": given.agg(lambda scales: ", ".join(scales.unique())),
            "samples": sizes,
            "samples_dropped": given.size() - sizes,
            **costs,
        },
        costs.index,
    )


def _cautions(
    cohort: Cohort, logged: list[Input], batches: pd.Series, options: MergeOptions
) -> list[str]:
    notes = []
    if batches.name != STUDY:
        parts = batches[batches != cohort.categories(STUDY)].unique()
        notes.append(f"These parts of studies count as separate batches: {some(parts, 6)}.")
    if odd := discordant(logged):
        notes.append(
            f"The genes' mean levels in {some(odd)} hardly follow those in {logged[0].name}. "
            "That is usual beside log ratios or z-scores; otherwise the ids may name different "
            "genes."
            + " Only standardise, rescale or combat makes such studies comparable."
            * (options.correct not in FITTED)
        )
    if n_missing := int(np.isnan(cohort.expression.to_numpy()).sum()):
        notes.append(
            f"Missing values stay missing ({n_missing:,}); --max-missing 0 drops their genes."
        )
    # One constant gene hides the profiles, which have been compared already.
    patients, _ = find_patients(replace(cohort, expression=cohort.expression.iloc[:, :1] * 0), None)
    spanning = cohort.categories(STUDY).groupby(patients).nunique() > 1
    if spanning.any():
        notes.append(
            f"Found in more than one study, and so kept in one fold by later commands: "
            f"{counted(spanning.sum(), 'patient')}. If the studies only number their patients "
            "alike, make the ids differ."
        )
    return notes
