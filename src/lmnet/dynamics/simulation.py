"""Running a dynamic model: free, or corrected by measured outputs.

A run fills a tape, with a row for each step and a column for each signal. Its first `model.memory` rows hold the past.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.tree_step import forest_step, packed_trees
from lmnet.errors import DivergenceError
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.elementary import clip
from lmnet.network.kernels.predict import predict_block

# An output this many half ranges from the middle of its training range has diverged.
RUNAWAY = 100.0
_NOTHING = np.zeros((0, 0))


@inner
def _read(tape: Array, t: int, back: Any, guard: Array, v: Array) -> bool:
    """`v[1]` gets the taps and `v[0]` the taps within their limits. It returns whether they differ.

    `back` counts entries of the flat tape back from the end of the present row. `guard` is limits, then outside.
    """
    end, beyond = (t + 1) * tape.shape[1], False
    for j in range(len(back)):
        v[0, j] = v[1, j] = tape.flat[np.uint64(end - back[j])]
    if len(guard):
        for j in range(len(back)):
            if not guard[0, j] <= v[1, j] <= guard[1, j]:
                v[0, j], beyond = clip(v[1, j], guard[0, j], guard[1, j]), True
    return beyond


@inner
def _correct(now: Array, beyond: bool, guard: Array, v: Array, gain: Array, measured: Array, row: int) -> None:
    width, outputs = gain.shape
    if beyond:
        for i in range(width):
            for j in range(v.shape[1]):
                now[i] += guard[2 + i, j] * (v[1, j] - v[0, j])
    if len(measured):
        for k in range(outputs):
            error = measured[row, k] - now[k]
            now[width + k] = error if error == error else 0.0
            measured[row, k] = now[k]
        for i in range(width):
            for k in range(outputs):
                now[i] += gain[i, k] * now[width + k]


@kernel
def _run_trees(
    integers: Any, floats: Array, work: Array, v: Array,
    back: Any, guard: Array, gain: Array, tape: Array, first: int, measured: Array,
) -> None:  # fmt: skip
    for t in range(first, len(tape)):
        beyond, now = _read(tape, t, back, guard, v), tape[np.uint64(t), tape.shape[1] - len(gain) - gain.shape[1] :]
        forest_step(integers, floats, v[0], work, now[: len(gain)])
        _correct(now, beyond, guard, v, gain, measured, t - first)


@kernel
def _run_any(
    integers: Any, floats: Array, work: Array, out: Array, v: Array,
    back: Any, guard: Array, gain: Array, tape: Array, first: int, measured: Array,
) -> None:  # fmt: skip
    for t in range(first, len(tape)):
        beyond, now = _read(tape, t, back, guard, v), tape[np.uint64(t), tape.shape[1] - len(gain) - gain.shape[1] :]
        predict_block(integers, floats, v, out, work, 0, 1)
        for i in range(len(gain)):
            now[i] = out[0, i]
        _correct(now, beyond, guard, v, gain, measured, t - first)


_packed_trees = lru_cache(16)(packed_trees)


class Runner:
    """A model with the scratch arrays for running it. Each thread needs its own."""

    def __init__(self, model: DynamicModel) -> None:
        self.model, self.gain, network, (signal, lag) = model, model.gain.copy(), model.network, model.taps.T
        guard = _NOTHING if model.limits is None or model.outside is None else np.vstack([model.limits, model.outside])
        wiring = np.zeros((2, len(lag))), (lag + 1) * model.n_signals - signal, guard, self.gain
        if trees := _packed_trees(network):
            size = max(
                len(one.input_map.sources) + (network.n_outputs + 1) * one.n_local_models for one in network.members
            )
            self._run = partial(_run_trees, *trees, np.zeros((4, size)), *wiring)
        else:
            packed, out = network.packed, np.zeros((1, network.n_outputs))
            self._run = partial(_run_any, packed.integers, packed.floats, packed.work(1), out, *wiring)
        self.y_columns = slice(len(model.inputs), len(model.inputs) + len(model.outputs))

    def tape(self, u: Array, state: Array) -> Array:
        model = self.model
        tape = np.zeros((model.memory + len(u), model.n_signals))
        tape[model.memory - model.slots[:, 1], model.slots[:, 0]] = state
        tape[model.memory :, : u.shape[1]] = u
        return tape

    def fill(self, tape: Array, measured: Array = _NOTHING) -> Array:
        """Runs over the tape. `measured` outputs correct the run, and are replaced by their one-step predictions."""
        self._run(tape, self.model.memory, measured)
        return tape

    def run(self, u: Array, state: Array, measured: Array = _NOTHING) -> Array:
        return self.fill(self.tape(u, state), measured)

    def outputs(self, tape: Array) -> Array:
        return tape[self.model.memory :, self.y_columns]

    def states(self, tape: Array, steps: Indices | int) -> Array:
        """The states before the given steps. The step after the last gives the final state."""
        signal, lag = self.model.slots.T
        return tape[self.model.memory + np.asarray(steps)[..., None] - lag, signal]


def simulate(model: DynamicModel, u: Array, state: Array, first_step: int = 0) -> Array:
    """The free run from a state, (steps, outputs). Raises DivergenceError if it runs away."""
    runner = Runner(model)
    y = np.ascontiguousarray(runner.outputs(runner.run(u, state)))
    check_bounded(model, y, reach(model, u, state), first_step)
    return y


def evaluate(model: DynamicModel, v: Array) -> Array:
    """The network outputs for rows of delayed signals."""
    if model.limits is None or model.outside is None:
        return model.network.predict(v)
    clipped = np.clip(v, *model.limits)
    return model.network.predict(clipped) + (v - clipped) @ model.outside.T


def step_all(model: DynamicModel, states: Array, u: Array) -> tuple[Array, Array]:
    """One free step from each of many states: the outputs and the next states."""
    out = evaluate(model, np.hstack([states, u])[:, model.reads])
    y = out[:, : len(model.outputs)]
    return y, np.hstack([states, u, out, np.zeros_like(y)])[:, model.shifts]


def ranges(variables: Any) -> tuple[Array, Array]:
    """The middles and the half widths of the training ranges. A constant gets the half width one."""
    low, high = np.array([(variable.low, variable.high) for variable in variables]).reshape(-1, 2).T
    return low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, 1.0)


def reach(model: DynamicModel, u: Array, state: Array) -> float:
    """How far the inputs and the starting state go, in half ranges of the training data. At least one."""
    middle, half = ranges(model.inputs)
    far = np.abs(np.array([u.min(axis=0), u.max(axis=0)]) - middle) / half if u.size else np.zeros(0)
    spread = np.ptp(model.visited, axis=0)
    start = np.abs(state - model.visited.mean(axis=0))[spread > 0] / spread[spread > 0]
    return float(max(1.0, far.max(initial=0), start.max(initial=0)))


def check_bounded(model: DynamicModel, y: Array, reach: float, first_step: int = 0) -> None:
    middle, half = ranges(model.outputs)
    allowed: Any = RUNAWAY * reach * half
    if not len(y) or np.all((y.max(axis=0) - middle <= allowed) & (middle - y.min(axis=0) <= allowed)):
        return
    if model.integrating:
        allowed = allowed * (1 + (first_step + np.arange(len(y))[:, None]) / 100) ** 2
    if (lost := ~(np.abs(y - middle) <= allowed)).any():
        step, output = np.argwhere(lost)[0]
        variable = model.outputs[output]
        raise DivergenceError(
            f"The simulation diverged at step {first_step + step}: {variable.name!r} reached {y[step, output]:.3g}, "
            f"and in training it stayed between {variable.low:.4g} and {variable.high:.4g}. "
            "Keep the inputs nearer to the training data, or fit with stable=True.",
            int(first_step + step),
            variable.name,
        )
