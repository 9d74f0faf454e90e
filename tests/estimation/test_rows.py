import math
import pickle
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lmnet.estimation.rows import BLOCK_ROWS, Rows, add_pairwise
from lmnet.network import InputMap
from lmnet.structure.task import Deadline, make_task

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(3 * BLOCK_ROWS + 5, 2))
Y, WEIGHTS = X[:, 0] + X[:, 1] ** 2, RANDOM.random(len(X))


def test_sums_cover_all_rows_and_threads_change_no_bit():
    one, two = (Rows.of(InputMap.identity(2), X, Y, WEIGHTS, threads) for threads in (1, 2))
    sums = [rows.sum(lambda block, power: (block.features @ block.y**power,), 2)[0] for rows in (one, two)]
    assert_array_equal(*sums)
    assert_allclose(sums[0], X.T @ Y**2)
    assert (one.count, one.total_weight) == (len(X), pytest.approx(WEIGHTS.sum()))


@pytest.mark.parametrize("count", [1, 2, 7, 16, 37])
def test_runs_of_a_power_of_two_may_be_added_first(count):
    terms = [(value, [index]) for index, value in enumerate(RANDOM.normal(size=(count, 50)))]
    total, order = add_pairwise(terms)
    assert order == list(range(count))
    assert_array_equal(add_pairwise(add_pairwise(terms[first : first + 4]) for first in range(0, count, 4))[0], total)


def test_picked_rows_sum_and_sample_as_a_copy_of_them_does():
    kept = RANDOM.random(len(X)) < 0.7
    kept[:BLOCK_ROWS] = False
    picked = Rows.of(InputMap.identity(2), X, Y, WEIGHTS).where(kept)
    assert (picked.count, picked.total_weight) == (kept.sum(), pytest.approx(WEIGHTS[kept].sum()))
    assert_allclose(picked.sum(lambda block: (block.features @ block.y,))[0], Y[kept] @ X[kept])
    assert_array_equal(picked.sample(len(X)).features.T, X[kept])


def test_a_sample_keeps_rows_whole_and_their_weight():
    features, y, weights = Rows.of(InputMap.identity(2), X, Y, np.ones(len(X))).sample(1000)
    assert 1000 <= len(y) <= 1004
    assert_array_equal(y, features[0] + features[1] ** 2)
    assert weights.sum() == pytest.approx(len(X))


def test_a_task_is_scaled_and_knows_its_columns():
    columns = np.column_stack(
        [X[:, 0], np.full(len(X), 3.0), X[:, 1] > 0, np.arange(len(X)) % 3, np.sign(X.sum(1).round())]
    )
    task = make_task(columns, Y, WEIGHTS, categories={3: 3}, schedule=[0, 3])
    features, y, weights = task.rows.sample(len(X))
    assert task.input_map.sources.tolist() == [0, 2, 3, 3, 3, 4]
    assert (task.schedule.tolist(), task.two_level) == ([0, 2, 3, 4], {1, 2, 3, 4})
    assert_allclose([features[0].min(), features[0].max()], [-1, 1])
    assert_allclose([np.average(y, weights=weights), np.average(y**2, weights=weights)], [0, 1], atol=1e-12)
    assert_allclose(task.offset + task.scale * y, Y, atol=1e-12)


def test_a_deadline_keeps_its_remaining_time_on_another_machine(monkeypatch):
    sent, endless = pickle.dumps(Deadline(time.monotonic() + 1000)), pickle.dumps(Deadline(math.inf))
    monkeypatch.setattr(time, "monotonic", lambda: -5e6)
    assert pickle.loads(sent) == pytest.approx(-5e6 + 1000, abs=100)
    assert pickle.loads(endless) == math.inf
