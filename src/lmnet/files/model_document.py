"""Between a model's dataclasses and the JSON objects and pooled arrays of a model file."""

import dataclasses
import math
import types
import typing
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnet import network
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.statistics import Adaptation, Band, Trust
from lmnet.errors import ModelFileError
from lmnet.network import statistics

# Only these are ever built from a file. A field added later needs a default, so that older files still open.
TYPES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        Adaptation,
        Band,
        DynamicModel,
        Trust,
        network.GaussianPartition,
        network.Growth,
        network.InputMap,
        network.Member,
        network.Model,
        network.Network,
        network.Output,
        network.Regimes,
        network.Stage,
        network.TreePartition,
        network.UserModel,
        network.Variable,
        network.Warp,
        statistics.Accuracy,
        statistics.Domain,
        statistics.Learning,
        statistics.Noise,
        statistics.View,
    )
}
POOLS = {"float64": "<f8", "float32": "<f4", "int64": "<i8"}
# Counted with each shared object as often as it is used, since a small file could otherwise describe a vast model.
MAX_VALUES = 2**30


class UnknownPartError(Exception):
    """A type or field that this version does not have."""


class Writer:
    """Objects are listed after those they refer to, and one that is used in several places is stored once."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self._numbers: dict[int, int] = {}
        self._arrays: dict[str, list[NDArray]] = {name: [] for name in POOLS}
        self._sizes = dict.fromkeys(POOLS, 0)

    def pool(self, name: str) -> NDArray:
        return np.concatenate([np.zeros(0, name), *self._arrays[name]]).astype(POOLS[name])

    def write(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, tuple):
            return [self.write(item) for item in value]
        if isinstance(value, list):
            return {"list": [self.write(item) for item in value]}
        if isinstance(value, dict):
            return {"pairs": [[self.write(key), self.write(item)] for key, item in value.items()]}
        if isinstance(value, np.ndarray):
            return self._array(value)
        if TYPES.get(type(value).__name__) is type(value):
            return self._object(value)
        raise ModelFileError(f"A model file cannot hold {value!r}.")

    def _array(self, array: NDArray) -> dict[str, Any]:
        if array.dtype.kind not in "biuf":
            return {"list": [self.write(item) for item in array.tolist()]}
        name = "int64" if array.dtype.kind != "f" else "float32" if array.dtype == np.float32 else "float64"
        self._arrays[name].append(array.ravel().astype(name))
        self._sizes[name] += array.size
        return {"array": name, "start": self._sizes[name] - array.size, "shape": array.shape}

    def _object(self, value: Any) -> dict[str, int]:
        if id(value) not in self._numbers:
            left_out = "function" if isinstance(value, network.UserModel) else None
            names = [field.name for field in dataclasses.fields(value) if field.name != left_out]
            fields = {name: self.write(getattr(value, name)) for name in names}
            self._numbers[id(value)] = len(self.objects)
            self.objects.append({"type": type(value).__name__, "fields": fields})
        return {"object": self._numbers[id(value)]}


class Reader:
    def __init__(self, pools: Mapping[str, NDArray], functions: Mapping[str, Callable[..., Any]]) -> None:
        self._pools, self._functions = pools, functions
        self._objects: list[Any] = []
        self._sizes: list[int] = []
        self._size = 0
        self._unread = {name: len(pool) for name, pool in pools.items()}

    def read(self, objects: list[dict[str, Any]], root: Any) -> Any:
        for entry in objects:
            if entry["type"] not in TYPES:
                raise UnknownPartError(f"this version knows no {entry['type']!r}")
            kind, self._size = TYPES[entry["type"]], 0
            fields = {name: self._value(value) for name, value in dict(entry["fields"]).items()}
            if self._size > MAX_VALUES:
                raise ValueError(f"it describes more than {MAX_VALUES:,} values")
            self._sizes.append(self._size)
            for name, value in fields.items():
                if name not in _hints(kind):
                    raise UnknownPartError(f"this version knows no {kind.__name__}.{name}")
                if not _conforms(value, _hints(kind)[name]):
                    raise TypeError(f"{kind.__name__}.{name} has the wrong type")
            if kind is network.UserModel:
                fields["function"] = self._function(fields["name"])
            self._objects.append(kind(**fields))
        return self._value(root)

    def _function(self, name: str) -> Callable[..., Any]:
        if name not in self._functions:
            raise ModelFileError(
                f"This model uses your own function {name!r}, which a file does not hold. "
                f"In Python, pass it in: lmnet.load(path, functions={{{name!r}: ...}})"
            )
        return self._functions[name]

    def _value(self, value: Any) -> Any:
        self._size += 1
        match value:
            case list():
                return tuple(self._value(item) for item in value)
            case {"object": int(number)}:
                self._size += self._sizes[number]
                return self._objects[number]
            case {"array": name, "start": int(start), "shape": list(shape)}:
                size = math.prod(int(length) for length in shape)
                self._unread[name] -= size
                self._size += math.prod(max(length, 1) for length in shape)
                if size < 0 or self._unread[name] < 0:
                    raise ValueError("arrays overlap or lie outside their pool")
                return self._pools[name][start : start + size].reshape(shape).copy()
            case {"list": list(items)}:
                return [self._value(item) for item in items]
            case {"pairs": list(pairs)}:
                return {self._value(key): self._value(item) for key, item in pairs}
            case {"float": str(text)}:
                return float(text)
            case dict():
                raise ValueError("a value of unknown kind")
        return value


@cache
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _conforms(value: Any, hint: Any) -> bool:
    """Whether a value from a file has its field's declared type. Shapes and ranges are the dataclass's to check."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(_conforms(value, argument) for argument in arguments)
    if origin is tuple and arguments[-1:] == (...,):
        return isinstance(value, tuple) and all(_conforms(item, arguments[0]) for item in value)
    if origin in (int, float):
        return type(value) in (int, origin)  # True is no index.
    return origin is Any or not isinstance(origin, type) or isinstance(value, origin)
