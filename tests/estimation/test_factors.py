import numpy as np
import pytest
import scipy.linalg

from lmnet.estimation.factors import cholesky, inverted, relative_axes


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


@pytest.mark.parametrize("size", [1, 6, 34])
def test_relative_axes_are_scipys_and_leave_their_arguments_alone(size):
    matrix, metric = (J.T @ J for J in np.random.default_rng(size).normal(size=(2, 2 * size, size)))
    values, vectors = relative_axes(matrix, metric)
    np.testing.assert_allclose(values, scipy.linalg.eigh(matrix, metric)[0])
    np.testing.assert_allclose(matrix @ vectors, metric @ vectors * values, atol=1e-10)
    np.testing.assert_allclose(vectors.T @ metric @ vectors, np.eye(size), atol=1e-10)


def test_relative_axes_need_a_definite_metric():
    with pytest.raises(np.linalg.LinAlgError):
        relative_axes(np.eye(2), -np.eye(2))
