"""``train`` with ``--time`` and ``--event``: the model that ``survival`` scores, on everyone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortwise import progress
from cohortwise.analyses.duration import announce, recipe_seconds
from cohortwise.analyses.prediction import USE_WITH_PREDICT
from cohortwise.analyses.result import Result
from cohortwise.analyses.survival.follow_up import FollowUp, follow_up
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.model.risk.fitting import RiskFit
from cohortwise.model.risk.recipe import RiskRecipe, Sources, make_risk_recipes
from cohortwise.model.risk.trained import RiskModel
from cohortwise.model.storage import MODEL_FILE
from cohortwise.options.survival import RiskOptions
from cohortwise.stats.survival.outcomes import UNKNOWN
from cohortwise.validation.resources import whole_machine


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RiskTraining(Result):
    """A trained risk model. It carries no score: the patients that it learnt from cannot give one.

    Attributes
    ----------
    genes
        The genes that it uses, best first, with the mean prepared value in the half of the
        patients that it scores lower and in the half that it scores higher.
    """

    command = "train"

    options: RiskOptions
    model: RiskModel
    genes: pd.DataFrame
    n_patients: int
    n_events: int

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"model_genes.csv": self.genes}

    def estimators(self) -> dict[str, Any]:
        return {MODEL_FILE: self.model}

    def findings(self) -> dict[str, Any]:
        return {
            "configuration": self.model.about["configuration"],
            "horizon": self.model.horizon,
            "cut": self.model.calibration.cut,
            "n_patients": self.n_patients,
            "n_events": self.n_events,
        }

    def answer(self) -> list[str]:
        about = self.model.about
        return [
            f'Trained {about["configuration"]} to foretell "{about["label"]}" by time '
            f"{self.model.horizon:g}, from {self.n_patients:,} patients "
            f"with {self.n_events:,} events.",
            "Run survival with the same options to learn how well it predicts.",
            USE_WITH_PREDICT,
        ]


def train_risk(cohort: Cohort, options: RiskOptions) -> RiskTraining:
    """Fit one risk model on all patients."""
    if len(options.model) > 1 or len(options.augment) > 1:
        raise InputError("train saves one risk model. Give one --model, and at most one --augment.")
    data = follow_up(cohort, options, list(options.covariates))
    outcomes, genes = data.patients.outcomes, list(cohort.expression)
    recipe = make_risk_recipes(options, cohort.scale, len(genes), data.horizon)[0]
    announce_training(data, [recipe], [len(outcomes)], options)
    with progress.task("Training"), whole_machine((recipe, data.patients), options):
        fit = RiskFit(recipe, data.patients, options.seed)
        [learnt] = fit.learn(outcomes, [Sources(options.covariates)])
        mapping = cohort.provenance.get("gene_mapping", {})
        model = RiskModel.from_fit(
            fit, learnt, genes, name=recipe.name, label=data.endpoint, gene_mapping=mapping
        )
    table = {"gene": model.genes, "rank": np.arange(len(model.genes)) + 1}
    table |= {"mean_low_risk": model.centroids[0], "mean_high_risk": model.centroids[1]}
    return RiskTraining(
        notes=(*data.cohort.notes, *model.preparation.notes),
        options=options,
        inputs=cohort.provenance.get("inputs", {}),
        model=model,
        genes=pd.DataFrame(table),
        n_patients=len(outcomes),
        n_events=int(outcomes.event.sum()),
    )


def announce_training(
    data: FollowUp, recipes: list[RiskRecipe], sizes: list[int], options: RiskOptions
) -> None:
    """Say how long the networks among these will train, on training sets of these sizes."""
    classed = (data.patients.outcomes.classes(data.horizon) != UNKNOWN).mean()
    sizes, n_genes = [round(classed * size) for size in sizes], data.patients.values.shape[1]
    alone = [replace(recipe.steps, arms=(recipe.arm,)) for recipe in recipes if recipe.arm]
    announce(sum(recipe_seconds(steps, sizes, n_genes, options.jobs) for steps in alone))
