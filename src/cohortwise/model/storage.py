"""The model file: safetensors arrays, with one JSON document that says how they fit together.

Loading builds only the classes listed here, by name, and runs nothing from the file.
"""

import hashlib
import json
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from cohortwise.classifiers import CLASSIFIERS
from cohortwise.errors import InputError
from cohortwise.generators import GENERATORS
from cohortwise.io.atomic import write_atomically
from cohortwise.preprocess import STEPS
from cohortwise.registry import Registry

FORMAT_VERSION = 1
MODEL_FILE = "model.cohortwise"

_PARTS = Registry(
    "cohortwise.model",
    {
        "model": "trained:Model",
        "preparation": "preparation:Preparation",
        "adapter": "adaptation:Adapter",
        "head": "head:Head",
        "clinical": "clinical:ClinicalCoding",
        "calibration": "calibration:Calibration",
        "familiarity": "familiarity:Familiarity",
        "risk-model": "risk.trained:RiskModel",
        "hazard-score": "risk.hazard:HazardScore",
        "clinical-terms": "risk.calibration:ClinicalTerms",
        "risk-calibration": "risk.calibration:RiskCalibration",
    },
)
_FAMILIES = {"part": _PARTS, "step": STEPS, "classifier": CLASSIFIERS, "generator": GENERATORS}
_PATHS = {
    f"{family}/{name}": path
    for family, registry in _FAMILIES.items()
    for name, path in registry.paths.items()
}
_KINDS = {path: kind for kind, path in _PATHS.items()}


def save(fitted: Any, path: str | PathLike[str]) -> None:
    """Write a trained model, or one of cohortwise's fitted estimators, to a file."""
    arrays: dict[str, np.ndarray] = {}
    content = json.dumps(_encode(fitted, arrays))
    metadata = {
        "cohortwise_format": str(FORMAT_VERSION),
        "written_by": version("cohortwise"),
        "content": content,
        "sha256": _checksum(content, arrays),
    }
    write_atomically(Path(path), safetensors.numpy.save(arrays, metadata))


def locate(path: str | PathLike[str]) -> Path:
    """The model file at a path. The folder that ``train`` wrote may stand for it."""
    file = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise InputError(f"There is no model file at {file}.")
    return file


def load(path: str | PathLike[str]) -> Any:
    """Read what :func:`save` wrote."""
    file = locate(path)
    try:
        with safe_open(file, "numpy") as opened:
            metadata = opened.metadata() or {}
            arrays = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
        is_newer = int(metadata["cohortwise_format"]) > FORMAT_VERSION
        if not is_newer and metadata["sha256"] == _checksum(metadata["content"], arrays):
            return _decode(json.loads(metadata["content"]), arrays)
    except (OSError, SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not a cohortwise model, or is damaged.") from error
    if is_newer:
        raise InputError(f"{file} was written by a newer cohortwise. Upgrade to open it.")
    raise InputError(f"{file} is damaged: its content does not match its checksum.")


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"text": value.tolist()}
        arrays[name := str(len(arrays))] = np.array(value, order="C")
        return {"array": name}
    kind = _KINDS.get(f"{type(value).__module__}:{type(value).__qualname__}")
    if kind is None:
        raise InputError(
            f"A {type(value).__name__} cannot be saved: a model file holds only arrays and JSON, "
            f"so that it opens safely in any later version. Choose: {', '.join(CLASSIFIERS)}."
        )
    if is_dataclass(value) and not hasattr(value, "get_params"):
        arguments, fitted = {field.name: getattr(value, field.name) for field in fields(value)}, {}
    else:
        arguments = value.get_params(deep=False)
        fitted = {name: item for name, item in vars(value).items() if _is_fitted_name(name)}
    return {
        "kind": kind,
        "arguments": _encode(arguments, arrays),
        "fitted": _encode(fitted, arrays),
    }


def _decode(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    match node:
        case list():
            return [_decode(item, arrays) for item in node]
        case {"dict": items}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case {"text": items}:
            return np.array(items, dtype=object)
        case {"array": name}:
            return arrays[name]
        case {"kind": kind, "arguments": arguments, "fitted": fitted}:
            built = resolve_name(_PATHS[kind])(**_decode(arguments, arrays))
            vars(built).update(
                {k: v for k, v in _decode(fitted, arrays).items() if _is_fitted_name(k)}
            )
            return built
    return node


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _checksum(content: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(content.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
