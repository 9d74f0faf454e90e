"""What a one-output model knows of its own errors. A model built by hand knows nothing, and is drawn without."""

import numpy as np

from lmnet.analysis import intervals
from lmnet.analysis.local_errors import local_error
from lmnet.network import Model
from lmnet.network.arrays import Array


def interval(model: Model, X: Array, coverage: float) -> tuple[Array, Array] | None:
    (output,) = model.outputs
    if model.domain is None or (output.fitted or output).accuracy is None:
        return None
    lower, upper = intervals.interval(model, X, coverage)
    return lower[:, 0], upper[:, 0]


def extrapolation(model: Model, X: Array) -> Array:
    return np.zeros(len(X)) if model.domain is None else intervals.score(model, X)


def expected_errors(model: Model, X: Array) -> tuple[Array, Array] | None:
    """The mean and the worst absolute error of the regimes, blended by validity."""
    if model.outputs[0].accuracy is None:
        return None
    return local_error(model, X, "mean_absolute")[:, 0], local_error(model, X, "worst")[:, 0]
