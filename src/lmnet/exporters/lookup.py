"""A lookup table, and how far linear interpolation in it is from what it stands for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator

from lmnet.exporters.text import distinct, one_line
from lmnet.network import Variable
from lmnet.network.arrays import Array

SCORE_COLUMN = "extrapolation"


@dataclass(frozen=True, eq=False)
class LookupTable:
    """`values` has a dimension for each axis and then one for the outputs. A category is given by its code.

    `further` are more columns for `frame`. `probes` are points between the breakpoints, `truth` the exact outputs
    there, and `inside` says which of them lie within the training data.
    """

    axes: tuple[Variable, ...]
    breakpoints: tuple[Array, ...]
    fixed: dict[Variable, float]
    outputs: tuple[Variable, ...]
    values: Array
    further: list[tuple[str, Any]]
    probes: Array
    truth: Array
    inside: Any
    remarks: list[str]

    def frame(self) -> pd.DataFrame:
        """A row for each point of the grid, with the last axis changing fastest."""
        points = grid(self.breakpoints)
        columns: list[tuple[Variable, Any]] = list(zip(self.axes, points.T, strict=True))
        columns += [(variable, np.full(len(points), value)) for variable, value in self.fixed.items()]
        columns += zip(self.outputs, self.values.reshape(len(points), -1).T, strict=True)
        named = [(variable.name, _decoded(variable, values)) for variable, values in columns]
        named += [(name, np.ravel(values)) for name, values in self.further]
        return pd.DataFrame(dict(zip(distinct(name for name, _ in named), (one for _, one in named), strict=True)))

    @property
    def errors(self) -> pd.DataFrame:
        """A row for each output: the interpolation error's rms, its largest size, and that within the training data."""
        errors, unknown = self._errors, np.full(len(self.outputs), np.nan)
        columns = {
            "rms": np.sqrt(np.mean(errors**2, axis=0)) if len(errors) else unknown,
            "worst": errors.max(axis=0) if len(errors) else unknown,
            "worst_inside": errors[self.inside].max(axis=0) if self.inside.any() else unknown,
        }
        return pd.DataFrame(columns, index=[variable.name for variable in self.outputs])

    def notes(self) -> list[str]:
        sizes = (f"{axis.name} ({len(points)})" for axis, points in zip(self.axes, self.breakpoints, strict=True))
        notes = [f"Axes and their breakpoints: {', '.join(sizes)}."]
        if self.fixed:
            notes.append(f"Held fixed: {_spelled(self.fixed.items())}.")
        for variable, (rms, worst, inside), errors in zip(
            self.outputs, self.errors.values, self._errors.T, strict=True
        ):
            if not len(errors):
                notes.append(f"Interpolation error of {variable.name}: unknown, as no cell's middle has a solution.")
                continue
            note = f"Interpolation error of {variable.name}: {rms:.3g} rms, at most {worst:.3g}"
            note += f" (at {_spelled(zip(self.axes, self.probes[errors.argmax()], strict=True), 4)})" if worst else ""
            notes.append(note + (f", and {inside:.3g} within the training data." if inside < worst else "."))
        return [one_line(note) for note in [*notes, *self.remarks]]

    def __repr__(self) -> str:
        return "\n".join(self.notes())

    @cached_property
    def _errors(self) -> Array:
        return np.abs(RegularGridInterpolator(self.breakpoints, self.values)(self.probes) - self.truth)


def grid(breakpoints: tuple[Array, ...]) -> Array:
    """(points, axes)"""
    return np.stack(np.meshgrid(*breakpoints, indexing="ij"), axis=-1).reshape(-1, len(breakpoints))


def _decoded(variable: Variable, values: Array) -> Any:
    return np.array(variable.levels, dtype=object)[values.astype(int)] if variable.levels else values


def _spelled(settings: Any, digits: int = 10) -> str:
    return ", ".join(
        f"{one.name} = {one.levels[int(value)] if one.levels else f'{value:.{digits}g}'}" for one, value in settings
    )
