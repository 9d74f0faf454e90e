"""The dynamic problems: simulated plants that are hard in one way each, and the public benchmark records.

It needs NumPy only, so that a peer can load it in an environment of its own.
"""

from typing import NamedTuple

import numpy as np

# name: outputs that are given before the free run starts
WINDOWS = {
    "silverbox": 50, "wiener_hammerstein": 50, "cascaded_tanks": 50, "emps": 20, "ced": 10,
    "steam_generator": 50, "engine_nox": 50,
}  # fmt: skip


class Problem(NamedTuple):
    """Records are (u, y). Each test record is simulated from its first `window` outputs, and the rest is scored."""

    train: list
    test: dict
    window: int = 50


def rmse(truth, estimate):
    with np.errstate(all="ignore"):
        return float(np.sqrt(np.mean((truth - np.reshape(estimate, truth.shape)) ** 2)))


def steps(random, count, hold):
    return np.repeat(random.uniform(-1, 1, count), random.integers(hold // 3 + 1, 2 * hold, count))[:count]


def run(step, u, states):
    x, y = [0.0] * states, np.zeros(len(u))
    for t, now in enumerate(u.tolist()):
        y[t], *x = step(now, *x)
    return y


def long_dead_time(random, count):
    u = steps(random, count, 25)
    late = np.append(np.zeros(60), u[:-60])
    return u, run(lambda u, a, b: (b, 0.85 * a + 0.15 * np.tanh(2 * u), 0.8 * b + 0.2 * a), late, 2)


def stiff(random, count):
    u = 0.6 * steps(random, count, 200) + 0.4 * steps(random, count, 5)
    return u, run(lambda u, a, b: (a + b, 0.3 * a + 0.35 * u * (1 + b), b + 0.004 * (u - b - b**3)), u, 2)


def integrating(random, count):
    """A mass with friction. A controller keeps it in range, and the force that it applies is the input."""
    target, push = steps(random, count, 150), steps(random, count, 15)
    u, y, position, speed = np.zeros(count), np.zeros(count), 0.0, 0.0
    for t in range(count):
        u[t], y[t] = np.clip(1.5 * (target[t] - position), -1, 1) + 0.6 * push[t], position
        position, speed = position + 0.02 * speed, speed + 0.1 * (u[t] - speed - 0.2 * np.tanh(10 * speed))
    return u, y


def servo(random, count):
    """A drive with sticky, one-sided friction and cogging, which repeats one motion. A test adds pulses of force."""
    speeds = np.repeat(random.permutation([0.3, 0.6, 1.0]), 250)
    wanted = np.cumsum(np.resize(np.convolve(np.r_[speeds, -speeds], np.ones(40) / 40, "same"), count)) / 100
    pulses = 2.0 * np.repeat(random.choice([-1, 0, 0, 0, 0, 1], count), 20)[:count] * (count < 3000)
    u, y, position, speed = np.zeros(count), np.zeros(count), 0.0, 0.0
    for t in range(count):
        u[t], y[t] = 60 * (wanted[t] - position) - 5 * speed + pulses[t], position
        friction = np.tanh(50 * speed) * (0.5 + 0.1 * np.exp(-8 * abs(speed))) + speed * (1 - 0.2 * np.sign(speed))
        speed += 0.02 * (u[t] - friction - 0.05 * np.sin(3 * position))
        position += speed / 100
    return u, y


def valve(random, count):
    """A level under control, fed through a valve that opens unevenly."""
    target, push = steps(random, count, 150), steps(random, count, 15)
    u, y, level, flow = np.zeros(count), np.zeros(count), 0.0, 0.0
    for t in range(count):
        u[t], y[t] = np.clip(1.5 * (target[t] - level), -1, 1) + 0.6 * push[t], level
        level, flow = level + 0.02 * flow, flow + 0.2 * (np.tanh(u[t]) * (1 + 0.4 * u[t]) - flow)
    return u, y


def lightly_damped(random, count):
    def step(u, x, speed):
        speed += 0.3 * (0.1 * u - 0.03 * speed - x - 0.4 * x**3)
        return x, x + 0.3 * speed, speed

    u = steps(random, count, 4)
    return u, run(step, u, 2)


def backlash(random, count):
    def step(u, motor, load, y):
        return y, 0.8 * motor + 0.2 * u, min(max(load, motor - 0.15), motor + 0.15), 0.6 * y + 0.4 * load

    u = steps(random, count, 15)
    return u, run(step, u, 3)


def heavy_noise(random, count):
    u = steps(random, count, 10)
    return u, run(lambda u, a, b: (a, 1.4 * a - 0.6 * b + 0.2 * np.tanh(2 * u) * (1 + 0.4 * a), a), u, 2)


def overflow(random, count):
    def step(u, a, b):
        filled = a + 0.06 * (u + 1) - 0.06 * np.sqrt(a)
        return b, min(max(filled, 0), 1.6), min(max(b + 0.05 * (a**0.5 - b**0.5) + 0.4 * max(filled - 1.6, 0), 0), 1.5)

    u = np.convolve(steps(random, count + 9, 25), np.full(10, 0.1), "valid")
    return u, run(step, u, 2)


def rectified(random, count):
    u = steps(random, count, 4) + 0.3
    return u, run(lambda u, a, b, c: (abs(b), 0.7 * a + 0.3 * np.tanh(u), 1.5 * b - 0.85 * c + 0.35 * a, b), u, 3)


# name: (plant, training samples, output noise as a share of the output's spread)
PLANTS = {
    "long_dead_time": (long_dead_time, 3000, 0.02),
    "stiff": (stiff, 6000, 0.02),
    "integrating": (integrating, 4000, 0.002),
    "servo": (servo, 6000, 0.0),
    "valve": (valve, 4000, 0.0),
    "lightly_damped": (lightly_damped, 3000, 0.02),
    "backlash": (backlash, 3000, 0.02),
    "heavy_noise": (heavy_noise, 3000, 0.5),
    "overflow": (overflow, 1000, 0.02),
    "rectified": (rectified, 600, 0.05),
}


def problem(name, data=None, seed=0):
    """A simulated plant's output has the spread one in training, and its test record is scored without noise."""
    if name in PLANTS:
        (plant, count, noise), random = PLANTS[name], np.random.default_rng(seed)
        (u, y), (u_test, y_test) = plant(random, count + 100), plant(random, 2100)
        y, y_test = y[100:, None] / y.std(), y_test[100:, None] / y.std()
        y_test[:100] += noise * random.standard_normal((100, 1))
        training = u[100:, None], y + noise * random.standard_normal(y.shape)
        return Problem([training], {"test": (u_test[100:, None], y_test)}, 100)

    def record(path):
        table = np.genfromtxt(path, delimiter=",", names=True)
        return tuple(np.column_stack([table[one] for one in table.dtype.names if one[0] == kind]) for kind in "uy")

    folder = data / "dynamic" / name
    tests = {path.stem: record(path) for path in sorted(folder.glob("test*.csv"))}
    return Problem([record(path) for path in sorted(folder.glob("train*.csv"))], tests, WINDOWS[name])
