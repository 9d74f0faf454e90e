"""`update`, for every static estimator."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from lmnet.analysis import intervals
from lmnet.analysis.learning import Learner, check_forgetting, start_learning
from lmnet.analysis.regimes import HALF_WIDTH, regimes_of
from lmnet.errors import DataError
from lmnet.estimators.coding import apply_coding
from lmnet.network import Model, Output
from lmnet.network.arrays import Array

_FLOAT = np.dtype(np.float64)
_STAND_INS = 4096


class Updater:
    """`live` predicts with every update so far. `plain()` is slower to make, and is right in all its fields."""

    def __init__(self, model: Model) -> None:
        self.learners = [Learner(one.network, one.learning or _start(model, one)) for one in model.outputs]
        pairs = zip(model.outputs, self.learners, strict=True)
        self.live = replace(model, outputs=tuple(replace(output, network=one.live) for output, one in pairs))
        self.takes_arrays = not any(variable.levels for variable in model.inputs)
        self._plain: Model | None = model

    def learn(self, X: Array, Y: Array, forgetting: float) -> bool:
        self._plain, learners = None, self.learners
        if len(learners) == 1:
            return learners[0].learn(X, Y, forgetting)
        if Y.shape[1] != len(learners) or not np.isfinite(Y).all():
            return False
        return all(learner.learn(X, Y[:, k : k + 1], forgetting) for k, learner in enumerate(learners))

    def plain(self) -> Model:
        if self._plain is None:
            results = zip(self.live.outputs, (learner.result() for learner in self.learners), strict=True)
            outputs = (replace(one, network=network, learning=learning) for one, (network, learning) in results)
            self._plain = replace(self.live, outputs=tuple(outputs))
        return self._plain


class Updating:
    _updater: Updater | None = None

    if TYPE_CHECKING:

        @property
        def model_(self) -> Model: ...
        @model_.setter
        def model_(self, model: Model) -> None: ...
        def encode(self, X: Any) -> Array: ...

    def update(self, X: Any, y: Any, forgetting: float = 0.995) -> Self:
        """Learns from new rows, in their order, and changes this estimator.

        It remembers about `1 / (1 − forgetting)` rows. Only regimes that the rows visit change, and only once a
        correction has proven better than the model as it is.
        """
        if type(forgetting) is not float or not 0 < forgetting <= 1:
            forgetting = check_forgetting(forgetting)
        updater = self._updater
        if updater is None:
            updater = Updater(self.model_)
            self.model_ = updater.live
            self._updater = updater
        if type(y) is np.ndarray and y.dtype is _FLOAT and 1 <= y.ndim <= 2:
            Y = y[:, None] if y.ndim == 1 else y
            direct = type(X) is np.ndarray and X.dtype is _FLOAT and updater.takes_arrays
            if direct and updater.learn(X, Y, forgetting):
                return self
        X, Y = self.encode(X), _targets(y, updater.live)
        if not updater.learn(X, Y, forgetting):
            raise DataError(f"X has {len(X)} rows, but y has {len(Y)}.")
        return self


def _targets(y: Any, model: Model) -> Array:
    variables = [output.variable for output in model.outputs]
    if isinstance(y, pd.Series) and len(variables) > 1:
        y = y.to_frame().T
    if not hasattr(y, "columns") and np.ndim(y) < 2:
        y = np.reshape(y.to_numpy() if isinstance(y, pd.Series) else y, (-1, 1) if len(variables) == 1 else (1, -1))
    if np.shape(y)[1] < len(variables) or (np.shape(y)[1] > len(variables) and not hasattr(y, "columns")):
        raise DataError(f"y has {np.shape(y)[1]} columns, and the model has {len(variables)} outputs.")
    if isinstance(y, np.ndarray) and y.dtype is _FLOAT and np.isfinite(y).all():
        return y
    return apply_coding(y, variables, named=len(variables) > 1)


def _start(model: Model, output: Output) -> Any:
    """A model keeps no training rows, so rows drawn about its regimes stand in for them."""
    regimes, random = regimes_of(output, model.inputs), np.random.default_rng(0)
    source = random.choice(len(regimes.shares), _STAND_INS, p=regimes.shares / regimes.shares.sum())
    steps = random.uniform(-HALF_WIDTH, HALF_WIDTH, (_STAND_INS, len(model.inputs)))
    low, high = np.array([(variable.low, variable.high) for variable in model.inputs]).T
    X = np.clip(regimes.centres[source] + steps * regimes.spreads[source], low, high)
    for column, variable in enumerate(model.inputs):
        if variable.levels:
            X[::4, column] = random.integers(len(variable.levels), size=len(X[::4]))
            X[:, column] = np.round(X[:, column])
    return start_learning(output.network, X, np.sqrt([np.mean(intervals.noise(output, X) ** 2)]))
