"""The report of ``train``."""

from cohortwise.analyses.survival.training import RiskTraining
from cohortwise.analyses.train import Training
from cohortwise.report.methods import describe_cohort, training_methods
from cohortwise.report.page import Page, Section
from cohortwise.report.survival_methods import risk_model_methods
from cohortwise.wording import heading


def page(result: Training | RiskTraining) -> Page:
    if isinstance(result, Training):
        subtitle, methods = f"{describe_cohort(result.setup)}.", training_methods(result.setup)
        means = "each class's mean"
    else:
        subtitle = f"{result.n_patients:,} patients, {result.n_events:,} events."
        methods = risk_model_methods(result.options, result.model.about["name"])
        means = "the means of the lower and the higher half by score"
    genes = Section(
        "The model's genes",
        f"It uses {len(result.genes):,} genes. These rank first, with {means} after normalisation. "
        "model_genes.csv has them all.",
        table=result.genes.head(25).rename(columns=heading),
    )
    title = f'A model of "{result.model.about["label"]}"'
    return Page(title=title, subtitle=subtitle, sections=[genes], methods=methods)
