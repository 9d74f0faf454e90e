import numpy as np

import lmnet
from lmnet.estimation.evidence import Posterior, without_idle_groups
from lmnet.structure.refined.outliers import Outliers


def test_dropping_groups_leaves_the_fit_of_the_other_parameters_alone():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 9)) + rng.normal(size=(200, 1))
    y, variances = X[:, :3] @ [1.0, -2.0, 0.5] + 0.3 * rng.normal(size=200), rng.uniform(0.5, 2, 9)

    def ridge(columns):
        return np.linalg.solve(X[:, columns].T @ X[:, columns] + np.diag(0.09 / variances[columns]), y @ X[:, columns])

    groups = [np.arange(3), np.arange(3, 7), np.arange(5, 9)]
    kept, values = without_idle_groups(Posterior.of(X.T @ X, variances, 0.09), ridge(np.arange(9)), variances, groups)
    assert kept.tolist() == [True] * 3 + [False] * 6
    np.testing.assert_allclose(values[:3], ridge(np.arange(3)), rtol=1e-8)


def test_most_idle_inputs_have_no_effect_at_all_until_updates_give_them_one():
    rng = np.random.default_rng(0)
    X = rng.random((4500, 10))
    y = np.sin(3 * X[:, 0] * X[:, 1]) + 0.05 * rng.normal(size=4500)
    model = lmnet.LMNRegressor().fit(X[:1500], y[:1500])
    idle = np.flatnonzero(~model.jacobian(X[:50]).any(axis=0))
    assert len(idle) >= 6 and idle.min() >= 2
    model.update(X[1500:], y[1500:] + 0.5 * X[1500:, idle[0]], forgetting=0.995)
    assert abs(model.jacobian(X)[:, idle[0]].mean() - 0.5) < 0.1


def test_faulty_rows_stay_discounted_when_their_predictions_come_together():
    rng = np.random.default_rng(0)
    features, predictions, residuals = rng.random((3, 400)), rng.normal(size=400), 0.01 * rng.normal(size=400)
    faulty = [5, 50, 150, 250]
    residuals[faulty] = 6.0
    outliers = Outliers(features, predictions + residuals)
    outliers.review(residuals, np.ones(400), 1.0)
    assert outliers.rows.tolist() == faulty
    residuals[faulty] += predictions[faulty]
    outliers.review(residuals, np.ones(400), 1.0)
    assert outliers.rows.tolist() == faulty
