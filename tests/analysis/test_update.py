import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.errors import DataError

NOISE = 0.05


def draw(rows, seed, width=1.0):
    random = np.random.default_rng(seed)
    X = random.random((rows, 2)) * [width, 1]
    return X, np.sin(8 * X[:, 0]) * (1 + X[:, 1]) + NOISE * random.standard_normal(rows)


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.fixture(scope="module", params=["LolimotRegressor", "LMNRegressor", "CommitteeRegressor"])
def fitted(request):
    return getattr(lmnet, request.param)(max_models=20).fit(*draw(800, 0))


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def test_without_drift_the_error_does_not_rise(model):
    X, y = draw(4000, 1)
    before, (stream, targets) = error(model, X, y), draw(6000, 2)
    targets[::500] += 1000
    assert error(model.update(stream, targets), X, y) < 1.03 * before


def test_it_follows_a_drift(model):
    X, y = draw(4000, 1)
    before, (stream, targets) = error(model, X, y), draw(3000, 2)
    model.update(stream, targets + 0.5 + stream[:, 1])
    assert error(model, X, y + 0.5 + X[:, 1]) < 1.3 * before


def test_unvisited_regimes_stay_as_they_were():
    model, (X, y) = lmnet.LolimotRegressor().fit(*draw(800, 0)), draw(1000, 2, width=0.2)
    before, far = model.model_.outputs[0].network.members[0].coefficients, draw(200, 3, 0.2)[0] + [0.8, 0]
    predictions, unvisited = model.predict(far), model.validity(X).max(axis=0) < 0.01
    after = model.update(X, y + 1).model_.outputs[0].network.members[0].coefficients
    assert unvisited.any()
    np.testing.assert_array_equal(after[unvisited], before[unvisited])
    np.testing.assert_allclose(model.predict(far), predictions, atol=0.01)
    assert error(model, X, y + 1) < 2 * NOISE


def test_a_constant_input_does_not_wind_it_up(model):
    X, y = draw(2000, 1)
    before, still = error(model, X, y), np.full((100_000, 2), 0.5)
    level = model.predict(still[:1]) + NOISE * np.random.default_rng(0).standard_normal(len(still))
    model.update(still, level, forgetting=0.9)
    learning = model.model_.outputs[0].learning
    variances, limits = (np.diagonal(one, axis1=1, axis2=2) for one in (learning.covariance[0], learning.prior))
    assert np.all((variances >= 0) & (variances <= limits * (1 + 1e-9)))
    assert error(model.update(*draw(20, 2)), X, y) < 1.1 * before
    assert model.update(still[:300], level[:300] + 1).predict(still[:1]) == pytest.approx(level.mean() + 1, abs=0.05)


def test_rows_one_by_one_files_and_pickles_all_give_the_same(model, fitted, tmp_path):
    X, y = draw(400, 2)
    y += 1
    original = fitted.predict(X)
    at_once = type(fitted).from_model(fitted.model_).update(X, y)
    for row in range(200):
        model.update(X[row : row + 1], y[row])
    lmnet.save(model, tmp_path / "m.lmn")
    for other in (lmnet.load(tmp_path / "m.lmn"), pickle.loads(pickle.dumps(model)), model):
        other.update(X[200:].tolist(), y[200:].tolist())
        np.testing.assert_allclose(other.predict(X), at_once.predict(X), rtol=1e-9)
        np.testing.assert_allclose(other.predict(X), other.model_.predict(X)[:, 0], rtol=1e-12)
    np.testing.assert_array_equal(fitted.predict(X), original)
    np.testing.assert_allclose(np.mean(model.predict_interval(X), axis=0), model.predict(X), atol=1e-9)


def test_named_columns_categories_and_several_outputs():
    X, y = draw(1500, 0)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=np.resize(["p", "q"], len(X)))
    Y = pd.DataFrame({"first": y, "second": -y})
    model = lmnet.LolimotRegressor().fit(frame, Y)
    drifted = Y + np.outer(frame.kind == "q", [1, 0])
    model.update(frame[["kind", "b", "a"]], drifted[["second", "first"]]).update(frame[:1], drifted.iloc[0])
    assert np.all(np.std(model.predict(frame) - drifted.to_numpy(), axis=0) < 2 * NOISE)


def test_bad_rows_change_nothing_and_a_new_fit_starts_afresh():
    X, y = draw(300, 0)
    model = lmnet.LolimotRegressor().fit(X, y)
    before = model.predict(X)
    for arguments, message in [
        ((X, np.append(y[1:] + 9, np.nan)), "missing value .* row 299"),
        ((np.vstack([X[1:], [[np.inf, 0]]]), y + 9), "infinity in row 299"),
        ((X, y[1:]), "300 rows, but y has 299"),
        ((X[:, :1], y), "expecting 2 features"),
        ((X, X), "2 columns"),
        ((X, y, 1.5), "forgetting"),
    ]:
        with pytest.raises(DataError, match=message):
            model.update(*arguments)
    np.testing.assert_array_equal(model.predict(X), before)
    np.testing.assert_array_equal(model.update(X, y + 9).fit(X, y).predict(X), before)
    assert model.model_.outputs[0].learning is None
