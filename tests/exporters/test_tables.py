import numpy as np
import pandas as pd
import pytest
from export_cases import dynamic_cases, static_cases
from scipy.interpolate import RegularGridInterpolator

import lmnet
from lmnet.errors import DataError

SPEEDS, LOADS = [1000, 1500, 2500, 4000, 5000, 7000], [0.1, 0.4, 1.0]


@pytest.fixture(scope="module")
def engine():
    """An exact quadratic. The best spark is 10 + speed / 400 − 8 load."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform([1000, 0.1, 0], [6000, 1, 40], (600, 3)), columns=["speed", "load", "spark"])
    X.attrs["units"] = {"speed": "1/min", "spark": "°CA"}
    fuel = (X.spark - 10 - X.speed / 400 + 8 * X.load) ** 2
    return lmnet.HilomotRegressor(local="quadratic", max_models=1).fit(
        X, pd.DataFrame({"fuel": fuel, "nox": X.spark * X.load})
    )


def read_dcm(path, caplog):
    from dcmReader.dcm_reader import DcmReader

    reader = DcmReader()
    reader.read(path)
    assert not caplog.records and max(map(len, path.read_text("ascii").splitlines())) < 132
    return reader


def test_csv_holds_the_model_and_the_error_is_that_of_interpolation(engine, tmp_path):
    written = lmnet.export(
        engine, tmp_path / "t.csv", breakpoints={"Speed": SPEEDS, "load": LOADS}, fixed={"spark": 20}
    )
    table = pd.read_csv(tmp_path / "t.csv")
    assert list(table) == ["speed", "load", "spark", "fuel", "nox", "extrapolation"] and set(table.spark) == {20}
    np.testing.assert_allclose(table[["fuel", "nox"]], engine.predict(table), rtol=1e-12)
    dense = np.stack(np.meshgrid(np.linspace(1000, 7000, 121), np.linspace(0.1, 1, 61)), -1).reshape(-1, 2)
    between = RegularGridInterpolator((SPEEDS, LOADS), table.fuel.to_numpy().reshape(6, 3))(dense)
    worst = np.abs(between - engine.predict(np.c_[dense, np.full(len(dense), 20)])[:, 0]).max()
    errors = written.table.errors
    assert errors.worst["fuel"] == pytest.approx(worst, rel=0.01) and errors.worst["nox"] < 1e-3 * worst
    assert f"at most {errors.worst['fuel']:.3g}" in repr(written) and "outside the training data" in repr(written)


def test_dcm_maps_and_curves(engine, tmp_path, caplog):
    lmnet.export(engine, tmp_path / "m.dcm", breakpoints={"speed": SPEEDS, "spark": [5, 30]}, fixed={"load": 0.5})
    fuel, nox = read_dcm(tmp_path / "m.dcm", caplog).get_characteristic_maps()
    assert (fuel.name, nox.name, fuel.unit_x, fuel.unit_y) == ("fuel", "nox", "1/min", "degCA")
    assert list(fuel.values) == [5, 30] and list(fuel.values[5]) == SPEEDS
    assert fuel.values[30][2500] == pytest.approx(engine.predict([[2500, 0.5, 30]])[0, 0], rel=1e-12)
    written = lmnet.export(engine, tmp_path / "c.dcm", breakpoints={"load": 7})
    curve = read_dcm(tmp_path / "c.dcm", caplog).get_characteristic_lines()[1]
    assert list(curve.values.values()) == written.table.values[:, 1].tolist() and len(curve.values) == 7
    assert "Held fixed: speed = " in (tmp_path / "c.dcm").read_text()


def test_names_stay_text(tmp_path, caplog):
    model = static_cases()["committee"]
    lmnet.export(model, tmp_path / "m.dcm", breakpoints={0: 3, 1: 2})
    assert [one.name for one in read_dcm(tmp_path / "m.dcm", caplog).get_characteristic_maps()] == [
        "y",
        "extrapolation",
    ]
    lmnet.export(static_cases()["wide"], tmp_path / "m.csv", breakpoints=["=1+1"])
    assert (tmp_path / "m.csv").read_text().startswith("'=1+1,")


def test_a_category_is_an_axis_of_levels(tmp_path):
    model = static_cases()["category"]
    written = lmnet.export(model, tmp_path / "m.dcm", breakpoints={0: [0, 1], "fuel": None})
    assert "ST_TX/Y \"it's 'gas'\"" in (tmp_path / "m.dcm").read_text()
    assert written.table.frame().fuel.tolist() == list(model.inputs[2].levels) * 2
    assert written.table.values[1, 2, 0] == model.predict(np.array([[1, 0.5, 2.0]]))[0, 0]


def test_an_optimised_map(engine, tmp_path, caplog):
    over = {"speed": [2000, 3000, 5000], "load": [0.3, 0.6, 0.9]}
    free = lmnet.optimize(engine, "fuel", over=over, trusted=False)
    written = lmnet.export(free, tmp_path / "free.dcm")
    (spark,) = read_dcm(tmp_path / "free.dcm", caplog).get_characteristic_maps()
    assert spark.values[0.3][5000] == pytest.approx(10 + 12.5 - 2.4, abs=0.01) and spark.unit_values == "degCA"
    assert written.table.errors.worst["spark"] < 0.01
    # At the limit spark is 3 / load, which interpolation overshoots by 7.5 − 3 / 0.45.
    limited = lmnet.export(
        lmnet.optimize(engine, "fuel", constraints="nox <= 3", over=over, trusted=False), tmp_path / "nox.csv"
    )
    assert limited.table.errors.worst["spark"] == pytest.approx(7.5 - 3 / 0.45, abs=0.01)
    assert "miss nox <= 3 in the middle of 4 of 4 cells" in repr(limited)
    assert list(pd.read_csv(tmp_path / "nox.csv"))[:5] == ["speed", "load", "spark", "fuel", "nox"]
    assert (
        lmnet.export(free, tmp_path / "other.csv", breakpoints={"speed": 2, "load": [0.5, 0.7]}).table.values.size == 4
    )
    with pytest.raises(DataError, match="is a lookup table"):
        lmnet.export(free, tmp_path / "m.c")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.csv", {}, "Choose the table's axes"),
        ("t.csv", {"breakpoints": {"sped": 3}}, "Did you mean 'speed'"),
        ("t.csv", {"breakpoints": {"speed": [1, 3, 2]}}, "2 follows 3"),
        ("t.csv", {"breakpoints": {"speed": [1, np.nan]}}, "finite numbers"),
        ("t.csv", {"breakpoints": {"speed": 1}}, "at least two"),
        ("t.csv", {"breakpoints": {"speed": 2.5}}, "whole count"),
        ("t.csv", {"breakpoints": [[1, 2], [3, 4]]}, "maps inputs to values"),
        ("t.csv", {"breakpoints": {"speed": 10**12}}, "may have 1,000,000"),
        ("t.csv", {"breakpoints": {"speed": 3}, "fixed": {"speed": 1}}, "both an axis and fixed"),
        ("t.dcm", {"breakpoints": ["speed", "load", "spark"]}, "has 3 axes"),
        ("t.dcm", {"precision": "float"}, "Single precision is for"),
        ("t.c", {"breakpoints": ["speed"]}, "for lookup tables"),
        ("t.c", {"precision": "half"}, "not 'half'"),
        ("t.c", {"state": [1]}, "no state"),
        ("t.h", {}, "extension chooses"),
    ],
)
def test_refusals_leave_no_file(engine, name, options, message, tmp_path):
    with pytest.raises(DataError, match=message):
        lmnet.export(engine, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_dynamic_model_is_no_table(tmp_path):
    with pytest.raises(DataError, match="no memory"):
        lmnet.export(dynamic_cases()["narx"], tmp_path / "t.csv")
