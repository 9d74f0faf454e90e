"""The user's regimes as boxes in a task's features."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from lmnet.errors import DataError
from lmnet.estimators.coding import label, listed, position_of
from lmnet.estimators.prior.kinds import Regime
from lmnet.network import Member, Network, TreePartition, Variable
from lmnet.network.arrays import Array, Mask
from lmnet.structure.task import Task

MAX_REGIMES = 200
_SAMPLE_ROWS = 32768
# Edges this close, on features that span 2, are one edge.
_SLACK = 1e-9


def boxes_of(regimes: Sequence[Regime], task: Task, inputs: Sequence[Variable]) -> Array:
    """A box for each regime, then one for each part of the rest of the space that has rows enough for a model."""
    if len(regimes) > MAX_REGIMES:
        raise DataError(f"At most {MAX_REGIMES} regimes can be given, and there are {len(regimes)}.")
    boxes = np.array([_box(regime.where, task, inputs, f"Regime {at}") for at, regime in enumerate(regimes)])
    # An open end reaches past the training data, and past the regime's other end if that is outside it too.
    (least, most), (starts, ends) = task.bounds(), boxes.swapaxes(0, 1)
    edges = np.concatenate([[least, most], starts, ends, ends - (ends <= least), starts + (starts >= most)])
    edges = np.where(np.isfinite(edges), edges, least)
    low, high = edges.min(axis=0), edges.max(axis=0)
    boxes = np.clip(boxes, low, high)
    features, _, weights = task.rows.sample(_SAMPLE_ROWS)
    z = features[task.schedule].T
    rest = ~np.any([inside(box, z) for box in boxes], axis=0)
    gaps = _gaps(np.array([low, high]), boxes)
    return np.array([*boxes, *(gap for gap in gaps if weights @ (rest & inside(gap, z)) > len(task.regressors) + 1)])


def features_of(X: Array, task: Task) -> Array:
    member = Member(task.input_map, TreePartition.whole(task.schedule), (), np.zeros((1, 1, 0)))
    return Network.of(member).features(X)


def inside(box: Array, z: Array) -> Mask:
    return ((z >= box[0] - _SLACK) & (z <= box[1] + _SLACK)).all(axis=1)


def code_of(level: Any, variable: Variable, place: str) -> int:
    if label(level) not in variable.levels:
        raise DataError(f"{place}: {level!r} is not one of the levels of {variable.name!r}, {listed(variable.levels)}.")
    return variable.levels.index(label(level))


def _box(where: Any, task: Task, inputs: Sequence[Variable], place: str) -> Array:
    if not isinstance(where, Mapping):
        raise DataError(f"{place} must map columns to ranges, such as {{'speed': (1000, 3000)}}, and is {where!r}.")
    mapping = task.input_map
    box = np.outer([-np.inf, np.inf], np.ones(len(task.schedule)))
    codes = {warp.feature: round(warp.knots.mean()) for warp in mapping.warps}
    for key, extent in where.items():
        column = position_of(key, inputs, place)
        variable, axes = inputs[column], np.flatnonzero(mapping.sources[task.schedule] == column)
        if not len(axes):
            raise DataError(f"{place}: {variable.name!r} is constant in the training data, or is not in schedule.")
        if variable.levels:
            levels = extent if isinstance(extent, list | tuple | set) else [extent]
            wanted = {code_of(level, variable, place) for level in levels}
            for axis in axes:
                if codes[task.schedule[axis]] not in wanted:
                    box[1, axis] = 0.5
                elif len(wanted) == 1:
                    box[0, axis] = 0.5
        else:
            feature = task.schedule[axes[0]]
            edges = _range(extent, f"{place}, column {variable.name!r}")
            box[:, axes[0]] = np.sort((edges - mapping.offset[feature]) * mapping.scale[feature])
    return box


def _range(extent: Any, place: str) -> Array:
    pair = list(extent) if isinstance(extent, list | tuple | np.ndarray) else []
    if len(pair) == 2 and all(edge is None or isinstance(edge, Real) for edge in pair):
        low, high = (end if edge is None else float(edge) for edge, end in zip(pair, (-np.inf, np.inf), strict=True))
        if low < high:
            return np.array([low, high])
    raise DataError(f"{place}: {extent!r} must be a range (low, high) with low below high. None leaves an end open.")


def _gaps(cell: Array, boxes: Array) -> Iterator[Array]:
    """The parts of a cell that hold no box, after all straight cuts that pass through none."""
    if not len(boxes):
        yield cell
        return
    for axis, (low, high) in enumerate(boxes.T):
        for edge in np.unique([low, high]):
            below = high <= edge + _SLACK
            if cell[0, axis] + _SLACK < edge < cell[1, axis] - _SLACK and (below | (low >= edge - _SLACK)).all():
                lower, upper = cell.copy(), cell.copy()
                lower[1, axis] = upper[0, axis] = edge
                yield from _gaps(lower, boxes[below])
                yield from _gaps(upper, boxes[~below])
                return
