import numpy as np
import pytest
from scipy.special import softmax
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold

import lmnet
from lmnet.errors import DataError

x = np.linspace(0, 1, 1001)[:, None]
y = np.cos(6 * x[:, 0] ** 2)


def network(centres, widths, **options):
    return lmnet.NetworkRegressor(partition=centres, widths=widths, **options).fit(x, y)


def test_condition_numbers_are_those_of_the_designs():
    model = network([0.1, 0.5, 0.9], 0.2)
    validity = model.validity(x).T
    means = validity @ x / validity.sum(axis=1, keepdims=True)
    deviations = x.T - means
    deviations /= np.sqrt(np.average(deviations**2, axis=1, weights=validity))[:, None]
    joint = np.vstack([validity, validity * deviations])
    conditioning = model.condition_numbers(x)
    assert conditioning.joint == pytest.approx(np.linalg.cond(joint))
    np.testing.assert_allclose(conditioning.singular_values, np.linalg.svdvals(joint))
    np.testing.assert_allclose(conditioning.local, 1)


def test_nearly_collinear_inputs_show_in_the_local_numbers():
    X = np.column_stack([x, x[:, 0] + 1e-3 * np.resize([1, -1], len(x))])
    assert lmnet.LolimotRegressor(max_models=1).fit(X, y + X[:, 1]).condition_numbers(X).local[0] > 100


def test_too_few_rows_give_infinity():
    assert network([0.1, 0.5, 0.9], 0.2).condition_numbers(x[::300]).joint == np.inf


def test_equal_widths_never_reactivate():
    effects = network([0.1, 0.3, 0.8], 0.1).normalisation_effects(x)
    assert effects.reactivation.max() < 1e-9


def test_the_effects_equal_those_read_off_a_fine_grid():
    centres, widths = np.array([0.3, 0.6]), np.array([0.15, 0.03])
    wide, narrow = softmax(-0.5 * ((x - centres) / widths) ** 2, axis=1).T
    effects = network(centres, widths).normalisation_effects(x)
    assert effects.reactivation.tolist() == pytest.approx([1 - wide.min(), 0], abs=0.02)
    assert effects.at_centre[1] == pytest.approx(narrow[600])
    assert effects.peak[1] == pytest.approx(narrow.max(), abs=1e-3)
    assert effects["shift"][1] == pytest.approx((x[narrow.argmax(), 0] - 0.6) / 0.03, abs=0.05)
    far = np.abs(x[:, 0] - 0.3) > 2.576 * 0.15
    assert effects.lost_locality[0] == pytest.approx(wide[far].sum() / wide.sum(), abs=0.005)


def test_without_normalisation_there_are_no_effects():
    effects = network([0.3, 0.6], [0.15, 0.03], normalised=False).normalisation_effects(x)
    np.testing.assert_allclose(effects[["peak", "shift", "reactivation"]], [[1, 0, 0]] * 2, atol=1e-9)


def test_the_summary_is_equations_4_11_to_4_14():
    table = lmnet.cross_validation_summary(DummyRegressor(), x, y, cv=KFold(4))
    errors = [np.abs(y[test] - y[training].mean()) for training, test in KFold(4).split(x)]
    for kind, function in (("mean", np.mean), ("worst", np.max)):
        folds = [function(one) for one in errors]
        np.testing.assert_allclose(table["test", kind], [*folds, np.mean(folds), np.var(folds)])


def test_groups_are_held_out_whole():
    model = lmnet.LolimotRegressor(max_models=12)
    shuffled = lmnet.cross_validation_summary(model, x, y).loc["mean"]
    grouped = lmnet.cross_validation_summary(model, x, y, groups=np.arange(len(x)) // 201).loc["mean"]
    assert grouped["test", "mean"] > 5 * shuffled["test", "mean"]


def test_several_outputs_are_asked_one_at_a_time():
    Y = np.column_stack([y, -y])
    model = lmnet.LolimotRegressor(max_models=3).fit(x, Y)
    with pytest.raises(DataError, match=r"model\.output"):
        model.condition_numbers(x)
    with pytest.raises(DataError, match="one output"):
        lmnet.cross_validation_summary(model, x, Y)
    assert len(model.output(1).normalisation_effects(x)) == 3
