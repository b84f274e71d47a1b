"""From lists of options to the settings that are tried, and the blueprint of each."""

from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from cohortwise import progress
from cohortwise.analyses.generate.inputs import Inputs
from cohortwise.cohort import Cohort
from cohortwise.errors import InputError
from cohortwise.generators import GENERATORS
from cohortwise.generators.base import Generator
from cohortwise.model import storage
from cohortwise.model.recipe import CONTROL, NONE, prototypes
from cohortwise.model.synthesis import Blueprint, Profiles, Synthesiser
from cohortwise.options.base import flag
from cohortwise.options.generate import GenerateOptions
from cohortwise.options.reading import UNLOGGED

_OF_NETWORKS = ("epochs", "batch_fraction", "head", "transfer")
_EARLY_STOPPING = {"epochs": 1000, "patience": 30}


class Setting(NamedTuple):
    """One cell of the grid. None is the model's default, or does not apply to it."""

    model: str
    normalise: str = NONE
    min_mean: float | str = NONE
    epochs: int | str | None = None
    batch_fraction: float | None = None
    head: str | None = None
    transfer: str | None = None

    def cells(self) -> dict[str, str]:
        """How the tables show it."""
        return {key: "" if value is None else str(value) for key, value in self._asdict().items()}


def make_blueprints(
    inputs: Inputs, options: GenerateOptions
) -> tuple[dict[Setting, Blueprint], dict[Setting, str]]:
    """Every combination, the one that makes the samples first. Without fidelity, that one alone.

    Those whose pretraining fails come back apart, with the reason.
    """
    if options.normalise != (NONE,) and inputs.cohort.scale not in UNLOGGED:
        raise InputError(f"--normalise needs counts or linear values, not {inputs.cohort.scale}.")
    if unknown := set(options.parameters) - set(GENERATORS):
        raise InputError(f'--parameters names "{min(unknown)}", which is no generator.')
    if options.model[0].lower() == CONTROL:
        raise InputError(f"{CONTROL} copies real samples. List it after another --model.")
    generators = prototypes(options.model, GENERATORS, options.parameters)
    networks = [name for name, generator in generators.items() if hasattr(generator, "epochs")]
    if not networks and (unused := [name for name in _OF_NETWORKS if getattr(options, name)]):
        inputs.log.note(f"{options.model[0]} is no network, so {flag(unused[0])} is not used.")
    sources = _sources(inputs, options) if networks else {}
    training = [options.epochs, options.batch_fraction, options.head, tuple(sources)]
    axes: list[Any] = [options.normalise, options.min_mean, *(a or [None] for a in training)]
    settings = [
        Setting(name, *cell)
        for name in generators
        for cell in product(*(axes if name in networks else axes[:2]))
    ]
    blueprints, failures, pretrained = {}, {}, dict[Setting, Any]()
    for setting in settings if options.fidelity else settings[:1]:
        blueprint = Blueprint(
            _configured(generators[setting.model], setting),
            inputs.cohort.scale,
            inputs.genes,
            inputs.classes,
            setting.normalise,
            None if isinstance(setting.min_mean, str) else setting.min_mean,
            options.min_sd,
        )
        if (source := sources.get(setting.transfer or NONE)) is not None:
            alike = setting._replace(head=None, min_mean=NONE)
            if alike not in pretrained:
                try:
                    pretrained[alike] = _pretrain(blueprint, source, options.seed)
                except InputError as error:
                    if setting == settings[0]:
                        raise
                    pretrained[alike] = error
            if isinstance(pretrained[alike], InputError):
                failures[setting] = f"Pretraining: {pretrained[alike]}"
                continue
            blueprint = replace(blueprint, pretrained=pretrained[alike])
        blueprints[setting] = blueprint
    return blueprints, failures


def _configured(prototype: Any, setting: Setting) -> Any:
    given = {name: getattr(setting, name) for name in ("epochs", "batch_fraction", "head")}
    given |= _EARLY_STOPPING if setting.epochs == "early" else {}
    return clone(prototype).set_params(**{k: v for k, v in given.items() if v is not None})


def _sources(inputs: Inputs, options: GenerateOptions) -> dict[str, Any]:
    """What each --transfer holds, by a name for the tables: a generator, a cohort or nothing."""
    sources: dict[str, Any] = {}
    for position, given in enumerate(options.transfer, start=1):
        is_path = isinstance(given, str | PathLike)
        name = str(given) if is_path else f"source {position}"
        if is_path and Path(given).suffix == Path(storage.MODEL_FILE).suffix:
            given = storage.load(inputs.recorded(Path(given)))
            if not isinstance(given, Generator):
                raise InputError(f"{name} holds no generator. --save-generator writes one.")
        if isinstance(given, Generator):
            sources[name] = given
            inputs.log.note("If the pretrained generator saw these patients, fidelity flatters it.")
        else:
            sources[name] = None if name == NONE else inputs.other_patients(given, None, "transfer")
    return sources


def _pretrain(blueprint: Blueprint, source: Cohort | Generator, seed: int) -> Any:
    """Train the same network on the whole source cohort, with no labels and no head."""
    if isinstance(source, Generator):
        return source
    known = source.expression.dropna(axis=1, how="all")
    generator = clone(blueprint.generator).set_params(head=NONE)
    plan = Blueprint(generator, blueprint.scale, list(known), ["all"], blueprint.normalise)
    with progress.task("Training on the cohort to transfer from"):
        unlabelled = Profiles(known.to_numpy(), np.zeros(len(known), dtype=int))
        return Synthesiser(plan, unlabelled, seed).generator
