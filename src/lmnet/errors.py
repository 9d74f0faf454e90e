"""Errors that a user can mend. The command line prints these as one message, with no traceback."""

import importlib
from collections.abc import Sequence
from types import ModuleType


class LmnetError(Exception):
    """The base of every error that names a cause in the user's data, options or files."""


class DataError(LmnetError, ValueError):
    """Data or options that cannot be used as they are."""


class UnsuitableError(DataError):
    """A method that does not suit this data. `train` and `identify` skip it and give the reason."""


class InfeasibleError(DataError):
    """Limits that no setting can meet together."""

    def __init__(self, message: str, limits: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.limits = tuple(limits)


class InfeasibleWarning(UserWarning):
    """A calibration map that misses a limit at some of its nodes."""


class ModelFileError(LmnetError, ValueError):
    """A model file that is damaged, too large or from a newer version."""


class DivergenceError(LmnetError, ArithmeticError):
    """A simulation that ran away, with the step at which it did and the output that showed it."""

    def __init__(self, message: str, step: int = 0, signal: str = "") -> None:
        super().__init__(message)
        self.step, self.signal = step, signal


class MissingExtraError(LmnetError, ImportError):
    """A feature whose optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module}. In the lmnet source folder, run: pip install ".[{extra}]"'
        ) from error
