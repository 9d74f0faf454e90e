"""Factors on a model's error, for behaviour that its run through the records does not show."""

from dataclasses import replace

import numpy as np

from lmnet.dynamics.training.course import Course
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.tree import SimulationError, Tree
from lmnet.network.arrays import Array

_TRIAL_ROWS = 30_000
# A mode that lasts much of a record can store drift that the inputs did not cause. With so few time constants in the
# record its error counts double, and with more, ever less.
_PRICE_OF_MEMORY = 2.0
# Going wild on inputs beyond the training range only breaks near ties, since limits will hold the model there.
_STRONGER, _MOST_FOR_STRONGER = 1.5, 1.1
_NUDGES = 25
# The share of an integrator's drift under nudges that counts as error, and the factor for running away.
_DRIFT_SHARE, _RUNAWAY = 0.1, 100.0


def doubt_of(run: SimulationError, starts: Array, error: float) -> float:
    """`run` has just gone through the whole records, from these initial states and with this error."""
    tree, whole = run.tree, run.course
    if tree.integrates:
        return _wildness(tree, whole, starts) * min(1 + _DRIFT_SHARE * _drift(tree, whole, starts) / error, _RUNAWAY)
    time_constants = (1 - run.average_radius()) * max(np.diff(whole.series.pieces).max(), 100)
    doubt = _wildness(tree, whole, starts) * (1 + _PRICE_OF_MEMORY / max(time_constants, _PRICE_OF_MEMORY))
    return doubt * min(_wildness(tree, whole, starts, _STRONGER), _MOST_FOR_STRONGER)


def _wildness(tree: Tree, whole: Course, starts: Array, strength: float = 1.0) -> float:
    """From 1 to 4: how much farther or rougher the outputs get when the inputs are played backwards.

    An overfitted model can follow its own record, and chatter or run away on any other.
    """
    series, (first, start, own) = whole.series, _longest(whole, starts)
    length = len(own)
    at = len(series.values) - first - length + whole.memory
    if length < 50 + 2 * whole.memory:
        return 1.0
    backwards = replace(series, values=strength * series.values[::-1])
    if (other := _trial(tree, backwards, at, length - whole.memory, start)) is None:
        return 4.0
    other = other[length // 10 :] / strength
    far = np.ptp(other, axis=0) / np.maximum(np.ptp(own, axis=0), 2.0)
    rough = np.diff(other, 2, axis=0).std(axis=0) / (np.diff(own, 2, axis=0).std(axis=0) + 1e-12)
    return float(np.clip(max(far.max() / 1.5, rough.max() / 2), 1, 4))


def _drift(tree: Tree, whole: Course, starts: Array) -> float:
    """How far the outputs move when short pulses, up and then down, are added to the inputs.

    An integrator has no bound to fall back on, and keeps whatever an unstable regime beside its path has added.
    """
    series, (first, start, own) = whole.series, _longest(whole, starts)
    length = len(own)
    width = max(1, length // (40 * _NUDGES))
    phase = np.arange(len(series.values)) % max(length // _NUDGES, 8) // width
    low, high = np.nanmin(series.u, axis=0), np.nanmax(series.u, axis=0)
    u = (series.u + np.outer(1.0 * (phase == 2) - (phase == 3), (high - low) / 4)).clip(low, high)
    other = _trial(tree, replace(series, values=np.hstack([u, series.y])), first, length, start)
    return np.inf if other is None else float(np.sqrt(np.mean((other - own) ** 2)))


def _longest(whole: Course, starts: Array) -> tuple[int, Array, Array]:
    """Of the longest segment: its first row, its initial state, and the outputs of the run over its first rows."""
    series, index = whole.series, int(np.diff(whole.segments).argmax())
    outputs = whole.tape[slice(*whole.spans[index]), series.n_inputs : series.values.shape[1]]
    return whole.segments[index, 0], starts[index], outputs[:_TRIAL_ROWS]


def _trial(tree: Tree, series: Series, first: int, length: int, start: Array) -> Array | None:
    """The outputs over these rows of another series, or None if the model runs away."""
    course = Course(series, tree.taps, len(tree.linear), np.array([[first, first + length]]))
    if not SimulationError(tree, course).run(np.concatenate([tree.parameters(), start])):
        return None
    return course.tape[course.memory :, series.n_inputs : series.values.shape[1]]
