"""Held-out studies, batches with skewed classes, another platform, and degraded data."""

from dataclasses import replace
from itertools import permutations
from unittest import mock

import cohorts
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

import cohortwise as cw
from cohortwise.classifiers import auto

METRICS = ["auc", "balanced_accuracy"]
MOST_EXPRESSED = 5932
HEADLINE_ONLY = {"genes": 1000, "augment": "none"}


def held_out_studies(cohort: cw.Cohort) -> pd.DataFrame:
    ours = cw.evaluate(cohort, "label", study="study", **HEADLINE_ONLY).studies
    plain = {"correct": "none", "normalise": "cpm" if cohort.scale == "counts" else "none"}
    ridge = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
    stock = cw.evaluate(
        cohort, "label", study="study", classifier=ridge, genes=300, inner_folds=0, **plain
    )
    means = ours.groupby("tested", sort=False)[METRICS].mean()
    means.loc["stock ridge, held out"] = [stock.headline[metric] for metric in METRICS]
    return means


def skewed_batches(cohort: cw.Cohort) -> pd.DataFrame:
    """Mean recall of the classes present, in batches cut from each held-out study."""
    rng, rows = np.random.default_rng(0), []
    for study in cohort.samples["study"].unique():
        held_out = (cohort.samples["study"] == study).to_numpy()
        model = cw.train(cohort.subset(~held_out), "label", study="study").model
        is_case = (cohort.samples["label"] == model.classes[model.positive]).to_numpy()
        cases, controls = (np.flatnonzero(held_out & side) for side in (is_case, ~is_case))
        for share in np.repeat([0, 0.15, 0.5, 0.85, 1], 3):
            size = int(min(len(cases) / max(share, 1e-9), len(controls) / max(1 - share, 1e-9), 40))
            n_cases = round(size * share)
            drawn = [
                *rng.permutation(cases)[:n_cases],
                *rng.permutation(controls)[: size - n_cases],
            ]
            batch = cohort.subset(np.isin(np.arange(len(is_case)), drawn))
            for way in "frozen", "adapted":
                calls = cw.predict(model, batch, adapt=way == "adapted").predictions["predicted"]
                truth = batch.samples["label"]
                recall = recall_score(truth, calls, labels=truth.unique(), average="macro")
                rows.append({"share of cases": share, "way": way, "recall": recall})
    return pd.DataFrame(rows).pivot_table("recall", "way", "share of cases")


def array_to_sequencing(array: cw.Cohort, counts: cw.Cohort) -> pd.DataFrame:
    shared = array.expression.columns.intersection(counts.expression.columns)
    array, rows = replace(array, expression=array.expression[shared]), []
    ways = {
        "adapted": (cw.train(array, "label"), True),
        "ranks, frozen": (cw.train(array, "label", normalise="ranks"), False),
    }
    for way, (model, adapt) in ways.items():
        table = cw.predict(model, counts, adapt=adapt, study="study" if adapt else None).predictions
        table["true"] = counts.samples["label"].to_numpy()
        for _, own in table.groupby(counts.samples["study"].to_numpy()):
            auc = roc_auc_score(own["true"] == "TB", own["p_TB"])
            rows.append((way, auc, balanced_accuracy_score(own["true"], own["predicted"])))
    return pd.DataFrame(rows, columns=["way", *METRICS]).groupby("way").mean()


def across_platforms(studies: dict[str, cw.Cohort]) -> pd.DataFrame:
    """Oestrogen receptor status by a frozen model, between studies on unlike scales."""
    rows = {}
    for (source, training), (target, test) in permutations(studies.items(), 2):
        shared = training.expression.columns.intersection(test.expression.columns)
        training = replace(training, expression=training.expression[shared])
        test = replace(test, scale=training.scale)
        ridge = LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
        rows[source, target] = {
            name: cw.evaluate(
                training, "er", test=test, classifier=model, **HEADLINE_ONLY
            ).headline["auc"]
            for name, model in (("auto", "auto"), ("stock ridge", ridge))
        }
    return pd.DataFrame(rows).T


def most_expressed(cohort: cw.Cohort) -> cw.Cohort:
    genes = cohort.expression.mean().nlargest(MOST_EXPRESSED).index
    return replace(cohort, expression=cohort.expression[genes])


def degraded(cohort: cw.Cohort) -> pd.DataFrame:
    stock = [LogisticRegression(C=0.1, max_iter=1000), RandomForestClassifier()]
    options = {"genes": "all", "inner_folds": 0, "repeats": 3, "folds": 5, "stress": True}
    runs = [cw.evaluate(cohort, "label", classifier=model, **options) for model in stock]
    scores = pd.concat([run.stress.scores for run in runs])
    return scores.pivot_table("auc", "arm", "level")


def cost_of_resilience(tuberculosis: cw.Cohort, tissues: cw.Cohort) -> pd.DataFrame:
    """The default classifier beside itself with no value ever taken for a fault."""
    is_rare = pd.factorize(tissues.samples["label"])[0] % 2 == 1
    training = (tissues.samples.groupby("label").cumcount() < np.where(is_rare, 4, 15)).to_numpy()
    options, found = {"jobs": 1, **HEADLINE_ONLY}, {}
    for name, limit in ("as it is", auto._IMPOSSIBLE), ("no faults", np.inf):
        with mock.patch.object(auto, "_IMPOSSIBLE", limit):
            auc = cw.evaluate(tuberculosis, "label", inner_folds=0, **options).headline["auc"]
            test = tissues.subset(~training)
            calls = cw.evaluate(tissues.subset(training), "label", test=test, **options).predictions
        right = (calls["true"] == calls["predicted"]).groupby(is_rare[~training]).mean()
        found[name] = {"tuberculosis AUC": auc, "rare tissues": right[True], "others": right[False]}
    return pd.DataFrame(found)


def main() -> None:
    parser = cohorts.parser(__doc__)
    parser.add_argument("--protocol", action="store_true", help="run only the resilience protocol")
    arguments = parser.parse_args()
    tuberculosis, sepsis, array, tissues = (
        cohorts.read(arguments.cohorts, name)
        for name in (
            "tb-rnaseq-6studies",
            "sepsis-11studies",
            "tb-array-gse42825",
            "gtex-26tissues",
        )
    )

    def show(title: str, table: pd.DataFrame | pd.Series) -> None:
        print(f"\n{title}\n{table.round(3).to_string()}", flush=True)

    if arguments.protocol:
        scores = cw.evaluate(
            most_expressed(tuberculosis), "label", protocol="resilience"
        ).stress.scores
        for metric in "auc", "accuracy":
            show(metric, scores.pivot_table(metric, ["genes", "arm"], "level", sort=False))
        return
    show("Degraded tuberculosis counts, AUC by level", degraded(most_expressed(tuberculosis)))
    for name, cohort in ("tuberculosis", tuberculosis), ("sepsis", sepsis):
        show(f"Held-out studies, {name}", held_out_studies(cohort))
        show(f"Skewed batches, {name}", skewed_batches(cohort))
    show("Trained on arrays, tested on RNA-seq", array_to_sequencing(array, tuberculosis))
    breast = {
        n: cohorts.read(arguments.cohorts, n) for n in ("breast-nki", "breast-vdx", "metabric")
    }
    show("Breast cancer platforms, frozen AUC", across_platforms(breast))
    show("Clean data", cost_of_resilience(most_expressed(tuberculosis), tissues))


if __name__ == "__main__":
    main()
