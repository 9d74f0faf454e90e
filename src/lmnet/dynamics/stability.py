"""Keeping a model bounded beyond its data, and putting that to the test.

Beyond limits on its delayed signals a model continues as one linear model. One step is then that linear model plus a
bounded term, so if the linear model is stable, bounded inputs give bounded outputs.
"""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from lmnet.dynamics.equilibria import held
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.poles import damped, pole_radius
from lmnet.dynamics.simulation import Runner, ranges
from lmnet.network import Member, Network, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.input_map import InputMap

# Probes go this far, in half ranges from the middle of each input's training range.
_BEYOND = 1.4
_PROBE_STEPS = 1500
# An output may go so many times as far as it did in training, or as the model's linear part goes.
_ALLOWED = 3.0
# The limits that are tried, as the share of each signal's range that is added on both sides.
WIDE, NARROW = (0.5, 0.15, 0.02), (0.1, 0.02)
_BOUNDED = (
    "Bounded inputs give bounded outputs, from any state: each step is a linear model with all poles within "
    "{:.6g} of the origin, plus a bounded term."
)
_LINEAR = "Exponentially stable: the model is linear, with all poles within {:.6g} of the origin."


def is_linear(network: Network) -> bool:
    return all(
        member.n_local_models == 1 and not member.input_map.warps and max(map(len, member.terms), default=0) <= 1
        for member in network.members
    )


def average_slopes(model: DynamicModel, v: Array) -> Array:
    return model.network.jacobian(v[:: -(-len(v) // 2000)]).mean(axis=0)


def guarded(model: DynamicModel, v: Array, margins: tuple[float, ...], stable: bool) -> DynamicModel | None:
    """The model with the widest of the limits that lets it survive the probes, or None if none does.

    `v` holds its delayed signals over the training data. With `stable`, the proof is enough.
    """
    inputs, slopes = len(model.inputs), average_slopes(model, v)
    radius, integrating = pole_radius(model.taps, slopes, inputs), model.integrating
    if is_linear(model.network) and radius < 1 and not integrating:
        return replace(model, guarantee=_LINEAR.format(radius))
    limit = 1.0 if integrating else 1 - 1 / len(v) if radius < 1 else 0.9
    outside = damped(model.taps, np.pad(slopes, [(0, 0), (1, 0)]), inputs, limit)[:, 1:]
    allowed = _allowance(model, v, outside)
    if integrating and survives(model, allowed):
        return model
    low, high = v.min(axis=0), v.max(axis=0)
    guarantee = "" if integrating else _BOUNDED.format(pole_radius(model.taps, outside, inputs))
    for margin in margins:
        limits = np.array([low - margin * (high - low), high + margin * (high - low)])
        limited = replace(model, limits=limits, outside=outside, guarantee=guarantee)
        if survives(limited, allowed):
            return limited
    return limited if stable else None


def probes(model: DynamicModel) -> list[Array]:
    """Steps, and noise of several speeds, over and beyond the inputs' training range."""
    random, (middle, half) = np.random.default_rng(0), ranges(model.inputs)
    shape, signals = (_PROBE_STEPS, len(middle)), []
    for reach in (1.0, _BEYOND):
        for hold in (40, 300):
            levels = np.clip(random.uniform(-1.3, 1.3, shape), -1, 1)
            signals.append(reach * levels[np.arange(_PROBE_STEPS) // hold])
        for pole in (0.0, 0.9):
            noise = lfilter([np.sqrt(1 - pole**2)], [1, -pole], random.standard_normal(shape), axis=0)
            signals.append(reach * np.clip(noise / 3, -1, 1))
    return [middle + half * signal for signal in signals]


def survives(model: DynamicModel, allowed: Array) -> bool:
    return bool(np.all(_excursions(model) <= allowed))


def _excursions(model: DynamicModel) -> Array:
    """(probes, outputs): how far each output goes, in half ranges from its middle."""
    runner, (middle, half), farthest = Runner(model), ranges(model.outputs), []
    for index, u in enumerate(probes(model)):
        state = held(model, u[0], model.visited[index * len(model.visited) // 8])
        y = np.nan_to_num(runner.outputs(runner.run(u, state)), nan=1e100).clip(-1e100, 1e100)
        farthest.append(np.abs(y - middle).max(axis=0) / half)
    return np.array(farthest)


def _allowance(model: DynamicModel, v: Array, slopes: Array) -> Array:
    """A resonance or an integrator rightly goes far, and so does the linear model with the same slopes."""
    sample = v[:: -(-len(v) // 2000)]
    constant = (model.network.predict(sample) - sample @ slopes.T).mean(axis=0)
    every = np.arange(len(model.taps))
    terms = ((), *((int(tap),) for tap in every))
    member = Member(InputMap.identity(len(every)), TreePartition.whole(every), terms, np.c_[constant, slopes][None])
    linear = _excursions(replace(model, network=Network.of(member)))
    # An integrator's speed need not be like the average one: think of friction.
    return _ALLOWED * np.maximum(linear, _BEYOND) * (30 if model.integrating else 1)
