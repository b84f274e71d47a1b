"""The result of ``evaluate``, and what it says in words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cohortwise.analyses.result import Result
from cohortwise.analyses.setup import Setup
from cohortwise.analyses.stress import ALL_GENES, Stress
from cohortwise.analyses.studies import FROZEN, WITHIN
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.validation.classification import ADAPTED, CLINICAL_ONLY
from cohortwise.validation.comparison import CLOSE_ENOUGH, SIGNIFICANCE
from cohortwise.wording import some, with_interval


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Result):
    """How well a label can be predicted.

    Attributes
    ----------
    headline
        Each metric, with ``_low`` and ``_high``, of the model that ``train`` would save.
    scores
        The same for every arm. The best row of many is flattered by luck; the headline is not.
    predictions, confusion, top_genes
        The headline model's held-out predictions, their tally, and the genes that it used.
    augmentation
        Each augmented arm's Brier score against no augmentation, its control and ``auto``.
    genes_enough
        The fewest genes that scored about as well as any number.
    expression_adds
        With covariates, the headline's AUC and Brier score less theirs alone.
    chosen, representations
        How many folds chose each candidate, and each way to make studies comparable.
    studies
        When studies were left out in turn: each one's scores held out, adapted, and within itself.
    stress
        On request, the scores of degraded test samples.
    failures
        Why each arm failed that did so in any fold. It is in none of the tables.
    """

    command = "evaluate"

    options: EvaluateOptions
    setup: Setup
    validation: str
    headline: dict[str, float]
    scores: pd.DataFrame
    predictions: pd.DataFrame
    confusion: pd.DataFrame
    top_genes: pd.DataFrame
    augmentation: pd.DataFrame
    genes_enough: int | None
    expression_adds: dict[str, float]
    chosen: dict[str, int]
    representations: dict[str, int]
    permutation_p: float | None
    confounding: list[str]
    corrected_in_merging: bool
    studies: pd.DataFrame | None
    stress: Stress | None
    failures: dict[str, str]

    @property
    def adapted(self) -> dict[str, float] | None:
        """The headline's metrics when each new study is first adapted as a whole batch."""
        rows = self.scores.loc[self.scores["arm"] == ADAPTED, list(self.headline)]
        return rows.iloc[0].to_dict() if len(rows) else None

    @property
    def augmentation_helps(self) -> bool:
        return bool(self.augmentation["helps"].any())

    @property
    def beats_chance(self) -> bool:
        """By the permutation test if enough were run; otherwise by the AUC's interval."""
        if self.permutation_p is not None and 1 / (self.options.permutations + 1) <= SIGNIFICANCE:
            return self.permutation_p <= SIGNIFICANCE
        return self.headline["auc_low"] > 0.5 or self._clear_studies is not None

    @property
    def _clear_studies(self) -> pd.DataFrame | None:
        """The held-out studies, if each beats chance but their mean is not shown to."""
        if self.studies is None or self.headline["auc_low"] > 0.5:
            return None
        scored = self.studies[self.studies["tested"] == FROZEN].dropna(subset="auc")
        return scored if scored["auc_low"].min() > 0.5 else None

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "scores.csv": self.scores,
            "predictions.csv": self.predictions,
            "confusion.csv": self.confusion,
            "top_genes.csv": self.top_genes,
            "augmentation.csv": self.augmentation,
            "studies.csv": self.studies,
            "stress.csv": self.stress and self.stress.scores,
        }
        return {name: table for name, table in tables.items() if table is not None}

    def findings(self) -> dict[str, Any]:
        return {
            "headline": self.headline,
            "adapted": self.adapted,
            "beats_chance": self.beats_chance,
            "augmentation_helps": self.augmentation_helps,
            "genes_enough": self.genes_enough if self.beats_chance else None,
            "expression_adds": self.expression_adds or None,
            "permutation_p": self.permutation_p,
            "validation": self.validation,
            "chosen": self.chosen,
            "failures": self.failures,
            "representations": self.representations,
            **self.setup.findings(),
        }

    def answer(self) -> list[str]:
        lines = [
            self.verdict(),
            *self.confounding,
            self.threshold_verdict(),
            self.study_verdict(),
            self.clinical_verdict(),
            self.stress_verdict(),
            self.gene_verdict(),
            self.augmentation_verdict(),
            self.failure_verdict(),
        ]
        return [line for line in lines if line]

    def verdict(self) -> str:
        source = "Expression with the clinical variables" if self.expression_adds else "Expression"
        label, n_classes = self.setup.label, len(self.setup.class_sizes)
        claim = f'{source} predicts "{label}" better than chance'
        if not self.beats_chance:
            claim = f'These data do not show that "{label}" can be predicted'
        if self.beats_chance and (clear := self._clear_studies) is not None:
            each = [f"{with_interval(row, 'auc')} in {row['study']}" for _, row in clear.iterrows()]
            claim += (
                f" in the studies that were held out, with an AUC of {some(each, 6)}. They are too "
                "few or too unlike to show that for a further lab, where the expected scores are"
            )
        elif self.studies is not None:
            claim += " in a study that was not trained on"
        chance = "0.50" if n_classes == 2 else f"0.50 and {1 / n_classes:.2f}"
        tested = "" if self.permutation_p is None else f" Permutation p = {self.permutation_p:.2g}."
        return (
            f"{claim}: AUC {with_interval(self.headline, 'auc')}, balanced accuracy "
            f"{with_interval(self.headline, 'balanced_accuracy')}. The intervals are 95%; "
            f"guessing scores {chance}.{tested}"
        )

    def threshold_verdict(self) -> str:
        if not self.options.sensitivity:
            return ""
        return (
            f"With the threshold set for a sensitivity of {self.options.sensitivity:g}, held-out "
            f"sensitivity is {with_interval(self.headline, 'sensitivity')} and specificity "
            f"{with_interval(self.headline, 'specificity')}."
        )

    def study_verdict(self) -> str:
        if not self.adapted:
            return ""
        verdict = (
            "With each new batch's offset removed (predict --adapt), the AUC is "
            f"{with_interval(self.adapted, 'auc')} and the balanced accuracy "
            f"{with_interval(self.adapted, 'balanced_accuracy')}."
        )
        if self.studies is not None and (within := self.studies["tested"] == WITHIN).any():
            auc, balanced = self.studies.loc[within, ["auc", "balanced_accuracy"]].mean()
            verdict += f" Within single studies they average {auc:.2f} and {balanced:.2f}."
        return verdict

    def stress_verdict(self) -> str:
        if self.stress is None:
            return ""
        scores = self.stress.scores
        worst = scores[(scores["genes"] == ALL_GENES) & (scores["level"] == 3)].head(6)
        listed = "; ".join(f"{row.auc:.2f} for {row.arm}" for row in worst.itertuples())
        return f"With the test samples degraded to level 3, the AUC is {listed}."

    def clinical_verdict(self) -> str:
        if not (gain := self.expression_adds):
            return ""
        alone = self.scores.set_index("arm").loc[CLINICAL_ONLY]
        change = "Adding expression makes no clear difference"
        if gain["auc_low"] > 0 or gain["auc_high"] < 0:
            change = f"Adding expression {'improves' if gain['auc'] > 0 else 'worsens'} that"
        return (
            f"The clinical variables alone reach an AUC of {with_interval(alone, 'auc')}. "
            f"{change}: {with_interval(gain, 'auc', '+.2f')}."
        )

    def gene_verdict(self) -> str:
        if self.genes_enough is None or not self.beats_chance:
            return ""
        if self.expression_adds and self.expression_adds["auc_low"] <= 0:
            return ""
        if self.genes_enough == self.scores["genes"].max():
            return f"Fewer than {self.genes_enough:,} genes, the most tried, did not do as well."
        return (
            f"About {self.genes_enough:,} genes are enough: no number tried scored more than "
            f"{CLOSE_ENOUGH} better."
        )

    def failure_verdict(self) -> str:
        if not self.failures:
            return ""
        verdict = (
            f"{len(self.failures)} of {len(self.setup.recipe.arms)} arms failed and have no "
            "scores; the notes say why."
        )
        if self.failures.keys() & map(str, self.setup.recipe.candidates):
            verdict += " For the headline, each fold chose among the arms that worked in it."
        return verdict

    def augmentation_verdict(self) -> str:
        if self.augmentation.empty and any(arm.is_synthetic for arm in self.setup.recipe.arms):
            return "Whether synthetic samples help is not known: the arms that would tell failed."
        if self.augmentation.empty:
            return "Synthetic samples were not tried; --augment tries them."
        if not self.augmentation_helps:
            return (
                "Synthetic samples did not help: no arm was clearly better than both the real "
                "samples alone and the real samples repeated."
            )
        best = self.augmentation[self.augmentation["helps"]].sort_values("brier").iloc[0]
        if pd.isna(best["versus_auto"]):
            return f"Synthetic samples helped {best['arm']}."
        standing = "about the same as"
        if best["versus_auto_high"] < 0 or best["versus_auto_low"] > 0:
            standing = "better than" if best["versus_auto"] < 0 else "still worse than"
        return (
            f"Synthetic samples helped {best['arm']}, whose Brier score of {best['brier']:.3f} is "
            f"{standing} the default classifier's {best['brier'] - best['versus_auto']:.3f}."
        )
