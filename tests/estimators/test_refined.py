from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.errors import DataError
from lmnet.structure.refined import grow, sample
from lmnet.structure.refined.grow import grow_refined
from lmnet.structure.refined.settling import LastRounds


def surface(X):
    return np.sin(4 * X[:, 0] * X[:, 1]) + np.abs(X[:, 2] - 0.5)


def draw(rows=600, inputs=3, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    X = random.random((rows, inputs))
    return X, surface(X) + noise * random.standard_normal(rows)


def error(model, inputs=3):
    X, y = draw(2000, inputs, noise=0, seed=99)
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def spoiled(y, share=0.02):
    random = np.random.default_rng(1)
    rows = np.sort(random.choice(len(y), int(share * len(y)), replace=False))
    y = y.copy()
    y[rows] += random.choice([-1, 1], len(rows)) * random.uniform(3, 10, len(rows)) * y.std()
    return y, rows


def test_it_beats_hilomot_and_a_committee_does_too():
    X, y = draw()
    classic = error(lmnet.HilomotRegressor().fit(X, y))
    assert error(lmnet.LMNRegressor().fit(X, y)) < 0.8 * classic
    assert error(lmnet.CommitteeRegressor(n_members=4).fit(X, y)) < 0.8 * classic


def test_a_reading_that_marks_a_batch_gets_offsets_which_survive_a_file(tmp_path):
    random = np.random.default_rng(0)
    readings, effects = random.random(100), 0.3 * random.standard_normal(100)
    (X, y), batch = draw(2000), random.integers(100, size=2000)
    X, y = np.column_stack([X, readings[batch]]), y + effects[batch]
    lmnet.save(lmnet.LMNRegressor().fit(X[:1500], y[:1500]), tmp_path / "model.lmn")
    assert np.std(lmnet.load(tmp_path / "model.lmn").predict(X[1500:]) - y[1500:]) < 0.08


def test_a_ridge_across_many_inputs_is_found():
    X = np.random.default_rng(0).random((4000, 20))
    y = 5 * X[:, 1] + np.tanh(X[:, 2:].sum(axis=1) - 9) * X[:, 0]
    assert np.std(lmnet.LMNRegressor(max_models=8).fit(X[:3000], y[:3000]).predict(X[3000:]) - y[3000:]) < 0.03


def test_a_member_that_took_a_wrong_turn_is_grown_again(monkeypatch):
    seeds = []

    def stunting_the_first(task, local, seed, **options):
        seeds.append(seed)
        return grow_refined(replace(task, max_models=1) if len(seeds) == 1 else task, local, seed, **options)

    monkeypatch.setattr("lmnet.estimators.refined.grow_refined", stunting_the_first)
    growths = lmnet.CommitteeRegressor(n_members=4, n_jobs=1).fit(*draw()).model_.outputs[0].growths
    errors = [growth.stage.training_error for growth in growths]
    assert len(set(seeds)) == 5
    assert max(errors) < 2 * np.median(errors)


@pytest.mark.parametrize(("rows", "members"), [(499, 16), (500, 8)])
def test_a_committee_on_few_rows_has_more_members_and_train_as_many_folds(rows, members):
    table = np.random.default_rng(0).random((rows, 2))
    result = lmnet.train(table, methods=["committee", "polynomial"], max_models=1)
    assert len(result.models["committee"].model_.outputs[0].growths) == len(set(result.folds)) == members


def test_softening_on_few_rows_does_not_stunt_members_where_there_is_no_noise():
    def ridge(X):
        return 1 / np.cosh(8 * (X[:, 0] - X[:, 1]) - 0.5) * np.exp(X[:, 0] * X[:, 1])

    X = np.random.default_rng(0).random((280, 2))
    alone = lmnet.LMNRegressor().fit(X, ridge(X)).model_.outputs[0].growths[0].stage.training_error
    members = lmnet.CommitteeRegressor(n_members=4).fit(X, ridge(X)).model_.outputs[0].growths
    assert np.median([growth.stage.training_error for growth in members]) < 3 * alone


def test_a_large_tree_on_many_rows_gains_from_its_last_rounds(monkeypatch):
    def waves(X):
        return np.sin(9 * X[:, 0] * X[:, 1]) * np.cos(7 * X[:, 2])

    def fitted():
        model = lmnet.LMNRegressor(max_models=20).fit(X[:3000], waves(X[:3000]))
        return np.std(model.predict(X[3000:]) - waves(X[3000:]))

    X = np.random.default_rng(0).random((5000, 3))
    refined = fitted()
    monkeypatch.setattr(grow, "_ALONE", grow._ALONE._replace(last_rounds=LastRounds(small=8, large=0)))
    assert refined < 0.9 * fitted()


@pytest.mark.parametrize("shape", [(32, 32, 4), (256, 256, 2)])
def test_an_input_that_cycles_through_a_grid_has_its_importance(shape):
    X = np.indices(shape).reshape(3, -1).T.astype(float)
    model = lmnet.PolynomialRegressor(max_degree=1).fit(X, (X / X.std(axis=0)).sum(axis=1))
    np.testing.assert_allclose(model.feature_importances_, 1 / 3, atol=0.04)


def test_idle_inputs_are_ignored():
    model = lmnet.LMNRegressor().fit(*draw(inputs=25))
    assert model.feature_importances_[3:].sum() < 0.02
    assert error(model, 25) < 0.04


def test_gross_outliers_are_listed_and_cost_little(tmp_path):
    ratios = []
    for seed in range(4):
        X, y = draw(seed=seed)
        faulty, rows = spoiled(y)
        clean, model = lmnet.LMNRegressor().fit(X, y), lmnet.LMNRegressor().fit(X, faulty)
        assert len(clean.discounted_rows_) == 0
        np.testing.assert_array_equal(model.discounted_rows_, rows)
        ratios.append(error(model) / error(clean))
    assert np.mean(ratios) < 1.25
    lmnet.save(model, tmp_path / "model.lmn")
    np.testing.assert_array_equal(lmnet.load(tmp_path / "model.lmn").discounted_rows_, rows)


def test_a_logger_fault_of_any_size_is_discounted():
    X, y = draw()
    y[17] = -99999.0
    weights = np.arange(len(y)) > 4
    for model in (lmnet.LMNRegressor(), lmnet.CommitteeRegressor(n_members=3)):
        assert model.fit(X, y, weights).discounted_rows_.tolist() == [17]
        assert error(model) < 0.04


def test_a_narrow_peak_is_no_outlier():
    X = np.random.default_rng(0).random((500, 1))
    y = np.exp(-(((X[:, 0] - 0.4) / 0.01) ** 2))
    model = lmnet.LMNRegressor().fit(X, y + 0.01 * np.random.default_rng(1).standard_normal(500))
    assert np.abs(model.predict(X) - y).max() < 0.1


def test_every_row_has_a_held_out_residual():
    X, y = draw(200)
    model = lmnet.CommitteeRegressor(n_members=3, max_models=5).fit(X, y)
    by_member = np.array([y - one.predict(X)[:, 0] for one in model.model_.outputs[0].network.alone])
    assert np.isclose(by_member, model.held_out_residuals_).any(axis=0).all()
    assert model.held_out_residuals_.std() > by_member.std()


@pytest.mark.parametrize("kind", [lmnet.LMNRegressor, lmnet.CommitteeRegressor])
def test_threads_and_the_order_of_rows_change_nothing(kind):
    X, y = draw(200)
    one, two = kind(n_jobs=1, max_models=5).fit(X, y), kind(n_jobs=2, max_models=5).fit(X, y)
    np.testing.assert_array_equal(one.predict(X), two.predict(X))
    np.testing.assert_allclose(kind(max_models=5).fit(X[::-1], y[::-1]).predict(X), one.predict(X), atol=1e-9)


@pytest.mark.parametrize("kind", [lmnet.LMNRegressor, lmnet.CommitteeRegressor])
def test_no_time_gives_the_first_stage(kind):
    model = kind(time_limit=0).fit(*draw())
    assert all(len(growth.stages) == 1 for growth in model.model_.outputs[0].growths)
    assert error(model) < 0.4


def test_regressors_apart_from_the_schedule_stay_linear():
    X, _ = draw(inputs=3)
    model = lmnet.LMNRegressor(schedule=[0], regressors=[1]).fit(X, np.sin(5 * X[:, 0]) * X[:, 1] ** 2 + X[:, 2])
    np.testing.assert_allclose(model.jacobian(X)[:, 1], model.jacobian(X * [1, 0.5, 2])[:, 1], atol=1e-9)
    assert not model.jacobian(X)[:, 2].any()


def test_rows_beyond_the_sample_improve_the_tree(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 1000)
    X, y = draw(20000, noise=0.2)
    faulty, rows = spoiled(y)
    model = lmnet.LMNRegressor().fit(X, faulty)
    assert error(model) < 0.85 * error(lmnet.LMNRegressor().fit(X[:1000], faulty[:1000]))
    assert np.isin(rows, model.discounted_rows_).mean() > 0.95
    assert np.isin(model.discounted_rows_, rows).mean() > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_monotone_inputs_hold_on_a_dense_grid_at_every_size(seed):
    def truth(X):
        return np.maximum(X[:, 0] - 0.5, 0) * (1 + np.sin(5 * X[:, 2])) - np.tanh(12 * (X[:, 1] - 0.4))

    X, noise = draw(300, seed=seed)[0], 0.1 * np.random.default_rng(seed + 10).standard_normal(300)
    table = pd.DataFrame(X, columns=["load", "cooling", "speed"])
    model = lmnet.LMNRegressor(monotone={"load": +1, "cooling": -1}).fit(table, truth(X) + noise)
    grid = np.stack(np.meshgrid(*np.linspace(X.min(0), X.max(0), 40).T, indexing="ij"), axis=-1).reshape(-1, 3)
    for one in (model, model.at_size(2), model.at_size(99)):
        values = one.predict(pd.DataFrame(grid, columns=table.columns)).reshape(40, 40, 40)
        assert np.diff(values, axis=0).min() >= 0 >= np.diff(values, axis=1).max()
    assert np.sqrt(np.mean((model.predict(table) - truth(X)) ** 2)) < 0.06


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"monotone": {0: 2}}, r"\+1 or -1"),
        ({"monotone": ["load"]}, "must map"),
        ({"monotone": {"lode": 1}}, "lode"),
        ({"monotone": {0: 1}, "regressors": [1]}, "regressor"),
    ],
)
def test_a_wrong_monotone_option_names_its_cause(options, cause):
    with pytest.raises(DataError, match=cause):
        lmnet.LMNRegressor(**options).fit(*draw(50))


def test_refine_keeps_the_splits_and_lowers_the_error():
    X, y = draw()
    classic = lmnet.HilomotRegressor(max_models=8).fit(X, y)
    before = error(classic)
    refined = lmnet.refine(classic, X, y)
    splits = [model.model_.outputs[0].network.members[0].partition.splits for model in (classic, refined)]
    np.testing.assert_array_equal(*splits)
    assert type(refined) is lmnet.LMNRegressor
    assert error(refined) < 0.7 * before
    assert error(classic) == before


def test_refine_takes_categories_outputs_and_reordered_columns():
    X, y = draw()
    table = pd.DataFrame(
        {"a": X[:, 0], "b": X[:, 1], "fuel": np.array(["E0", "E10", "E85"])[(3 * X[:, 2]).astype(int)]}
    )
    targets = pd.DataFrame({"y": y, "z": X[:, 0] ** 2 * (table.fuel == "E10")})
    classic = lmnet.HilomotRegressor(max_models=5).fit(table, targets)
    refined = lmnet.refine(classic, table[["fuel", "b", "a"]], targets)
    assert refined.n_local_models_ == classic.n_local_models_
    assert refined.score(table, targets) > classic.score(table, targets)


def test_refine_refuses_what_is_no_tree():
    X, y = draw(100)
    for model in (lmnet.LolimotRegressor().fit(X, y), lmnet.HilomotRegressor(), "model.lmn"):
        with pytest.raises(DataError, match="one fitted tree"):
            lmnet.refine(model, X, y)


@pytest.mark.parametrize("seed", range(3))
def test_many_oblique_waves_are_found_though_no_single_split_gains(seed):
    random = np.random.default_rng(seed)
    X = random.random((1300, 3))
    y = np.sin(14 * (X[:, 0] - X[:, 1])) + X[:, 2]
    model = lmnet.LMNRegressor().fit(X[:800], y[:800] + 0.07 * random.normal(size=800))
    assert np.std(model.predict(X[800:]) - y[800:]) < 0.1
    assert model.at_size(1).n_local_models_ == 1
