"""From options to the risk models that are fitted."""

from dataclasses import dataclass
from typing import NamedTuple

from cohortwise.classifiers import CLASSIFIERS
from cohortwise.errors import InputError
from cohortwise.model.recipe import NONE, Arm, Recipe, make_recipe
from cohortwise.options.pipeline import PipelineOptions, PreparationOptions
from cohortwise.options.reading import Scale
from cohortwise.options.survival import RiskOptions

AUTO = "auto"


class Sources(NamedTuple):
    """What a model learns from."""

    covariates: tuple[str, ...]
    expression: bool = True


@dataclass(frozen=True, eq=False)
class RiskRecipe:
    """One risk model.

    Attributes
    ----------
    steps
        The preparation and, for a classifier, its prototypes.
    arm
        The classifier of the classes at the horizon; None for ``auto``.
    """

    name: str
    steps: Recipe
    arm: Arm | None
    horizon: float
    cut: str | float
    correct: str


def make_risk_recipes(
    options: RiskOptions, scale: Scale, n_genes: int, horizon: float
) -> list[RiskRecipe]:
    """The models that were asked for, in order; synthetic samples bring their controls."""
    models = [given.lower() if isinstance(given, str) else given for given in options.model]
    classifiers = [given for given in models if given != AUTO]
    if stray := {name.lower() for name in options.fcbf} - (set(CLASSIFIERS) - {AUTO}):
        raise InputError(f'--fcbf names "{min(stray)}", which is no classifier.')
    if not classifiers and (set(options.augment) - {NONE} or options.ranking != "auto"):
        raise InputError("--augment and --ranking need a classifier as --model; auto has neither.")
    shared = {name: getattr(options, name) for name in PreparationOptions.model_fields}
    shared |= {name: getattr(options, name) for name in ("genes", "parameters", "inner_folds")}
    shared["correct"] = "none"  # a risk model corrects its studies before a classifier sees them
    settings = horizon, options.cut, options.correct
    recipes: dict[str, RiskRecipe] = {}
    for given in models:
        if given == AUTO:
            steps = make_recipe(PipelineOptions.parse(shared), scale, n_genes)
            recipes[AUTO] = RiskRecipe(AUTO, steps, None, *settings)
            continue
        own = {"classifier": [given], "augment": options.augment, "factor": options.factor}
        if by_fcbf := given in [name.lower() for name in options.fcbf]:
            own["ranking"] = "fcbf"
        steps = make_recipe(PipelineOptions.parse(shared | own), scale, n_genes)
        for arm in (arm for arm in steps.arms if arm != steps.reference):
            name = arm.classifier + " with FCBF" * by_fcbf
            name += "" if arm.augment == NONE else f" + {arm.augment}"
            recipes[name] = RiskRecipe(name, steps, arm, *settings)
    return list(recipes.values())
