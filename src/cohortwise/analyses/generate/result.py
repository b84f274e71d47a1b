"""What ``generate`` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortwise.analyses.generate.study import KEYS
from cohortwise.analyses.result import Result
from cohortwise.cohort import Cohort
from cohortwise.io.csv_output import cohort_tables
from cohortwise.options.generate import GenerateOptions

GENERATOR_FILE = "generator.cohortwise"
_FEWEST_TO_JUDGE = 10
_RARE = 0.005
_COPYING, _TOO_NARROW, _TOO_WIDE = 0.9, 0.85, 1.18


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Generation(Result):
    """Synthetic samples, and how real such samples are.

    Attributes
    ----------
    cohort, generator
        The samples, and the generator that drew them on the log scale. None with ``synthetic``.
    fidelity
        For each setting and metric, the mean score of the ``synthetic`` samples and of the
        ``real`` yardstick. ``runs`` has each pilot's.
    gains
        Where an option had several values, what each changed.
    failures
        The settings of a grid that could not be scored, and why.
    losses
        The training loss of each network of ``generator``, by epoch.
    pictures
        The arrays behind the report's figures.
    """

    command = "generate"

    options: GenerateOptions
    cohort: Cohort | None
    generator: Any
    class_sizes: dict[str, int]
    fidelity: pd.DataFrame
    runs: pd.DataFrame
    gains: pd.DataFrame
    failures: pd.DataFrame
    losses: pd.DataFrame
    pictures: dict[str, Any]

    @property
    def headline(self) -> pd.DataFrame:
        """The first setting's rows of ``fidelity``, by metric. None of them, if it failed."""
        is_first = (self.fidelity[KEYS] == self.fidelity[KEYS].iloc[0]).all(axis=1)
        return self.fidelity[is_first & bool(self.pictures)].set_index("metric")

    def tables(self) -> dict[str, pd.DataFrame]:
        optional = {
            "fidelity.csv": self.fidelity,
            "fidelity_runs.csv": self.runs,
            "gains.csv": self.gains,
            "failures.csv": self.failures,
            "losses.csv": self.losses,
        }
        written = cohort_tables(self.cohort) if self.cohort else {}
        return written | {name: table for name, table in optional.items() if len(table)}

    def estimators(self) -> dict[str, Any]:
        is_wanted = self.options.save_generator and self.generator is not None
        return {GENERATOR_FILE: self.generator} if is_wanted else {}

    def findings(self) -> dict[str, Any]:
        scores = self.headline[["synthetic", "real"]].to_dict("index") if len(self.runs) else {}
        return {
            "n_real": sum(self.class_sizes.values()),
            "n_synthetic": len(self.cohort.samples) if self.cohort else None,
            "generator": self.generator.get_params() if self.generator else None,
            "fidelity": scores,
            "n_failed": len(self.failures),
        }

    def answer(self) -> list[str]:
        n_real = sum(self.class_sizes.values())
        lines = [f"Scored synthetic samples that were made elsewhere from {n_real:,} real ones."]
        if self.cohort:
            n_made, n_genes = self.cohort.expression.shape
            lines = [
                f"Made {n_made:,} synthetic samples of {n_genes:,} genes from {n_real:,} real "
                f"ones, with {self.options.model[0]}."
            ]
        lines += self._verdicts() if self.pictures else ["How real they are was not measured."]
        if len(self.failures):
            first = self.failures.iloc[0]
            lines.append(
                f"{len(self.failures):,} of the grid's cells failed and have no scores, the first "
                f"with {first['model']}: {first['reason']}"
            )
        if thin := [name for name, size in self.class_sizes.items() if size < _FEWEST_TO_JUDGE]:
            which = f" of {', '.join(thin[:5])}" if self.options.label else ""
            lines.append(
                f"Those{which} rest on under {_FEWEST_TO_JUDGE} real samples, and show little but "
                "the quirks of these."
            )
        if self.pictures and getattr(self.generator, "space", None) == "copula":
            lines.append(
                "The network models only the leading components and a copula does the rest, so "
                "these scores say little about the network."
            )
        return [
            *lines,
            "They are not anonymous, and they are not new patients: do not test or count them "
            "as such.",
        ]

    def _verdicts(self) -> list[str]:
        ours, real = self.headline["synthetic"], self.headline["real"]
        n_pilot, n_unseen = self.pictures["sizes"]
        if n_unseen < _FEWEST_TO_JUDGE:
            return [f"{n_unseen} unseen samples are too few to judge how real they are."]
        lines = [
            f"Such samples, made from {n_pilot:,} real ones, can be told from {n_unseen:,} other "
            f"real ones with an AUC of {ours['detection_auc']:.2f}; real against real gives "
            f"{real['detection_auc']:.2f}, and 1 means always."
        ]
        if not _TOO_NARROW <= (spread := ours.get("spread", 1)) <= _TOO_WIDE:
            lines.append(f"Their genes vary {spread:.2f} times as much as real ones.")
        if (copied := ours["copied_share"]) > max(2 * real["copied_share"], _RARE):
            lines.append(f"{copied:.1%} of them are near copies of a training sample.")
        if ours.get("pilot_distance", 1) < _COPYING:
            lines.append("They lie closer to the training samples than new patients do.")
        return [
            *lines,
            "Given a patient's profile, they show whether it was trained on with an AUC of "
            f"{ours['membership_auc']:.2f}; for unrelated samples that is "
            f"{real['membership_auc']:.2f}.",
        ]
