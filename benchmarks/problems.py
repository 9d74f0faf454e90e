"""The benchmark problems, with their splits. benchmarks/README.md describes the data folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def mars1(X):
    peak, left, right = (np.exp(8 * ((X - at) ** 2).sum(axis=1)) for at in ([0.5, 0.5], [0.2, 0.7], [0.7, 0.2]))
    return 2 * peak / (left + right)


def rotated_squiggle(X):
    a, b = (X - 0.5).T
    along, across = (a - b) / np.sqrt(2), (a + b) / np.sqrt(2)
    return across * np.sin(10 * np.pi * (along + 0.5) * np.sin(along) ** 3)


def hyperbola(X):
    return 0.1 / (1.1 - X.mean(axis=1))


def friedman1(X):
    return 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]


@dataclass(frozen=True)
class Simulated:
    """Uniform inputs on the unit cube. Only the training targets are noisy."""

    function: Callable[[np.ndarray], np.ndarray]
    inputs: int
    rows: int
    noise: float = 0.0

    def draw(self, seed):
        random = np.random.default_rng(seed)
        X, X_test = (random.random((rows, self.inputs)) for rows in (self.rows, 2000))
        y = self.function(X) + self.noise * random.standard_normal(self.rows)
        return Split(X, y, X_test, self.function(X_test))


SIMULATED = {
    "mars1": Simulated(mars1, inputs=2, rows=300),
    "mars1_noisy": Simulated(mars1, inputs=2, rows=300, noise=0.05),
    "rotated_squiggle": Simulated(rotated_squiggle, inputs=2, rows=1000),
    "hyperbola4": Simulated(hyperbola, inputs=4, rows=2000, noise=0.01),
    "friedman1": Simulated(friedman1, inputs=10, rows=2000, noise=1.0),
}
DRAWS = 3
# Each table's number of splits into 90% for training and 10% for testing.
TABLES = dict.fromkeys(["yacht", "energy", "engine_nox", "concrete", "airfoil"], 10)
TABLES |= dict.fromkeys(["kin8nm", "ccpp", "naval"], 2)


def splits(name, data=None, most=None):
    """The first `most` splits of a problem. A table is read from the folder `data`."""
    if name in SIMULATED:
        return [SIMULATED[name].draw(seed) for seed in range(DRAWS)[:most]]
    folder = Path(data) / "static"
    table = pd.read_csv(folder / f"{name}.csv", float_precision="round_trip").to_numpy(dtype=float)
    X, y = np.ascontiguousarray(table[:, :-1]), table[:, -1]
    found = []
    for test in _test_rows(folder / "splits" / f"{name}_test_rows.txt", len(y), TABLES.get(name, 2))[:most]:
        training = np.setdiff1d(np.arange(len(y)), test)
        found.append(Split(X[training], y[training], X[test], y[test]))
    return found


def _test_rows(published, rows, count):
    if published.exists():
        return list(np.loadtxt(published, dtype=int)[:count])
    return [np.random.default_rng(seed).permutation(rows)[: rows // 10] for seed in range(count)]


def rmse(truth, predictions):
    return float(np.sqrt(np.mean(np.square(np.ravel(truth) - np.ravel(predictions)))))
