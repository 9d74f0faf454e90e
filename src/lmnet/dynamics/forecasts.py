"""A model beside a measured record: its free run, and its predictions some steps ahead."""

from collections.abc import Iterator, Sequence

import numpy as np

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.record import runs
from lmnet.dynamics.simulation import Runner, check_bounded, reach, simulate, step_all
from lmnet.dynamics.starting import lead_in, state_after
from lmnet.network.arrays import Array


def pieces(model: DynamicModel, u: Array, y: Array, state: Array | None = None) -> Iterator[tuple[slice, Array]]:
    """The rows of each stretch that a run can cross, and the state that its lead-in leaves.

    If the state before the first row is given, that row's stretch needs no lead-in.
    """
    for first, stop in runs(np.isfinite(u if u.shape[1] else y).all(axis=1)):
        start = first + lead_in(model, stop - first)
        if state is not None and first == 0:
            yield slice(0, stop), state
        elif stop - first > model.memory:
            yield slice(start, stop), state_after(model, u[first:start], y[first:start])


def free_run(model: DynamicModel, u: Array, y: Array) -> Array:
    """Like y. It is NaN over gaps in the inputs, and over the samples after each that set the state."""
    simulated = np.full(y.shape, np.nan)
    for rows, state in pieces(model, u, y):
        simulated[rows] = simulate(model, u[rows], state, rows.start)
    return simulated


def predictions(model: DynamicModel, u: Array, y: Array, horizons: Sequence[int]) -> Array:
    """(horizons, rows, outputs): each row's prediction from the outputs measured up to so many steps before it."""
    result, runner = np.full((len(horizons), *y.shape), np.nan), Runner(model)
    for rows, state in pieces(model, u, y):
        inputs, predicted = u[rows], y[rows].copy()
        tape, far = runner.run(inputs, state, predicted), reach(model, inputs, state)
        check_bounded(model, predicted, far, rows.start)
        longest = min(max(horizons), len(inputs))
        states = runner.states(tape, np.arange(len(inputs) if longest > 1 else 0))
        for ahead in range(longest):
            if longest > 1:
                predicted, states = step_all(model, states[: len(inputs) - ahead], inputs[ahead:])
                check_bounded(model, predicted, far, rows.start + ahead)
            result[np.equal(horizons, ahead + 1), rows.start + ahead : rows.stop] = predicted
    return result


def root_mean_square(errors: Array) -> Array:
    """For each column, over the rows that are not NaN. NaN if there is none."""
    count, size = np.isfinite(errors).sum(axis=0), np.nan_to_num(np.abs(errors)).max(axis=0, initial=0)
    squares = np.nansum((errors / np.where(size > 0, size, 1)) ** 2, axis=0)
    return np.where(count > 0, size * np.sqrt(squares / np.maximum(count, 1)), np.nan)
