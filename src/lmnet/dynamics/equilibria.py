"""Steady states, and the exact linearisation about a state."""

from typing import NamedTuple

import numpy as np

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.poles import feedback_matrix
from lmnet.dynamics.simulation import Runner, evaluate, ranges
from lmnet.network.arrays import Array

_SETTLING_STEPS = 300
_STARTS = 8
# A steady state further away than this many spans of what training saw is an integrator's, which has none.
_FARTHEST = 10.0


class Equilibrium(NamedTuple):
    state: Array
    y: Array
    stable: bool


def slopes(model: DynamicModel, v: Array) -> Array:
    """(rows, network outputs, taps): the derivatives of one step by the delayed signals."""
    if model.limits is None or model.outside is None:
        return model.network.jacobian(v)
    clipped = np.clip(v, *model.limits)
    return np.where((clipped == v)[:, None], model.network.jacobian(clipped), model.outside)


def matrices(model: DynamicModel, state: Array, u: Array) -> tuple[Array, Array, Array, Array]:
    """A, B, C and D, for deviations from this state and input."""
    size, known = model.n_states, np.eye(model.n_states + len(u))
    out = slopes(model, np.concatenate([state, u])[None, model.reads])[0] @ known[model.reads]
    following = np.vstack([known, out, np.zeros((len(model.outputs), len(known)))])[model.shifts]
    y = out[: len(model.outputs)]
    return following[:, :size], following[:, size:], y[:, :size], y[:, size:]


def poles(model: DynamicModel, state: Array, u: Array) -> Array:
    """Those of the feedback, largest first. Delayed inputs add poles at zero, which are left out."""
    local = slopes(model, np.concatenate([state, u])[None, model.reads])[0]
    values = np.linalg.eigvals(feedback_matrix(model.taps, local, len(model.inputs))).astype(complex)
    return values[np.argsort(-np.abs(values), kind="stable")]


def held(model: DynamicModel, u: Array, state: Array) -> Array:
    """The state, as if the inputs had long been u."""
    signal, state = model.slots[:, 0], state.copy()
    state[signal < len(u)] = u[signal[signal < len(u)]]
    return state


def equilibrium(model: DynamicModel, u: Array, near: Array | None = None) -> Equilibrium | None:
    """A stable steady state if one is found, or else an unstable one. The search starts from the state `near`."""
    runner, found = Runner(model), None
    starts = [*([] if near is None else [near]), *model.visited[:: -(-len(model.visited) // _STARTS)]]
    for start in starts:
        tape = runner.run(np.tile(u, (_SETTLING_STEPS, 1)), held(model, u, start))
        signals = tape[model.memory :, len(u) : len(u) + model.network.n_outputs]
        for guess in (signals[-_SETTLING_STEPS // 4 :].mean(axis=0), signals[0]):
            point = _solved(model, u, guess)
            if point is not None and point.stable:
                return point
            found = found or point
    return found


def _solved(model: DynamicModel, u: Array, out: Array) -> Equilibrium | None:
    """Newton's method on the network outputs that reproduce themselves."""
    width, outputs = len(out), len(model.outputs)
    reading = (model.taps[:, :1] - len(u) == np.arange(width)).astype(float)
    middle, half = ranges(model.outputs)
    scale = np.concatenate([half, np.abs(model.network.scale[outputs:])])
    far = max(1.0, np.abs((u - ranges(model.inputs)[0]) / ranges(model.inputs)[1]).max(initial=0))
    for _ in range(40):
        if not np.all(np.abs(out) < 1e150):
            return None
        signals = np.concatenate([u, out, np.zeros(outputs)])
        v = signals[None, model.taps[:, 0]]
        gap = (evaluate(model, v)[0] - out) / scale
        matrix = (np.eye(width) - slopes(model, v)[0] @ reading) * scale / scale[:, None]
        step = np.linalg.lstsq(matrix, gap, rcond=1e-12)[0]
        if np.abs(step).max() < 1e-8 and np.abs(gap).max() < 1e-8:
            out = out + step * scale
            if model.integrating and np.any(np.abs(out[:outputs] - middle) > _FARTHEST * far * half):
                return None
            state = np.concatenate([u, out, np.zeros(outputs)])[model.slots[:, 0]]
            return Equilibrium(state, out[:outputs], bool(np.abs(poles(model, state, u)).max(initial=0) < 1))
        out = out + step * scale / max(1.0, np.abs(step).max() / (2 * far))
    return None


def resting_state(model: DynamicModel, u: Array) -> Array:
    """Where a run with no past starts: a stable equilibrium, or else the training record's initial state."""
    point = None if model.integrating or not len(u) else equilibrium(model, u)
    return point.state if point is not None and point.stable else model.initial_state.copy()
