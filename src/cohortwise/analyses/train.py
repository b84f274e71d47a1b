"""``train``: fit the pipeline that ``evaluate`` scores, on all the samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.analyses.confounding import confounding_notes
from cohortwise.analyses.feasibility import check_feasible
from cohortwise.analyses.loading import CommandOptions, load
from cohortwise.analyses.prediction import USE_WITH_PREDICT
from cohortwise.analyses.result import Result
from cohortwise.analyses.selection import make_task
from cohortwise.analyses.setup import Setup
from cohortwise.analyses.survival.training import RiskTraining, train_risk
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.model.failures import failure_notes
from cohortwise.model.recipe import make_recipe
from cohortwise.model.storage import MODEL_FILE
from cohortwise.model.trained import Model
from cohortwise.model.transfer import best_fit
from cohortwise.options.base import Options, flag, with_files
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.options.pipeline import TrainOptions
from cohortwise.options.survival import RiskOptions, SurvivalOptions
from cohortwise.validation.resources import whole_machine


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Training(Result):
    """A trained model. It carries no score: the samples that it learnt from cannot give one.

    Attributes
    ----------
    model
        For :func:`cohortwise.predict` and :func:`cohortwise.save`.
    genes
        The genes that it uses, best first, with each class's mean prepared value.
    """

    command = "train"

    options: TrainOptions
    setup: Setup
    model: Model
    genes: pd.DataFrame

    @property
    def threshold(self) -> float | None:
        """The probability above which the positive class of two is called."""
        positive = self.model.positive
        return None if positive is None else self.model.calibration.threshold(positive)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"model_genes.csv": self.genes}

    def estimators(self) -> dict[str, Any]:
        return {MODEL_FILE: self.model}

    def findings(self) -> dict[str, Any]:
        configuration = self.model.about["configuration"]
        return {
            "configuration": configuration,
            "threshold": self.threshold,
            **self.setup.findings(),
        }

    def answer(self) -> list[str]:
        lines = [
            f'Trained {self.model.about["configuration"]} to predict "{self.setup.label}", '
            f"from {self.setup.n_samples} samples."
        ]
        if self.setup.n_studies > 1:
            lines.append(f"Across studies it reads {self.setup.recipe.representation}.")
        if self.threshold is not None:
            lines.append(
                f'It calls "{self.setup.positive}" above a probability of {self.threshold:.2f}.'
            )
        validate = "Run evaluate with the same options to learn how well it predicts."
        return [*lines, validate, USE_WITH_PREDICT]


def train(cohort: Any, label: str | None = None, **given: Any) -> Training | RiskTraining:
    """Fit the pipeline on all labelled samples.

    It takes the sample and model options of :func:`cohortwise.evaluate`. Given several
    classifiers, gene counts or generators, it chooses one by cross-validation. With ``time`` and
    ``event`` in place of a label, it takes those of :func:`cohortwise.survival` and fits a risk
    model.
    """
    given = with_files({"label": label, **given})
    if given.keys() & {"time", "event"}:
        if "label" in given:
            raise InputError(
                "Give --label for a classifier, or --time and --event for a risk model."
            )
        return train_risk(*_loaded(cohort, RiskOptions, SurvivalOptions, given))
    cohort, options = _loaded(cohort, TrainOptions, EvaluateOptions, given)
    task = make_task(cohort, options, options.covariates)
    recipe = make_recipe(options, cohort.scale, task.samples.values.shape[1])
    notes = check_feasible(task, recipe, [np.arange(len(task.samples.labels))])
    notes += confounding_notes(task, recipe, options.study)
    with progress.task("Training"), whole_machine((recipe, task.samples), options):
        fit = best_fit(recipe, recipe.candidates, task.samples, options.seed)
        model = Model.from_fit(
            fit,
            list(cohort.expression),
            task.classes,
            label=options.label,
            gene_mapping=cohort.provenance.get("gene_mapping", {}),
        )
    notes += failure_notes(dict(sorted(fit.failures.items(), key=str)), "Failed, and not chosen")
    means = {f"mean_{name}": row for name, row in zip(model.classes, model.centroids, strict=True)}
    return Training(
        notes=(*task.cohort.notes, *notes, *model.preparation.notes),
        options=options,
        inputs=cohort.provenance.get("inputs", {}),
        setup=Setup.of(task, fit.recipe),
        model=model,
        genes=pd.DataFrame({"gene": model.genes, "rank": np.arange(len(model.genes)) + 1, **means}),
    )


def _loaded(
    source: Any, own: type[CommandOptions], validating: type[Options], given: dict[str, Any]
) -> tuple[Cohort, CommandOptions]:
    """One file of options may serve both ``train`` and the command that validates its model."""
    unused = sorted(set(given) & set(validating.model_fields) - set(own.model_fields))
    cohort, options = load(source, own, {k: v for k, v in given.items() if k not in unused})
    note = f"train does not validate, so it does not use {', '.join(map(flag, unused))}."
    return cohort.noting(note) if unused else cohort, options
