"""The exit thickness of a simulated rolling mill, by a FIR model, after Murray-Smith's thesis (1994), §6.1-6.3.

The gauges stand before and behind the roll bite, so their delays change with the speed, and the exit thickness is
measured too late to be fed back. The recordings are referred to the bite and thinned out, and the model reads earlier
inputs only. Its regimes depend on the speed. The plant here is made up, and is not the thesis's data.
"""

import numpy as np
from scipy.signal import lfilter

import lmnet
from lmnet import prepare

DT, GAUGE = 0.01, 1.2  # seconds, and metres from the bite to each gauge
rng = np.random.default_rng(0)


def wandering(count, pole):
    values = lfilter([1], np.poly([pole, pole]), rng.normal(size=count))
    return values / values.std()


def strip(seconds):
    """One pass, logged at 100 Hz: it speeds up, runs and slows down. Thicknesses are deviations in µm."""
    time = np.arange(0, seconds, DT)
    speed = np.interp(time / seconds, [0, 0.35, 0.65, 1], [2, 8, 8, 2]) + 0.1 * wandering(len(time), 0.99)
    way = np.cumsum(speed) * DT
    entry, gap = 10 * wandering(len(time), 0.95), 8 * wandering(len(time), 0.95)
    rolls = lfilter([0, 0.08], [1, -0.92], gap)
    # Friction falls with speed, so the rolls bite deeper and pass on less of the entry's deviation.
    friction = np.exp(-(speed - 2) / 2.5)
    leaving = (0.3 + 0.5 * friction) * entry + (0.9 - 0.5 * friction) * rolls + 20 * friction
    u = np.column_stack([speed, gap, np.interp(way + GAUGE, way, entry) + rng.normal(0, 0.5, len(time))])
    y = np.interp(way - GAUGE, way, leaving) + rng.normal(0, 0.5, len(time))
    return lmnet.Record(u, y, DT, inputs=["speed", "gap", "entry"], outputs=["exit"])


def at_the_bite(record):
    return prepare.align(prepare.align(record, "entry", GAUGE, "speed"), "exit", -GAUGE, "speed")


def error(passes, max_models):
    *training, test = (prepare.decimate(record, 8) for record in passes)
    lags = {"speed": [0], "gap": range(7), "entry": range(3)}
    model = lmnet.NARX(output_lags=0, input_lags=lags, schedule=["speed"], max_models=max_models).fit(training)
    return np.sqrt(np.nanmean((model.simulate_record(test) - test.y) ** 2))


passes = [strip(seconds) for seconds in (50, 60, 70, 55, 65)]
aligned = [at_the_bite(record) for record in passes]
errors = {
    "local models, gauges not aligned": error(passes, 4),
    "one linear model": error(aligned, 1),
    "local models": error(aligned, 4),
}
print("Simulated data. Free-run error on a fifth strip, in µm:")
for name, value in errors.items():
    print(f"  {name:34}{value:6.2f}")
assert errors["local models"] < 0.3 * min(errors["one linear model"], errors["local models, gauges not aligned"])
