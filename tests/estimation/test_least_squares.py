"""The least squares kernels against NumPy on the design itself."""

import numpy as np
import pytest

from lmnet.estimation.criteria import aicc, first_lowest
from lmnet.estimation.local import design_of, grams_of, joint_design, solve
from lmnet.estimation.regression import best_form, regress
from lmnet.network.terms import local_terms


def problem(rows=90, inputs=3, local="linear", seed=0):
    rng = np.random.default_rng(seed)
    features = rng.uniform(-1, 1, (inputs, rows))
    y = np.sin(3 * features[0]) + 0.1 * rng.normal(size=rows)
    design = design_of(features, y, local_terms(local, range(inputs)))
    return design, rng.uniform(0.5, 2, rows), rng.dirichlet(np.ones(3), rows).T.copy()


def test_the_design_has_a_row_for_each_term_and_then_the_target():
    (a, b), y = np.random.default_rng(0).random((2, 5)), np.arange(5.0)
    design = design_of(np.array([a, b]), y, ((), (1,), (0, 1), (1, 1), (0, 0, 1)))
    np.testing.assert_allclose(design, [a**0, b, a * b, b * b, a * a * b, y])


@pytest.mark.parametrize("rows", [1, 7, 513, 1500])
@pytest.mark.parametrize("inputs", range(6))
def test_grams_at_every_remainder_of_a_tile_and_a_chunk(rows, inputs):
    design, weights, validity = problem(rows, max(inputs, 1), "linear" if inputs else "constant")
    expected = [[(design * weights * one**power) @ design.T for power in (1, 2)] for one in validity]
    np.testing.assert_allclose(grams_of(design, weights, validity), expected, atol=1e-11)


@pytest.mark.parametrize("ridge", [0.0, 2.5])
@pytest.mark.parametrize("local", ["constant", "linear", "quadratic"])
def test_local_fits_and_their_effective_parameters(local, ridge):
    design, weights, validity = problem(local=local)
    A, y = design[:-1].T, design[-1]
    for fit, phi in zip(solve(grams_of(design, weights, validity), ridge), validity, strict=True):
        inverse = np.linalg.inv((A.T * weights * phi) @ A + ridge * np.diag(np.arange(A.shape[1]) > 0))
        smoother = phi[:, None] * A @ inverse @ (A.T * weights * phi)
        np.testing.assert_allclose(fit.coefficients, inverse @ (A.T * weights * phi) @ y, atol=1e-12)
        np.testing.assert_allclose(fit.root @ fit.root.T, inverse, atol=1e-12)
        assert fit.parameters == pytest.approx(np.trace(smoother))


def test_a_repeated_term_gets_zero_and_changes_nothing_else():
    design, weights, validity = problem()
    repeated = np.insert(design, 3, 2 * design[1] - design[2], axis=0)
    plain, more = (solve(grams_of(one, weights, validity), 0.0)[0] for one in (design, repeated))
    np.testing.assert_allclose(more.coefficients, np.insert(plain.coefficients, 3, 0.0), atol=1e-10)
    assert more.parameters == pytest.approx(plain.parameters)


def test_held_coefficients_stay_and_the_others_fit_what_they_leave():
    design, *_ = problem()
    free, held = np.array([True, False, True, False]), np.array([0.0, 0.7, 0.0, 0.0])
    coefficients, _ = regress(design @ design.T, free, held, np.zeros(4))
    expected = np.linalg.lstsq(design[[0, 2]].T, design[-1] - 0.7 * design[1])[0]
    np.testing.assert_allclose(coefficients, [expected[0], 0.7, expected[1], 0.0], atol=1e-10)


@pytest.mark.parametrize("truncation", [1e-4, 0.2, 0.4])
def test_truncation_is_the_pseudoinverse_of_the_design(truncation):
    design, _, validity = problem()
    joint = joint_design(design, validity)
    size = len(joint) - 1
    coefficients, _ = regress(joint @ joint.T, np.ones(size, bool), np.zeros(size), np.zeros(size), truncation)
    np.testing.assert_allclose(coefficients, np.linalg.pinv(joint[:-1].T, truncation) @ joint[-1], atol=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_backward_elimination_equals_refitting_without_each_term(seed):
    design, weights, _ = problem(local="quadratic", seed=seed)
    size, roots = len(design) - 1, np.sqrt(weights)

    def error(terms):
        return np.linalg.lstsq((design[terms] * roots).T, design[-1] * roots)[1][0]

    path = [list(range(size))]
    while len(path[-1]) > 1:
        path.append(min(([term for term in path[-1] if term != gone] for gone in path[-1][1:]), key=error))
    expected = min(path, key=lambda terms: aicc(error(terms), weights.sum(), len(terms)))
    (grams,) = grams_of(design, weights, np.ones((1, len(weights))))
    free, _ = best_form(grams, [(np.ones(size, bool), np.zeros(size))], np.zeros(size), eliminate=True)
    assert np.flatnonzero(free).tolist() == expected


def test_aicc_is_the_formula_and_infinite_without_spare_rows():
    assert aicc(50.0, 100, 4) == pytest.approx(100 * np.log(0.5) + 10 + 60 / 94)
    assert aicc(1.0, 10, 8) == np.inf
    assert np.isfinite(aicc(0.0, 100, 4))


def test_rounding_does_not_turn_a_choice():
    assert first_lowest(np.array([2.0, 1.0, 1.0 - 1e-12]), 0.0) == 1
    assert first_lowest(np.array([np.inf, 1.5, 1.0]), 0.5) == 1


def test_thinned_sums_keep_the_weight_of_light_rows():
    random = np.random.default_rng(0)
    design, weights = np.vstack([np.ones(20_000), random.normal(size=(24, 20_000))]), random.uniform(0.5, 2, 20_000)
    validity = np.array([np.where(design[1] > 2, 1.0, 1e-3), 1e-30 * np.exp(-(design[2] ** 2)), np.zeros(20_000)])
    exact, thinned = (grams_of(design, weights, validity, thin) for thin in (False, True))
    assert not np.array_equal(thinned, exact)
    np.testing.assert_allclose(thinned[:, :, 0, 0], exact[:, :, 0, 0], rtol=1e-4)
    assert np.all(np.abs(thinned - exact) <= 0.005 * exact[:, :, :1, :1])


def test_one_heavy_row_does_not_thin_the_others():
    design = np.vstack([np.ones(500), np.random.default_rng(0).normal(size=(24, 500))])
    weights, validity = np.append(1e6, np.ones(499)), np.ones((1, 500))
    np.testing.assert_array_equal(*(grams_of(design, weights, validity, thin) for thin in (False, True)))
