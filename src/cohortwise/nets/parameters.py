"""Checking a network's parameters against the types that its dataclass declares."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from cohortwise.errors import InputError

Count = Annotated[int, Field(gt=0, strict=True)]
Share = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[Sequence[Count], Field(min_length=1)]


def check_parameters(estimator: Any) -> dict[str, Any]:
    """Its parameters as hashable values. A wrong one would fail obscurely in compiled code."""
    checked = {}
    for name, allowed in _declared(estimator.__class__).items():
        given = getattr(estimator, name)
        try:
            checked[name] = allowed.validate_python(_plain(given))
        except ValidationError as error:
            raise InputError(f"{name} cannot be {given!r}. {error.errors()[0]['msg']}.") from None
    return checked


@cache
def _declared(kind: Any) -> dict[str, TypeAdapter[Any]]:
    types = get_type_hints(kind, include_extras=True)
    config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
    return {field.name: TypeAdapter(types[field.name], config=config) for field in fields(kind)}


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value
