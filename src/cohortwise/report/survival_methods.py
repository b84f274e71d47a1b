"""The methods paragraph of a risk model, ready for a paper."""

from cohortwise.analyses.survival.result import Stratification
from cohortwise.model.risk.recipe import AUTO
from cohortwise.options.survival import RiskOptions

_CUTS = {
    "median": "the median",
    "classes": "the proportion of the classes at the horizon",
    "call": "the classifier's own threshold, or else the proportion of the classes",
}


def risk_model_methods(options: RiskOptions, name: str) -> str:
    model = (
        "a stack of penalised one-step Cox models on all genes and on the top 10 and 50, with "
        "early events weighted most"
        if name == AUTO
        else f"{name}, trained on the patients with an event by the horizon against those "
        "followed that long without one"
    )
    beside = f", with {', '.join(options.covariates)}," if options.covariates else ""
    cut = _CUTS.get(str(options.cut), f"a share of {options.cut}")
    folds = f"{'' if name == AUTO else 'up to '}{options.inner_folds} inner folds"
    studies = f' Each "{options.study}" had its own baseline hazard.' if options.study else ""
    return (
        f"Expression was scored by {model}. A Cox model of its scores in {folds}{beside} gave the "
        f"risk and the probability, and their distribution the cut between the groups, at {cut}."
        f"{studies} A death that was not the event counted as censoring."
    )


def survival_methods(result: Stratification) -> str:
    permutations = (
        f" The p-value compares the log-rank statistic with those of {result.permutations:,} "
        "repeats of the whole validation, with outcomes shuffled within folds and studies."
    )
    scored = " Patients censored before the horizon were not scored." * result.options.known_classes
    return (
        f"{risk_model_methods(result.options, result.models[0])} Every step applied to the given "
        f"expression values was fitted on training patients only, in {result.validation} (seed "
        f"{result.options.seed}).{scored} Follow-up was cut at time {result.horizon:g} for "
        "Harrell's C-index, the log-rank test and Cox models with Efron's ties. The AUC at a time "
        "weights patients by the inverse probability of censoring. "
        "Intervals of cross-validated figures "
        f"double the usual variance.{permutations if result.permutations else ''}"
    )
