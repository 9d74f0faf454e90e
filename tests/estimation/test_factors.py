import numpy as np
import pytest

from lmnet.estimation.factors import cholesky, inverted


@pytest.mark.parametrize("size", [1, 7, 150])
def test_factor_and_inverse_come_from_the_lower_triangle_alone(size):
    rng = np.random.default_rng(size)
    J, diagonal = rng.normal(size=(2 * size, size)), rng.random(size)
    given = np.asfortranarray(np.tril(J.T @ J) + np.triu(np.full((size, size), np.nan), 1))
    before, factor = given.copy(), cholesky(given, diagonal)
    expected = np.linalg.cholesky(J.T @ J + np.diag(diagonal)).T
    np.testing.assert_allclose(factor, expected, atol=1e-10)
    np.testing.assert_allclose(inverted(factor), np.linalg.inv(expected), atol=1e-10)
    np.testing.assert_array_equal(given, before)


def test_an_indefinite_matrix_has_no_factor():
    assert cholesky(np.array([[1.0, 0], [2, 1]]), np.zeros(2)) is None
