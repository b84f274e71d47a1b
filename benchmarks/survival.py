"""Risk groups on METABRIC, and the honesty of the figures on simulated and shuffled outcomes.

    python benchmarks/survival.py COHORTS [PART...] [--repeats N]

COHORTS holds metabric and breast-gse1992. The parts are auto, networks, paper (the protocol's
epochs, which takes long), two-cohorts and honesty. Each repeat has its own five folds.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cohortwise as cw
from cohortwise.analyses.survival.hazards import hazard_table
from cohortwise.stats.survival.concordance import c_index
from cohortwise.stats.survival.cox import RiskSets, fit_cox
from cohortwise.stats.survival.outcomes import Outcomes

COMMON = {"horizon": 120, "folds": 5, "permutations": 0}
PAPER = {
    **COMMON,
    "time": "time,rfs_time",
    "event": "dss_event,rfs_event",
    "where": "pam50!=Normal",
    "known_classes": True,
    "cut": "classes",
}
RECURRENCE = COMMON | {"time": "rfs_time", "event": "rfs_event"}
CLINICAL = "npi,nodes_positive,tumor_size"
OTHERS = {"model": "tgand,cnn,forest,svm,ridge,auto", "fcbf": "forest,svm", "genes": "all"}
PENALTIES = (100, 300, 1000, 3000)


def read(cohorts: Path, name: str) -> cw.Cohort:
    return cw.read(cohorts / name / "expression.csv.gz", samples=cohorts / name / "samples.csv")


def figures(result: Any) -> pd.DataFrame:
    ratios = result.hazards.query("analysis == 'univariate'").set_index("variable")
    columns = ["c_index", "auc", "accuracy", "share_high"]
    return result.scores.set_index("model")[columns].join(ratios[["hazard_ratio", "n"]])


def ridge_cox(cohort: cw.Cohort, result: Any) -> pd.DataFrame:
    """Plain ridge Cox on the same folds, at each penalty; the reader may take the best."""
    table = result.risk.query("model == 'auto'")
    values = cohort.expression.loc[table["sample"]].to_numpy()
    outcomes = Outcomes(
        table["time"].to_numpy(), table["event"].to_numpy() > 0, np.zeros(len(table), int)
    )
    outcomes, rows = outcomes.until(result.horizon), {}
    scored = table["true"].notna().to_numpy() | (not result.options.known_classes)
    for penalty in PENALTIES:
        risks, high = np.zeros(len(table)), np.zeros(len(table), dtype=bool)
        for fold in table["fold"].unique():
            test = (table["fold"] == fold).to_numpy()
            scaled = (values - values[~test].mean(axis=0)) / values[~test].std(axis=0)
            fit = fit_cox(RiskSets(outcomes.rows(~test)), scaled[~test], penalty)
            own = scaled @ fit.coefficients
            share = (table["group"][~test] == "high").mean()
            risks[test], high[test] = own[test], own[test] > np.quantile(own[~test], 1 - share)
        judged = outcomes.rows(scored)
        ratio = hazard_table(judged, {"": high[scored]}, pd.DataFrame(), {}, "")["hazard_ratio"][0]
        rows[f"ridge Cox, penalty {penalty}"] = c_index(judged, risks[scored]).estimate, ratio
    return pd.DataFrame(rows, index=["c_index", "hazard_ratio"]).T


def show(title: str, tables: list[pd.DataFrame]) -> None:
    by_model = pd.concat(tables).groupby(level=0, sort=False)
    spreads = by_model[["c_index", "hazard_ratio"]].std().add_suffix("_sd")
    print(
        f"\n{title}, {len(tables)} repeats\n{by_model.mean().join(spreads).round(3).to_string()}",
        flush=True,
    )


def auto(cohorts: Path, repeats: int) -> None:
    cohort = read(cohorts, "metabric")
    for title, task in {"The paper's task": PAPER, "Ten-year recurrence": RECURRENCE}.items():
        tables = []
        for seed in range(repeats):
            result = cw.survival(cohort, markers=CLINICAL, seed=seed, **task)
            tables.append(pd.concat([figures(result), ridge_cox(cohort, result)]))
        show(title, tables)


def networks(cohorts: Path, repeats: int) -> None:
    cohort = read(cohorts, "metabric")
    for options in (OTHERS, {"model": "cnn", "augment": "tgand", "genes": "all"}):
        runs = (cw.survival(cohort, seed=seed, **PAPER, **options) for seed in range(repeats))
        show("The paper's task, default settings", [figures(result) for result in runs])


def paper(cohorts: Path, repeats: int) -> None:
    cohort = read(cohorts, "metabric")
    runs = (cw.survival(cohort, protocol="gan-prognosis", seed=s, **PAPER) for s in range(repeats))
    show("The paper's task and epochs", [figures(result) for result in runs])


def two_cohorts(cohorts: Path, repeats: int) -> None:
    """Recurrence in both, to five years for GSE1992, whose follow-up is short."""
    first, second = read(cohorts, "metabric"), read(cohorts, "breast-gse1992")
    first = first.subset((first.samples["pam50"] != "Normal").to_numpy())
    sheets = [
        first.samples[["rfs_time", "rfs_event"]].set_axis(["time", "event"], axis=1),
        second.samples[["time", "event"]],
    ]
    parts = [replace(c, samples=sheet) for c, sheet in zip((first, second), sheets, strict=True)]
    merged = cw.merge(parts, names=["metabric", "gse1992"], correct="rescale").cohort
    task = COMMON | {"time": "time", "event": "event", "study": "study", "cut": "classes"}
    task |= {"model": "tgand,cnn,auto", "genes": "all"}
    for scored, own in (("metabric", {"known_classes": True}), ("gse1992", {"horizon": 60})):
        for source in ("own", "both", "others")[: 2 if scored == "metabric" else 3]:
            options = task | own | {"test_study": scored, "train_on": source}
            runs = (cw.survival(merged, seed=seed, **options) for seed in range(repeats))
            show(f"{scored}, trained on {source}", [figures(result) for result in runs])


def honesty(cohorts: Path, repeats: int) -> None:
    """Pilots of 150 from METABRIC: with shuffled outcomes, and against the other patients."""
    cohort, rng, rows = read(cohorts, "metabric"), np.random.default_rng(0), []
    cohort = cohort.subset(cohort.samples["rfs_event"].notna().to_numpy())
    for seed in range(20 * repeats):
        chosen = rng.permutation(len(cohort.samples)) < 150
        pilot, rest = cohort.subset(chosen), cohort.subset(~chosen)
        sheet = pilot.samples.iloc[rng.permutation(150)].set_axis(pilot.samples.index)
        options = RECURRENCE | {"seed": seed, "jobs": 1}
        null = cw.survival(replace(pilot, samples=sheet), **options | {"permutations": 19})
        real = cw.survival(pilot, **options).headline
        risks = cw.predict(cw.train(pilot, **options), rest).predictions["risk"].to_numpy()
        ends = rest.samples["rfs_time"].to_numpy(), rest.samples["rfs_event"].to_numpy() > 0
        true = c_index(Outcomes(*ends, np.zeros(len(risks), int)).until(120), risks).estimate
        rows.append(
            {
                "shuffled: C-index": null.headline["c_index"],
                "shuffled: permutation p at most 0.05": null.permutation_p <= 0.05,
                "shuffled: log-rank p at most 0.05": null.scores["log_rank_p"][0] <= 0.05,
                "shuffled: interval holds 0.5": covers(null.headline, 0.5),
                "real: C-index": real["c_index"],
                "real: C-index in the other patients": true,
                "real: interval holds that": covers(real, true),
            }
        )
    print(f"\n{len(rows)} pilots\n{pd.DataFrame(rows).mean().round(3).to_string()}")


def covers(headline: dict[str, float], value: float) -> bool:
    return headline["c_index_low"] <= value <= headline["c_index_high"]


PARTS = {
    part.__name__.replace("_", "-"): part for part in (auto, networks, paper, two_cohorts, honesty)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()
    for name in arguments.parts:
        PARTS[name](arguments.cohorts, arguments.repeats)
