"""The simulated examples of `lmnet demo`: test functions on the unit interval or square.

The first four are the demos of the LMN toolbox manual (Nelles et al., 2013), and the others are from
Murray-Smith's thesis (1994).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lmnet.cli.plants import PLANTS, Plant
from lmnet.errors import DataError
from lmnet.network.arrays import Array

_TEST_ROWS = 2000


@dataclass(frozen=True)
class Example:
    description: str
    function: Callable[..., Array]  # of one array for each input; gives (rows,) or (outputs, rows)
    n_inputs: int
    rows: int
    on_grid: bool
    noise: float = 0.0  # standard deviation, as a share of each output's range

    @property
    def noise_text(self) -> str:
        return f", with noise of {self.noise:.0%} of the output's range" if self.noise else ""

    def tables(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Training rows, and test rows without noise."""
        generator = np.random.default_rng(seed)
        if self.on_grid:
            axis = np.linspace(0, 1, round(self.rows ** (1 / self.n_inputs)))
            points = np.reshape(np.meshgrid(*[axis] * self.n_inputs), (self.n_inputs, -1))
        else:
            points = generator.random((self.n_inputs, self.rows))
        values = np.atleast_2d(self.function(*points))
        values = values + self.noise * np.ptp(values, axis=1, keepdims=True) * generator.normal(size=values.shape)
        test_points = generator.random((self.n_inputs, _TEST_ROWS))
        return _table(points, values), _table(test_points, np.atleast_2d(self.function(*test_points)))


def _table(points: Array, values: Array) -> pd.DataFrame:
    return pd.DataFrame(
        {
            f"{stem}{position + 1 if len(columns) > 1 else ''}": column
            for stem, columns in (("u", points), ("y", values))
            for position, column in enumerate(columns)
        }
    )


def _wave(u: Array) -> Array:
    return (1 + np.sin(4 * np.pi * u - np.pi / 8)) * 0.1 / (0.1 + u)


def _branin(u1: Array, u2: Array) -> Array:
    a, b = 15 * u1 - 5, 15 * u2
    return (b - 5.1 * (a / (2 * np.pi)) ** 2 + 5 * a / np.pi - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def _hyperbola(u1: Array, u2: Array) -> Array:
    return 0.1 / (1.1 - (u1 + u2) / 2)


def _bump(u1: Array, u2: Array) -> Array:
    base = _hyperbola(u1, u2)
    return base + (0.75 - base) * np.exp(-(u1**2 + u2**2) / (2 * 0.25**2))


def _two_outputs(u1: Array, u2: Array) -> Array:
    return np.array([(1 / (0.1 + u1) + 4 * u2**2) / 14, _hyperbola(u1, u2)])


def _mars1(u1: Array, u2: Array) -> Array:
    middle, upper, lower = (np.exp(8 * np.hypot(u1 - a, u2 - b) ** 2) for a, b in ((0.5, 0.5), (0.2, 0.7), (0.7, 0.2)))
    return 2 * middle / (upper + lower)


def _squiggle(u1: Array, u2: Array) -> Array:
    return (u2 - 0.5) * np.sin(10 * np.pi * u1 * np.sin(u1 - 0.5) ** 3)


def _rotated_squiggle(u1: Array, u2: Array) -> Array:
    return _squiggle(0.5 + (u1 - u2) / np.sqrt(2), 0.5 + (u1 + u2 - 1) / np.sqrt(2))


EXAMPLES = {
    "wave": Example("a fading wave of one input.", _wave, 1, 100, True, 0.05),
    "branin": Example("the Branin function, with three valleys.", _branin, 2, 100, True, 0.10),
    "bump": Example("a hyperbola in one corner and a bump in the other.", _bump, 2, 100, True, 0.01),
    "two-outputs": Example("two outputs, curved along the axes and the diagonal.", _two_outputs, 2, 625, True, 0.05),
    "mars1": Example("a smooth saddle of three Gaussians.", _mars1, 2, 300, False),
    "squiggle": Example("a surface that ripples along one axis.", _squiggle, 2, 1000, False),
    "rotated-squiggle": Example("the squiggle, turned by 45 degrees.", _rotated_squiggle, 2, 1000, False),
}


def example_named(name: str) -> Example | Plant:
    """By name, or by number as in the manual."""
    key = name.lower().replace("_", "-").replace(" ", "-")
    demos: dict[str, Example | Plant] = {**EXAMPLES, **PLANTS}
    for number, (known, example) in enumerate(demos.items(), start=1):
        if key in (known, str(number)):
            return example
    raise DataError(f"There is no demo {name!r}. The demos are {', '.join(demos)}.")
