"""The ``cohortwise`` command."""

import atexit
import gc
from collections.abc import Callable
from inspect import Signature
from typing import Annotated, Any

import typer

import cohortwise
from cohortwise.cli.flags import EXPRESSION, MODEL, Command, parameters
from cohortwise.options.annotate import AnnotateOptions
from cohortwise.options.evaluate import EvaluateOptions
from cohortwise.options.generate import GenerateOptions
from cohortwise.options.inspect import InspectOptions
from cohortwise.options.merge import MergeOptions
from cohortwise.options.pipeline import TrainOptions
from cohortwise.options.plan import PlanOptions
from cohortwise.options.predict import PredictOptions
from cohortwise.options.signature import SignatureOptions
from cohortwise.options.survival import RiskOptions, SurvivalOptions

COMMANDS = (
    Command("demo", "Evaluate the bundled breast cancer example.", EvaluateOptions, ()),
    Command("inspect", "Show a cohort as it was understood.", InspectOptions, (EXPRESSION,)),
    Command(
        "evaluate", "Measure how well a label can be predicted.", EvaluateOptions, (EXPRESSION,)
    ),
    Command(
        "train",
        "Fit a model on all samples, and save it.",
        TrainOptions,
        (EXPRESSION,),
        RiskOptions,
    ),
    Command("predict", "Apply a saved model to new samples.", PredictOptions, (MODEL, EXPRESSION)),
    Command("generate", "Make synthetic samples, and score them.", GenerateOptions, (EXPRESSION,)),
    Command("plan", "Forecast how many samples a study needs.", PlanOptions, (EXPRESSION,)),
    Command("merge", "Join several studies into one cohort.", MergeOptions, (EXPRESSION,)),
    Command("signature", "Find the genes that carry a label.", SignatureOptions, (EXPRESSION,)),
    Command("annotate", "Fill in labels, and catch wrong ones.", AnnotateOptions, (EXPRESSION,)),
    Command("survival", "Divide patients into groups by risk.", SurvivalOptions, (EXPRESSION,)),
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(cohortwise.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Honestly validated classifiers for small cohorts of gene expression profiles."""


def _callback(command: Command) -> Callable[..., None]:
    def callback(**given: Any) -> None:
        from cohortwise.cli.running import run

        raise typer.Exit(run(command, given))

    callback.__signature__ = Signature(parameters(command))  # type: ignore[attr-defined]
    return callback


for _command in COMMANDS:
    app.command(_command.name, help=_command.help)(_callback(_command))


def main() -> None:
    # Searching the libraries' objects for cycles, on import and at exit, takes half a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    app(prog_name="cohortwise")
