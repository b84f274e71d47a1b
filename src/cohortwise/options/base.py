"""How options are declared, merged from their sources and checked."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from cohortwise.errors import InputError

PROTOCOLS = Path(__file__).parent.parent / "data" / "protocols"

Item = TypeVar("Item")


def _as_list(value: Any) -> list[Any]:
    parts = value if isinstance(value, list | tuple | range) else [value]
    items: list[Any] = []
    for part in parts:
        if isinstance(part, str):
            items += [word.strip() for word in part.split(",") if word.strip()]
        else:
            items.append(part)
    return items


CommaList: TypeAlias = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]


def by_class(value: Any) -> Any:
    """Read ``case=50,control=20`` from the command line as a table."""
    if not isinstance(value, str | list | tuple):
        return value
    text = value if isinstance(value, str) else ",".join(map(str, value))
    parts = [part.rpartition("=") for part in text.split(",") if part.strip()]
    if not all(name for name, _, _ in parts):
        raise ValueError("name each class, as in case=50,control=20")
    return {name.strip(): number.strip() for name, _, number in parts}


class Options(BaseModel):
    """A group of options. The docstring under each field is its help text."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        """Check options; ``config`` and ``protocol`` among them supply what is not given."""
        given = with_files(given)
        reject_unknown(given, cls.model_fields)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(map(_explain, error.errors()))) from None


def flag(name: str) -> str:
    """An option's spelling on the command line."""
    return "--" + name.replace("_", "-")


def with_files(given: dict[str, Any]) -> dict[str, Any]:
    """Lay the given options over those of ``config``, and both over those of ``protocol``."""
    merged = {name: value for name, value in given.items() if value is not None}
    if config := merged.pop("config", None):
        merged = _laid_over(_read_toml(Path(config)), merged)
    if protocol := merged.pop("protocol", None):
        shipped = {path.stem: path for path in sorted(PROTOCOLS.glob("*.toml"))}
        if str(protocol) not in shipped:
            raise InputError(f'There is no protocol "{protocol}". Choose: {", ".join(shipped)}.')
        merged = _laid_over(_read_toml(shipped[str(protocol)]), merged)
    return merged


def reject_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a misspelt option, which would otherwise leave its default in force."""
    known = list(known)
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f' Did you mean "{close[0]}"?' if close else ""
            raise InputError(f'There is no option "{name}" here.{hint}')


def _laid_over(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """An option replaces the one below it, but the methods' parameters add up."""
    merged = below | above
    if "parameters" in below and "parameters" in above:
        later = above["parameters"]
        later = later if isinstance(later, list | tuple) else [later]
        merged["parameters"] = [below["parameters"], *later]
    return merged


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the options in {path}: {error}") from None
    return {name.replace("-", "_"): value for name, value in table.items()}


def _explain(problem: Any) -> str:
    message: str = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    name = flag(problem["loc"][0])
    if problem["type"] == "missing":
        return f"{name} is required."
    return f"{name} {problem['input']}: {message}"
