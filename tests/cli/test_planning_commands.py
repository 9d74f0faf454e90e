import io

import numpy as np
import pandas as pd
import pytest

import lmnet


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    X = pd.DataFrame(np.random.default_rng(0).random((500, 2)), columns=["load", "spark angle"])
    load, spark = X.to_numpy().T
    Y = pd.DataFrame({"fuel": 1 + (spark - load) ** 2, "NOx": spark})
    path = tmp_path_factory.mktemp("planning") / "engine.lmn"
    lmnet.save(lmnet.PolynomialRegressor(max_degree=2).fit(X, Y), path)
    return path


def table(run):
    assert run.code == 0, run.err
    return pd.read_csv(io.StringIO(run.out))


def test_a_first_design_and_more_of_it(lmnet_cli, tmp_path):
    plan = tmp_path / "plan.csv"
    bounds = ["--bound", "speed=1000:6000", "--bound", "T=-20:40", "--bound", "fuel=E10, E85"]
    assert lmnet_cli("suggest", "-n", 12, *bounds, "--constraint", "speed >= 100 * T", "-o", plan).code == 0
    first = pd.read_csv(plan)
    assert len(first) == 12 and set(first.fuel) == {"E10", "E85"} and (first.speed >= 100 * first["T"]).all()
    assert not set(table(lmnet_cli("suggest", *bounds, "--measured", plan)).speed) & set(first.speed)
    assert "may hold measurements" in lmnet_cli("suggest", *bounds, "-o", plan).err
    pd.testing.assert_frame_equal(pd.read_csv(plan), first)


def test_next_points(lmnet_cli, saved):
    points = table(lmnet_cli("suggest", saved, "-n", 5, "--fix", "load=0.5", "--constraint", "nox<=0.6"))
    assert len(points) == 5 and (points.load == 0.5).all() and points["spark angle"].max() <= 0.6


def test_an_optimum_a_trade_off_and_a_map(lmnet_cli, saved, tmp_path):
    best = lmnet_cli("optimize", saved, "--minimize", "fuel", "--fix", "load=0.5", "--constraint", "nox<=0.3")
    assert "spark angle  0.3\n" in best.out and "Limited by nox <= 0.3." in best.out
    front = table(lmnet_cli("optimize", saved, "--minimize", "fuel", "--maximise", "nox", "--fix", "load=0.5"))
    assert len(front) == 11 and front.NOx.is_monotonic_increasing
    over = ["optimize", saved, "--minimize", "fuel", "--over", "load=0.1:0.9:5", "--max-change", "spark angle=0.1"]
    np.testing.assert_allclose(table(lmnet_cli(*over))["spark angle"], [0.3, 0.4, 0.5, 0.6, 0.7], atol=0.01)
    assert lmnet_cli(*over, "-o", tmp_path / "map.dcm").code == 0
    assert "KENNLINIE" in (tmp_path / "map.dcm").read_text(encoding="latin-1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--constraint", "fuel<=0.5"], "fuel <= 0.5 cannot be met"),
        (["--fix", "load"], "takes a name, '=' and a value"),
        (["--fix", "load=0,5"], "finite number"),
        (["--bound", "load=0-1"], "LOW:HIGH"),
        (["--bound", "load=0:1 bar"], "not a number"),
        (["--over", "load=0:1"], "LOW:HIGH:NUMBER"),
    ],
)
def test_mistakes_are_one_message(lmnet_cli, saved, arguments, message):
    run = lmnet_cli("optimize", saved, "--minimize", "fuel", *arguments)
    assert run.code == 1 and message in run.err
