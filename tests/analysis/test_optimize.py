import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.errors import DataError, InfeasibleError, InfeasibleWarning

HALF_LOAD = {"load": 0.5}


@pytest.fixture(scope="module")
def triangle():
    """y = a + b + c, measured only where a + b < 1."""
    X = pd.DataFrame(np.random.default_rng(0).random((3000, 3)), columns=["a", "b", "c"]).query("a + b < 1")
    return lmnet.PolynomialRegressor(max_degree=1).fit(X, X.sum(axis=1))


def test_the_free_optimum(engine):
    best = lmnet.optimize(engine, "fuel", fixed=HALF_LOAD)
    np.testing.assert_allclose(best.inputs, [0.5, 20, 5], atol=0.01)
    assert best.value == pytest.approx(200) == best.outputs["fuel"]
    assert best.active == ()


@pytest.mark.parametrize("limit", ["nox <= 6", "nox == 6", {"NOx": (None, 6)}, "spark - 6 <= egr"])
def test_a_limit_moves_the_optimum_to_where_lagrange_says(engine, limit):
    best = lmnet.optimize(engine, minimize="fuel", fixed=HALF_LOAD, constraints=limit)
    np.testing.assert_allclose(best.inputs, [0.5, 14, 8], atol=0.01)
    assert best.outputs["NOx"] <= 6 + 1e-4 * (limit == "nox == 6")
    assert len(best.active) == 1


def test_several_starts_find_the_narrow_peak_and_the_best_level():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.random(900), "kind": random.choice(["p", "q"], 900)})
    y = np.exp(-30 * (X.x - 0.3) ** 2) + 1.3 * np.exp(-500 * (X.x - 0.85) ** 2) + 0.2 * (X.kind == "q")
    best = lmnet.optimize(lmnet.LolimotRegressor().fit(X, y), maximize="y")
    assert best.inputs.to_dict() == {"x": pytest.approx(0.85, abs=0.01), "kind": "q"}


def test_it_stays_inside_the_data_unless_told_otherwise(triangle):
    best = lmnet.optimize(triangle, maximize="y", fixed={"c": 0.5})
    assert best.extrapolation <= 1
    assert 1.45 < best.value < 1.65
    assert "the edge of the training data" in best.active
    assert lmnet.optimize(triangle, maximize="y", fixed={"c": 0.5}, trusted=False).value > 2.4


def test_an_infeasible_problem_names_the_limits_in_conflict(engine, triangle):
    with pytest.raises(InfeasibleError, match=r"fuel <= 150 cannot be met inside .* At best, fuel is 200\."):
        lmnet.optimize(engine, "nox", constraints=["egr >= 1", "fuel <= 150"])
    with pytest.raises(InfeasibleError, match=r"fuel <= 201 cannot be met together with nox <= 6 .* is 205\.4") as stop:
        lmnet.optimize(engine, "egr", fixed=HALF_LOAD, constraints=["nox <= 6", "egr >= 1", "fuel <= 201"])
    assert stop.value.limits == ("nox <= 6", "fuel <= 201")
    with pytest.raises(InfeasibleError, match="only where it extrapolates"):
        lmnet.optimize(triangle, "c", constraints="y >= 2.8")
    with pytest.raises(InfeasibleError, match="load = 3 is outside its training range"):
        lmnet.optimize(engine, "fuel", fixed={"load": 3})


def test_the_trade_off_follows_the_true_front(engine):
    front = lmnet.optimize(engine, ["fuel", "nox"], fixed=HALF_LOAD, bounds={"spark": (8, 30)}, points=7)
    assert len(front) == 7
    assert np.all(np.diff(front.fuel) > 0) and np.all(np.diff(front.NOx) < 0)
    inner = front[front.NOx > -3]
    np.testing.assert_allclose(inner.fuel, 200 + (15 - inner.NOx) ** 2 / 15, atol=0.01)


def test_a_map_and_its_limit_on_change(engine):
    loads = np.linspace(0.1, 0.9, 5)
    free = lmnet.optimize(engine, "fuel", over={"load": loads})
    np.testing.assert_allclose(free.settings["spark [deg]"], 10 + 20 * loads, atol=0.01)
    smooth = lmnet.optimize(engine, "fuel", over={"load": loads}, max_change={"spark": 1})
    np.testing.assert_allclose(smooth.settings["spark [deg]"], [18, 19, 20, 21, 22], atol=0.05)
    assert np.diff(smooth.settings["spark [deg]"]).max() <= 1
    assert smooth.feasible and list(smooth.table.status) == ["ok"] * 5
    assert smooth.solve_at({"load": 3}).settings["egr"].shape == (3,)


@pytest.mark.parametrize("limit", ["nox <= 6", "nox == 6"])
def test_a_smooth_map_keeps_to_the_limits(engine, limit):
    result = lmnet.optimize(engine, "fuel", constraints=limit, over={"load": 6}, max_change={"spark": 0.5, "egr": 1})
    assert result.feasible
    assert result.outputs["NOx"].max() == pytest.approx(6, abs=0.01)
    assert np.abs(np.diff(result.settings["spark [deg]"])).max() <= 0.5


def test_nodes_outside_the_data_or_past_a_limit_are_marked(triangle):
    axes = {"a": [0.1, 0.4, 0.8], "b": [0.1, 0.4, 0.8]}
    with pytest.warns(InfeasibleWarning, match="y <= 0.7 cannot be met at 3 of 9 nodes"):
        result = lmnet.optimize(triangle, maximize="c", constraints="y <= 0.7", over=axes)
    assert result.status[0].tolist() == ["ok", "ok", "misses y <= 0.7"]
    assert result.status[2, 2] == "outside the data"
    np.testing.assert_allclose(result.settings["c"][0], [0.5, 0.2, 0], atol=0.02)
    with pytest.raises(InfeasibleError, match=r"No node .* y <= -1 cannot be met"):
        lmnet.optimize(triangle, "c", constraints="y <= -1", over=axes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Name one of 'fuel', 'NOx'"),
        ({"minimize": "fule"}, "Did you mean 'fuel'"),
        ({"minimize": "fuel", "fixed": {"load": "high"}}, "finite number"),
        ({"minimize": "fuel", "max_change": {"egr": 1}}, "needs over"),
        ({"minimize": "fuel", "over": {"load": [0.5, 0.2]}}, "must increase"),
        ({"minimize": "fuel", "over": {"load": 200, "egr": 200}}, "10,000 nodes"),
        ({"minimize": "fuel", "over": ["load", "egr", "spark"]}, "no setting to choose"),
        ({"minimize": "fuel", "over": "load", "max_change": {"load": 1}}, "not an axis"),
    ],
)
def test_mistakes_are_named(engine, arguments, message):
    with pytest.raises(DataError, match=message):
        lmnet.optimize(engine, **arguments)
