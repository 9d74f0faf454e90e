"""One call of `fit`: its data and checked options, and the tasks that they give."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from lmnet.estimation.rows import Rows
from lmnet.estimators.data import Data
from lmnet.network.arrays import Array, Indices
from lmnet.structure.task import Deadline, Task, task_of


@dataclass(frozen=True, eq=False)
class Job:
    data: Data
    validation: Data | None
    seed: int
    threads: int
    schedule: list[int] | None  # Positions of columns, as are the regressors.
    regressors: list[int] | None
    max_models: int | None
    deadline: float
    progress: Callable[[int], None]
    output: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "deadline", Deadline(self.deadline))

    @property
    def y(self) -> Array:
        return self.data.Y[:, self.output]

    def folds(self, count: int) -> Indices:
        """Each row's fold. They are the same for every output, and `train` judges the other methods on them."""
        return self.data.folds(count, self.seed)

    def for_outputs(self) -> list[Job]:
        """A job for each output, with its share of the threads and of the time."""
        outputs = len(self.data.outputs)
        if outputs == 1:
            return [self]
        at_once, now = min(outputs, self.threads), time.monotonic()
        turn = (self.deadline - now) / math.ceil(outputs / at_once)
        return [
            replace(self, output=index, threads=self.threads // at_once, deadline=now + turn * (index // at_once + 1))
            for index in range(outputs)
        ]

    def task(self) -> Task:
        data = self.data
        categories = {column: len(variable.levels) for column, variable in enumerate(data.inputs) if variable.levels}
        unscaled = data.whole or Rows.unscaled(data.X, data.Y, data.weights, self.threads)
        task = task_of(unscaled, self.output, categories=categories, schedule=self.schedule, regressors=self.regressors)
        if self.validation is not None:
            task = task.validated_on(self.validation.X, self.validation.Y[:, self.output], self.validation.weights)
        return replace(task, max_models=self.max_models, deadline=self.deadline, progress=self.progress)
