"""``predict``: apply a trained model to new samples, each on its own."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.external import check_coverage, comparable, onto_scale
from cohortwise.analyses.loading import parse
from cohortwise.analyses.prediction import Prediction
from cohortwise.analyses.selection import apply_where, clinical_sheet
from cohortwise.arrays import Floats, Integers, Mask
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.io.context import checksum
from cohortwise.io.identifiers import match_genes
from cohortwise.io.reading import read
from cohortwise.io.scale import SCALE_NOTE, may_be_ratios
from cohortwise.model import storage
from cohortwise.model.adaptation import SMALLEST_BATCH
from cohortwise.model.calibration import Calibration
from cohortwise.model.chain import Chain
from cohortwise.model.explanation import contributions
from cohortwise.model.trained import Model
from cohortwise.options.predict import PredictOptions
from cohortwise.options.reading import UNLOGGED, Scale
from cohortwise.stats.metrics import stated_prior
from cohortwise.stats.survival.outcomes import HIGH

_AS_IN_TRAINING = f"{SCALE_NOTE}linear values, as in training: so few samples do not show a scale."


def predict(model: Any, cohort: Any, **given: Any) -> Prediction:
    """Score samples. Unless ``adapt`` is given, one gets the same answer alone as in company.

    Parameters
    ----------
    model
        What :func:`cohortwise.train` returned, its ``model``, or a saved file.
    cohort
        A :class:`Cohort`, or anything that :func:`cohortwise.read` takes, with values of the kind
        that the model was trained on. Genes are matched by name.
    given
        Any option of ``cohortwise predict``.
    """
    model, inputs = _open(model)
    options, reading = parse(PredictOptions, given)
    if options.study and not options.adapt:
        raise InputError("--study goes with --adapt.")
    if options.prevalence and getattr(model, "positive", None) is None:
        raise InputError("--prevalence needs a model of two classes.")
    reading["sheet_columns"] += list(model.coding.levels)
    cohort = read(cohort, known_genes=model.input_genes, **reading)
    cohort = apply_where(cohort, options.where)
    scale = cohort.scale
    if model.scale == "linear" and may_be_ratios(cohort):
        notes = [note for note in cohort.notes if not note.startswith(SCALE_NOTE)]
        cohort = replace(cohort, scale="linear", notes=(*notes, _AS_IN_TRAINING))
    _check_scale(model, cohort.scale, options.adapt)
    cohort = onto_scale(cohort, model.scale)
    cohort = match_genes(cohort, model.input_genes, model.about.get("gene_mapping", {}))
    values = cohort.expression.to_numpy(dtype=float)
    measured = np.isfinite(values[:, model.positions])
    in_file = measured.any(axis=0)
    signal_kept = _check_genes(model, in_file, options.min_coverage)
    if model.scale in UNLOGGED:
        measured &= (np.nansum(values, axis=1) > 0)[:, None]

    numeric = {name: known is None for name, known in model.coding.levels.items()}
    sheet = clinical_sheet(cohort, numeric)
    selected, clinical = model.select(values), model.coding.transform(sheet)
    frozen = {}
    if options.adapt:
        if isinstance(model, Model) and comparable(scale, model.scale):
            frozen = {"predicted_unadapted": _calls(model, selected, clinical)[0]["predicted"]}
        selected, notes = _adapted(model, selected, cohort, options)
        cohort = cohort.noting(*notes)
    if isinstance(model, Model):
        model = replace(model, calibration=_calibration(model, options))
        answers, called = _calls(model, selected, clinical)
    else:
        answers, called = model.risks(selected, clinical).columns(), np.full(len(selected), HIGH)
    coverage, distance = measured.mean(axis=1), model.familiarity.distances(selected, measured)
    # Scales that can look alike, such as logs and z-scores, are told apart by the values.
    if scale != model.scale and not (options.adapt or model.takes_ranks) and (distance > 1).all():
        raise _other_scale(model, scale)
    patterns, pattern_of = np.unique(measured, axis=0, return_inverse=True)
    own_signal = np.array([model.signal_kept(pattern) for pattern in patterns])[pattern_of]
    predictions = pd.DataFrame(
        {
            "sample": cohort.samples.index,
            **answers,
            **frozen,
            "coverage": coverage,
            "signal_kept": own_signal,
            "distance": distance,
            "unusual": ~(distance <= 1) | (np.minimum(coverage, own_signal) < options.min_coverage),
        }
    )
    drivers = None
    if options.explain:
        drivers = _drivers(model, selected, called, options.explain)
        drivers = predictions.filter(["sample", "predicted", "group"]).join(drivers, how="right")
    return Prediction(
        notes=(*cohort.notes, *model.coding.unknowns(sheet)),
        options=options,
        inputs=inputs | cohort.provenance.get("inputs", {}),
        model=model,
        predictions=predictions,
        absent_genes=[gene for gene, has in zip(model.genes, in_file, strict=True) if not has],
        signal_kept=signal_kept,
        drivers=None if drivers is None else drivers.reset_index(drop=True),
    )


def _open(given: Any) -> tuple[Any, dict[str, str]]:
    """The model, and the checksum of its file if it came from one."""
    inputs = {}
    if isinstance(given, str | PathLike):
        file = storage.locate(given)
        given = storage.load(file)
        inputs = {str(file.resolve()): checksum(file)}
    model = getattr(given, "model", given)
    if not isinstance(model, Chain):
        raise InputError(f"predict takes a model from train first, not a {type(model).__name__}.")
    return model, inputs


def _check_scale(model: Chain, scale: Scale, adapt: bool) -> None:
    by_ranks = model.takes_ranks and scale != "zscore"
    if not (comparable(scale, model.scale) or by_ranks or adapt):
        raise _other_scale(model, scale)


def _other_scale(model: Chain, scale: Scale) -> InputError:
    return InputError(
        f"The model learnt from the {model.scale} scale, and the new values are {scale}. For "
        "a batch from another platform, give --adapt; for single samples, train with "
        f"--normalise ranks. If the values are in fact alike, give --scale {model.scale}."
    )


def _adapted(
    model: Chain, selected: Floats, cohort: Cohort, options: PredictOptions
) -> tuple[Floats, list[str]]:
    """Each batch moved onto the training data, and a note of what it was taken to hold."""
    study = options.study
    batches = cohort.categories(study).fillna("") if study else pd.Series("", range(len(selected)))
    moved, notes = selected.copy(), []
    for batch in batches.unique():
        own, name = (batches == batch).to_numpy(), f'Batch "{batch}"' if study else "The batch"
        if own.sum() < SMALLEST_BATCH:
            raise InputError(
                f"{name} has {own.sum()} samples, and --adapt needs {SMALLEST_BATCH} to tell its "
                "offset from its patients. Score them without --adapt."
            )
        if not isinstance(model, Model):
            moved[own] = model.familiarity.matched(selected[own])
            notes.append(
                f"{name} was given the training patients' mean and spread in each gene. That "
                "assumes a like mix of patients: were all of them ill, they would come out average."
            )
            continue
        stated = _stated_prior(model, options)
        moved[own], shares = model.adapter.adapt(selected[own], model.head, stated)
        largest = np.argsort(-shares)[:5]
        held = ", ".join(f"{shares[code]:.0%} {model.classes[code]}" for code in largest)
        notes.append(f"{name} was adapted as holding about {held}.")
    return moved, notes


def _check_genes(model: Chain, in_file: Mask, least: float) -> float:
    check_coverage(in_file, model.genes, least)
    signal_kept = model.signal_kept(in_file)
    if signal_kept < least:
        absent = ", ".join(np.array(model.genes)[~in_file][:5])
        raise InputError(
            f"The new data lack genes that the model leans on, such as {absent}. The rest carry "
            f"{signal_kept:.0%} of its signal, and --min-coverage asks for {least:.0%}. "
            "Train with --shared-with NEW_FILE, on the genes that both data sets have."
        )
    return signal_kept


def _calibration(model: Model, options: PredictOptions) -> Calibration:
    calibration = model.adapted_calibration if options.adapt else model.calibration
    prior = _stated_prior(model, options)
    return calibration if prior is None else replace(calibration, prior=prior)


def _stated_prior(model: Model, options: PredictOptions) -> Floats | None:
    if options.prevalence is None or model.positive is None:
        return None
    return stated_prior(options.prevalence, model.positive)


def _calls(model: Model, selected: Floats, clinical: Floats) -> tuple[dict[str, Any], Integers]:
    probabilities, called = model.calibration.decide(model.scores(selected), clinical)
    columns = {f"p_{name}": probabilities[:, code] for code, name in enumerate(model.classes)}
    return {"predicted": np.array(model.classes, dtype=object)[called], **columns}, called


def _drivers(model: Chain, selected: Floats, called: Integers, count: int) -> pd.DataFrame:
    """The strongest contributions for or against each call, indexed by the sample's position."""
    effects = contributions(model, selected, called)
    strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
    rows, genes = np.repeat(np.arange(len(selected)), strongest.shape[1]), strongest.ravel()
    familiar = model.familiarity
    return pd.DataFrame(
        {
            "gene": np.array(model.genes, dtype=object)[genes],
            "contribution": effects[rows, genes],
            "z_score": (selected[rows, genes] - familiar.centre[genes]) / familiar.spread[genes],
        },
        index=rows,
    )
