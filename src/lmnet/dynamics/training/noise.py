"""How simulation errors are weighed. Slow drift in a measurement would otherwise be fitted as dynamics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmnet.dynamics.training.series import correlation_time
from lmnet.network.arrays import Array

# Errors below this share of an output's spread count as this.
NOISE_FLOOR = 1e-6
# A slower pole would hide the model's own slow errors, which a free run is there to show.
_SLOWEST = 0.95


@dataclass(frozen=True, eq=False)
class Noise:
    """The loss is the square of `gain · (error − pole · last error)`, with a gain and a pole for each output."""

    gains: Array
    poles: Array

    @classmethod
    def of(cls, residuals: Array, seen: Array) -> Noise:
        """What is still correlated after the filter leaves fewer independent rows, and so lowers the gain."""
        errors = residuals * seen
        last, had = _before(errors) * seen, _before(seen) * seen
        # Filtering raises a smooth output's gain, and it would then take the states that the others need.
        slowest = _SLOWEST if errors.shape[1] == 1 else 0.0
        poles = np.clip((errors * last).sum(axis=0) / ((last**2).sum(axis=0) + 1e-300), 0, slowest)
        news = np.where(had, errors - poles * last, np.sqrt(1 - poles**2) * errors)
        sizes = np.sqrt((news**2).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
        return cls(1 / (np.maximum(sizes, NOISE_FLOOR * (1 - poles)) * np.sqrt(correlation_time(news))), poles)

    @cached_property
    def table(self) -> Array:
        """Gains, poles, and the factor on an error that has none before it."""
        return np.array([self.gains, self.poles, np.sqrt(1 - self.poles**2)])

    @property
    def weights(self) -> Array:
        """Of an error on its own."""
        return self.gains * self.table[2]

    def filters(self, seen: Array) -> Array:
        """(rows, 2, outputs): the weights of each row's error and of the one before it."""
        had, first = _before(seen), self.table[2]
        return (self.gains * seen)[:, None] * np.stack([first + (1 - first) * had, self.poles * had], axis=1)


def _before(rows: Array) -> Array:
    return np.concatenate([np.zeros_like(rows[:1]), rows[:-1]])
