"""The state that a run starts from, given what was measured before it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.simulation import Runner, ranges
from lmnet.network import Network
from lmnet.network.arrays import Array, Indices

# A state is fitted to at most so many of the latest samples.
WINDOW = 100
# Neighbouring errors are alike, so this many of them count as one.
_ALIKE = 4
_TRIED = 24


def lead_in(model: DynamicModel, length: int) -> int:
    """How many of a record's first samples go into its starting state."""
    return min(model.memory + (min(50, length // 10) if model.fits_start else 0), length // 2)


def read_state(model: DynamicModel, u: Array, y: Array) -> Array:
    """The state after these samples, as far as they show it. Before the first one, each signal is held."""
    signal, lag = model.slots.T
    measured, state = np.hstack([u, y]), model.visited.mean(axis=0)
    known = np.flatnonzero(signal < measured.shape[1])
    if len(measured):
        values = measured[np.maximum(len(measured) - lag[known], 0), signal[known]]
        state[known] = np.where(np.isnan(values), state[known], values)
    return state


def state_after(model: DynamicModel, u: Array, y: Array) -> Array:
    """The state that follows these samples. Outputs may be missing, but inputs may not."""
    first = max(len(u) - WINDOW, min(model.memory, len(u) // 2), 1)
    runner, state = Runner(model), read_state(model, u[:first], y[:first])
    u, y = u[first:], y[first:]
    if not model.fits_start or not len(model.fed_back) or np.isnan(y).all():
        return runner.states(runner.run(u, state, y.copy()), len(u))
    return runner.states(runner.run(u, _fitted(model, u, y, state)), len(u))


def state_before(model: DynamicModel, u: Array, y: Array) -> Array:
    """The state from which a free run follows the first of these samples."""
    state, u, y = read_state(model, u[:1], y[:1]), u[:WINDOW], y[:WINDOW]
    return state if not len(model.fed_back) or np.isnan(y).all() else _fitted(model, u, y, state)


def _fitted(model: DynamicModel, u: Array, y: Array, state: Array) -> Array:
    for part, free in _parts(model):
        state = _fitted_part(Runner(part), free, u, y, state)
    return state


@lru_cache(4)
def _parts(model: DynamicModel) -> list[tuple[DynamicModel, Indices]]:
    """A committee's members each follow the outputs alone, or their errors could cancel now and show later."""
    network, outputs = model.network, len(model.outputs)
    if len(network.members) == 1 or network.n_outputs == outputs or _share_states(model):
        return [(model, model.fed_back)]
    scale = np.append(network.scale[:outputs], network.scale[outputs:] / len(network.members))
    parts = []
    for member in network.members:
        own = np.isin(model.slots[model.fed_back, 0], model.taps[member.input_map.sources, 0])
        alone = replace(model, network=Network((member,), network.offset, scale), limits=None, outside=None)
        parts += [(alone, model.fed_back[own])] if own.any() else []
    return parts


def _share_states(model: DynamicModel) -> bool:
    """Whether a member reads a network output that another one writes."""
    members, first = model.network.members, len(model.inputs)
    writes = np.array([member.coefficients.any(axis=(0, 2)) for member in members])
    signals = first + np.arange(writes.shape[1])
    reads = np.array([np.isin(signals, model.taps[member.input_map.sources, 0]) for member in members])
    return bool((reads & (writes.sum(axis=0) > writes)).any())


def _fitted_part(runner: Runner, free: Indices, u: Array, y: Array, read: Array) -> Array:
    """The state whose free run follows y, with the states seen in training as the prior of its `free` entries."""
    model = runner.model
    visited = model.visited[:, free]
    mean, spread = visited.mean(axis=0), visited.std(axis=0) + 1e-300
    _, sizes, axes = np.linalg.svd((visited - mean) / spread / np.sqrt(len(visited)), full_matrices=False)
    kept = sizes > 1e-7
    if not kept.any():
        return read
    basis = (sizes[:, None] * axes)[kept] * spread
    half = ranges(model.outputs)[1]
    # The latest samples matter most, since the model's own errors pile up along the window.
    weights = np.isfinite(y) * np.sqrt(np.linspace(0.2, 1.8, len(y)))[:, None] / half
    target, tape = np.nan_to_num(y), runner.tape(u, read)
    cells = model.memory - model.slots[free, 1], model.slots[free, 0]

    def errors(point: Array) -> Array:
        tape[cells] = mean + point @ basis
        return np.nan_to_num((runner.outputs(runner.fill(tape)) - target) * weights, nan=1e6).clip(-1e6, 1e6)

    def noise(point: Array) -> Array:
        return np.sqrt(_ALIKE * (np.mean(errors(point) ** 2, axis=0) + 1e-16))

    guesses = np.vstack([read[free], visited[:: max(1, len(visited) // _TRIED)]])
    points = ((guesses - mean) / spread) @ (axes[kept] / sizes[kept, None]).T
    point = min(points, key=lambda one: np.log(noise(one)).sum() * len(y) / _ALIKE + one @ one / 2)
    level = noise(point)
    for _ in range(8):
        point = least_squares(
            lambda one, level=level: np.append(errors(one) / level, one),
            point,
            method="lm",
            max_nfev=6 * len(point) + 6,
        ).x
        before, level = level, noise(point)
        if np.all(level > 0.8 * before):
            break
    state = read.copy()
    state[free] = mean + point @ basis
    return state
