import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from static import relative_error, samples, surface, table

import lmnet
from lmnet.errors import DataError
from lmnet.estimators import racing
from lmnet.estimators.data import Data
from lmnet.estimators.methods import METHODS
from lmnet.estimators.scores import Judge

QUICK = {"max_models": 4, "n_jobs": 1}
CLASSIC = ["polynomial", "hilomot", "lolimot"]


@pytest.fixture(scope="module")
def result():
    return lmnet.train(table(), test=table(2000, seed=1), **QUICK)


def test_every_method_is_compared_and_a_good_one_is_recommended(result):
    assert list(result.table.index) == [name for name, method in METHODS.items() if method.by_default]
    errors = ["training_error", "validation_error", "test_error"]
    assert list(result.table) == ["local_models", "parameters", *errors, "aicc", "seconds"]
    assert result.table.local_models.drop("committee").max() <= 4
    assert result.table.test_error[result.best_name] < 1.1 * result.table.test_error.min()
    assert result.best_single_name != "committee"
    assert f"Recommended: {result.best_name}" in str(result)


def test_the_table_holds_the_models_errors(result):
    test = table(2000, seed=1)
    for name, model in result.models.items():
        assert result.table.test_error[name] == pytest.approx(
            np.sqrt(np.mean((model.predict(test) - test.torque) ** 2))
        )
    ratios = (result.table.validation_error / result.table.test_error).dropna()
    assert len(ratios) > 2
    assert ratios.between(0.6, 1.6).all()


def test_neither_test_data_nor_threads_affect_a_choice(result):
    misleading = table(seed=2).assign(torque=lambda frame: result.models["lolimot"].predict(frame))
    other = lmnet.train(table(), test=misleading, max_models=4, n_jobs=2)
    assert other.table.test_error.idxmin() == "lolimot"
    assert (other.best_name, other.best_single_name) == (result.best_name, result.best_single_name)
    varying = ["test_error", "seconds"]
    assert_frame_equal(other.table.drop(columns=varying), result.table.drop(columns=varying), check_exact=True)


def test_validation_data_makes_the_choice():
    liked = lmnet.LolimotRegressor(max_models=3).fit(table().iloc[:, :2], table().torque).at_size(3)
    validation = table(seed=2).assign(torque=liked.predict)
    result = lmnet.train(table(), validation, methods=CLASSIC, **QUICK)
    assert (result.best_name, result.best.n_local_models_) == ("lolimot", 3)


def test_aicc_keeps_the_manuals_rule():
    result = lmnet.train(table(), criterion="aicc", **QUICK)
    assert result.best_name == result.table.aicc.idxmin()
    assert "no AICc" in result.skipped["committee"]


def test_the_smaller_model_wins_when_errors_cannot_be_told_apart():
    X = samples(400)[0]
    y = X @ [1, 2] + 0.1 * np.random.default_rng(5).normal(size=400)
    result = lmnet.train(np.column_stack([X, y]), **QUICK)
    assert result.best.n_local_models_ == 1
    assert result.table.parameters[result.best_name] < 4


def test_a_small_gain_is_taken_only_if_it_is_real():
    data = Data.of(*samples(2000))
    judge, random = Judge(data, np.ones(1)), np.random.default_rng(0)
    large, unrelated = random.chisquare(1, (2, 2000))
    unrelated *= 1.015 * large.mean() / unrelated.mean()
    sizes = {"large": 100, "small": 10}
    assert judge.recommend({"large": large, "small": unrelated}, sizes) == ("small", "large")
    assert judge.recommend({"large": large, "small": large + 0.015}, sizes) == ("large", "large")


def test_whole_groups_are_held_out():
    random = np.random.default_rng(0)
    run = np.repeat(np.arange(16), 15)
    frame = pd.DataFrame({"x": random.random(16)[run] + 1e-3 * random.random(240), "sweep": [f"s{i}" for i in run]})
    frame["y"] = random.normal(size=16)[run] + 0.01 * random.normal(size=240)
    grouped = lmnet.train(frame, groups="sweep", methods=CLASSIC, n_jobs=1)
    leaky = lmnet.train(frame, inputs="x", methods=CLASSIC, n_jobs=1)
    assert pd.Series(grouped.folds).groupby(run).nunique().max() == 1
    assert grouped.best.feature_names_in_.tolist() == ["x"]
    assert grouped.table.validation_error.min() > 2 * leaky.table.validation_error.min()
    assert_array_equal(lmnet.train(frame[["x", "y"]], groups=run, methods="polynomial").folds, grouped.folds)
    with pytest.raises(DataError, match="one group"):
        lmnet.train(frame.assign(sweep="a"), groups="sweep")


def test_copies_of_a_row_share_a_fold_whatever_the_order():
    X, y = samples(50)
    rows = np.random.default_rng(0).integers(50, size=300)
    folds = Data.of(X[rows], y[rows]).folds(8, seed=0)
    assert pd.Series(folds).groupby(rows).nunique().max() == 1
    assert_array_equal(Data.of(X[rows[::-1]], y[rows[::-1]]).folds(8, seed=0), folds[::-1])


def test_a_method_that_does_not_suit_is_skipped_with_the_reason():
    result = lmnet.train(np.column_stack(samples(60, inputs=14)), max_models=2, n_jobs=1)
    assert "120 terms" in result.skipped["hilomot_quadratic"]
    assert "hilomot_quadratic" not in result.models
    assert "Skipped hilomot_quadratic, lolimot_quadratic" in str(result)


def test_rows_with_missing_values_are_left_out_and_counted():
    frame = table()
    frame.loc[:4, "load"] = frame.loc[4:6, "torque"] = np.nan
    result = lmnet.train(frame, methods="hilomot", **QUICK)
    assert any("Left out 7 of 200 training rows" in note for note in result.data_notes)
    assert_array_equal(
        result.best.predict(table()), lmnet.train(frame[7:], methods="hilomot", **QUICK).best.predict(table())
    )


def test_discounted_rows_are_counted_and_numbered_as_in_the_users_table():
    frame = table()
    assert not any("discounted" in note for note in lmnet.train(frame, methods="refined", **QUICK).notes)
    frame.loc[:4, "load"] = np.nan
    frame.loc[[30, 120], "torque"] += 20
    result = lmnet.train(frame, methods=["refined", "lolimot"], **QUICK)
    assert result.models["refined"].discounted_rows_.tolist() == [30, 120]
    assert any("refined discounted 2 of 195 rows" in note and "rows 31, 121)" in note for note in result.notes)


def test_no_time_gives_one_model_and_says_what_was_left():
    result = lmnet.train(table(), time_limit=0)
    assert len(result.models) == 1
    assert result.best.score(table(), table().torque) > 0.5
    assert "time limit" in result.skipped["lolimot"]


@pytest.mark.parametrize("rows", [1, 2, 3, 9])
def test_very_few_rows_give_a_model(rows):
    frame = table(rows)
    assert np.abs(lmnet.train(frame, **QUICK).best.predict(table()) - frame.torque.mean()).max() < 20


def test_a_constant_target_gives_the_smallest_model():
    result = lmnet.train(table().assign(torque=4.2), **QUICK)
    assert result.best.n_local_models_ == 1
    assert result.best.predict(table()) == pytest.approx(4.2)


def test_units_do_not_change_the_recommendation(result):
    scaled = lmnet.train(table() * [1e9, -1e-9, 1e-9], **QUICK)
    assert scaled.best_name == result.best_name
    assert scaled.table.training_error.to_numpy() * 1e9 == pytest.approx(result.table.training_error, rel=1e-3)


def test_several_outputs_count_alike_whatever_their_units():
    frame = table().assign(heat=lambda f: 1e6 * f.speed * f.load)
    result = lmnet.train(frame, target=["torque", "heat"], methods=CLASSIC, **QUICK)
    assert result.best.predict(frame).shape == (200, 2)
    assert result.by_output.index.tolist() == ["torque", "heat"]
    assert result.table.training_error.max() < 0.3


def test_many_rows_are_raced_on_a_sample_and_fitted_once(monkeypatch):
    for module in (racing, lmnet.estimators.training):
        monkeypatch.setattr(module, "heat_rows", lambda data: 400)
        monkeypatch.setattr(module, "is_costly", lambda data: True)
    steps = []
    result = lmnet.train(table(5000), progress=lambda text, done, planned: steps.append(text), **QUICK)
    assert len(result.models) <= 2
    assert "On a sample of 400 rows" in result.skipped["lolimot"]
    assert not any(step.startswith("Cross") for step in steps)
    assert result.table.validation_error[result.best_name] == pytest.approx(0.02, rel=0.1)
    X = samples(seed=1)[0]
    assert relative_error(result.best.predict(X), surface(X)) < 0.02


def test_an_interrupt_ends_all_threads():
    calls = []

    def interrupt(*step):
        calls.append(step)
        if len(calls) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lmnet.train(table(), progress=interrupt, max_models=4, n_jobs=2)
    assert not any(text.startswith("Cross") for text, *_ in calls)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["magic"]}, "no method 'magic'"),
        ({"criterion": "bic"}, "criterion='bic'"),
        ({"target": "power"}, "power"),
        ({"max_models": 0}, "max_models=0"),
        ({"test": table().drop(columns="load")}, "In the test data.*load"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(DataError, match=words):
        lmnet.train(table(), **options)
