"""A classifier's scores by name, with their meanings and intervals."""

import pandas as pd

from cohortwise.wording import with_interval

METRICS = {
    "auc": ("AUC", "How often a case scores above a control. Chance is 0.5."),
    "balanced_accuracy": ("Balanced accuracy", "The share called right, averaged over classes."),
    "sensitivity": ("Sensitivity", "The share of cases that are caught."),
    "specificity": ("Specificity", "The share of controls that are cleared."),
    "brier": ("Brier score", "The squared error of the probabilities. Lower is better."),
    "ppv": ("Positive predictive value", "The share of positive calls that are right."),
    "npv": ("Negative predictive value", "The share of negative calls that are right."),
    "accuracy": ("Accuracy", "The share of all samples called right; also the micro F1."),
    "pr_auc": ("Precision-recall AUC", "Average precision. Chance is the share of cases."),
    "f1_macro": ("Macro F1", "Precision and recall together, averaged over classes."),
    "kappa": ("Cohen's kappa", "Agreement beyond chance, which is 0."),
}


def worded(scores: pd.Series | dict[str, float], metric: str) -> str:
    return with_interval(scores, metric, ".3f" if metric == "brier" else ".2f")


def score_table(scores: pd.DataFrame, first: str, names: list[str]) -> pd.DataFrame:
    """The main metrics of some rows of scores, each with its interval."""
    columns = {
        METRICS[metric][0]: [worded(row, metric) for _, row in scores.iterrows()]
        for metric in ("auc", "balanced_accuracy", "brier")
    }
    return pd.DataFrame({first: names, **columns})
