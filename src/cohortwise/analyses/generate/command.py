"""``generate``: make synthetic samples, and measure how real such samples are."""

from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.analyses.duration import announce_generators
from cohortwise.analyses.generate.inputs import Inputs
from cohortwise.analyses.generate.result import Generation
from cohortwise.analyses.generate.settings import Setting, make_blueprints
from cohortwise.analyses.generate.study import run_study
from cohortwise.analyses.loading import load
from cohortwise.analyses.selection import find_category
from cohortwise.analyses.synthetic_rows import ID_PREFIX, MARK
from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.generators.base import apportion
from cohortwise.io.extras import require
from cohortwise.io.limits import check_cohort
from cohortwise.model.synthesis import Synthesiser
from cohortwise.options.generate import GenerateOptions
from cohortwise.stats.fidelity.markers import dead_in_a_resample, varies
from cohortwise.validation.resources import whole_machine

_MOST_TO_LEAVE_OUT = 10


def generate(cohort: Any, label: str | None = None, **given: Any) -> Generation:
    """Fit a generator on all the samples and draw from it; score refits on part of them.

    Parameters
    ----------
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes.
    label
        The column of the sample sheet that holds the classes, if there are any.
    given
        Any option of ``cohortwise generate``, with underscores for hyphens. ``test`` and
        ``synthetic`` also take cohorts, and ``transfer`` a cohort or a fitted generator.
    """
    cohort, options = load(cohort, GenerateOptions, {"label": label, **given})
    inputs = Inputs.select(cohort, options)
    if options.umap:
        require("umap", "umap")
    makers: Any
    made, generator, failed = None, None, dict[Setting, str]()
    sizes = np.bincount(inputs.real.labels)
    released = np.zeros(len(sizes))
    if options.synthetic is None:
        counts = _class_counts(inputs, options)
        released[list(counts)] = list(counts.values()) / sizes[list(counts)]
        makers, failed = make_blueprints(inputs, options)
        first = next(iter(makers.values()))
        announce_generators([(first, len(inputs.real.labels))], options.jobs)
        with progress.task("Fitting the generator"), whole_machine((makers, inputs.real), options):
            fitted = Synthesiser(first, inputs.real, options.seed)
            made, generator = _draw_cohort(inputs, fitted, counts, options), fitted.generator
    else:
        elsewhere = inputs.made_elsewhere(options.synthetic, options.synthetic_samples)
        makers = {Setting("elsewhere"): elsewhere}
    study = run_study(inputs, makers, failed, released, options) if options.fidelity else None
    return Generation(
        notes=tuple(inputs.log.notes),
        options=options,
        inputs=inputs.log.inputs,
        cohort=made,
        generator=generator,
        class_sizes=dict(zip(inputs.classes, sizes.tolist(), strict=True)),
        fidelity=study.means() if study else pd.DataFrame(),
        runs=study.runs if study else pd.DataFrame(),
        gains=study.gains() if study else pd.DataFrame(),
        failures=study.failures if study else pd.DataFrame(),
        losses=_losses(generator),
        pictures=study.pictures if study else {},
    )


def _class_counts(inputs: Inputs, options: GenerateOptions) -> dict[int, int]:
    sizes = np.bincount(inputs.real.labels)
    if inputs.label and inputs.label.casefold() == MARK:
        raise InputError(f'"{MARK}" is the column that marks the new samples. Rename the label.')
    if (n_alone := (sizes < 2).sum()) > _MOST_TO_LEAVE_OUT:
        raise InputError(
            f'"{inputs.label}" has {len(sizes)} different values, {n_alone} of them in one sample. '
            "Name a column of classes, or none."
        )
    if sizes.min() < 2:
        name = inputs.classes[sizes.argmin()]
        remedy = f' Leave "{name}" out with --where "{inputs.label}!={name}".'
        raise InputError(
            "A generator needs 2 samples of each class, and there is 1."
            + (remedy if inputs.label else "")
        )
    if options.class_counts:
        counts = {
            inputs.classes.index(find_category(name, inputs.classes, "--class-counts")): count
            for name, count in options.class_counts.items()
        }
    else:
        shares = np.ones_like(sizes) if options.balance else sizes
        counts = dict(enumerate(apportion(options.n or sizes.sum(), shares).tolist()))
    check_cohort(sum(counts.values()), len(inputs.genes))
    return counts


def _draw_cohort(
    inputs: Inputs, fitted: Synthesiser, counts: dict[int, int], options: GenerateOptions
) -> Cohort:
    values, labels = fitted.draw(counts, options.seed)
    digits = len(str(len(labels)))
    ids = pd.Index([f"{ID_PREFIX}{n + 1:0{digits}}" for n in range(len(labels))], name="sample")
    sheet = pd.DataFrame({MARK: True}, index=ids)
    if inputs.label:
        sheet.insert(0, inputs.label, np.array(inputs.classes)[labels])
    inputs.log.notes += fitted.notes
    _note_dead_genes(inputs.real.values[:, fitted.kept], values, inputs)
    genes = inputs.cohort.expression.columns[fitted.kept]
    return Cohort(pd.DataFrame(values, ids, genes), sheet, inputs.cohort.scale)


def _note_dead_genes(real: Floats, drawn: Floats, inputs: Inputs) -> None:
    n_dead, n_usual = (varies(real) & ~varies(drawn)).sum(), dead_in_a_resample(real, len(drawn))
    if n_dead > n_usual and len(drawn) > 1:
        inputs.log.note(
            f"{n_dead:,} genes vary in the real samples but in none of these. In a resample of as "
            f"many real ones, about {n_usual:,.0f} would not."
        )


def _losses(generator: Any) -> pd.DataFrame:
    curves = getattr(generator, "loss_curves_", [])
    names = generator.classes_ if len(curves) > 1 else ["all"] * len(curves)
    rows = [
        (name, epoch, float(loss))
        for name, curve in zip(names, curves, strict=True)
        for epoch, loss in enumerate(curve, start=1)
    ]
    return pd.DataFrame(rows, columns=["network", "epoch", "loss"])
