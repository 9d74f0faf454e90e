import numpy as np
import pytest
from scipy.signal import lfilter

from lmnet import Record
from lmnet.dynamics.training import moves
from lmnet.dynamics.training.fit import Effort
from lmnet.dynamics.training.lineage import Lineage
from lmnet.dynamics.training.linear import arx
from lmnet.dynamics.training.noise import Noise
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.starts import Hints, narx_plans


def grown(series, start, splits):
    lineage, random = Lineage.of(series, start, 5000, Effort()), np.random.default_rng(0)
    for _ in range(splits):
        lineage = lineage.split(random, Effort(), 5, 18)
    return lineage.latest.fit


@pytest.mark.parametrize("pole", [0.0, 0.8])
def test_noise_has_the_pole_and_size_of_the_errors_that_were_seen(pole):
    rng = np.random.default_rng(0)
    errors = lfilter([0.1], [1, -pole], rng.normal(size=(20_000, 1)), axis=0)
    seen = (rng.random(errors.shape) < 0.8).astype(float)
    noise = Noise.of(np.where(seen, errors, 1e3), seen)
    assert noise.poles == pytest.approx([pole], abs=0.02)
    assert noise.gains == pytest.approx([10], rel=0.1)


def test_the_first_split_tried_follows_the_bend_in_one_outputs_errors():
    u = np.random.default_rng(0).normal(size=(1200, 4))
    y = np.column_stack([u[:, 2] + u[:, 3], np.abs(u[:, 0] - u[:, 1]) + u[:, 3]]) + 0.01 * u[::-1, :2]
    series = Series.of([Record(u, y)])
    fit = grown(series, arx(series, np.array([[0, 0], [1, 0], [2, 0], [3, 0]])), 0)
    tree = moves.splits(fit, 5, np.random.default_rng(0))[0].tree
    direction = tree.plain(tree.parameters())[0][0, 1:]
    assert abs(direction @ [1, -1, 0, 0]) / np.sqrt(2) > 0.95 * np.linalg.norm(direction)


def test_softer_gates_keep_the_run():
    u, y = np.random.default_rng(0).normal(size=1500), np.zeros(1500)
    for t in range(1, 1500):
        y[t] = 0.7 * y[t - 1] - 0.1 * y[t - 1] ** 3 + 0.4 * u[t]
    series = Series.of([Record(u, y)])
    fit = grown(series, arx(series, np.array([[1, 1], [0, 0]])), 2)
    softer = moves.softened(fit)
    assert np.all(np.abs(softer.tree.gates) <= 0.7 * np.abs(fit.tree.gates))
    assert softer.run()
    assert softer.course.errors(softer.course.seen)[0] < 0.02


def test_friction_changes_with_speed_and_leaves_the_inputs_gain_alone():
    u, y, speed = np.repeat(np.random.default_rng(0).uniform(-1, 1, 70), 20), np.zeros(1400), 0.0
    for t in range(1, 1400):
        speed += 0.1 * (u[t] - speed - 0.3 * np.tanh(10 * speed))
        y[t] = y[t - 1] + speed
    series = Series.of([Record(u, y)])
    starts = [plan.start(series) for plan in narx_plans(series, Hints([np.array([0])], [0]))]
    fit = grown(series, next(start for start in starts if start.varying), 1)
    gates, local = fit.tree.plain(fit.parameters())
    driving = 1 + np.flatnonzero(fit.tree.taps[:, 0] == 0)
    assert not gates[:, driving].any()
    np.testing.assert_allclose(
        local[0, 0, driving], local[1, 0, driving], atol=1e-6 * np.abs(local[0, 0, driving]).max()
    )
    assert fit.error < 0.01
