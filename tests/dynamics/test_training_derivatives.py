from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from lmnet import Record
from lmnet.dynamics.training import track
from lmnet.dynamics.training.course import Course
from lmnet.dynamics.training.noise import Noise
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.tree import SimulationError, Tree
from lmnet.estimation.levenberg import minimise
from lmnet.estimation.quasi_newton import follow

# Two inputs and two outputs. name: (network outputs, taps)
WIRINGS = {
    "narx": (2, [(2, 1), (3, 1), (2, 2), (3, 3), (0, 0), (1, 2)]),
    "fir": (2, [(0, 0), (0, 1), (1, 3)]),
    "state_space": (5, [(4, 1), (5, 1), (6, 1), (0, 0), (1, 2)]),
}
WEIGHTS, POLES = np.array([0.7, 1.9]), np.array([0.8, 0.0])


def random_problem(wiring, n_segments):
    rng, (width, taps) = np.random.default_rng(0), WIRINGS[wiring]
    taps, y = np.array(taps), rng.normal(size=(400, 2))
    y[rng.random(y.shape) < 0.1] = np.nan
    series = Series.of([Record(rng.normal(size=(400, 2)), y)]).holding_out()
    firsts = 3 + 10 * np.arange(n_segments)
    course = Course(series, taps, width, np.column_stack([firsts, firsts + rng.integers(6, 11, n_segments)]))
    course.noise = Noise(WEIGHTS, POLES)
    size = 1 + len(taps)
    tree = Tree.of(taps, 0.2 * rng.normal(size=(width, size)), rng.normal(size=(4, size)), rng.normal(size=(3, size)))
    for regime in (0, 0, 1):
        tree = tree.split(regime, rng.normal(size=3))
    tree = replace(tree, differences=0.05 * rng.normal(size=tree.differences.shape))
    starts = rng.normal(size=n_segments * len(course.slots))
    return SimulationError(tree, course), np.concatenate([tree.parameters(), starts])


def naive_residuals(problem, parameters):
    tree, course, series = problem.tree, problem.course, problem.course.series
    (gates, local), residuals = tree.plain(parameters), []
    starts = parameters[tree.size :].reshape(len(course.segments), len(course.slots))
    for (first, stop), start in zip(course.segments, starts, strict=True):
        signals = np.hstack([series.u, np.zeros((len(series.u), course.width))])
        signals[first - course.slots[:, 1], 2 + course.slots[:, 0]] = start
        last = np.full(2, np.nan)
        for t in range(first, stop):
            v, validity = np.append(1, signals[t - tree.taps[:, 1], tree.taps[:, 0]]), [1.0]
            for regime, gate in zip(tree.splits, 1 / (1 + np.exp(-gates @ v)), strict=True):
                validity.append(validity[regime] * gate)
                validity[regime] *= 1 - gate
            signals[t, 2:] = validity @ (local @ v)
            error = np.where(series.held_out[t], np.nan, series.y[t] - signals[t, 2:4])
            news = np.where(np.isnan(last), np.sqrt(1 - POLES**2) * error, error - POLES * last)
            residuals.append(WEIGHTS * np.nan_to_num(news))
            last = error
    return np.concatenate(residuals)


@pytest.mark.parametrize(("n_segments", "lanes"), [(2, 1), (3, 4), (35, 8)])
@pytest.mark.parametrize("wiring", WIRINGS)
def test_loss_and_gradient_match_finite_differences(wiring, n_segments, lanes, monkeypatch):
    monkeypatch.setattr(track, "LANE_COSTS", {lanes: 1.0})
    monkeypatch.setattr("lmnet.dynamics.training.course._BLOCK", 25)
    monkeypatch.setattr("lmnet.dynamics.training.course._PRODUCT_ROWS", 5)
    problem, parameters = random_problem(wiring, n_segments)
    assert problem.course.track.lanes == lanes
    curvature, gradient, loss = problem.linearise(parameters)
    residuals = naive_residuals(problem, parameters)
    assert loss == pytest.approx(residuals @ residuals, rel=1e-10)

    directions = np.random.default_rng(1).normal(size=(3, len(parameters)))
    before, after = ([naive_residuals(problem, parameters + h * one) for one in directions] for h in (-1e-6, 1e-6))
    J = (np.array(before) - after) / 2e-6
    curvature = np.tril(curvature) + np.tril(curvature, -1).T
    np.testing.assert_allclose(directions @ gradient, J @ residuals, rtol=1e-5)
    np.testing.assert_allclose(directions @ curvature @ directions.T, J @ J.T, rtol=1e-5)


@pytest.mark.parametrize("n_segments", [2, 35])
def test_a_runaway_has_an_infinite_loss(n_segments):
    problem, parameters = random_problem("narx", n_segments)
    assert problem.loss(1e200 * parameters) == np.inf
    assert problem.slope(parameters)[1] == problem.loss(parameters) < np.inf


def test_a_new_regime_changes_nothing():
    problem, parameters = random_problem("state_space", 2)
    tree = problem.tree.split(2, np.ones(3))
    larger = np.concatenate([tree.parameters(), parameters[problem.tree.size :]])
    assert SimulationError(tree, problem.course).loss(larger) == pytest.approx(problem.loss(parameters), rel=1e-12)


@pytest.mark.parametrize("pole", [0.5, 0.999])
def test_the_curvature_of_a_sample_is_near_that_of_all_rows(pole, monkeypatch):
    series = Series.of([Record(*np.random.default_rng(0).normal(size=(2, 32_001)))])
    firsts, taps = 1 + 2000 * np.arange(16), np.array([(1, 1), (0, 0)])
    tree = Tree.of(taps, np.array([[0, pole, 1 - pole]]), np.eye(3), np.eye(3))
    problem = SimulationError(tree, Course(series, taps, 1, np.column_stack([firsts, firsts + 2000])))
    sampled = problem.linearise(np.zeros(3 + 16)).curvature.diagonal()
    monkeypatch.setattr("lmnet.dynamics.training.course._THINNEST", 1)
    np.testing.assert_allclose(sampled, problem.linearise(np.zeros(3 + 16)).curvature.diagonal(), rtol=0.3)


def test_a_search_in_the_kernel_takes_the_steps_of_one_in_python():
    problem, start = random_problem("state_space", 35)
    ends = [
        minimise(problem, start, steps=3, prior=np.ones(len(start)), follow=one, reuse=4)
        for one in (problem.follow, partial(follow, problem.slope))
    ]
    assert ends[0].loss == pytest.approx(ends[1].loss, rel=1e-9)
    assert ends[0].loss < 0.9 * problem.loss(start)
    np.testing.assert_allclose(ends[0].linearised.curvature, ends[1].linearised.curvature, rtol=1e-6, atol=1e-9)
