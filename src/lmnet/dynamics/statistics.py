"""What a dynamic model keeps of its records, to say how far a simulation can be trusted and to go on learning."""

from dataclasses import dataclass

from lmnet.network.arrays import Array, freeze, require
from lmnet.network.statistics import Domain, Learning, Noise


@dataclass(frozen=True, eq=False)
class Band:
    """How far one output's free run is off. An error's size is `half range · noise(situation) · growth(step)`."""

    noise: Noise
    steps: Array  # Counted from one. Between them the growth is a power law, and so it is beyond the last.
    growth: Array
    last_power: float
    quantiles: Array  # Of an error over its size, spaced as those of `Accuracy`.
    typical: float  # The root mean square error, in half ranges.
    alike: int  # So many neighbouring errors say no more than one.

    def __post_init__(self) -> None:
        freeze(self, "steps", float, (None,))
        freeze(self, "growth", float, self.steps.shape)
        freeze(self, "quantiles", float, (None,))
        require(len(self.steps) and (self.steps > 0).all() and (self.growth > 0).all(), "a band has no growth")
        require(len(self.quantiles) > 1 and self.alike >= 1, "a band has no errors")


@dataclass(frozen=True, eq=False)
class Trust:
    """A situation is a row of the inputs that are acting, the outputs, and the outputs' latest changes."""

    domain: Domain  # Of the situations in training.
    bands: tuple[Band, ...]
    samples: Array  # (some, inputs + outputs), from all over the training data.

    def __post_init__(self) -> None:
        freeze(self, "samples", float, (None, len(self.domain.middle) - len(self.bands)))


@dataclass(frozen=True, eq=False)
class Adaptation:
    """Where on-line updates stand after their latest sample."""

    learning: Learning
    state: Array | None  # Of the free run. None if that sample was in a gap.
    waiting: int  # The samples to pass before the next one is learned from.

    def __post_init__(self) -> None:
        if self.state is not None:
            freeze(self, "state", float, (None,))
