"""What users fit, and not random networks: large offsets, a category, a constant column, and learned warps."""

import numpy as np
import pandas as pd
import pytest
from compiled_export import Compiled
from export_cases import assert_same, points
from sklearn.exceptions import NotFittedError

import lmnet
from lmnet.errors import DataError

RNG = np.random.default_rng(0)
X = pd.DataFrame({"pressure": 1e5 + RNG.random(200), "flow": np.exp(3 * RNG.random(200)), "rig": 4.0})
X["oil"] = RNG.choice(["thin", "thick", "old"], 200)
Y = np.sin(5 * (X.pressure - 1e5)) * np.log(X.flow) + (X.oil == "old")
STATIC = ["LMNRegressor", "CommitteeRegressor", "LolimotRegressor", "MRCRegressor", "LHMRegressor"]


@pytest.fixture(scope="module")
def record():
    u, y = np.repeat(np.random.default_rng(1).uniform(-1, 1, 50), 8), np.zeros(400)
    for t in range(2, 400):
        y[t] = 1.2 * y[t - 1] - 0.4 * y[t - 2] + 0.2 * np.tanh(2 * u[t - 1])
    return lmnet.Record(500 + u, 1e4 + y + 0.003 * np.random.default_rng(2).normal(size=400), dt=0.5)


def check_static(model, folder):
    rows = points(model.model_).astype(np.float32).astype(float)
    code, expected = Compiled(model, folder), model.model_.predict(rows)
    assert_same(code.run("predict", rows), expected)
    assert_same([code.score(row) for row in model.encode(X[:20])], model.extrapolation(X[:20]))
    rows = model.encode(X).astype(np.float32).astype(float)
    code = Compiled(model, folder, "float")
    assert np.abs(code.run("predict", rows) - model.model_.predict(rows)).max() <= code.bounds() < 1e-4 * np.ptp(Y)


@pytest.mark.parametrize("kind", STATIC)
def test_static_estimators(kind, tmp_path):
    check_static(getattr(lmnet, kind)(max_models=5, n_jobs=1).fit(X, Y), tmp_path)


def test_what_was_learned_on_line_is_exported(tmp_path):
    model = lmnet.HilomotRegressor(max_models=4).fit(X, Y)
    before = model.predict(X)
    model.update(X[:50], Y[:50] + 1, forgetting=0.9)
    assert np.abs(model.predict(X) - before).max() > 0.3
    assert_same(Compiled(model, tmp_path).run("predict", model.encode(X))[:, 0], model.predict(X))


@pytest.mark.parametrize("kind", ["NARX", "StateSpace"])
def test_dynamic_estimators(kind, record, tmp_path):
    model, u = getattr(lmnet, kind)(max_models=2, n_jobs=1).fit(record), record.u[:100].astype(np.float32).astype(float)
    code = Compiled(model, tmp_path, past=record)
    assert_same(code.run("step", u, code.state()) - 1e4 + 1, model.simulate(u, past=record) - 1e4 + 1)
    u[0] = model.model_.inputs[0].typical
    code = Compiled(model, tmp_path, "float")
    assert np.abs(code.run("step", u, code.state()) - model.simulate(u)).max() <= code.bounds() < 0.01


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
