import numpy as np
import pandas as pd
import pytest
from naive_dynamics import random_dynamic_model

import lmnet


@pytest.fixture
def folder(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"Speed": rng.random(80), "a=b": rng.random(80), "oil": rng.choice(["thin", "thick"], 80)})
    X["torque"] = X.Speed**2 + X["a=b"] + (X.oil == "thin")
    monkeypatch.chdir(tmp_path)
    X.to_csv("data.csv", index=False)
    lmnet.save(lmnet.LolimotRegressor(max_models=3).fit(X.iloc[:, :3], X.torque), "m.lmn")
    return tmp_path


def test_code(folder, lmnet_cli):
    for _ in range(2):
        run = lmnet_cli("export", "m.lmn", "m.c", "--precision", "float")
        assert run.code == 0 and "m.c and m.h" in run.err and "In float, torque is off by" in run.out
    assert "typedef float m_real" in (folder / "m.h").read_text()


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_table(name, folder, lmnet_cli):
    for _ in range(2):
        options = ["--breakpoints", "speed=0, 0.5,1", "--breakpoints", "a=b=4", "--fix", "oil=thin"]
        run = lmnet_cli("export", "m.lmn", name, *options)
        assert run.code == 0 and "Interpolation error of torque" in run.out
    table = lmnet.read_table(name)
    assert table.Speed.tolist() == [0] * 4 + [0.5] * 4 + [1] * 4 and set(table.oil) == {"thin"}
    np.testing.assert_allclose(table.torque, lmnet.load("m.lmn").predict(table))


def test_measurements_are_not_overwritten_by_a_slip(folder, lmnet_cli):
    before, command = (folder / "data.csv").read_bytes(), ("export", "m.lmn", "data.csv", "--breakpoints", "speed")
    assert "--overwrite" in lmnet_cli(*command).err and (folder / "data.csv").read_bytes() == before
    assert lmnet_cli(*command, "--overwrite").code == 0 and len(pd.read_csv("data.csv")) == 17


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fix", "oil"], "and a value"),
        (["--fix", "oil=gone"], "no level 'gone'"),
        (["--breakpoints", "speed=0,5;1,5"], "'5;1' is not a number"),
        (["--breakpoints", "speed", "--breakpoints", "Speed=3"], "stand for the column"),
        (["--rest-at", "speed=1"], "is static"),
    ],
)
def test_mistakes(options, message, folder, lmnet_cli):
    run = lmnet_cli("export", "m.lmn", "t.csv", *options)
    assert run.code == 1 and message in run.err and not (folder / "t.csv").exists()


def test_where_a_dynamic_model_starts(tmp_path, lmnet_cli):
    lmnet.save(lmnet.NARX.from_model(random_dynamic_model(np.random.default_rng(0))), tmp_path / "m.lmn")
    assert lmnet_cli("export", tmp_path / "m.lmn", tmp_path / "m.c", "--rest-at", "Valve=0.25").code == 0
    assert "0.25, /* valve[t-1] */" in (tmp_path / "m.c").read_text()
