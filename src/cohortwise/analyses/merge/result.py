"""What ``merge`` returns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.analyses.merge.confounding import Confounding
from cohortwise.analyses.quality import describe_samples
from cohortwise.analyses.result import Result
from cohortwise.arrays import Floats
from cohortwise.cohort import Cohort
from cohortwise.io.csv_output import cohort_tables
from cohortwise.io.merge_record import FITTED
from cohortwise.options.merge import MergeOptions
from cohortwise.stats.batch_moments import batch_moments, batch_share
from cohortwise.stats.overview import GENES_USED
from cohortwise.wording import counted, some

CORRECTIONS = {
    "none": "The studies' differences were not corrected",
    "standardise": "Each gene was standardised within each study",
    "rescale": "Each gene's 2.5th and 97.5th percentiles were set to -1 and +1 within each study",
    "ranks": "Values were replaced by their ranks within each sample",
    "combat": "The studies' differences were corrected by ComBat",
}


@dataclass(frozen=True, eq=False)
class View:
    """The samples at one stage.

    Attributes
    ----------
    samples
        Each sample's principal components and any faults.
    shares
        The share of the variance in each component.
    study_share
        The share of a gene's variance that lies between the batches' means, averaged over genes.
    """

    samples: pd.DataFrame
    shares: Floats
    study_share: float


def views(before: Cohort, after: Cohort, batches: pd.Series) -> list[View]:
    """Both stages through the same genes: after standardising, none varies more than another."""
    codes = pd.factorize(batches)[0]
    within = batch_moments(before.expression.to_numpy(), codes).squares.sum(axis=0)
    genes = np.argsort(-within, kind="stable")[:GENES_USED]
    return [
        View(
            *describe_samples(replace(cohort, expression=cohort.expression.iloc[:, genes])),
            batch_share(cohort.expression.to_numpy(), codes),
        )
        for cohort in (before, after)
    ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Merge(Result):
    """A merged cohort, and what merging did to it.

    Attributes
    ----------
    cohort
        Its sheet has a ``study`` column, and columns ``merge_...`` that record the correction.
    studies
        Each study's samples and genes; ``genes_cost`` is how many more would be kept without it,
        and ``input_cost`` the same for the whole input that it came in.
    genes
        Every gene of any study: whether it was kept and corrected, and which studies lack it.
    repeats
        Pairs of samples in two studies that may be one, with the evidence and the action taken.
    batches
        The batch in which each sample was corrected.
    confounding
        The label beside the batches, if there is a label.
    before, after
        The samples on a common log scale, and after the correction.
    """

    command = "merge"

    options: MergeOptions
    cohort: Cohort
    studies: pd.DataFrame
    genes: pd.DataFrame
    repeats: pd.DataFrame
    batches: pd.Series
    confounding: Confounding | None
    before: View
    after: View

    def answer(self) -> list[str]:
        n_samples, n_genes = self.cohort.expression.shape
        n_studies = np.count_nonzero(self.studies["samples"])
        studies = f"{n_studies} studies" if n_studies > 1 else f"{self.batches.nunique()} batches"
        lines = [
            f"Merged {studies}: {counted(n_samples, 'sample')} and {counted(n_genes, 'gene')}. "
            f"{CORRECTIONS[self.options.correct]}.",
            self.cost_finding(),
            self.repeats_finding() if len(self.repeats) else "",
            *self.confounding_findings(),
        ]
        if self.options.correct == "combat" and (left := n_genes - self.genes["corrected"].sum()):
            lines.append(f"ComBat could not correct {left:,} of the genes; see the notes.")
        if kept := some(f'"{name}"' for name in self.options.covariates):
            lines.append(
                f"ComBat was told each sample's {kept}, so this cohort cannot be used to predict "
                "that. For prediction, merge without --covariates and give --study study."
            )
        else:
            lines.append("Give --study study to later commands, to test on studies held out.")
        return [line for line in lines if line]

    def cost_finding(self) -> str:
        """Which study cost the most genes."""
        costs = pd.concat(
            [self.studies["genes_cost"], self.studies.set_index("input")["input_cost"]]
        )
        n_lost = (~self.genes["kept"]).sum()
        if not n_lost:
            return "No gene was lost."
        lost = f"{n_lost:,} of the {len(self.genes):,} genes in any study were left out"
        if len(self.studies) < 3:
            return f"{lost}."
        if not costs.any():
            return f"{lost}; leaving out one study would bring none back."
        return f"{lost}; without {costs.idxmax()}, {costs.max():,} more would be kept."

    def repeats_finding(self) -> str:
        """What became of the samples found in two studies."""
        n_tied = (self.repeats["action"] != "twin dropped").sum()
        parts = []
        if n_dropped := self.studies["samples_dropped"].sum():
            parts.append(f"Dropped {counted(n_dropped, 'sample')} that another study also has.")
        if n_tied:
            parts.append(
                f"Kept {counted(n_tied, 'pair')} that may be one sample, each in one fold."
            )
        return " ".join(parts) or "No sample was found in two studies."

    def confounding_findings(self) -> list[str]:
        """How far the study gives the class away, and what follows from that."""
        if (found := self.confounding) is None:
            return []
        unit = found.table.index.name
        if found.is_complete:
            return [
                f'"{found.label}" is completely confounded with the {unit}: no score on this '
                "cohort can tell the class from the study."
            ]
        lines = []
        if auc := found.scores.get("auc"):
            lines.append(
                f'The {unit} alone predicts "{found.label}" with an AUC of {auc.estimate:.2f} '
                f"({auc.low:.2f} to {auc.high:.2f}); chance is 0.50."
            )
        if alike := found.one_class_batches:
            erased = ", so the correction removes that class's signal there"
            erases = self.options.correct in FITTED and not self.options.covariates
            names = some(f'"{name}"' for name in alike)
            lines.append(f"There is only one class in {unit} {names}{erased * erases}.")
        if lone := found.lone_classes():
            lines.append(
                f"Only one {unit} has the class {some(lone)}. If the others have another word "
                "for it, make the sheets agree."
            )
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        stages = {"before": self.before.samples, "after": self.after.samples}
        components = [v.filter(["PC1", "PC2"]).add_suffix(f"_{when}") for when, v in stages.items()]
        tables = cohort_tables(self.cohort) | {
            "studies.csv": self.studies,
            "genes.csv": self.genes,
            "repeats.csv": self.repeats,
            "components.csv": pd.concat([self.batches, *components], axis=1),
        }
        if self.confounding:
            tables["class_by_study.csv"] = self.confounding.table
        return tables

    def findings(self) -> dict[str, Any]:
        scores = self.confounding.scores if self.confounding else {}
        return {
            "n_samples": len(self.cohort.samples),
            "n_genes": self.cohort.expression.shape[1],
            "scale": self.cohort.scale,
            "correction": self.options.correct,
            "cannot_be_predicted": self.options.covariates,
            "studies": self.studies.to_dict("index"),
            "repeats": self.repeats.to_dict("records"),
            "study_share_of_variance": {
                "before": self.before.study_share,
                "after": self.after.study_share,
            },
            "study_alone": {
                metric + suffix: value
                for metric, interval in scores.items()
                for suffix, value in zip(("", "_low", "_high"), interval, strict=True)
            },
        }
