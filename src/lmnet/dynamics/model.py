"""A fitted dynamic model as plain data. NARX, FIR, state-space models and committees of them differ only in wiring."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lmnet.dynamics.statistics import Adaptation, Trust
from lmnet.network import Network, Variable
from lmnet.network.arrays import Array, Indices, freeze, require, within

MAX_LAG = 100_000


@dataclass(frozen=True, eq=False)
class DynamicModel:
    """A network whose inputs are delayed signals.

    The signals are numbered: the inputs u, then the network's outputs, then one prediction error for each output y.
    The first network outputs are y, and any further ones are the next values of hidden states. Network input i is
    signal `taps[i, 0]` as it was `taps[i, 1]` steps ago. The state holds the past values that the taps need.
    One free-running step, in the user's units:

        v = concatenate([state, u])[reads]
        c = clip(v, limits[0], limits[1])
        out = network(c) + outside @ (v − c)          # network(v) if there are no limits
        y = out[:len(outputs)]
        state = concatenate([state, u, out, zeros(len(outputs))])[shifts]

    When y is measured, the error e = measured − y takes the place of the zeros, and `gain @ e` is added to `out`.
    """

    network: Network
    taps: Indices
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    dt: float | None  # Seconds. None if time counts in samples.
    initial_state: Array  # At the start of the first training record.
    visited: Array  # (some, state): states from all over the training data.
    gain: Array  # (network outputs, outputs)
    limits: Array | None = None  # (2, taps)
    outside: Array | None = None  # (network outputs, taps): the linear model that takes over beyond the limits.
    method: str = "NARX"  # The estimator that made it, and its options as JSON values.
    options: dict[str, Any] = field(default_factory=dict)
    named_inputs: bool = True  # False if the names were made up for an array.
    named_outputs: bool = True
    fits_start: bool = False  # Whether a starting state is fitted to the past, or just read from it.
    integrating: bool = False  # Whether outputs may ramp without end.
    guarantee: str = ""  # What is proven about stability, in words.
    trust: Trust | None = None
    adaptation: Adaptation | None = None  # Once it has been updated on line.

    def __post_init__(self) -> None:
        size, width = self.network.n_inputs, self.network.n_outputs
        freeze(self, "taps", np.int64, (size, 2))
        signal, lag = self.taps.T
        require(1 <= len(self.outputs) <= width, "the network has too few outputs")
        require(within(signal, self.n_signals) and within(lag, MAX_LAG + 1), "a tap reads no signal")
        require(np.all(lag[signal >= len(self.inputs)] >= 1), "only inputs can be read without delay")
        require(not self.network.has_user_code, "a dynamic model cannot hold the user's own code")
        require(self.dt is None or 0 < self.dt < math.inf, "the sample time is not positive")
        freeze(self, "initial_state", float, (int(self.depths.sum()),))
        freeze(self, "visited", float, (None, self.n_states))
        freeze(self, "gain", float, (width, len(self.outputs)))
        require(len(self.visited), "no visited state is given")
        require((self.limits is None) == (self.outside is None), "limits and the model outside them go together")
        if self.limits is not None:
            freeze(self, "limits", float, (2, size))
            freeze(self, "outside", float, (width, size))

    @property
    def n_signals(self) -> int:
        return len(self.inputs) + self.network.n_outputs + len(self.outputs)

    @property
    def n_states(self) -> int:
        return len(self.initial_state)

    @cached_property
    def depths(self) -> Indices:
        """Each signal's longest lag."""
        return depths_of(self.taps, self.n_signals)

    @cached_property
    def memory(self) -> int:
        """The longest lag of all."""
        return int(self.depths.max())

    @cached_property
    def dead_times(self) -> Indices:
        """Each input's shortest lag, and zero for one that is not read."""
        lags = (self.taps[self.taps[:, 0] == index, 1] for index in range(len(self.inputs)))
        return np.array([min(one, default=0) for one in lags], np.int64)

    @cached_property
    def slots(self) -> Indices:
        """(state, 2): the signal and the lag that each entry of the state holds."""
        return slots_of(self.depths)

    @cached_property
    def reads(self) -> Indices:
        return self.positions(*self.taps.T)

    @cached_property
    def shifts(self) -> Indices:
        return self.positions(self.slots[:, 0], self.slots[:, 1] - 1)

    @cached_property
    def fed_back(self) -> Indices:
        """The entries of the state that hold network outputs, and not old inputs or errors."""
        signal = self.slots[:, 0] - len(self.inputs)
        return np.flatnonzero((signal >= 0) & (signal < self.network.n_outputs))

    def signal_names(self) -> list[str]:
        hidden = [f"x{index + 1}" for index in range(self.network.n_outputs - len(self.outputs))]
        outputs = [variable.name for variable in self.outputs]
        return [variable.name for variable in self.inputs] + outputs + hidden + [f"e_{name}" for name in outputs]

    def tap_names(self) -> list[str]:
        """A name for each network input, such as "speed[t-2]"."""
        return self._names(self.taps)

    def state_names(self) -> list[str]:
        return self._names(self.slots)

    def _names(self, pairs: Indices) -> list[str]:
        names, first_hidden = self.signal_names(), len(self.inputs) + len(self.outputs)
        # A hidden signal is the state's next value, so one step ago it was the present state.
        hidden = (pairs[:, 0] >= first_hidden) & (pairs[:, 0] < len(self.inputs) + self.network.n_outputs)
        lags = pairs[:, 1] - hidden
        return [f"{names[signal]}[t{-lag or ''}]" for signal, lag in zip(pairs[:, 0], lags, strict=True)]

    def positions(self, signal: Indices, lag: Indices) -> Indices:
        """Where delayed signals stand in `concatenate([state, present signals])`."""
        return np.where(lag == 0, self.n_states + signal, (np.cumsum(self.depths) - self.depths)[signal] + lag - 1)


def depths_of(taps: Indices, n_signals: int) -> Indices:
    depths = np.zeros(n_signals, np.int64)
    np.maximum.at(depths, taps[:, 0], taps[:, 1])
    return depths


def slots_of(depths: Indices) -> Indices:
    pairs = [(signal, lag) for signal, depth in enumerate(depths) for lag in range(1, depth + 1)]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)
