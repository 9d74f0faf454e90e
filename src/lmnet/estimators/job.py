"""One call of `fit`: its data and checked options, and the tasks that they give."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from lmnet.estimation.rows import Rows
from lmnet.estimators.data import Data
from lmnet.network.arrays import Array, Indices
from lmnet.structure.task import Task, make_task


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

    @property
    def y(self) -> Array:
        return self.data.Y[:, self.output]

    def folds(self, count: int) -> Indices:
        """Each row's fold. They are the same for every output, and `train` judges the other methods on them."""
        return self.data.folds(count, self.seed)

    def for_outputs(self) -> list["Job"]:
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
        task = make_task(
            data.X,
            self.y,
            data.weights,
            categories=categories,
            schedule=self.schedule,
            regressors=self.regressors,
            threads=self.threads,
        )
        if self.validation is not None:
            task = task.validated_on(self.validation.X, self.validation.Y[:, self.output], self.validation.weights)
        return replace(task, max_models=self.max_models, deadline=self.deadline, progress=self.progress)

    def task_on(self, task: Task, rows: Indices, threads: int = 1) -> Task:
        """The task on some of its rows. The scaling stays, so that the members it gives fit into one network."""
        scaled = (self.y[rows] - task.offset) / task.scale
        return replace(task, rows=Rows.of(task.input_map, self.data.X[rows], scaled, self.data.weights[rows], threads))
