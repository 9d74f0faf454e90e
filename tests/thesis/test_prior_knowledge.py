import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import lmnet
from lmnet import BasisModel, FixedModel, LinearModel, NonlinearModel, Regime
from lmnet.errors import DataError, ModelFileError

GROWERS = [lmnet.LolimotRegressor, lmnet.HilomotRegressor, lmnet.MRCRegressor, lmnet.LHMRegressor]
SLOW, FAST = {"speed": (None, 3000)}, {"speed": (3000, None)}


def engine(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"speed": rng.uniform(1000, 5000, rows), "load": rng.uniform(0, 1, rows)})


def torque(X):
    return 200 + 80 * np.sin(X.speed / 700) * X.load


def decay(X, parameters):
    return parameters[0] * np.exp(-X.speed / parameters[1])


def waves(X):
    return [1, np.sin(X.speed / 700) * X.load]


X = engine()


@pytest.mark.parametrize("kind", GROWERS)
def test_growth_continues_from_the_given_regimes(kind):
    model = kind(regimes=[{"speed": (None, 2000)}, {"speed": (2000, None)}]).fit(X, torque(X))
    start = model.model_.outputs[0].growths[0].stages[0].member
    validity = lmnet.network.Network.of(start).validity(np.array([[1100, 0.5], [4000, 0.5]]))
    assert validity.shape == (2, 2) and validity.argmax(axis=1).tolist() == [0, 1]
    assert model.n_local_models_ > 2 and model.score(X, torque(X)) > 0.98


@pytest.mark.parametrize("sign", [1, -1])
def test_a_boundary_is_where_the_user_put_it_whatever_the_sign(sign):
    table = X.assign(speed=sign * X.speed)
    model = lmnet.HilomotRegressor(regimes=[{"speed": (None, sign * 2200)}], max_models=2).fit(table, torque(X))
    rows = pd.DataFrame({"speed": sign * 2200 + np.array([-900, 0, 900]), "load": 0.3})
    np.testing.assert_allclose(model.validity(rows)[:, 0], [1, 0.5, 0], atol=1e-3)


def test_the_space_that_no_regime_covers_gets_regimes_of_its_own():
    model = lmnet.NetworkRegressor(partition=[{"speed": (2000, 3000), "load": (0.5, None)}]).fit(X, torque(X))
    assert model.n_local_models_ == 4


def test_regimes_by_the_levels_of_a_category():
    table = X.assign(fuel=pd.Categorical(np.resize(["gas", "oil", "coal"], len(X))))
    y = table.load * table.fuel.map({"gas": 1.0, "oil": -2.0, "coal": 3.0}).astype(float)
    regimes = [Regime({"fuel": "oil"}, FixedModel(lambda X: -2 * X.load * (X.fuel == "oil"))), {"fuel": "gas"}]
    model = lmnet.HilomotRegressor(regimes=regimes, max_models=3).fit(table, y)
    np.testing.assert_allclose(model.predict(table), y, atol=1e-3)


@pytest.mark.parametrize("learning", ["local", "global"])
@pytest.mark.parametrize("kind", GROWERS)
def test_a_fixed_linear_model_stays_as_given(kind, learning):
    fixed = Regime({"speed": (4500, None)}, LinearModel({"speed": 0.01, "load": -3.0}, intercept=150.0))
    model = kind(regimes=[fixed], learning=learning, max_models=8).fit(X, torque(X))
    np.testing.assert_allclose(model.local_models()["coefficient"].iloc[0], [150, 0.01, -3])
    assert model.n_local_models_ > 2


def test_a_partly_fixed_model_fits_the_rest():
    model = lmnet.NetworkRegressor(size=1, local=LinearModel({"speed": 0.5, "load": None}))
    coefficients = model.fit(X, 7 + 0.5 * X.speed + 40 * X.load).local_models()["coefficient"].iloc[0]
    assert coefficients.to_dict() == pytest.approx({"intercept": 7, "speed": 0.5, "load": 40}, rel=1e-5)


def test_a_fixed_model_holds_where_there_is_no_data():
    beyond = Regime({"speed": (6000, None)}, FixedModel(lambda X: 0.01 * X.speed))
    model = lmnet.HilomotRegressor(regimes=[beyond]).fit(X, torque(X))
    assert model.predict(pd.DataFrame({"speed": [9000.0], "load": 0.5}))[0] == pytest.approx(90, rel=1e-4)
    assert model.score(X, torque(X)) > 0.99


@pytest.mark.parametrize("learning", ["local", "global"])
def test_the_users_basis_gives_back_its_coefficients(learning):
    model = lmnet.LolimotRegressor(local=BasisModel(waves), learning=learning).fit(X, torque(X))
    assert model.n_local_models_ == 1
    np.testing.assert_allclose(model.user_parameters().parameters[0], [200, 80])
    np.testing.assert_allclose(model.predict(engine(seed=1)), torque(engine(seed=1)))


def test_a_nonlinear_model_is_fitted_to_its_regime_and_differentiated():
    y = np.where(
        X.speed < 3000, decay(X, [300, 2500]), decay(X.assign(speed=3000), [300, 2500]) + 0.02 * (X.speed - 3000)
    )
    model = lmnet.HilomotRegressor(regimes=[Regime(SLOW, NonlinearModel(decay, [100, 1000]))]).fit(X, y)
    np.testing.assert_allclose(model.user_parameters().parameters[0], [300, 2500], rtol=1e-6)
    assert model.score(X, y) > 0.99
    rows = X.to_numpy()[:20]
    expected = naive.finite_differences(lambda rows: model.model_.predict(rows)[:, 0], rows, step=1e-4)
    np.testing.assert_allclose(model.jacobian(X[:20]), expected, atol=1e-5)


def test_the_users_optimiser_gets_the_regimes_rows():
    def median(X, y, weights, start):
        assert X.speed.max() <= 3000 and len(X) == len(y) == len(weights)
        return [np.median(y)]

    level = NonlinearModel(lambda X, parameters: parameters[0], [0.0], optimiser=median)
    model = lmnet.NetworkRegressor(partition=[Regime(SLOW, level), FAST]).fit(X, torque(X))
    assert model.user_parameters().parameters[0][0] == np.median(torque(X)[X.speed <= 3000])


@pytest.mark.parametrize("kind", [*GROWERS, lmnet.NetworkRegressor])
def test_only_the_residual_of_a_known_model_is_learned(kind):
    held_out = engine(seed=1)
    model = kind(known=torque).fit(
        X, torque(X) + 3 * X.load, validation=(held_out, torque(held_out) + 3 * held_out.load)
    )
    np.testing.assert_allclose(model.predict(held_out), torque(held_out) + 3 * held_out.load)
    np.testing.assert_allclose(model.at_size(1).local_models()["coefficient"].iloc[0], [0, 0, 3], atol=1e-6)


def test_a_function_gets_an_array_if_the_columns_have_no_names():
    model = lmnet.HilomotRegressor(known=lambda X: X[:, 1] ** 2).fit(X.to_numpy(), X.load**2)
    assert model.predict([[2000, 3.0]])[0] == pytest.approx(9)


def with_all_code():
    regimes = [Regime({"speed": (None, 1500)}, NonlinearModel(decay, [100, 1000]))]
    model = lmnet.HilomotRegressor(regimes=regimes, local=["linear", BasisModel(waves)], known=lambda X: X.load)
    return model.fit(X, torque(X) + X.load)


def test_code_is_saved_by_name_and_handed_to_load(tmp_path):
    model, path = with_all_code(), tmp_path / "model.lmn"
    lmnet.save(model, path)
    with pytest.raises(ModelFileError, match=r"your own function 'known'.*functions="):
        lmnet.load(path)
    loaded = lmnet.load(path, functions={"decay": decay, "waves": waves, "known": model.known})
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    np.testing.assert_array_equal(loaded.at_size(2).predict(X), model.at_size(2).predict(X))
    np.testing.assert_array_equal(clone(loaded).fit(X, torque(X) + X.load).predict(X), model.predict(X))


def test_knowledge_without_code_loads_by_itself(tmp_path):
    model = lmnet.MRCRegressor(regimes=[Regime(SLOW, LinearModel({"load": None})), FAST], max_models=4)
    lmnet.save(model.fit(X, torque(X)), tmp_path / "model.lmn")
    assert lmnet.load(tmp_path / "model.lmn").get_params() == model.get_params()


def test_a_model_with_named_functions_can_be_pickled():
    model = lmnet.LolimotRegressor(known=torque).fit(X, X.load)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_pool_gives_each_regime_the_type_that_it_needs():
    x = np.linspace(0, 3, 300)
    y = np.select([x < 1, x < 2], [0, x - 1], 1 + (x - 2) + 3 * (x - 2) ** 2) + np.resize([0.02, -0.02], 300)
    regimes, pool = [{0: (0, 1)}, {0: (1, 2)}, {0: (2, 3)}], ["constant", "linear", "quadratic"]
    model = lmnet.NetworkRegressor(partition=regimes, local=pool, smoothness=0.2).fit(x[:, None], y)
    assert (model.local_models()["coefficient"] != 0).sum(axis=1).tolist() == [1, 2, 3]


def test_term_selection_keeps_other_terms_in_each_regime():
    table = X.assign(spare=engine(seed=2).load)
    y = np.where(X.speed < 3000, X.load, table.spare) + 0.05 * np.random.default_rng(0).normal(size=len(X))
    model = lmnet.NetworkRegressor(
        partition=[SLOW, FAST], select_terms=True, smoothness=0.2, regressors=["load", "spare"]
    )
    used = model.fit(table, y).local_models()["coefficient"][["load", "spare"]] != 0
    assert used.to_numpy().tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regimes": [{"sped": (0, 1)}]}, "Regime 0: 'sped' is neither"),
        ({"regimes": [SLOW, {"speed": (4000, 3000)}]}, "Regime 1, column 'speed'.*low below high"),
        ({"regimes": [{"speed": 3000}]}, "must be a range"),
        ({"regimes": [(0, 1)]}, "must map columns to ranges"),
        ({"regimes": [SLOW], "schedule": ["load"]}, "not in schedule"),
        ({"regimes": [SLOW, {"speed": (2000, None)}]}, "do not overlap"),
        ({"regimes": [SLOW], "max_models": 1}, "below the 2 regimes"),
        ({"regimes": [Regime(SLOW, torque)]}, "FixedModel"),
        ({"local": NonlinearModel(decay, [1, 1])}, "one given regime"),
        ({"local": LinearModel({"load": None}, intercept=0)}, "BasisModel"),
        ({"local": LinearModel({"load": np.nan})}, "finite numbers"),
        ({"local": []}, "at least one"),
        ({"known": 3}, "known needs a function"),
        ({"known": lambda X: X}, r"one value for each, not shape \(400, 2\)"),
        ({"known": lambda X: X.load.where(X.index != 7)}, "'known' gives NaN or infinity in training row 7"),
        ({"regimes": [Regime(SLOW, NonlinearModel(decay, [1, 1], lambda *_: [1]))]}, "must return 2 finite"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(DataError, match=message):
        lmnet.HilomotRegressor(**options).fit(X, torque(X))


def test_a_given_model_is_for_one_output():
    with pytest.raises(DataError, match="one output"):
        lmnet.HilomotRegressor(known=torque).fit(X, X)
