"""What every method is given: one target, scaled so that units, offsets and signs no longer matter."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lmnet.estimation.rows import Rows
from lmnet.network import InputMap, Member, Network
from lmnet.network.arrays import Array, Indices
from lmnet.network.terms import Terms, local_terms
from lmnet.structure.scaling import Survey


class Deadline(float):
    """A time on `time.monotonic`. It is pickled by the wall clock, since each machine has its own monotonic one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _deadline_at, (self - time.monotonic() + time.time(),)


def _deadline_at(wall_time: float) -> Deadline:
    return Deadline(wall_time - time.time() + time.monotonic())


@dataclass(frozen=True, eq=False)
class Task:
    """Features span [−1, 1], or are 0 and 1 for a category's level. The target has mean 0 and variance 1."""

    rows: Rows
    input_map: InputMap
    offset: float
    scale: float
    schedule: Indices  # Features, not columns: a constant column has none and a category has several.
    regressors: Indices
    two_level: frozenset[int]
    validation: Rows | None = None
    max_models: int | None = None
    deadline: float = math.inf  # On time.monotonic.
    progress: Callable[[int], None] | None = None  # Told the number of local models after each stage.

    def __post_init__(self) -> None:
        object.__setattr__(self, "deadline", Deadline(self.deadline))

    def terms(self, local: str) -> Terms:
        return local_terms(local, self.regressors, self.two_level)

    def bounds(self) -> Array:
        """A row of the scheduling variables' lowest values in training, and one of their highest."""
        levels = {warp.feature for warp in self.input_map.warps}
        return np.array([[0.0 if j in levels else -1.0 for j in self.schedule], [1.0] * len(self.schedule)])

    def network(self, *members: Member) -> Network:
        """The members as a network in the user's units."""
        return Network(members, np.array([self.offset]), np.array([self.scale]))

    def validated_on(self, X: Array, y: Array, weights: Array | None = None) -> Task:
        weights = np.ones(len(y)) if weights is None else weights
        scaled = (y - self.offset) / self.scale
        return replace(self, validation=Rows.of(self.input_map, X, scaled, weights, self.rows.threads))


def make_task(X: Array, y: Array, weights: Array | None = None, *, threads: int = 1, **columns: Any) -> Task:
    """X and y are finite and the weights positive. `columns` are the options of `task_of`."""
    return task_of(Rows.unscaled(X, y[:, None], np.ones(len(y)) if weights is None else weights, threads), **columns)


def task_of(
    unscaled: Rows,
    output: int = 0,
    *,
    categories: Mapping[int, int] | None = None,
    schedule: Sequence[int] | None = None,
    regressors: Sequence[int] | None = None,
) -> Task:
    """`categories` gives the number of levels of each coded column."""
    survey = Survey(unscaled, output, categories or {})
    everything = range(survey.n_inputs)
    schedule, regressors = (everything if part is None else part for part in (schedule, regressors))
    input_map = survey.input_map({*schedule, *regressors})
    # A constant target becomes zero, whatever its rounding.
    rows = unscaled.scaled(input_map, output, survey.mean, survey.deviation or math.inf)
    two_level = frozenset(np.flatnonzero(survey.two_level[input_map.sources]).tolist())
    scheduled, regressed = (np.flatnonzero(np.isin(input_map.sources, part)) for part in (schedule, regressors))
    return Task(rows, input_map, survey.mean, survey.deviation or 1.0, scheduled, regressed, two_level)
