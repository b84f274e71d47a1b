"""Groups of patients whose Kaplan-Meier curves are drawn together and compared."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.arrays import Mask
from cohortwise.stats.survival.curves import kaplan_meier, log_rank
from cohortwise.stats.survival.outcomes import HIGH, LOW, Outcomes


@dataclass(frozen=True, eq=False)
class Panel:
    """``groups`` do not overlap, and are tested. Those ``beside`` them are only drawn."""

    name: str
    kind: str
    outcomes: Outcomes
    groups: dict[str, Mask]
    beside: dict[str, Mask] = field(default_factory=dict)

    def curves(self) -> pd.DataFrame:
        tables = {
            (self.name, group): kaplan_meier(self.outcomes.rows(own)).table()
            for group, own in (self.groups | self.beside).items()
            if own.any()
        }
        return pd.concat(tables, names=["panel", "group"]).droplevel(-1).reset_index()

    def test(self) -> dict[str, Any]:
        codes, rows = np.nonzero(list(self.groups.values()))
        compared = self.outcomes.rows(rows)
        found = log_rank(compared, codes)
        sizes = {"n": len(rows), "events": compared.event.sum()}
        return {
            "panel": self.name,
            "kind": self.kind,
            **sizes,
            "chi_square": found[0],
            "p": found.p,
        }


def risk_panels(
    outcomes: Outcomes,
    horizon: float,
    high: dict[str, Mask],
    folds: dict[str, Mask],
    strata: dict[str, Mask],
) -> list[Panel]:
    """Each model's groups beside the true classes, and the first's in each fold and stratum."""
    classes, known, first = (
        outcomes.classes(horizon),
        outcomes.until(horizon),
        next(iter(high.values())),
    )
    true = {"true low": classes == LOW, "true high": classes == HIGH}
    panels = [
        Panel(name, "model", known, {"low": ~own, "high": own}, true) for name, own in high.items()
    ]
    return panels + [
        Panel(name, kind, known, {"low": own & ~first, "high": own & first})
        for kind, parts in (("fold", folds), ("stratum", strata))
        for name, own in parts.items()
        if own.any()
    ]
