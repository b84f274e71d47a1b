"""Import an optional library on first use."""

import importlib
from types import ModuleType

from cohortwise.errors import InputError


def require(module: str, extra: str) -> ModuleType:
    """The module, or an error that says what to install."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f'This needs {module}. Install it with: pip install "cohortwise[{extra}]"'
        ) from None
