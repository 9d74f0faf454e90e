"""Fitting `train`'s methods side by side, within the time that is left."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lmnet.errors import UnsuitableError
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.candidate import Candidate
from lmnet.estimators.data import Data
from lmnet.estimators.methods import METHODS
from lmnet.estimators.parallel import Callback, Cancellation, in_parallel, in_this_process
from lmnet.network.arrays import Array, Indices
from lmnet.structure.task import Deadline

Progress = Callable[[str, int, int], None]
OUT_OF_TIME = "The time limit was reached."
# From here on one fit keeps all threads busy, and several at once would only take more memory.
_MANY_ROWS = 100_000


@dataclass(eq=False)
class Runner:
    max_models: int | None
    seed: int
    n_jobs: int | None
    threads: int
    deadline: float
    progress: Progress | None
    cancellation: Cancellation
    skipped: dict[str, str] = field(default_factory=dict)
    _done: int = 0
    _planned: int = 0

    def __post_init__(self) -> None:
        self.deadline, self.progress = Deadline(self.deadline), Callback(self.progress)

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def candidates(self, names: Sequence[str], data: Data, validation: Data | None, doing: str) -> list[Candidate]:
        """The methods that could be fitted. The first that suits the data always is, however little time is left."""

        def attempt(name: str, regardless: bool) -> Candidate | str:
            if self.out_of_time and not regardless:
                return OUT_OF_TIME
            start = time.monotonic()
            try:
                estimator = self._fit(name, data, validation, f"{doing} {name}")
            except UnsuitableError as error:
                return str(error)
            seconds, cut_short = time.monotonic() - start, self.out_of_time
            return Candidate(name, estimator, seconds, cut_short, estimator.model_.predict(data.X, self.threads))

        self._planned += len(names)
        # With more of them waiting, the quick methods are done before a committee's last members, which end together.
        overlap = self.deadline == math.inf
        with in_this_process(data.whole is not None):
            outcomes = in_parallel(
                lambda name: attempt(name, name == names[0]), names, self.at_once(data), overlap=overlap
            )
        self._done = self._planned  # Fits in other processes have not counted themselves.
        for index, name in enumerate(names):
            if outcomes[index] == OUT_OF_TIME and all(isinstance(outcome, str) for outcome in outcomes):
                outcomes[index] = attempt(name, True)
        self.skipped |= {name: why for name, why in zip(names, outcomes, strict=True) if isinstance(why, str)}
        return [outcome for outcome in outcomes if isinstance(outcome, Candidate)]

    def held_out(self, name: str, some: Sequence[int], data: Data, folds: Indices) -> list[Array | None]:
        """Each of some folds as predicted by a fit to the other rows. None if there was no such fit."""

        def attempt(fold: int) -> Array | None:
            if self.out_of_time:
                return None
            others = data.take((folds != fold).nonzero()[0])
            try:
                estimator = self._fit(name, others, None, f"Cross-validating {name}")
            except UnsuitableError:
                return None
            return None if self.out_of_time else estimator.model_.predict(data.X[folds == fold])

        self._planned += len(some)
        return in_parallel(attempt, some, self.at_once(data))

    def at_once(self, data: Data) -> int:
        return self.threads if data.all_rows < _MANY_ROWS else 1

    def _fit(self, name: str, data: Data, validation: Data | None, doing: str) -> BaseRegressor:
        def report(size: int = 0) -> None:
            self.cancellation.check()
            if self.progress is not None:
                self.progress(f"{doing}: {size} local models" if size > 1 else doing, self._done, self._planned)

        report()
        estimator = METHODS[name].make(max_models=self.max_models, random_state=self.seed, n_jobs=self.n_jobs)
        estimator._fit(data, validation, self.deadline, report, self.threads)
        self._done = min(self._done + 1, self._planned)
        return estimator
