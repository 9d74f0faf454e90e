"""Every static estimator that lmnet exports, at a size that keeps tests quick, and data to try them on."""

import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.estimators.base import BaseRegressor

KINDS = [
    kind
    for name in lmnet.__all__
    if name.endswith("Regressor") and issubclass(kind := getattr(lmnet, name), BaseRegressor)
]
each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)


def small(kind, **options):
    known = kind().get_params()
    wanted = {"max_models": 6, "n_members": 3, "max_degree": 5, "n_jobs": 1} | options
    return kind(**{name: value for name, value in wanted.items() if name in known})


def surface(X):
    return np.sin(3 * X[:, 0]) + 2 * X[:, 0] * X[:, 1] ** 2


def samples(rows=200, seed=0, noise=0.02, inputs=2):
    random = np.random.default_rng(seed)
    X = random.random((rows, inputs))
    return X, surface(X) + noise * random.normal(size=rows)


def table(rows=200, seed=0, noise=0.02):
    X, y = samples(rows, seed, noise)
    return pd.DataFrame({"speed": X[:, 0], "load": X[:, 1], "torque": y})


def relative_error(predictions, truth):
    return np.sqrt(np.mean((predictions - truth) ** 2)) / np.std(truth)
