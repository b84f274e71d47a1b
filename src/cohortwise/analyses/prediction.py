"""The result of ``predict``."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortwise.analyses.result import Result
from cohortwise.model.chain import Chain
from cohortwise.model.storage import MODEL_FILE
from cohortwise.options.predict import PredictOptions
from cohortwise.wording import counted, some

USE_WITH_PREDICT = f"To score new samples, give predict the results folder, or its {MODEL_FILE}."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction(Result):
    """For each sample a call and class probabilities, or a risk, group and probability.

    Attributes
    ----------
    predictions
        With each sample's ``coverage`` of the model's genes, its ``distance`` from the training
        data (1 is the limit), and ``unusual`` where either makes its score doubtful.
    absent_genes
        The model's genes that no sample has, best first.
    signal_kept
        The share of the gap between the classes' scores that is left without them.
    drivers
        On request, the genes that moved each sample's score most.
    """

    command = "predict"

    options: PredictOptions
    model: Chain
    predictions: pd.DataFrame
    absent_genes: list[str]
    signal_kept: float
    drivers: pd.DataFrame | None

    @property
    def coverage(self) -> float:
        return 1 - len(self.absent_genes) / len(self.model.positions)

    @property
    def is_of_risk(self) -> bool:
        return "risk" in self.predictions

    @property
    def calls(self) -> pd.Series:
        table = self.predictions
        return table["group"] + " risk" if self.is_of_risk else table["predicted"]

    def tables(self) -> dict[str, pd.DataFrame]:
        drivers = {} if self.drivers is None else {"drivers.csv": self.drivers}
        return {"predictions.csv": self.predictions, **drivers}

    def findings(self) -> dict[str, Any]:
        return {
            "predicted": self.calls.value_counts().to_dict(),
            "coverage": self.coverage,
            "signal_kept": self.signal_kept,
            "absent_genes": self.absent_genes,
            "n_unusual": int(self.predictions["unusual"].sum()),
        }

    def answer(self) -> list[str]:
        table, n_genes = self.predictions, len(self.model.positions)
        lines = [
            f"Scored {counted(len(table), 'sample')}: {_tally(self.calls)}.",
            f"The data hold {n_genes - len(self.absent_genes):,} of the model's {n_genes:,} genes"
            + (
                f", which carry {self.signal_kept:.0%} of its signal." if self.absent_genes else "."
            ),
        ]
        if self.options.adapt and not (self.is_of_risk or self.options.prevalence):
            lines.append(self._about_adapting())
        if len(unusual := table.loc[table["unusual"], "sample"]):
            lines.append(
                f"{len(unusual):,} unlike the training data, whose scores are doubtful: "
                f"{some(unusual, 5)}."
            )
        return lines

    def _about_adapting(self) -> str:
        frozen = self.predictions.get("predicted_unadapted")
        remedy = "give the expected share of the positive class with --prevalence"
        if frozen is not None:
            remedy += f", or go by the calls without adapting ({_tally(frozen)})"
        return (
            "These calls hold only if a batch has several classes: adapting splits a batch of one "
            f"class, and cannot tell that it did. If that may be so, {remedy}."
        )


def _tally(calls: pd.Series) -> str:
    return ", ".join(f"{n} {name}" for name, n in calls.value_counts().items())
