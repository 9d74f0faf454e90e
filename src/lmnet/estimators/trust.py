"""The methods of every static estimator that say how far to trust it."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from lmnet.analysis import intervals
from lmnet.analysis.held_out import with_statistics
from lmnet.analysis.local_errors import local_error, local_error_table
from lmnet.estimators.job import Job
from lmnet.network import Model
from lmnet.network.arrays import Array


def with_trust(model: Model, job: Job) -> Model:
    members, data = len(model.outputs[0].network.members), job.data
    return with_statistics(model, data.X, data.Y, data.weights, job.folds(members) if members > 1 else None)


class Trusted:
    if TYPE_CHECKING:

        @property
        def model_(self) -> Model: ...
        def encode(self, X: Any) -> Array: ...

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of where a new measurement falls with this probability. Each is shaped as `predict`.

        Intervals widen where the noise is larger, where the data is thin, and outside the data.
        """
        lower, upper = intervals.interval(self.model_, self.encode(X), coverage)
        return self._shaped(lower), self._shaped(upper)

    def extrapolation(self, X: Any) -> Array:
        """(rows,): above 1 for a row beyond the training data's range, in a hole of it, or off its correlations."""
        return intervals.score(self.model_, self.encode(X))

    def local_errors(self, depth: int | None = None) -> pd.DataFrame:
        """Statistics of the held-out errors in each regime or, given a depth, in each node at that level of a tree."""
        return local_error_table(self.model_, depth)

    def expected_error(self, X: Any, statistic: str = "rms", depth: int | None = None) -> Array:
        """A column of `local_errors`, blended by the validities at each row. Shaped as `predict`."""
        return self._shaped(local_error(self.model_, self.encode(X), statistic, depth))

    def _with_deviation(self, X: Any) -> tuple[Array, Array]:
        X = self.encode(X)
        return self._shaped(self.model_.predict(X)), self._shaped(intervals.standard_deviation(self.model_, X))

    def _shaped(self, values: Array) -> Array:
        return values if self.model_.output_columns else values[:, 0]
