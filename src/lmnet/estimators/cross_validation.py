"""The thesis's summary of a cross-validation (eq. 4.11 to 4.14)."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, cross_validate

from lmnet.errors import DataError
from lmnet.estimators.options import count_option, seed_of


def cross_validation_summary(
    estimator: Any, X: Any, y: Any, *, cv: Any = 5, groups: Any = None, random_state: Any = 0, n_jobs: int | None = None
) -> pd.DataFrame:
    """The mean and the worst absolute error on each fold's training and test rows, with their mean and variance.

    `cv` is any of scikit-learn's splitters, or a number of shuffled folds, which keep `groups` whole.
    Test errors that vary much more than training errors are the mark of a model too large for its data.
    """
    if np.ndim(y) > 1 and np.shape(y)[1] > 1:
        raise DataError(f"The summary is for one output, and y has {np.shape(y)[1]}.")
    if isinstance(cv, int | float | np.number):
        folds = KFold if groups is None else GroupKFold
        cv = folds(count_option("cv", cv, least=2), shuffle=True, random_state=seed_of(random_state))
    scores = cross_validate(
        estimator,
        X,
        y,
        groups=groups,
        scoring=_errors,
        cv=cv,
        n_jobs=n_jobs,
        return_train_score=True,
        error_score="raise",
    )
    parts = {"training": "train", "test": "test"}
    table = pd.DataFrame(
        {(part, kind): scores[f"{key}_{kind}"] for part, key in parts.items() for kind in ("mean", "worst")}
    )
    return pd.concat([table, pd.DataFrame({"mean": table.mean(), "variance": table.var(ddof=0)}).T]).rename_axis("fold")


def _errors(estimator: Any, X: Any, y: Any) -> dict[str, float]:
    errors = np.abs(np.ravel(y) - np.ravel(estimator.predict(X)))
    return {"mean": errors.mean(), "worst": errors.max()}
