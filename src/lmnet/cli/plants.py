"""The simulated plants of `lmnet demo`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

State = tuple[float, float]
_SUBSTEPS = 10


@dataclass(frozen=True)
class Plant:
    """The second state is the output."""

    description: str
    rates: Callable[[float, float, float], State]  # of the input and the two states
    names: tuple[str, str]
    levels: tuple[float, float]
    hold: int  # the input's longest stay at a level, in samples
    dt: float
    rows: int = 1200
    noise: float = 0.005  # standard deviation, as a share of the output's range

    @property
    def noise_text(self) -> str:
        return f" of {self.names[0]} and {self.names[1]}, with noise of {self.noise:.1%} of the output's range"

    def tables(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A training recording, and a test recording without noise."""
        generator = np.random.default_rng(seed)
        training, test = self._recording(generator), self._recording(generator)
        output = training[self.names[1]]
        training[self.names[1]] = output + self.noise * np.ptp(output) * generator.normal(size=self.rows)
        return training, test

    def _recording(self, generator: np.random.Generator) -> pd.DataFrame:
        count, step = self.rows + 2 * self.hold, self.dt / _SUBSTEPS
        u = np.repeat(generator.uniform(*self.levels, count), generator.integers(2, self.hold, count))[:count]
        first, second, y = 0.0, 0.0, []
        for now in u.tolist():
            y.append(second)
            for _ in range(_SUBSTEPS):
                first += step * self.rates(now, first, second)[0]
                second += step * self.rates(now, first, second)[1]
        signals = {self.names[0]: u[-self.rows :], self.names[1]: y[-self.rows :]}
        return pd.DataFrame({"time": (np.arange(self.rows) * self.dt).round(9), **signals})


def _tanks(pump: float, upper: float, lower: float) -> State:
    between, out = 0.04 * max(upper, 0) ** 0.5, 0.04 * max(lower, 0) ** 0.5
    return 0.05 * pump - between, between - out


def _spring(force: float, speed: float, position: float) -> State:
    return 40 * (force - position - 2 * position**3) - 2.5 * speed, speed


PLANTS = {
    "tanks": Plant("a pump fills a tank, which drains into a second.", _tanks, ("pump", "level"), (0.1, 1), 40, 5.0),
    "spring": Plant("a mass on a spring that stiffens.", _spring, ("force", "position"), (-1, 1), 20, 0.05),
}
