"""Command-line flags, made from the declared options. The options themselves check the values."""

from dataclasses import dataclass
from inspect import Parameter, get_annotations
from typing import Annotated, Any, get_origin

import typer
from pydantic.fields import FieldInfo

from cohortwise.classifiers import CLASSIFIERS
from cohortwise.generators import GENERATORS
from cohortwise.options.base import Options, flag
from cohortwise.options.reading import ReadOptions

DEFAULT_OUT = "results"

# Options cannot import the registries, so their help names these in braces.
_METHODS = {"{classifiers}": ", ".join(CLASSIFIERS), "{generators}": ", ".join(GENERATORS)}


def _parameter(name: str, kind: Any, declaration: Any, default: Any = None) -> Parameter:
    annotation = Annotated[kind, declaration]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _argument(name: str, kind: Any, text: str) -> Parameter:
    return _parameter(name, kind, typer.Argument(help=text), default=Parameter.empty)


EXPRESSION = _argument("expression", list[str], "Expression files, a folder, or a GEO accession.")
MODEL = _argument("model", str, "A model file written by train.")

_SAMPLES = _parameter(
    "samples", list[str] | None, typer.Option(help="The sample sheet.", metavar="FILE")
)
_COMMON = [
    _parameter(name, str | None, typer.Option(help=text, metavar=kind))
    for name, kind, text in [
        (
            "out",
            "FOLDER",
            f"Where to write the report and tables; {DEFAULT_OUT}/COMMAND by default.",
        ),
        ("config", "FILE", "A TOML file of options. Those given here override it."),
        ("protocol", "NAME", "A file of options that ships with cohortwise."),
    ]
]


@dataclass(frozen=True)
class Command:
    """A command runs the function of the same name, on its arguments and options.

    ``other_options`` are those of a second kind of task that it can be given.
    """

    name: str
    help: str
    options: type[Options]
    arguments: tuple[Parameter, ...]
    other_options: type[Options] = Options


def parameters(command: Command) -> list[Parameter]:
    """The signature that Typer builds a command from. None stands for a flag not given."""
    if not command.arguments:
        return [*_COMMON, *_flags(command.options)]
    others = [
        f for f in _flags(command.other_options) if f.name not in command.options.model_fields
    ]
    own = [*_flags(command.options), *others]
    return [*command.arguments, _SAMPLES, *_COMMON, *own, *_flags(ReadOptions)]


def _flags(options: type[Options]) -> list[Parameter]:
    # The first line of a class's docstring heads the flags that it declares.
    panels = {
        name: (group.__doc__ or "").split("\n")[0]
        for group in options.__mro__
        for name in get_annotations(group)
    }
    return [_flag(name, field, panels[name]) for name, field in options.model_fields.items()]


def help_text(field: FieldInfo) -> str:
    """An option's description, with its default."""
    text = " ".join((field.description or "").split())
    for placeholder, names in _METHODS.items():
        text = text.replace(placeholder, names)
    default = field.default if isinstance(field.default, tuple) else (field.default,)
    shown = ",".join(str(item) for item in default if type(item) in (str, int, float))
    return f"{text} Default: {shown}." if shown else text


def _flag(name: str, field: FieldInfo, panel: str) -> Parameter:
    text = help_text(field)
    if field.annotation is bool:
        both = f"{flag(name)}/{flag('no_' + name)}"
        return _parameter(name, bool | None, typer.Option(both, help=text, rich_help_panel=panel))
    repeatable = get_origin(field.annotation) in (tuple, dict)
    declaration = typer.Option(flag(name), help=text, metavar="", rich_help_panel=panel)
    return _parameter(name, list[str] | None if repeatable else str | None, declaration)
