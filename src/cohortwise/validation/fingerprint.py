"""Names for work that stay the same in any process, and change with its data, settings or code."""

import hashlib
import io
import pickle
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from cohortwise.options.base import Options
from cohortwise.options.samples import MachineOptions

_LIBRARIES = "numpy scipy pandas scikit-learn jax jaxlib optax xgboost xgboost-cpu"
_ATOMS = (str, bytes, int, float, type(None), pickle.PickleBuffer)


@cache
def versions() -> dict[str, str]:
    """What computes a fold. Our own source is read, since it can change under one version."""
    source = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        source.update(file.read_bytes())
    found = {
        name.removesuffix("-cpu"): installed.version
        for name in _LIBRARIES.split()
        for installed in list(distributions(name=name))[:1]
    }
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"Python": python, "cohortwise": f"source {source.hexdigest()[:12]}", **found}


class Fingerprints:
    """Digests of content, whatever the objects' identities. What is met again is hashed once."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}

    def of(self, thing: Any) -> str:
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, "itself"  # keeps its id taken, and ends a cycle
            self._seen[id(thing)] = thing, _OneLevel(self, self._content(thing)).digest()
        return self._seen[id(thing)][1]

    def _content(self, thing: Any) -> Any:
        match thing:
            case Options():
                return {k: v for k, v in thing if k not in MachineOptions.model_fields}
            case set() | frozenset():
                return "set", sorted(map(self.of, thing))
            case type() | FunctionType():
                file = getattr(sys.modules.get(thing.__module__), "__file__", None) or ""
                if file.endswith(".py") and Path(file).is_file() and "<" not in thing.__qualname__:
                    return thing.__module__, thing.__qualname__, Path(file).read_bytes()
                return cloudpickle.dumps(thing)  # with its code, if it is a notebook's or a lambda
        return thing


class _OneLevel(pickle.Pickler):
    """Pickles an object with fingerprints in place of its parts. Arrays are not copied."""

    def __init__(self, fingerprints: Fingerprints, whole: Any) -> None:
        self._fingerprints, self._whole = fingerprints, whole
        self._stream, self._hash = io.BytesIO(), hashlib.sha256()
        update = self._hash.update
        super().__init__(self._stream, 5, buffer_callback=lambda buffer: update(buffer.raw()))
        self.fast = True  # no memo, by which two equal strings differ from one used twice

    def persistent_id(self, part: Any) -> str | None:
        if part is self._whole or type(part) in _ATOMS:
            return None
        return self._fingerprints.of(part)

    def digest(self) -> str:
        self.dump(self._whole)
        self._hash.update(self._stream.getbuffer())
        return self._hash.hexdigest()
