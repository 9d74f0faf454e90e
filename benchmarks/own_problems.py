"""Simulated problems with kinks, steps, skewed, correlated and idle inputs, and few or many rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from problems import Split


def uniform(inputs):
    return lambda random, rows: random.random((rows, inputs))


def lognormal(inputs):
    return lambda random, rows: random.lognormal(size=(rows, inputs))


def correlated(inputs, correlation):
    def draw(random, rows):
        shared, own = random.standard_normal((rows, 1)), random.standard_normal((rows, inputs))
        return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own

    return draw


def levels(*counts):
    return lambda random, rows: random.integers(counts, size=(rows, len(counts))) / (np.array(counts) - 1)


@dataclass(frozen=True)
class Own:
    """`noise` is a share of the function's standard deviation. Only the training targets are noisy."""

    function: Callable[..., np.ndarray]
    inputs: Callable[[np.random.Generator, int], np.ndarray]
    rows: int
    noise: float

    def draw(self, seed):
        random = np.random.default_rng(seed)
        X, X_test = self.inputs(random, self.rows), self.inputs(random, 2000)
        y = self.function(*X.T)
        return Split(X, y + self.noise * y.std() * random.standard_normal(self.rows), X_test, self.function(*X_test.T))


def borehole(a, b, c, d, e, f, g, h):
    well, log_ratio = 0.05 + 0.1 * a, np.log((100 + 49900 * b) / (0.05 + 0.1 * a))
    upper, drop = 63070 + 52530 * c, 290 + 120 * (d - f)
    resistance = 1 + 2 * (1120 + 560 * g) * upper / (log_ratio * well**2 * (9855 + 2190 * h)) + upper / (63 + 53 * e)
    return 2 * np.pi * upper * drop / (log_ratio * resistance)


def ishigami(*unit):
    a, b, c = np.pi * (2 * np.array(unit) - 1)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def arm(*unit):
    angles = np.cumsum(np.pi * np.array(unit[:3]), axis=0)
    return np.hypot((np.array(unit[3:]) * np.cos(angles)).sum(0) - 0.5, (np.array(unit[3:]) * np.sin(angles)).sum(0))


OWN = {
    "kinks": Own(lambda a, b, c, d: abs(a + b - 1) + np.maximum(c, d) * (1 + a), uniform(4), 800, 0.05),
    "steps": Own(lambda a, b, c, d: (a > 0.3) * (1 + c) - 2 * (a > 0.6) * (b > 0.5) + (d > 0.8), uniform(4), 1000, 0.1),
    "skewed": Own(lambda a, b, c, d: np.log(a) * np.sqrt(b) / (1 + b) + c / (1 + c + d), lognormal(4), 800, 0.1),
    "correlated": Own(lambda a, b, c, d, *_: np.tanh(3 * (a - b)) + np.sin(c) * d, correlated(8, 0.9), 1000, 0.1),
    "idle": Own(lambda a, b, c, d, *_: np.sin(4 * a * b) + 4 * (c - 0.5) * (d - a), uniform(30), 800, 0.2),
    "waves": Own(lambda a, b, c: np.sin(9 * (a + b)) * (c + 0.5), uniform(3), 1000, 0.1),
    "peak": Own(lambda a, b, c: np.exp(-60 * ((a - 0.3) ** 2 + (b - 0.6) ** 2)) + 0.3 * c, uniform(3), 800, 0.05),
    "ishigami": Own(ishigami, uniform(3), 500, 0.05),
    "few_rows": Own(borehole, uniform(8), 60, 0.02),
    "levels": Own(
        lambda a, b, c, d: np.cos(17 * a) * (1 + b) + 0.3 * np.sin(11 * c) * np.cos(9 * d),
        levels(8, 4, 4, 5),
        600,
        0.05,
    ),
    "very_noisy": Own(lambda a, b, c, *_: np.exp(2 * a * b) + np.sin(5 * c), uniform(6), 400, 0.8),
    "many_rows": Own(arm, uniform(6), 6000, 0.1),
}
