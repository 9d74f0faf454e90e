"""One time step as the formula reads, and random dynamic models of every wiring."""

import naive
import numpy as np

from lmnet.dynamics.model import DynamicModel, depths_of
from lmnet.network import Network, Variable

# Two inputs and two outputs. name: (network outputs, taps)
WIRINGS = {
    "narx": (2, [(0, 0), (0, 1), (1, 4), (2, 1), (2, 2), (3, 1)]),
    "narmax": (2, [(0, 1), (1, 1), (2, 1), (3, 2), (4, 1), (5, 2)]),
    "fir": (2, [(0, 0), (0, 2), (1, 3)]),
    "static": (2, [(0, 0), (1, 0)]),
    "state_space": (5, [(4, 1), (5, 1), (6, 1), (0, 0), (1, 2)]),
}


def random_dynamic_model(rng, wiring="narx", limited=False, **options):
    width, taps = WIRINGS[wiring]
    network = naive.random_network(rng, outputs=width, inputs=len(taps), **options)
    network = Network(network.members, 0.3 * network.offset, np.full(width, 0.03))
    size = depths_of(np.array(taps), width + 4).sum()
    return DynamicModel(
        network,
        np.array(taps),
        (Variable("valve", -1.0, 1.0, 0.0, "%"), Variable("feed", -1.0, 1.0, 0.0)),
        (Variable("level", -1.0, 1.0, 0.0, "m"), Variable("heat", -1.0, 1.0, 0.0)),
        0.1,
        0.3 * rng.normal(size=size),
        rng.normal(size=(8, size)),
        np.eye(width, 2),
        np.outer([-0.3, 0.4], np.ones(len(taps))) if limited else None,
        0.1 * rng.normal(size=(width, len(taps))) if limited else None,
    )


def step(model, state, u, measured=None):
    v = np.concatenate([state, u])[model.reads]
    c = v if model.limits is None else np.clip(v, *model.limits)
    out = naive.predict(model.network, c[None])[0] + (0 if model.limits is None else model.outside @ (v - c))
    y = out[: len(model.outputs)]
    error = np.zeros(len(y)) if measured is None else np.nan_to_num(measured - y)
    return y, np.concatenate([state, u, out + model.gain @ error, error])[model.shifts]


def simulate(model, u, state, measured=None):
    outputs = []
    for t, now in enumerate(u):
        y, state = step(model, state, now, None if measured is None else measured[t])
        outputs.append(y)
    return np.array(outputs)
