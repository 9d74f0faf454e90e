"""What holds for every method, on problems that a seed makes up. PROPERTY_ROUNDS asks for more of them."""

import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from static import KINDS, each_kind, small

import lmnet

each_seed = pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_ROUNDS", "4"))))
COLUMNS = [
    lambda random, rows: random.random(rows),
    lambda random, rows: random.normal(size=rows),
    lambda random, rows: random.lognormal(size=rows),
    lambda random, rows: random.integers(random.integers(2, 6), size=rows).astype(float),
]
SHAPES = [np.sin, np.abs, np.tanh, np.square, np.sign]


@cache
def problem(seed, kind):
    """Inputs, targets, weights and options."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    rows, inputs, outputs = random.integers([30, 1, 1], [250, 5, 3])
    X = pd.DataFrame({f"in{j}": random.choice(COLUMNS)(random, rows) for j in range(inputs)})
    mixed = ((X - X.mean()) / X.std()).to_numpy() @ random.normal(size=(inputs, outputs))
    Y = pd.DataFrame(random.choice(SHAPES)(mixed) + random.normal(0, 0.1, mixed.shape)).add_prefix("out")
    if random.random() < 0.3:
        X["fuel"] = random.choice(["gas", "oil", "coal"], rows)
        Y = Y.add(X.fuel == "oil", axis=0)
    weights = random.uniform(0.2, 2, rows) if random.random() < 0.3 else None
    options = {"local": random.choice(["constant", "linear", "linear", "sparse_quadratic", "quadratic"]).item()}
    if random.random() < 0.3:
        options["schedule"] = ["in0"]
    return X, Y, weights, options


@cache
def fitted(seed, kind):
    X, Y, weights, options = problem(seed, kind)
    return small(kind, **options).fit(X, Y, weights)


def rescaled(frame, scale, offset):
    numbers = frame.select_dtypes("number")
    return frame.assign(**(numbers * scale[: numbers.shape[1]] + offset[: numbers.shape[1]]))


@each_kind
@each_seed
def test_validities_sum_to_one_inside_the_data_and_far_from_it(kind, seed):
    X, model = problem(seed, kind)[0], fitted(seed, kind).output(0)
    for reach in (1.0, 10.0, -1e6):
        validity = model.validity(rescaled(X, np.full(4, reach), np.zeros(4)))
        assert validity.min() >= 0
        assert_allclose(validity.sum(axis=1), 1, rtol=1e-12)


@each_kind
@each_seed
def test_units_offsets_and_signs_do_not_matter(kind, seed):
    (X, Y, weights, options), random = problem(seed, kind), np.random.default_rng(seed)
    scale, size = random.choice([-1, 1], 4) * 10 ** random.uniform(-9, 9, 4), 10 ** random.uniform(-9, 9)
    other = rescaled(X, scale, scale * random.uniform(-20, 20, 4))
    model = small(kind, **options).fit(other, size * (Y + 3), weights)
    assert_allclose(model.predict(other) / size - 3, fitted(seed, kind).predict(X), atol=1e-4 * Y.std().max())


@each_kind
@each_seed
def test_saving_and_loading_changes_no_bit(kind, seed, tmp_path):
    X, model = problem(seed, kind)[0], fitted(seed, kind)
    lmnet.save(model, tmp_path / "model.lmn")
    loaded = lmnet.load(tmp_path / "model.lmn")
    for question in ("predict", "jacobian", "predict_interval", "extrapolation"):
        assert_array_equal(getattr(loaded, question)(X), getattr(model, question)(X))
    assert loaded.local_models().equals(model.local_models())


@each_kind
@each_seed
def test_a_prediction_does_not_depend_on_the_other_rows(kind, seed):
    X, model = problem(seed, kind)[0], fitted(seed, kind)
    rows = np.random.default_rng(seed).permutation(len(X))[:25]
    assert_array_equal(model.predict(X.iloc[rows]), model.predict(X)[rows])
    assert_array_equal(model.predict(X[-1:]), model.predict(X)[-1:])
