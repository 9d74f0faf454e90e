from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from static import each_kind, relative_error, samples, small, surface, table

from lmnet.errors import DataError

X, Y = samples()
FRESH = 0.05 + 0.9 * samples(seed=1)[0]


@cache
def plain(kind):
    return small(kind).fit(X, Y)


def assert_about_as_good(kind, predictions):
    reference = relative_error(plain(kind).predict(FRESH), surface(FRESH))
    assert relative_error(predictions, surface(FRESH)) < max(2 * reference, 0.05)


@each_kind
@pytest.mark.parametrize(
    ("scale", "offset"), [([1e-9, 1e9], 0), ([1, 1], [273.15, -1000]), ([-1, 1], 0), ([1e-150, -1e150], 0)]
)
def test_an_inputs_unit_offset_and_sign_do_not_matter(kind, scale, offset):
    model = small(kind).fit(X * scale + offset, Y)
    assert_allclose(model.predict(FRESH * scale + offset), plain(kind).predict(FRESH), atol=1e-5)


@each_kind
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1e200, 0), (1, 1000)])
def test_the_targets_scale_does_not_matter(kind, scale, offset):
    model = small(kind).fit(X, Y * scale + offset)
    assert_allclose((model.predict(FRESH) - offset) / scale, plain(kind).predict(FRESH), atol=1e-5)


@each_kind
def test_a_constant_column_is_ignored(kind):
    model = small(kind).fit(np.insert(X, 1, 7.0, axis=1), Y)
    assert_allclose(model.predict(np.insert(FRESH, 1, -3.0, axis=1)), plain(kind).predict(FRESH), atol=1e-5)
    assert model.feature_importances_[1] == 0


@each_kind
@pytest.mark.parametrize("mixture", [[1, 0], [2, -3]], ids=["duplicated", "collinear"])
def test_a_redundant_column_does_no_harm(kind, mixture):
    model = small(kind).fit(np.column_stack([X, X @ mixture]), Y)
    rounding = 1e-6 * np.random.default_rng(0).normal(size=len(FRESH))
    assert_about_as_good(kind, model.predict(np.column_stack([FRESH, FRESH @ mixture + rounding])))


@each_kind
@pytest.mark.parametrize("local", ["linear", "quadratic"])
def test_a_two_level_input_is_interpolated(kind, local):
    switch = np.arange(len(X)) % 2
    model = small(kind, local=local).fit(np.column_stack([X, switch]), Y + switch)
    off, between, on = (model.predict(np.insert(FRESH, 2, level, axis=1)) for level in (0, 0.5, 1))
    assert relative_error(off, surface(FRESH)) < 0.3
    assert relative_error(on - 1, surface(FRESH)) < 0.3
    assert np.all((off - 0.3 < between) & (between < on + 0.3))


@each_kind
def test_repeated_rows_do_no_harm(kind):
    assert_about_as_good(kind, small(kind).fit(np.repeat(X, 3, axis=0), np.repeat(Y, 3)).predict(FRESH))


@each_kind
@pytest.mark.parametrize("value", [0.0, 0.1, -1e12])
def test_a_constant_target_is_predicted(kind, value):
    assert_allclose(small(kind).fit(X, np.full(len(X), value)).predict(FRESH), value, rtol=1e-12, atol=1e-12)


@each_kind
def test_constant_inputs_give_the_mean(kind):
    assert_allclose(small(kind).fit(np.ones_like(X), Y).predict(FRESH), Y.mean(), atol=0.1)


@each_kind
@pytest.mark.parametrize(("rows", "inputs"), [(2, 2), (3, 5), (8, 20), (20, 30)])
def test_fewer_rows_than_inputs_give_a_tame_model(kind, rows, inputs):
    few, y = samples(rows, inputs=inputs)
    predictions = small(kind).fit(few, y).predict(samples(seed=1, inputs=inputs)[0])
    assert np.abs(predictions - y.mean()).max() < 5 * np.ptp(y)


@each_kind
def test_one_row_is_predicted(kind):
    assert_allclose(small(kind).fit(X[:1], Y[:1]).predict(FRESH), Y[0])


@each_kind
def test_far_outside_the_data_all_is_finite(kind):
    random = np.random.default_rng(0)
    far = random.normal(size=(300, 2)) * 10.0 ** random.integers(0, 308, size=(300, 2))
    assert np.isfinite(plain(kind).predict(far)).all()
    assert np.isfinite(plain(kind).jacobian(far)).all()


@each_kind
def test_any_type_and_layout_gives_the_same_model(kind):
    narrow = X.astype(np.float32)
    expected = small(kind).fit(narrow.astype(float), Y).predict(narrow.astype(float))
    for same in (narrow, pd.DataFrame(narrow), np.repeat(narrow.astype(float), 2, axis=1)[:, ::2], narrow.tolist()):
        assert_array_equal(small(kind).fit(same, Y).predict(same), expected)


@each_kind
def test_a_category_is_learned_and_an_unseen_level_is_refused(kind):
    frame = table().assign(fuel=np.resize(["petrol", "diesel", "gas"], 200))
    y = frame.pop("torque") + frame.fuel.map({"petrol": 0, "diesel": 3, "gas": 1})
    model = small(kind).fit(frame, y)
    assert model.score(frame, y) > 0.95
    with pytest.raises(DataError, match="'fuel' holds 'coal'"):
        model.predict(frame.assign(fuel="coal"))


@each_kind
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity"), ("high", "text 'high'")])
def test_what_is_no_number_is_refused_by_column_and_row(kind, value, word):
    good, bad = table(), table().astype(type(value) if isinstance(value, float) else object)
    bad.loc[17, ["load", "torque"]] = value
    inputs = ["speed", "load"]
    with pytest.raises(DataError, match=f"'load' holds .*{word}.* row 17"):
        small(kind).fit(bad[inputs], good.torque)
    with pytest.raises(DataError, match=f"'torque' holds .*{word}.* row 17"):
        small(kind).fit(good[inputs], bad.torque)
    with pytest.raises(DataError, match=f"'x1' holds .*{word}.* row 17"):
        plain(kind).predict(bad[inputs].to_numpy())
