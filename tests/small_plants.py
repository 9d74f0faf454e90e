"""Quick simulated plants, and models of them that are fitted once for all tests."""

import copy
from functools import cache

import numpy as np
from scipy.signal import lfilter

import lmnet

NOISE = 0.02


def levels(rng, count, hold=12):
    return np.repeat(rng.uniform(-1, 1, count), rng.integers(2, 2 * hold, count))[:count]


def heater(seed, count=800, noise=NOISE, offset=0.0):
    """A saturating input and a first-order lag. The steady output is 20 + tanh(2u), and the pole is 0.8."""
    rng = np.random.default_rng(seed)
    u = levels(rng, count + 50)
    y = 20 + offset + lfilter([0, 0.2], [1, -0.8], np.tanh(2 * u)) + noise * rng.normal(size=len(u))
    return lmnet.Record(u[50:], y[50:], 0.5, inputs=["power"], outputs=["heat"], units={"heat": "°C"})


def cart(seed, count=800):
    """The position integrates a speed, which lags the force."""
    rng = np.random.default_rng(seed)
    u = levels(rng, count)
    y = np.cumsum(lfilter([0, 0.03], [1, -0.7], u)) + 0.002 * rng.normal(size=count)
    return lmnet.Record(u, y, 0.1, inputs=["force"], outputs=["position"])


def wave(seed, count=300):
    y = np.sin(0.3 * np.arange(count)) + 0.01 * np.random.default_rng(seed).normal(size=count)
    return lmnet.Record(None, y, 1.0, outputs=["height"])


def mixer(seed, count=400):
    """Two inputs and two outputs, linear and without noise."""
    rng = np.random.default_rng(seed)
    u = np.column_stack([levels(rng, count, 4), levels(rng, count, 4)])
    y = np.column_stack([lfilter([0, 0.5], [1, -0.5], u @ [1, 2]), lfilter([0, 0.3], [1, -0.7], u @ [1, -1])])
    return lmnet.Record(u, y, 2.0, inputs=["hot", "cold"], outputs=["flow", "warmth"])


@cache
def _fitted(name):
    first_order = {"output_lags": 1, "input_lags": [1]}
    model, record = {
        "narx": (lmnet.NARX(**first_order, max_models=4), heater(0)),
        "linear": (lmnet.NARX(**first_order, max_models=1), heater(0)),
        "state_space": (lmnet.StateSpace(1, dead_time=0, max_models=3), heater(0)),
        "cart": (lmnet.NARX(output_lags=2, input_lags=[1], max_models=1), cart(0)),
        "wave": (lmnet.NARX(output_lags=2, max_models=1), wave(0)),
        "mixer": (lmnet.NARX(**first_order, max_models=1), mixer(0)),
    }[name]
    return model.set_params(n_jobs=1).fit(record)


def fitted(name):
    """A copy, which a test may update."""
    return copy.copy(_fitted(name))


def rms(errors):
    return float(np.sqrt(np.nanmean(np.square(errors))))
