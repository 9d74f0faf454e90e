import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

import lmnet
from lmnet.errors import DataError, InfeasibleError

SQUARE = {"a": (0, 1), "b": (0, 1)}


def test_a_first_design_is_even_and_better_separated_than_sobol():
    design = lmnet.suggest(None, 64, SQUARE).to_numpy()
    assert pdist(design).min() > 1.5 * pdist(qmc.Sobol(2, seed=0).random(64)).min()
    assert np.histogram2d(*design.T, 3, [(0, 1), (0, 1)])[0].min() >= 4
    np.testing.assert_array_equal(design, lmnet.suggest(None, 64, [(0, 1), (0, 1)]))


def test_a_first_design_keeps_to_bounds_constraints_levels_and_fixed_values():
    bounds = {"speed": (1000, 6000), "load": (0, 1), "fuel": ["E10", "E85"]}
    design = lmnet.suggest(None, 40, bounds, ["speed * load <= 2000", lambda X: X.load > 0.1], fixed={"T": 90})
    assert list(design.columns) == ["speed", "load", "fuel", "T"]
    assert (design.speed.between(1000, 6000) & (design.speed * design.load <= 2000) & (design.load > 0.1)).all()
    assert (design["T"] == 90).all()
    assert design.fuel.value_counts().min() >= 15


def test_new_points_keep_away_from_measured_ones():
    first = lmnet.suggest(None, 30, SQUARE)
    assert cdist(first, lmnet.suggest(None, 10, SQUARE, measured=first)).min() > 0.08


def test_points_go_into_a_gap_in_the_data():
    random = np.random.default_rng(0)
    X = random.random((600, 2))
    X = X[(X < 0.6).any(axis=1)]
    model = lmnet.LMNRegressor().fit(X, np.sin(4 * X[:, 0] * X[:, 1]) + 0.02 * random.standard_normal(len(X)))
    points = lmnet.suggest(model, 10).to_numpy()
    assert (points > 0.6).all(axis=1).sum() >= 4
    assert pdist(points).min() > 0.03


def test_limits_on_predicted_outputs(engine):
    points = lmnet.suggest(engine, 20, {"load": (0.5, None)}, "nox <= 5", fixed={"egr": 3}, outputs="fuel")
    assert (engine.predict(points)[:, 1] <= 5).all()
    assert ((points.load >= 0.5) & (points.egr == 3)).all()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, DataError, "needs bounds"),
        ({"bounds": {"a": (1, 0)}}, DataError, "above its highest"),
        ({"bounds": {"a": (0, np.inf)}}, DataError, "finite number"),
        ({"bounds": {"a": 3}}, DataError, "a pair"),
        ({"bounds": {"a": (1, 1)}}, DataError, "nothing to choose"),
        ({"bounds": SQUARE, "n": 10**6}, DataError, "from 1 to 10,000"),
        ({"bounds": SQUARE, "constraints": "a == b"}, DataError, "equation"),
        ({"bounds": SQUARE, "constraints": lambda X: X.a}, DataError, "True or False"),
        ({"bounds": SQUARE, "constraints": ["a < 0.5", "b > 2"]}, InfeasibleError, "meets b >= 2"),
        ({"bounds": SQUARE, "constraints": ["a < 0.4", "a > 0.6"]}, InfeasibleError, "together with"),
    ],
)
def test_mistakes_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        lmnet.suggest(**arguments)
