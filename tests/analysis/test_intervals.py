import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.analysis.sensitivity import Sensitivity
from lmnet.errors import DataError
from lmnet.network import GaussianPartition, InputMap, Member, Network, TreePartition, Warp


def draw(rows, seed):
    random = np.random.default_rng(seed)
    X = random.random((rows, 2))
    return X, np.sin(5 * X[:, 0]) + X[:, 1] ** 2 + (0.03 + 0.2 * X[:, 1]) * random.standard_normal(rows)


def coverage(model, X, y, level=0.9):
    lower, upper = model.predict_interval(X, level)
    return np.mean((lower <= y) & (y <= upper))


@pytest.fixture(scope="module")
def model():
    return lmnet.HilomotRegressor().fit(*draw(1500, 0))


@pytest.mark.parametrize("tree", [True, False])
def test_sensitivities_match_differences(tree):
    random = np.random.default_rng(0)
    warp = Warp(1, np.array([-0.3, 0.4]), random.normal(size=(3, 4)))
    inputs = InputMap(2, np.array([0, 1, 1]), np.zeros(3), np.ones(3), (warp,), random.normal(size=(3, 3)))
    schedule, bounds = np.array([0, 2]), np.array([[-1.0, -1], [1, 1]])
    partition = GaussianPartition(schedule, random.normal(size=(4, 2)), np.ones((4, 2)))
    if tree:
        partition = TreePartition(schedule, np.array([0, 0, 1]), random.normal(size=(3, 3)), bounds)
    member, X = (
        Member(inputs, partition, ((), (0,), (1, 2)), random.normal(size=(4, 1, 3))),
        random.normal(size=(20, 2)),
    )
    at = member.parameters()
    ends = [
        [Network.of(member.with_parameters(at + h * e)).predict(X)[:, 0] for e in np.eye(len(at))]
        for h in (1e-6, -1e-6)
    ]
    slopes = Sensitivity(member)(X, np.eye(len(at)))
    np.testing.assert_allclose(slopes, np.subtract(*ends).T / 2e-6, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("kind", ["LolimotRegressor", "LMNRegressor", "CommitteeRegressor"])
def test_intervals_follow_uneven_noise(kind):
    fitted, (X, y) = getattr(lmnet, kind)(max_models=10).fit(*draw(1200, 0)), draw(8000, 1)
    assert 0.87 <= coverage(fitted, X, y) <= 0.93
    for quarter in (X[:, 1] < 0.25, X[:, 1] > 0.75):
        assert 0.83 <= coverage(fitted, X[quarter], y[quarter]) <= 0.97


def test_other_coverages_and_the_standard_deviation(model):
    X, y = draw(8000, 1)
    assert coverage(model, X, y, 0.5) == pytest.approx(0.5, abs=0.04)
    assert coverage(model, X, y, 0.99) == pytest.approx(0.99, abs=0.01)
    mean, deviation = model.predict(X, return_std=True)
    np.testing.assert_array_equal(mean, model.predict(X))
    assert np.std((y - mean) / deviation) == pytest.approx(1, abs=0.07)


def test_intervals_widen_away_from_the_data(model):
    deviations = model.predict(np.array([[0.5, 0.5], [1.2, 0.5], [2, 0.5], [5, 0.5]]), return_std=True)[1]
    assert np.all(np.diff(deviations) > 0)
    assert deviations[2] > 3 * deviations[0]


def test_a_smaller_size_keeps_its_coverage(model):
    assert 0.86 <= coverage(model.at_size(1), *draw(8000, 1)) <= 0.94
    with pytest.raises(DataError, match="fitted size"):
        model.at_size(1).local_errors()


def test_gross_outliers_do_not_blow_up_intervals():
    X, y = draw(1500, 0)
    clean = lmnet.LMNRegressor().fit(X, y)
    y[::30] += 25
    widths = [np.subtract(*one.predict_interval(X, 0.98)).mean() for one in (clean, lmnet.LMNRegressor().fit(X, y))]
    assert widths[1] / widths[0] < 1.3


def test_statistics_wait_until_asked_for_and_survive_a_file(tmp_path):
    X, y = draw(300, 0)
    fitted = lmnet.LolimotRegressor().fit(X, pd.DataFrame({"a": y, "b": X[:, 0]}))
    fitted.predict(X)
    assert isinstance(vars(fitted.model_)["domain"], partial)
    pickled = pickle.loads(pickle.dumps(fitted))
    lmnet.save(fitted, tmp_path / "m.lmn")
    for other in (pickled, lmnet.load(tmp_path / "m.lmn")):
        np.testing.assert_array_equal(other.predict_interval(X), fitted.predict_interval(X))
        np.testing.assert_array_equal(other.extrapolation(X), fitted.extrapolation(X))
    np.testing.assert_array_equal(fitted.output("b").predict_interval(X)[0], fitted.predict_interval(X)[0][:, 1])


@pytest.mark.parametrize("kind", ["PolynomialRegressor", "LolimotRegressor", "LMNRegressor", "CommitteeRegressor"])
@pytest.mark.parametrize("rows", [2, 5, 40])
@pytest.mark.parametrize("slope", [0, 1])
def test_few_rows_and_exact_targets_give_finite_intervals(kind, rows, slope):
    X = draw(rows, 0)[0]
    lower, upper = getattr(lmnet, kind)().fit(X, slope * X[:, 0]).predict_interval(X)
    assert np.isfinite([lower, upper]).all()
    assert np.all(lower <= upper)


def test_local_errors_add_up_over_the_levels_of_a_tree(model):
    whole = model.local_errors(0).iloc[0]
    assert whole.rows == pytest.approx(1500)
    assert whole.regimes == tuple(range(model.n_local_models_))
    for table in (model.local_errors(1), model.local_errors(2), model.local_errors()):
        assert np.average(table.rms**2, weights=table.rows) == pytest.approx(whole.rms**2, rel=1e-5)
        assert (table.mean_absolute <= table.rms).all()
        assert (table.weighted_worst <= whole.worst).all()
    X, y = draw(4000, 1)
    assert whole.rms == pytest.approx(np.std(y - model.predict(X)), rel=0.07)
    np.testing.assert_allclose(model.expected_error(X, "worst"), model.validity(X) @ model.local_errors().worst)


def test_standard_errors_are_those_of_least_squares():
    random = np.random.default_rng(0)
    X = random.random((200, 2)) * [1000, 1] + [3000, 0]
    y = X @ [0.01, 5] + random.standard_normal(200)
    design = np.column_stack([np.ones(200), X])
    variance = np.linalg.lstsq(design, y)[1][0] / 197
    errors = lmnet.PolynomialRegressor(max_degree=1).fit(X, y).local_models()["standard_error"].iloc[0]
    np.testing.assert_allclose(errors, np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design))), rtol=1e-2)


def test_standard_errors_with_warps_and_categories():
    X, y = draw(500, 0)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=np.resize(["p", "q", "r"], 500))
    table = lmnet.LMNRegressor().fit(frame, y + (frame.kind == "q")).local_models()
    assert list(table["standard_error"].columns) == list(table["coefficient"].columns)
    assert np.isfinite(table["standard_error"]).all(axis=None)
    assert (table["standard_error"]["a"] > 0).all()


@pytest.mark.parametrize("level", [0, 1, 90, np.nan, "0.9"])
def test_a_coverage_must_be_a_probability(model, level):
    with pytest.raises(DataError, match="between 0 and 1"):
        model.predict_interval(np.zeros((1, 2)), level)
