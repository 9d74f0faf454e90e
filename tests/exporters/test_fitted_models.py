"""What users fit, and not random networks: large offsets, a category, a constant column, and learned warps."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from compiled_export import Compiled
from export_cases import assert_same, points, scores
from export_runtimes import RUNTIMES, in_c
from sklearn.exceptions import NotFittedError

import lmnet
from lmnet.errors import DataError

RNG = np.random.default_rng(0)
X = pd.DataFrame({"pressure": 1e5 + RNG.random(200), "flow": np.exp(3 * RNG.random(200)), "rig": 4.0})
X["oil"] = RNG.choice(["thin", "thick", "old"], 200)
Y = np.sin(5 * (X.pressure - 1e5)) * np.log(X.flow) + (X.oil == "old")


@pytest.fixture(scope="module")
def record():
    u, y = np.repeat(np.random.default_rng(1).uniform(-1, 1, 50), 8), np.zeros(400)
    for t in range(2, 400):
        y[t] = 1.2 * y[t - 1] - 0.4 * y[t - 2] + 0.2 * np.tanh(2 * u[t - 1])
    return lmnet.Record(500 + u, 1e4 + y + 0.003 * np.random.default_rng(2).normal(size=400), dt=0.5)


@cache
def fitted(kind):
    return getattr(lmnet, kind)(max_models=5, n_jobs=1).fit(X, Y)


@pytest.mark.parametrize(
    ("kind", "runtime"),
    [*product(["LMNRegressor", "CommitteeRegressor"], RUNTIMES), ("MRCRegressor", in_c), ("LHMRegressor", in_c)],
)
def test_static_estimators(kind, runtime, tmp_path):
    model = fitted(kind)
    rows = points(model.model_)
    expected = np.column_stack([model.model_.predict(rows), scores(model.model_, rows)])
    assert_same(runtime(model, rows, tmp_path), expected)


@pytest.mark.parametrize("kind", ["LMNRegressor", "CommitteeRegressor", "LolimotRegressor"])
def test_static_estimators_in_float(kind, tmp_path):
    model = fitted(kind)
    rows, code = model.encode(X).astype(np.float32).astype(float), Compiled(model, tmp_path, "float")
    assert np.abs(code.run("predict", rows) - model.model_.predict(rows)).max() <= code.bounds() < 1e-3 * np.ptp(Y)


def test_what_was_learned_on_line_is_exported(tmp_path):
    model = lmnet.HilomotRegressor(max_models=4).fit(X, Y)
    before = model.predict(X)
    model.update(X[:50], Y[:50] + 1, forgetting=0.9)
    assert np.abs(model.predict(X) - before).max() > 0.3
    assert_same(Compiled(model, tmp_path).run("predict", model.encode(X))[:, 0], model.predict(X))


@pytest.fixture(scope="module", params=["NARX", "StateSpace"])
def plant(request, record):
    return getattr(lmnet, request.param)(max_models=2, n_jobs=1).fit(record)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_dynamic_estimators(plant, runtime, record, tmp_path):
    u = record.u[:100].copy()
    u[60:80] += 30
    found = runtime(plant, u, tmp_path, plant.state(u0=u[0]))
    assert_same(found[:, :1] - 1e4 + 1, plant.simulate(u) - 1e4 + 1)
    np.testing.assert_allclose(found[:, 1], plant.extrapolation(u), rtol=1e-7)
    assert np.median(found[:60, 1]) < 1 < found[70, 1]


def test_dynamic_estimators_in_float_and_after_a_record(plant, record, tmp_path):
    u = record.u[:100].astype(np.float32).astype(float)
    code = Compiled(plant, tmp_path, "float", past=record)
    state = code.state()
    assert np.abs(code.run("step", u[:-1], state) - plant.simulate(u[:-1], past=record)).max() <= code.bounds() < 0.01
    assert code.score(state, u[-1].astype(np.float32)) == pytest.approx(plant.extrapolation(u, record)[-1], rel=1e-2)


def test_the_users_code_is_refused_with_the_way_out(tmp_path):
    def physics(rows):
        return np.asarray(rows)[:, 1] ** 2

    model = lmnet.HilomotRegressor(known=physics, max_models=2).fit(X[["pressure", "flow"]], Y)
    for name in ("m.c", "m.onnx", "m.fmu", "m.m"):
        with pytest.raises(DataError, match=r"own Python function .*physics.* lookup table"):
            lmnet.export(model, tmp_path / name)
    table = lmnet.export(model, tmp_path / "m.csv").table.frame()
    assert_same(table.iloc[:, 2], model.predict(table))


def test_only_fitted_models(tmp_path):
    with pytest.raises(NotFittedError):
        lmnet.export(lmnet.LMNRegressor(), tmp_path / "m.c")
    with pytest.raises(DataError, match=r"result\.best"):
        lmnet.export("m.lmn", tmp_path / "m.c")
