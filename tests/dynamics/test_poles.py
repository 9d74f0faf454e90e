import numpy as np
import pytest
from scipy.linalg import block_diag

from lmnet.dynamics.poles import slowest_that_shows


@pytest.mark.parametrize(("weight", "radius", "expected"), [(1e-3, 0.99, 0.9), (1.0, 0.99, 0.99), (1e-3, 1.01, 1.01)])
def test_a_slow_mode_counts_if_it_reaches_the_output_or_is_unstable(weight, radius, expected):
    turn = radius * np.array([[np.cos(0.3), -np.sin(0.3)], [np.sin(0.3), np.cos(0.3)]])
    A = block_diag(0.9, turn, np.eye(2, k=-1))
    B, C = np.array([[0.1, weight, 0, 0.1, 0]]).T, np.array([[1.0, 1, 0, 0, 1]])
    assert abs(slowest_that_shows(A, B, C, np.zeros((1, 1)))) == pytest.approx(expected)


def test_a_model_without_states_has_no_slow_mode():
    assert slowest_that_shows(np.zeros((0, 0)), np.zeros((0, 1)), np.zeros((1, 0)), np.ones((1, 1))) == 0


def test_a_mode_that_many_members_share_still_counts():
    poles = np.linspace(0.9, 0.91, 40)
    found = slowest_that_shows(np.diag(poles), np.ones((40, 1)), np.ones((1, 40)), np.zeros((1, 1)))
    assert found == pytest.approx(0.91)
