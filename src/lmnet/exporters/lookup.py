"""A lookup table, and how far linear interpolation in it is from what it stands for."""

from dataclasses import dataclass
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

    `probes` are points between the breakpoints, and `truth` the exact outputs there.
    """

    axes: tuple[Variable, ...]
    breakpoints: tuple[Array, ...]
    fixed: dict[Variable, float]
    outputs: tuple[Variable, ...]
    values: Array
    scores: Array | None
    probes: Array
    truth: Array
    probe_scores: Array | None

    def frame(self) -> pd.DataFrame:
        """A row for each point of the grid, with the last axis changing fastest."""
        points = grid(self.breakpoints)
        columns: list[tuple[Variable, Any]] = list(zip(self.axes, points.T, strict=True))
        columns += [(variable, np.full(len(points), value)) for variable, value in self.fixed.items()]
        columns += zip(self.outputs, self.values.reshape(len(points), -1).T, strict=True)
        named = [(variable.name, _decoded(variable, values)) for variable, values in columns]
        named += [] if self.scores is None else [(SCORE_COLUMN, self.scores.ravel())]
        return pd.DataFrame(dict(zip(distinct(name for name, _ in named), (one for _, one in named), strict=True)))

    @property
    def errors(self) -> pd.DataFrame:
        """A row for each output: the interpolation error's rms, its largest size, and that within the training data."""
        errors = np.abs(self._differences())
        inside = errors if self.probe_scores is None else errors[self.probe_scores <= 1]
        columns = {"rms": np.sqrt(np.mean(errors**2, axis=0)), "worst": errors.max(axis=0)}
        columns["worst_inside"] = inside.max(axis=0) if len(inside) else np.full(len(self.outputs), np.nan)
        return pd.DataFrame(columns, index=[variable.name for variable in self.outputs])

    def notes(self) -> list[str]:
        sizes = (f"{axis.name} ({len(points)})" for axis, points in zip(self.axes, self.breakpoints, strict=True))
        notes = [f"Axes and their breakpoints: {', '.join(sizes)}."]
        if self.fixed:
            notes.append(f"Held fixed: {_spelled(self.fixed.items())}.")
        worst_points = self.probes[np.abs(self._differences()).argmax(axis=0)]
        for variable, (rms, worst, inside), point in zip(self.outputs, self.errors.values, worst_points, strict=True):
            note = f"Interpolation error of {variable.name}: {rms:.3g} rms, at most {worst:.3g}"
            note += f" (at {_spelled(zip(self.axes, point, strict=True), 4)})" if worst else ""
            notes.append(note + (f", and {inside:.3g} within the training data." if inside < worst else "."))
        if self.scores is not None and (outside := int(np.sum(self.scores > 1))):
            notes.append(f"{outside:,} of the {self.scores.size:,} points lie outside the training data.")
        return [one_line(note) for note in notes]

    def _differences(self) -> Array:
        return RegularGridInterpolator(self.breakpoints, self.values)(self.probes) - self.truth


def grid(breakpoints: tuple[Array, ...]) -> Array:
    """(points, axes)"""
    return np.stack(np.meshgrid(*breakpoints, indexing="ij"), axis=-1).reshape(-1, len(breakpoints))


def _decoded(variable: Variable, values: Array) -> Any:
    return np.array(variable.levels, dtype=object)[values.astype(int)] if variable.levels else values


def _spelled(settings: Any, digits: int = 10) -> str:
    return ", ".join(
        f"{one.name} = {one.levels[int(value)] if one.levels else f'{value:.{digits}g}'}" for one, value in settings
    )
