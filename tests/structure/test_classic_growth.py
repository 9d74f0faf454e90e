"""What the classic methods report about their stages, against what their networks really do."""

import naive
import numpy as np
import pytest

import lmnet

GROWERS = [lmnet.LolimotRegressor, lmnet.HilomotRegressor, lmnet.MRCRegressor, lmnet.LHMRegressor]


def bump(X):
    return np.sin(5 * X[:, 0] * X[:, 1]) + X[:, 1]


def data(rows=300, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 2))
    return X, bump(X) + noise * rng.normal(size=rows)


def growth_of(model):
    return model.model_.outputs[0].growths[0]


def designs(model, X):
    """The terms and the validities on the rows."""
    member = growth_of(model).stage.member
    features = naive.features(member.input_map, X)
    terms = np.column_stack([features[:, list(term)].prod(axis=1) for term in member.terms])
    return terms, naive.validity(member.partition, features)


@pytest.mark.parametrize("learning", ["local", "global"])
@pytest.mark.parametrize("kind", [*GROWERS, lmnet.NetworkRegressor])
def test_each_stage_reports_its_true_error(kind, learning):
    X, y = data()
    output = kind(learning=learning, max_models=14).fit(X, y).model_.outputs[0]
    assert len(output.growths[0].stages) > 3
    for stage in output.growths[0].stages:
        network = lmnet.network.Network((stage.member,), output.network.offset, output.network.scale)
        error = np.sqrt(np.mean((naive.predict(network, X)[:, 0] - y) ** 2))
        assert stage.training_error * network.scale[0] == pytest.approx(error, rel=1e-8)


@pytest.mark.parametrize("kind", GROWERS)
def test_the_error_is_well_below_the_noise(kind):
    X, _ = data(seed=1)
    assert np.std(kind().fit(*data(600)).predict(X) - bump(X)) < 0.035


@pytest.mark.parametrize("kind", GROWERS)
def test_pure_noise_gets_few_local_models(kind):
    X, _ = data()
    assert kind().fit(X, np.random.default_rng(5).normal(size=len(X))).n_local_models_ <= 4


@pytest.mark.parametrize("kind", [*GROWERS, lmnet.NetworkRegressor])
def test_local_learning_without_ridge_is_weighted_least_squares(kind):
    X, y = data()
    model = kind(learning="local", ridge=0, max_models=2).fit(X, y)
    terms, validity = designs(model, X)
    local = [terms @ np.linalg.lstsq(terms * root[:, None], y * root)[0] for root in np.sqrt(validity.T)]
    assert model.n_local_models_ == 2
    np.testing.assert_allclose(model.predict(X), (validity.T * local).sum(axis=0), atol=1e-8)


@pytest.mark.parametrize("kind", [*GROWERS, lmnet.NetworkRegressor])
def test_global_learning_without_ridge_is_least_squares(kind):
    X, y = data()
    model = kind(learning="global", ridge=0, max_models=3).fit(X, y)
    terms, validity = designs(model, X)
    joint = (validity[:, :, None] * terms[:, None]).reshape(len(X), -1)
    np.testing.assert_allclose(model.predict(X), joint @ np.linalg.lstsq(joint, y)[0], atol=1e-5)


def test_a_sub_tree_is_fitted_under_its_roots_validity():
    X, y = data()
    regimes = [{0: a, 1: b} for a in ((None, 0.5), (0.5, None)) for b in ((None, 0.5), (0.5, None))]
    model = lmnet.LHMRegressor(regimes=regimes, learning=2, ridge=0, max_models=4).fit(X, y)
    terms, validity = designs(model, X)
    expected = 0
    for side in (-1, 1):
        leaves = validity[:, growth_of(model).stage.member.partition.sides()[0] == side]
        root = leaves.sum(axis=1, keepdims=True)
        design = ((leaves / root)[:, :, None] * terms[:, None]).reshape(len(X), -1)
        expected += root[:, 0] * (design @ np.linalg.lstsq(design * np.sqrt(root), y * np.sqrt(root[:, 0]))[0])
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-7)


def test_ridge_and_truncation_each_cost_effective_parameters():
    def parameters(**options):
        model = lmnet.NetworkRegressor(size=8, learning="global", **{"ridge": 0} | options).fit(*data())
        return growth_of(model).stage.effective_parameters

    assert parameters() == pytest.approx(24, abs=1e-3)
    assert parameters(ridge=1.0) < 20
    truncated = parameters(truncation=0.05)
    assert truncated < 20 and truncated == pytest.approx(round(truncated))


@pytest.mark.parametrize("learning", ["local", "global"])
@pytest.mark.parametrize("size", [4, 25])
def test_the_spread_is_the_covariance_of_equation_3_38(learning, size):
    X, y = data()
    model = lmnet.NetworkRegressor(size=size, learning=learning, ridge=0).fit(X, y)
    growth, (terms, validity) = growth_of(model), designs(model, X)
    joint = (validity[:, :, None] * terms[:, None]).reshape(len(X), -1)
    local = [np.linalg.solve((terms.T * one) @ terms, terms.T * one) for one in validity.T]
    estimator = np.vstack(local) if learning == "local" else np.linalg.pinv(joint)
    noise = growth.stage.training_error**2 * len(X) / (len(X) - growth.stage.effective_parameters)
    expected, spread = noise * estimator @ estimator.T, growth.spread.astype(float)
    if size == 4:
        np.testing.assert_allclose(spread.T @ spread, expected, atol=1e-4 * expected.max())
    else:  # A random sketch.
        ratios = ((joint @ spread.T) ** 2).sum(axis=1) / ((joint @ expected) * joint).sum(axis=1)
        assert 0.85 < ratios.mean() < 1.15


@pytest.mark.parametrize("kind", [lmnet.PolynomialRegressor, *GROWERS])
def test_standard_errors_match_the_scatter_between_repeated_experiments(kind):
    X, _ = data(200)
    fits = [
        kind(**{"max_degree" if kind is lmnet.PolynomialRegressor else "max_models": 1}).fit(X, X[:, 0] + 0.1 * noise)
        for noise in np.random.default_rng(0).normal(size=(60, len(X)))
    ]
    scales = np.array([fit.model_.outputs[0].network.scale for fit in fits])
    slopes = scales * [growth_of(fit).stage.member.coefficients[0, 0, 1:] for fit in fits]
    errors = scales * [np.linalg.norm(growth_of(fit).spread, axis=0)[1:] for fit in fits]
    np.testing.assert_allclose(errors.mean(axis=0), slopes.std(axis=0), rtol=0.3)


@pytest.mark.parametrize("kind", [lmnet.LolimotRegressor, lmnet.HilomotRegressor, lmnet.LHMRegressor])
def test_beyond_the_searchs_sample_every_row_counts(kind):
    X, y = data(50_000)
    model = kind(max_models=6).fit(X, y)
    error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    assert growth_of(model).stage.training_error * y.std() == pytest.approx(error)
    assert model.n_local_models_ == 6 and error < 0.5 * y.std()


def test_the_polynomial_finds_its_degree_and_its_coefficients():
    X, _ = data()
    model = lmnet.PolynomialRegressor().fit(X, 1 + 2 * X[:, 0] ** 2 * X[:, 1] - X[:, 1])
    coefficients = model.local_models()["coefficient"].iloc[0]
    assert len(coefficients) == 10
    assert coefficients[coefficients.abs() > 1e-8].to_dict() == pytest.approx(
        {"intercept": 1, "x1": -1, "x0^2 * x1": 2}
    )
