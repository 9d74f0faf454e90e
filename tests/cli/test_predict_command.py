import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import lmnet


@pytest.fixture(scope="module")
def fitted():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"Speed": generator.random(80), "load": generator.random(80), "gear": ["low", "high"] * 40})
    X.attrs["units"] = {"Speed": "rpm"}
    y = (np.sin(4 * X["Speed"]) + X["load"] + (X["gear"] == "low")).rename("nox")
    return lmnet.LolimotRegressor(max_models=3).fit(X, y), X.head(6)


@pytest.fixture
def case(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, X = fitted
    lmnet.save(model, "m.lmn")
    X.to_csv("new.csv", index=False)
    return X.copy(), model.predict(X)


def table(text):
    return pd.read_csv(io.StringIO(text), converters={"nox": float})


def test_columns_are_matched_by_name_and_floats_are_exact(lmnet_cli, case):
    X, expected = case
    X = X.assign(junk=[1, 2, "oops", 4, 5, 6], gear=X["gear"].str.upper()).rename(columns=str.upper)
    X.iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    assert table(lmnet_cli("predict", "m.lmn", "new.csv").out).to_dict("list") == {"nox": list(expected)}


def test_without_a_header_columns_go_by_position(lmnet_cli, case):
    X, expected = case
    X.to_csv("new.csv", index=False, header=False)
    done = lmnet_cli("predict", "m.lmn", "new.csv")
    np.testing.assert_array_equal(table(done.out)["nox"], expected)
    assert "Speed, load, gear" in done.err


def test_rows_with_missing_inputs_keep_their_place(lmnet_cli, case):
    X, expected = case
    X.loc[1, "load"], X.loc[5, "gear"], expected[[1, 5]] = np.nan, None, np.nan
    X.to_csv("new.csv", index=False)
    done = lmnet_cli("predict", "m.lmn", "new.csv", "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv")["nox"], expected)
    assert "2 of 6 rows" in done.err


def test_intervals_and_rows_outside_the_data(lmnet_cli, case, fitted):
    X, _ = case
    assert "Outside" not in lmnet_cli("predict", "m.lmn", "new.csv").err
    X.loc[0, "load"], X.loc[3, "Speed"] = np.nan, 50
    X.to_csv("new.csv", index=False)
    done = lmnet_cli("predict", "m.lmn", "new.csv", "--interval", "0.8", "--extrapolation")
    assert "1 of 6 rows; the first is data row 4" in done.err
    written = pd.read_csv(io.StringIO(done.out))
    assert list(written) == ["nox", "nox_lower", "nox_upper", "extrapolation"]
    assert written.loc[0].isna().all()
    np.testing.assert_allclose(written.iloc[1:, 1:3].T, fitted[0].predict_interval(X[1:], 0.8))
    assert (written["extrapolation"] > 1).tolist() == [False, False, False, True, False, False]


def test_kept_numbers_stay_numbers(lmnet_cli, case):
    X, _ = case
    X.assign(id=list("123450"), code="007", measured=1.5).to_csv("new.csv", index=False, sep=";", decimal=",")
    lmnet_cli("predict", "m.lmn", "new.csv", "--keep", "id", "--keep", "code", "--keep", "measured", "-o", "a.parquet")
    assert pd.read_parquet("a.parquet").iloc[0, :3].tolist() == [1, "007", 1.5]


def test_kept_columns_stay_text(lmnet_cli, case):
    X, _ = case
    X.assign(id=["007", "=1+1", "c", "d", "e", "f"], nox=1.5).to_csv("new.csv", index=False)
    lines = lmnet_cli("predict", "m.lmn", "new.csv", "--keep", "id", "--keep", "nox").out.splitlines()
    assert lines[0] == "id,nox,nox_predicted"
    assert lines[1].startswith("007,1.5,")
    assert lines[2].startswith("'=1+1,")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("speed,gear\n1,low\n", "no column 'load'"),
        ("speed,load,gear\n1,2,low\n1,2,reverse\n", "'reverse' in data row 2"),
        ("speed,load,gear\n1,2,low\n1,oops,low\n1,3,low\n", "Row 3 of column 'load'"),
        ("speed,load,gear\n1,oops,low\n", "'oops'"),
        ("speed,load,gear\n1,,low\n2,,low\n", "'load' is empty"),
    ],
)
def test_a_mistake_is_one_message_and_the_old_output_survives(lmnet_cli, case, tmp_path, content, message):
    (tmp_path / "new.csv").write_text(content)
    (tmp_path / "out.csv").write_text("old")
    done = lmnet_cli("predict", "m.lmn", "new.csv", "-o", "out.csv")
    assert (done.code, done.err.count("\n")) == (1, 1)
    assert message in done.err
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m.lmn", "absent.csv"], "absent.csv: No such file"),
        (["new.csv", "m.lmn"], "not an lmnet model"),
        (["m.lmn", "new.csv", "-o", "./new.csv"], "would overwrite"),
        (["m.lmn", "new.csv", "-o", "m.lmn"], "would overwrite"),
        (["m.lmn", "new.csv", "-o", "absent/out.csv"], "does not exist"),
        (["m.lmn", "new.csv", "--interval", "90"], "between 0 and 1"),
        (["m.lmn", "new.csv", "-o", "."], "is a folder"),
    ],
)
def test_wrong_paths(lmnet_cli, case, arguments, message):
    done = lmnet_cli("predict", *arguments)
    assert done.code == 1
    assert message in done.err


def test_a_closed_pipe_is_quiet(case):
    command = [sys.executable, "-m", "lmnet", "predict", "m.lmn", "new.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_show(lmnet_cli, case):
    out = lmnet_cli("show", "m.lmn").out
    for part in ("LolimotRegressor", "rpm", "high, low", "nox: 3 local models", "intercept"):
        assert part in out
