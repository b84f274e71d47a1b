"""The augmentation sweeps on real cohorts: does any generator beat repeating the real samples?

    python benchmarks/augmentation.py COHORTS OUT [TASK...] [--jobs N] [--cache FOLDER]

COHORTS holds all-chiaretti and tb-rnaseq-6studies. Each task's arms are written to OUT, and
their means over the 15 gene counts are printed. On two cores the three all-chiaretti tasks
take about two hours. With several jobs on one GPU, set XLA_PYTHON_CLIENT_PREALLOCATE=false.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import cohortwise as cw

CUT = 2000
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "chiaretti": ("all-chiaretti", {"protocol": "augmentation-sweep"}),
    "tb30": (
        "tb-rnaseq-6studies",
        {
            "protocol": "augmentation-sweep",
            "train_size": 30,
            "repeats": 10,
            "ranking": "deseq2",
            "classifier": "mlp,svm,lda,forest",
        },
    ),
    "cut-components": ("all-chiaretti", {"protocol": "augmentation-sweep"}),
    "cut-full": ("all-chiaretti", {"protocol": "augmentation-sweep-full"}),
}


def run(task: str, cohorts: Path, jobs: int | None, cache: Path | None) -> pd.DataFrame:
    name, options = TASKS[task]
    cohort = cw.read(cohorts / name / "expression.csv.gz", samples=cohorts / name / "samples.csv")
    if task.startswith("cut"):  # by variance, which does not look at the labels
        widest = cohort.expression.var().nlargest(CUT).index
        cohort = replace(cohort, expression=cohort.expression[widest])
    result = cw.evaluate(cohort, "label", jobs=jobs, cache=cache, **options)
    arms = result.scores.dropna(subset="genes")
    return arms.merge(result.augmentation[["arm", "helps"]], on="arm", how="left")


def summarise(arms: pd.DataFrame) -> pd.DataFrame:
    return arms.groupby(["classifier", "augment", "factor"]).agg(
        auc=("auc", "mean"),
        accuracy=("accuracy", "mean"),
        brier=("brier", "mean"),
        arms=("arm", "size"),
        helps=("helps", "sum"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for task in arguments.tasks:
        start = time.perf_counter()
        arms = run(task, arguments.cohorts, arguments.jobs, arguments.cache)
        arms.to_csv(arguments.out / f"{task}.csv", index=False)
        print(f"\n{task}: {time.perf_counter() - start:.0f} s")
        print(summarise(arms).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
