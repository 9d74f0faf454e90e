"""A limit cycle from 200 noisy points: the simulated time series of Murray-Smith's thesis (1994), §4.4.

The origin is an unstable equilibrium inside a stable cycle. The model never sees a run without noise, yet its own free
run must leave the origin and settle on the same cycle.
"""

import numpy as np
from scipy.spatial.distance import cdist

import lmnet

START = [0.1, 0.1]


def series(noise):
    y = list(START)
    for disturbance in noise:
        bell = np.exp(-(y[-1] ** 2))
        y.append((0.8 - 0.5 * bell) * y[-1] - (0.3 + 0.9 * bell) * y[-2] + 0.1 * np.sin(np.pi * y[-1]) + disturbance)
    return np.array(y[2:])


def orbit(y):
    """The points (y[t-1], y[t]) once the run has settled."""
    return np.column_stack([y[299:-1], y[300:]])


record = lmnet.Record(None, series(np.random.default_rng(0).normal(0, 0.1, 200)))
# The noise drives this plant, so a run soon parts from the record, and a fit one step ahead suits it best.
model = lmnet.NARX("refined", output_lags=2).fit(record)

plant = series(np.zeros(800))
free = model.simulate(steps=800, past=lmnet.Record(None, START))[:, 0]
distance = cdist(orbit(free), orbit(plant)).min(axis=1).mean()
radius = np.abs(model.poles()).max()

print(f"Simulated data: 200 points with noise of 0.1. The model has {model.n_local_models_} local models.")
print(f"Equilibrium at {model.equilibrium()[0]:.3f}, with poles of radius {radius:.3f} (the plant: 0, and 1.095)")
print(f"Amplitude of the cycle: {np.ptp(free[300:]) / 2:.3f} (the plant: {np.ptp(plant[300:]) / 2:.3f})")
print(f"Mean distance from the plant's cycle: {distance:.3f}")
assert radius > 1
assert distance < 0.1
