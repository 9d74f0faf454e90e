import numpy as np

import lmnet


def test_a_model_stays_calm_between_set_points_that_were_measured_with_jitter():
    random = np.random.default_rng(0)
    speeds, level = np.linspace(1000, 4000, 13), random.integers(13, size=800)
    X = np.column_stack([speeds[level] + random.normal(0, 0.2, 800), random.random(800)])
    y = 0.3 * random.standard_normal(13)[level] + X[:, 1] + 0.02 * random.standard_normal(800)
    between = lmnet.LMNRegressor().fit(X, y).predict(np.column_stack([np.linspace(1000, 4000, 500), np.full(500, 0.5)]))
    assert y.min() < between.min() < between.max() < y.max()
