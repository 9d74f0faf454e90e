import pickle
from concurrent.futures import ThreadPoolExecutor

import naive
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from static import each_kind, relative_error, samples, small, surface, table
from threadpoolctl import threadpool_info

import lmnet
from lmnet.errors import DataError


@each_kind
def test_scikit_learns_checks(kind):
    results = check_estimator(small(kind, max_models=3, n_members=2, max_degree=2), on_skip=None, on_fail=None)
    failed = {one["check_name"]: str(one["exception"])[:300] for one in results if one["status"] == "failed"}
    assert not failed
    assert len(results) > 40


@each_kind
def test_a_grid_search_over_a_pipeline_finds_the_larger_model(kind):
    pipeline = make_pipeline(StandardScaler(), small(kind))
    step, options = pipeline.steps[-1][0], kind().get_params()
    option = next(name for name in ("max_degree", "size", "max_models") if name in options)
    search = GridSearchCV(pipeline, {f"{step}__{option}": [1, 4]}, cv=2).fit(*samples())
    assert search.best_params_ == {f"{step}__{option}": 4}
    assert search.best_score_ > 0.9


@each_kind
def test_slopes_validities_and_sizes_agree_with_predictions(kind):
    X, y = samples()
    model = small(kind).fit(X, y)
    assert_allclose(model.jacobian(X[:20] + 1e-3), naive.finite_differences(model.predict, X[:20] + 1e-3), atol=1e-4)
    assert model.validity(X).shape == (len(X), model.n_local_models_)
    assert_allclose(model.validity(X).sum(axis=1), 1)
    assert len(model.local_models()) == model.n_local_models_
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@each_kind
def test_each_output_gets_the_network_that_it_would_get_alone(kind):
    frame = table().assign(heat=lambda f: 1000 * f.speed * f.load)
    X, Y = frame[["speed", "load"]], frame[["torque", "heat"]]
    model = small(kind, n_jobs=2).fit(X, Y)
    assert model.predict(X).shape == (200, 2)
    assert model.jacobian(X).shape == (200, 2, 2)
    assert_array_equal(model.output("heat").predict(X), model.predict(X)[:, 1])
    assert relative_error(model.predict(X)[:, 1], Y.heat) < 0.15
    if len(model.model_.outputs[0].growths) == 1:
        assert_allclose(model.predict(X)[:, 0], small(kind).fit(X, Y.torque).predict(X), atol=1e-9)
    with pytest.raises(DataError, match=r"model\.output"):
        model.validity(X)


@each_kind
def test_the_model_does_not_depend_on_the_number_of_threads(kind):
    X, y = samples(35_000)
    one, two = (small(kind, n_jobs=jobs, max_models=2, n_members=2).fit(X, y) for jobs in (1, 2))
    assert_array_equal(one.predict(X), two.predict(X))


@each_kind
def test_several_threads_fit_and_predict_at_once(kind):
    sets, limits = [samples(100, seed) for seed in range(3)], [pool["num_threads"] for pool in threadpool_info()]
    expected = [small(kind).fit(X, y).predict(X) for X, y in sets]
    shared = small(kind).fit(*sets[0])
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(lambda pair: small(kind).fit(*pair).predict(pair[0]), sets)), expected)
        assert_array_equal(list(pool.map(shared.predict, [sets[0][0]] * 30)), [expected[0]] * 30)
    assert [pool["num_threads"] for pool in threadpool_info()][: len(limits)] == limits


@each_kind
def test_rows_of_zero_weight_are_absent_and_light_rows_count_little(kind):
    X, y = samples(300)
    wrong, fresh = np.arange(300) >= 200, samples(seed=1)[0]
    y[wrong] += 1
    absent = small(kind).fit(X, y, sample_weight=~wrong)
    assert_allclose(absent.predict(fresh), small(kind).fit(X[:200], y[:200]).predict(fresh), atol=1e-9)
    light = small(kind).fit(X, y, sample_weight=np.where(wrong, 1e-5, 1))
    assert relative_error(light.predict(fresh), surface(fresh)) < 0.2


@each_kind
def test_no_time_still_gives_a_model(kind):
    X, y = samples()
    assert small(kind, time_limit=0).fit(X, y).score(X, y) > 0.3


@pytest.mark.parametrize("kind", [lmnet.LolimotRegressor, lmnet.HilomotRegressor, lmnet.LMNRegressor])
def test_validation_data_chooses_the_size_and_every_size_is_kept(kind):
    X, y = samples()
    line = kind(max_models=1).fit(X, y)
    model = kind(max_models=5).fit(X, y, validation=(X, line.predict(X)))
    assert model.n_local_models_ == 1
    assert model.at_size(3).n_local_models_ in (2, 3)
    assert model.at_size(3).score(X, y) > model.score(X, y)


def test_columns_are_matched_by_name():
    frame = table()
    model = lmnet.HilomotRegressor(schedule=["load"], regressors="speed").fit(frame[["speed", "load"]], frame.torque)
    assert model.feature_names_in_.tolist() == ["speed", "load"]
    assert_array_equal(model.predict(frame[["torque", "load", "speed"]]), model.predict(frame.to_numpy()[:, :2]))
    assert_array_equal(model.validity(frame), model.validity(frame.assign(speed=0.0)))
    with pytest.raises(DataError, match="no column 'load'"):
        model.predict(frame.rename(columns={"load": "last"}))


def test_importances_show_the_idle_input():
    shares = lmnet.LMNRegressor(max_models=6).fit(*samples(inputs=3)).feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert shares[2] < 0.001 < 0.2 < shares[:2].min()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_models": 0}, "max_models=0"),
        ({"local": "cubic"}, "local="),
        ({"schedule": ["x7"]}, "schedule: 'x7'"),
        ({"time_limit": -1}, "time_limit=-1"),
        ({"n_jobs": 0}, "n_jobs=0"),
        ({"random_state": "a"}, "random_state='a'"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(DataError, match=words):
        lmnet.HilomotRegressor(**options).fit(*samples())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"sample_weight": -np.ones(200)}, "-1.0 in row 0"),
        ({"sample_weight": np.zeros(200)}, "weight is zero"),
        ({"sample_weight": ["heavy"] * 200}, "must hold numbers"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"validation": pd.DataFrame()}, "pair"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(DataError, match=words):
        lmnet.LolimotRegressor().fit(*samples(), **arguments)


def test_an_unfitted_estimator_says_so():
    with pytest.raises(NotFittedError, match="not fitted"):
        lmnet.LolimotRegressor().predict([[0.0]])
