"""The settings that may be chosen: each input's range or levels, after the user's bounds and fixed values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from lmnet.analysis.expressions import Dual, position_in
from lmnet.errors import DataError
from lmnet.network import Model, Variable
from lmnet.network.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Space:
    inputs: tuple[Variable, ...]
    low: Array
    high: Array
    codes: dict[int, tuple[int, ...]]  # The levels that each category may take.

    @classmethod
    def of(cls, inputs: Sequence[Variable] | None, bounds: Any = None, fixed: Any = None) -> Space:
        """Without a model's inputs, the bounds and fixed values name them."""
        bounds, fixed = _as_mapping(bounds), named_values(fixed, "fixed")
        if inputs is None:
            bounds = {f"x{name}" if isinstance(name, int) else name: ends for name, ends in bounds.items()}
            given = {name: (value, value) for name, value in fixed.items()} | bounds
            inputs = [Variable(str(name), 0, 0, 0, levels=_levels_in(ends)) for name, ends in given.items()]
            inputs.sort(key=lambda variable: [*map(str, bounds), *map(str, fixed)].index(variable.name))
        low, high = np.array([(one.low, one.high) for one in inputs], dtype=float).reshape(-1, 2).T
        codes = {j: tuple(range(len(one.levels))) for j, one in enumerate(inputs) if one.levels}
        for option, entries in (("bounds", bounds), ("fixed", fixed)):
            for name, value in entries.items():
                j = position_in(inputs, name, option)
                if j in codes:
                    codes[j] = _codes(inputs[j], value, option)
                elif option == "fixed":
                    low[j] = high[j] = number(value, f"fixed: {inputs[j].name!r}")
                else:
                    low[j], high[j] = _range(inputs[j], value)
        for j, allowed in codes.items():
            low[j], high[j] = min(allowed), max(allowed)
        return cls(tuple(inputs), low, high, codes)

    @property
    def free(self) -> Indices:
        """The numeric inputs that may vary."""
        return np.array([j for j in np.flatnonzero(self.high > self.low) if j not in self.codes], dtype=np.int64)

    def at(self, columns: Sequence[int], values: Array) -> Space:
        low, high = self.low.copy(), self.high.copy()
        low[list(columns)] = high[list(columns)] = values
        return replace(self, low=low, high=high)

    def sobol(self, seed: int | Sequence[int]) -> qmc.Sobol:
        """Its points go to `place`."""
        return qmc.Sobol(max(1, int(np.sum(self.high > self.low))), seed=np.random.default_rng(seed))

    def place(self, shares: Array) -> Array:
        """Rows of coded inputs, from points in a unit cube with an axis for each input that may vary."""
        X = np.tile(self.low, (len(shares), 1))
        for j, share in zip(np.flatnonzero(self.high > self.low).tolist(), shares.T, strict=False):
            if j in self.codes:
                X[:, j] = np.take(self.codes[j], (share * len(self.codes[j])).astype(int), mode="clip")
            else:
                X[:, j] = np.clip(self.low[j] * (1 - share) + self.high[j] * share, self.low[j], self.high[j])
        return X

    def coordinates(self, X: Array) -> Array:
        """Where distances mean something: a range is one unit wide, and two levels are one unit apart."""
        free = self.free
        levels = [(X[:, [j]] == np.array(allowed)) * math.sqrt(0.5) for j, allowed in self.codes.items()]
        return np.hstack([(X[:, free] - self.low[free]) / (self.high - self.low)[free], *levels])

    def frame(self, X: Array) -> pd.DataFrame:
        columns = {
            one.name: np.array(one.levels, dtype=object)[column.astype(int)] if one.levels else column
            for one, column in zip(self.inputs, X.T, strict=True)
        }
        frame = pd.DataFrame(columns)
        frame.attrs["units"] = {one.name: one.unit for one in self.inputs if one.unit}
        return frame


def quantities(model: Model | None, X: Array, uses: frozenset[int], slopes: bool = False) -> dict[int, Dual]:
    """What formulas read: the inputs, and after them the model's outputs."""
    found, inputs = {}, X.shape[1]
    for j in uses:
        if j < inputs:
            found[j] = X[:, j : j + 1], np.eye(1, inputs, j) if slopes else 0.0
        elif model is not None:
            network = model.outputs[j - inputs].network
            found[j] = network.predict(X), network.jacobian(X)[:, 0] if slopes else 0.0
    return found


def variables_of(model: Model) -> list[Variable]:
    return [*model.inputs, *(output.variable for output in model.outputs)]


def named_values(given: Any, option: str) -> dict[Any, Any]:
    if given is not None and not isinstance(given, Mapping | pd.Series):
        raise DataError(f'{option} must give a value for each name, as in {{"speed": 2000}}, and not {given!r}.')
    return {} if given is None else dict(given.items())


def number(value: Any, where: str) -> float:
    try:
        if math.isfinite(found := float(value)):
            return found
    except TypeError, ValueError:
        pass
    raise DataError(f"{where} needs a finite number, and not {value!r}.")


def count(value: Any, option: str, least: int, most: int) -> int:
    if not isinstance(value, int | np.integer) or isinstance(value, bool) or not least <= value <= most:
        raise DataError(f"{option}={value!r} must be a whole number from {least} to {most:,}.")
    return int(value)


def _as_mapping(bounds: Any) -> dict[Any, Any]:
    return dict(enumerate(bounds)) if isinstance(bounds, list | tuple | np.ndarray) else named_values(bounds, "bounds")


def _levels_in(ends: Any) -> tuple[str, ...]:
    texts = isinstance(ends, list | tuple) and all(isinstance(end, str) for end in ends)
    return tuple(dict.fromkeys(ends)) if texts else ()


def _codes(variable: Variable, given: Any, option: str) -> tuple[int, ...]:
    levels = [str(level) for level in (given if isinstance(given, list | tuple) else [given])]
    if not levels or not set(levels) <= set(variable.levels):
        known = ", ".join(map(repr, variable.levels))
        raise DataError(f"{option}: {variable.name!r} is a category of {known}, so it cannot be {given!r}.")
    return tuple(sorted({variable.levels.index(level) for level in levels}))


def _range(variable: Variable, ends: Any) -> tuple[float, float]:
    where = f"bounds: {variable.name!r}"
    if isinstance(ends, str) or np.shape(ends) != (2,):
        raise DataError(f"{where} needs a pair (lowest, highest), and not {ends!r}.")
    known = (variable.low, variable.high) if variable.low < variable.high else (None, None)
    low, high = (number(own if end is None else end, where) for end, own in zip(ends, known, strict=True))
    if low > high:
        raise DataError(f"{where} has its lowest value, {low:g}, above its highest, {high:g}.")
    return low, high
