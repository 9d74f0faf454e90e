import itertools

import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.analysis.covering import domain_of
from lmnet.analysis.domain import extrapolation, parts


def naive_score(domain, x):
    u = (x - domain.middle) / domain.half
    slabs = [abs(slab[0] + slab[1:] @ u) for slab in domain.slabs]
    views = [min(np.linalg.norm(one.projection @ u - one.centres, axis=1) / one.radii) for one in domain.views]
    return max(*np.abs(u), *slabs, *views)


def banded(rows=800):
    X = np.random.default_rng(0).random((rows, 4))
    return X * [1, 0.1, 100, 1] + X[:, [0]] * [0, 1, 0, 0]


def test_the_score_follows_its_formula_and_its_parts_have_the_right_gradients():
    domain, X = domain_of(banded()), np.random.default_rng(1).random((300, 4)) * [1, 1, 100, 1]
    np.testing.assert_allclose(extrapolation(domain, X), [naive_score(domain, x) for x in X], rtol=1e-6)
    scores, gradients = parts(domain, X, slopes=True)
    np.testing.assert_allclose(scores.max(axis=1), extrapolation(domain, X))
    for column, step in enumerate(1e-7 * np.eye(4)):
        differenced = (parts(domain, X + step, slopes=False)[0] - scores) / 1e-7
        np.testing.assert_allclose(gradients[:, :, column], differenced, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("inputs", [2, 7])
@pytest.mark.parametrize(
    ("measure", "ordinary_above", "outside_below"),
    [
        (lambda X: -X[:, 0], -0.8, -0.85),
        (lambda X: np.abs(X[:, 0] - 0.5), 0.12, 0.07),
        (lambda X: np.hypot(X[:, 0] - 0.5, X[:, 1] - 0.5), 0.25, 0.15),
        (lambda X: -np.abs(X[:, 0] - X[:, 1]), -0.08, -0.2),
        (lambda X: -np.abs(X[:, 1] - 4 * (X[:, 0] - 0.5) ** 2), -0.08, -0.3),
    ],
    ids=["range", "gap", "hole", "correlation", "curve"],
)
def test_it_flags_what_is_outside_and_little_else(inputs, measure, ordinary_above, outside_below):
    X = np.random.default_rng(0).random((20_000, inputs))
    ordinary = X[measure(X) > ordinary_above]
    domain = domain_of(ordinary[:1000])
    assert np.mean(extrapolation(domain, ordinary[1000:]) > 1) <= 0.05
    assert np.mean(extrapolation(domain, X[measure(X) < outside_below]) > 1) >= 0.95


def test_between_the_levels_of_a_grid_is_inside():
    grid = np.array(list(itertools.product([1000, 2000, 4000], [0, 1], np.linspace(0, 1, 9)))).repeat(2, axis=0)
    between = np.random.default_rng(0).uniform(grid.min(axis=0), grid.max(axis=0), (500, 3))
    assert np.mean(extrapolation(domain_of(grid), np.vstack([grid, between])) > 1) <= 0.02


def test_a_constant_input_and_a_level_that_was_measured_in_one_corner():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"speed": random.random(600), "pressure": 1013.0, "fuel": random.choice(["a", "b"], 600)})
    X.loc[X.fuel == "b", "speed"] *= 0.4
    model = lmnet.PolynomialRegressor(max_degree=1).fit(X, X.speed)
    new = pd.DataFrame({"speed": [0.9, 0.2, 0.9, 0.9], "pressure": [1013, 1013, 1013, 800], "fuel": list("abba")})
    assert (model.extrapolation(new) > 1).tolist() == [False, False, True, True]


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_a_few_rows_are_inside_their_own_domain(rows):
    X = banded(rows)
    assert np.all(extrapolation(domain_of(X), X) <= 1)
    assert np.all(extrapolation(domain_of(X), X + 1e300) > 1)


def test_an_empty_corner_is_outside_even_with_few_rows():
    X = np.random.default_rng(0).random((3000, 5))
    beyond = X[:, 1] - X[:, 0] - 0.55
    training, ordinary = np.split(X[beyond < 0], [200])
    model = lmnet.PolynomialRegressor(max_degree=1).fit(training, training.sum(axis=1))
    assert np.mean(model.extrapolation(X[beyond > 0.2]) > 1) > 0.95
    assert np.mean(model.extrapolation(ordinary) > 1) < 0.05


def test_a_hole_in_three_of_many_inputs_is_seen():
    X = np.random.default_rng(1).random((8000, 7))
    radius = np.linalg.norm(X[:, [0, 2, 5]] - 0.5, axis=1)
    training, ordinary = np.split(X[radius > 0.4], [1200])
    model = lmnet.PolynomialRegressor(max_degree=1).fit(training, training.sum(axis=1))
    assert np.mean(model.extrapolation(X[radius < 0.25]) > 1) > 0.95
    assert np.mean(model.extrapolation(ordinary) > 1) < 0.05
