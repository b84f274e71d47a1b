"""The result of ``predict``."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortwise.analyses.result import Result
from cohortwise.io.context import counted
from cohortwise.model.chain import Chain
from cohortwise.options.predict import PredictOptions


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
        calls = ", ".join(f"{n} {name}" for name, n in self.calls.value_counts().items())
        lines = [
            f"Scored {counted(len(table), 'sample')}: {calls}.",
            f"The data hold {n_genes - len(self.absent_genes):,} of the model's {n_genes:,} genes"
            + (
                f", which carry {self.signal_kept:.0%} of its signal." if self.absent_genes else "."
            ),
        ]
        if len(unusual := table.loc[table["unusual"], "sample"]):
            names = ", ".join(unusual[:5]) + (" and others" if len(unusual) > 5 else "")
            lines.append(
                f"{len(unusual):,} unlike the training data, whose scores are doubtful: {names}."
            )
        return lines
