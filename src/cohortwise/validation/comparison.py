"""Tables that set cross-validated arms side by side."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from cohortwise.model.recipe import Arm, Recipe
from cohortwise.stats.intervals import Interval, intervals, jackknife
from cohortwise.stats.metrics import HeldOut, Scoring
from cohortwise.stats.multiple_testing import holm
from cohortwise.validation.classification import CLINICAL_ONLY, HEADLINE, Name

SIGNIFICANCE = 0.05
# A panel is enough when its AUC and its Brier score are both this close to the best panel's.
CLOSE_ENOUGH = 0.02

_ARM_COLUMNS = ["classifier", "genes", "augment", "factor"]
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


class Scoreboard:
    """Every arm's metrics on the same folds, from which paired differences follow."""

    def __init__(self, held_out: Mapping[Name, HeldOut], scoring: Scoring, overlap: float) -> None:
        self.metrics = {name: jackknife(rows, scoring, overlap) for name, rows in held_out.items()}
        self.intervals = {
            name: intervals(self.metrics[name], rows, scoring) for name, rows in held_out.items()
        }

    def scores(self) -> pd.DataFrame:
        """One row an arm, the headline first."""
        rows = [
            {
                "arm": str(name),
                **(asdict(name) if isinstance(name, Arm) else {}),
                **flattened(found),
            }
            for name, found in self.intervals.items()
        ]
        columns = ["arm", *_ARM_COLUMNS, *flattened(self.intervals[HEADLINE])]
        return pd.DataFrame(rows, columns=columns).astype({"genes": "Int64"})

    def augmentation(self, recipe: Recipe) -> pd.DataFrame:
        """Each augmented arm's Brier score less that of its comparators; below zero is better.

        An arm is left out if it, its control or its unaugmented twin failed.
        """
        rows = []
        for arm in (arm for arm in recipe.arms if arm.is_synthetic):
            if not {arm, arm.unaugmented(), arm.control()} <= self.metrics.keys():
                continue
            brier = self.metrics[arm]["brier"]
            others = {"none": arm.unaugmented(), "control": arm.control(), "auto": recipe.reference}
            gaps = {
                k: brier - self.metrics[o]["brier"] for k, o in others.items() if o in self.metrics
            }
            # It must beat both, so the weaker of the two tests speaks for the arm.
            p = max(gaps[k].p_value() if gaps[k].estimate < 0 else 1.0 for k in ("none", "control"))
            versus = flattened(
                {f"versus_{k}": gaps[k].interval() if k in gaps else _UNKNOWN for k in others}
            )
            rows.append({"arm": str(arm), **asdict(arm), "brier": brier.estimate, **versus, "p": p})
        table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["arm", "p"])
        table["p_adjusted"] = holm(table["p"].to_numpy(dtype=float))
        table["helps"] = table["p_adjusted"] < SIGNIFICANCE
        return table

    def expression_adds(self) -> dict[str, float]:
        """The headline less the clinical variables alone; empty without any."""
        if CLINICAL_ONLY not in self.metrics:
            return {}
        gaps = {
            name: self.metrics[HEADLINE][name] - self.metrics[CLINICAL_ONLY][name]
            for name in ("auc", "brier")
        }
        found = flattened({name: gap.interval() for name, gap in gaps.items()})
        return found | {f"{name}_p": gap.p_value() for name, gap in gaps.items()}

    def genes_enough(self, like: Arm) -> int | None:
        """The fewest genes that score about as well as any number; None without a sweep."""
        sweep = {
            arm.genes: (found["auc"].estimate, -found["brier"].estimate)
            for arm, found in self.intervals.items()
            if isinstance(arm, Arm)
            and arm == Arm(like.classifier, arm.genes, like.augment, like.factor)
        }
        if len(sweep) < 2:
            return None
        shortfall = (np.max(list(sweep.values()), axis=0) - list(sweep.values())).max(axis=1)
        allowed = max(CLOSE_ENOUGH, shortfall.min())
        return min(genes for genes, gap in zip(sweep, shortfall, strict=True) if gap <= allowed)


def flattened(found: dict[str, Interval]) -> dict[str, float]:
    """Each interval as ``name``, ``name_low`` and ``name_high``."""
    return {
        name + suffix: float(value)
        for name, interval in found.items()
        for suffix, value in zip(("", "_low", "_high"), interval, strict=True)
    }
