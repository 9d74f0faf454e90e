import math
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from lmnet.estimation.levenberg import Linearised, minimise
from lmnet.estimation.quasi_newton import follow


class Squares:
    def __init__(self, errors, slopes):
        self.errors, self.slopes = errors, slopes

    def loss(self, parameters):
        return float(np.sum(self.errors(parameters) ** 2))

    def linearise(self, parameters):
        J = self.slopes(parameters)
        return Linearised(J.T @ J, J.T @ self.errors(parameters), self.loss(parameters))


ROSENBROCK = Squares(
    lambda p: np.array([10 * (p[0] ** 2 - p[1]), 1 - p[0]]), lambda p: np.array([[-20 * p[0], 10], [1, 0]])
)


def test_it_follows_a_curved_valley():
    descent = minimise(ROSENBROCK, np.array([-1.2, 1.0]), steps=100)
    assert descent.converged
    assert_allclose(descent.parameters, 1, atol=1e-6)


def test_quasi_newton_steps_reach_the_same_optimum_with_fewer_curvatures():
    start, prior = np.array([-1.2, 1.0]), np.array([0.01, 0.02])
    options = {"steps": 5, "prior": prior, "tolerance": 1e-14}
    optimum = minimise(ROSENBROCK, start, **options | {"steps": 200}).parameters
    slope = partial(follow, lambda parameters: ROSENBROCK.linearise(parameters)[1:])
    descent = minimise(ROSENBROCK, start, follow=slope, reuse=10, **options)
    assert_allclose(descent.parameters, optimum, atol=1e-6)
    assert descent.loss == ROSENBROCK.loss(descent.parameters)
    assert np.abs(minimise(ROSENBROCK, start, **options).parameters - optimum).max() > 0.1


def test_a_prior_gives_the_ridge_solution_even_with_equal_columns():
    random = np.random.default_rng(0)
    A, y, prior = random.normal(size=(20, 2))[:, [0, 1, 1]], random.normal(size=20), np.array([1.0, 2, 3])
    descent = minimise(Squares(lambda p: y - A @ p, lambda p: A), np.zeros(3), steps=30, prior=prior, tolerance=1e-14)
    assert_allclose(descent.parameters, np.linalg.solve(A.T @ A + np.diag(prior), A.T @ y), atol=1e-6)


def test_a_step_whose_loss_is_nan_is_rejected():
    problem = Squares(lambda p: np.array([-math.log(p[0]) if p[0] > 0 else math.nan]), lambda p: 1 / p[None])
    assert_allclose(minimise(problem, np.array([50.0]), steps=50).parameters, 1, atol=1e-6)


def test_a_deadline_that_has_passed_allows_one_step():
    start = np.array([-1.2, 1.0])
    late = minimise(ROSENBROCK, start, steps=100, deadline=0)
    assert_array_equal(late.parameters, minimise(ROSENBROCK, start, steps=1).parameters)
    assert late.loss < ROSENBROCK.loss(start)
