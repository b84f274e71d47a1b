"""The report of ``predict``. It has no figure, so that scoring one sample stays quick."""

import pandas as pd

from cohortwise.analyses.prediction import Prediction
from cohortwise.report.page import Page, Section, Tile
from cohortwise.wording import percent

_OF_CLASSES = (
    "The threshold was set in training to treat the classes evenly, or for a wanted sensitivity. "
    "So a rare class can be called at a probability below one half."
)
_OF_RISKS = (
    "The cut between the groups was set in training. The probability holds for patients who are "
    "treated and followed as the training patients were, and who do not die of another cause "
    "first."
)


def page(result: Prediction) -> Page:
    model, table = result.model, result.predictions
    calls = pd.DataFrame(
        {
            "Sample": table["sample"],
            "Call": result.calls,
            **_probabilities(result),
            "Genes measured": table["coverage"].map("{:.0%}".format),
            "Unlike the training data": table["unusual"],
        }
    )
    sections = [
        Section(
            "Calls",
            table=calls.sort_values("Unlike the training data", ascending=False, kind="stable"),
            help=(_OF_RISKS if result.is_of_risk else _OF_CLASSES) + " A sample "
            "that is unlike the training data is listed first: its probability was not calibrated "
            "on anything like it.",
        )
    ]
    if result.drivers is not None:
        sections.append(
            Section(
                "The genes behind each call",
                table=result.drivers,
                help="A contribution is the log odds of the call, or the log hazard, that would be "
                "lost without that gene. It describes the model, not a cause in the patient.",
            )
        )
    if result.absent_genes:
        sections.append(
            Section(
                "Absent genes",
                "The data lack these genes of the model, best first. None of them counts for or "
                "against any class.",
                table=pd.DataFrame({"Gene": result.absent_genes}),
                folded=True,
            )
        )
    return Page(
        title=f'Predictions of "{model.about.get("label", "class")}"',
        subtitle=f"Model: {model.about['configuration']}.",
        tiles=[
            Tile("Samples", f"{len(table):,}"),
            Tile("Gene coverage", f"{result.coverage:.0%}"),
            Tile("Unlike the training data", f"{table['unusual'].sum():,}"),
        ],
        sections=sections,
    )


def _probabilities(result: Prediction) -> dict[str, list[str]]:
    table = result.predictions
    if horizon := getattr(result.model, "horizon", None):
        return {
            f"Probability of the event by time {horizon:g}": [*map(percent, table["probability"])]
        }
    own = [table.at[row, f"p_{name}"] for row, name in table["predicted"].items()]
    return {"Its probability": [*map(percent, own)]}
