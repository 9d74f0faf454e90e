"""The inverse model of a simulated hydraulic robot joint, after Murray-Smith's thesis (1994), §6.4.

The valve signal that a motion needs is a static function of position, velocity and acceleration. Only the position is
logged, so the other two are its filtered derivatives. The plant here is made up, and is not the thesis's data.
"""

import numpy as np

import lmnet
from lmnet import prepare

DT = 0.01
rng = np.random.default_rng(0)


def valve(q, velocity, acceleration):
    """The cylinder's lever changes with the angle, and the flow goes with the root of the pressure that is left."""
    lever = 1 - 0.4 * q**2
    load = (0.02 * acceleration + 0.08 * velocity * np.abs(velocity) + 0.1 * np.sin(q)) / lever
    flow = lever * velocity
    return flow / np.sqrt(1 - np.tanh(3 * flow) * np.tanh(load)) + 0.3 * load


def motion(samples):
    """A random path, logged at 100 Hz, with its derivatives as further columns."""
    rates = 2 * np.pi * rng.uniform(0.05, 0.7, 12)
    angles = np.outer(np.arange(samples) * DT, rates) + rng.uniform(0, 2 * np.pi, 12)
    q, velocity, acceleration = (np.sin(angles + k * np.pi / 2) @ rates**k / 7 for k in range(3))
    measured = q + rng.normal(0, 2e-4, samples), valve(q, velocity, acceleration) + rng.normal(0, 0.005, samples)
    record = lmnet.Record(*measured, DT, inputs=["q"], outputs=["valve"])
    # A filter knows least at the ends of a record.
    table = prepare.derivatives(record, "q", cutoff=3, order=2)[50:-50].to_frame()
    return table[["q", "q_dot", "q_ddot"]], table["valve"]


X, y = (part.iloc[::4] for part in motion(8000))  # Neighbouring samples say nearly the same.
X_test, y_test = motion(1100)
errors = {}
print("Simulated data. Error of the valve signal on a new path, over its standard deviation:")
for name, most in (("linear", 1), ("local model network", 10)):
    model = lmnet.LMNRegressor(max_models=most).fit(X, y)
    errors[name] = np.std(model.predict(X_test) - y_test) / y_test.std()
    print(f"  {name:22}{errors[name]:7.1%}")
assert errors["local model network"] < 0.3 * errors["linear"]
