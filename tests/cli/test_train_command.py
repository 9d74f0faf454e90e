import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import lmnet
from lmnet.cli.examples import EXAMPLES

QUICK = ["--method", "lolimot", "--max-models", "3"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = np.random.default_rng(0).random((2, 90))
    frame = pd.DataFrame({"ID": np.arange(90), "Speed": a, "load": b, "NOx": np.sin(4 * a) + b, "HC": a * b})
    frame.to_csv("data.csv", index=False)
    return frame


def names(path):
    model = lmnet.load(path).model_
    return [one.name for one in model.inputs], [one.variable.name for one in model.outputs]


def test_defaults_leave_the_id_out_and_say_so(lmnet_cli, data):
    done = lmnet_cli("train", "data.csv", "-o", "m.lmn", *QUICK)
    assert names("m.lmn") == (["Speed", "load", "NOx"], ["HC"])
    assert "Left out 'ID'" in done.err
    assert "lolimot" in done.out
    assert lmnet.load("m.lmn").n_local_models_ <= 3


def test_names_in_any_case_and_junk_in_other_columns(lmnet_cli, data):
    data.assign(junk=["oops", *range(89)], run=np.arange(90) // 9).to_csv("data.csv", index=False)
    data.iloc[:20, ::-1].rename(columns=str.lower).to_csv("other.csv", index=False)
    chosen = ["--target", "nox", "--target", "hc", "--input", "SPEED", "--input", "load", "--group", "RUN"]
    done = lmnet_cli("train", "data.csv", *chosen, "--test", "other.csv", "-o", "m.lmn", *QUICK)
    assert done.code == 0, done.err
    assert names("m.lmn") == (["Speed", "load"], ["NOx", "HC"])
    assert "test" in done.out


def test_the_report_has_the_notes_on_the_data(lmnet_cli, data, tmp_path):
    assert lmnet_cli("train", "data.csv", "--report", "r.html", *QUICK).code == 0
    assert "it is an index or ID" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_folder_of_parquet_files_gives_the_same_model_on_a_cluster(lmnet_cli, data, tmp_path):
    (tmp_path / "parts").mkdir()
    data[:50].to_parquet("parts/a.parquet")
    data[50:].to_parquet("parts/b.parquet")
    command = ["train", "parts", "--target", "nox", "--test", "data.csv", *QUICK]
    assert lmnet_cli(*command, "-o", "here.lmn").code == 0
    assert names("here.lmn") == (["Speed", "load", "HC"], ["NOx"])
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        done = lmnet_cli(*command, "-o", "there.lmn", "--scheduler", cluster.scheduler_address)
    assert done.code == 0, done.err
    here, there = (lmnet.load(name).predict(data[["Speed", "load", "HC"]]) for name in ("here.lmn", "there.lmn"))
    np.testing.assert_allclose(there, here, atol=1e-6)


def test_a_file_without_a_header(lmnet_cli, data):
    data[["Speed", "load", "NOx"]].to_csv("data.csv", index=False, header=False)
    assert lmnet_cli("train", "data.csv", "--validation", "data.csv", "-o", "m.lmn", *QUICK).code == 0
    predictions = lmnet_cli("predict", "m.lmn", "data.csv").out.split()[1:]
    assert np.abs(np.array(predictions, float) - data["NOx"]).mean() < 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "CO"], "no column 'CO'"),
        (["--method", "magic"], "magic"),
        (["--test", "absent.csv"], "absent.csv"),
        (["-o", "data.csv"], "would overwrite"),
        (["--report", "data.csv"], "would overwrite"),
        (["-o", "absent/m.lmn"], "does not exist"),
    ],
)
def test_mistakes(lmnet_cli, data, arguments, message):
    done = lmnet_cli("train", "data.csv", *arguments)
    assert done.code == 1
    assert message in done.err.splitlines()[-1]


def test_ctrl_c_while_saving_leaves_the_old_model(lmnet_cli, data, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "m.lmn").write_text("old")
    monkeypatch.setattr("os.fsync", interrupt)
    assert lmnet_cli("train", "data.csv", "-o", "m.lmn", *QUICK).code == 130
    assert (tmp_path / "m.lmn").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "m.lmn"]


def test_demo_gives_a_model_and_data_for_the_other_commands(lmnet_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, table = tmp_path / "m.lmn", tmp_path / "demo.csv"
    assert "Simulated" in lmnet_cli("demo", "-o", model, "--save-data", table).out
    predictions = np.array(lmnet_cli("predict", model, table).out.split()[1:], float)
    assert np.std(predictions - pd.read_csv(table)["y"]) < 0.03
    assert "Simulated data" in (tmp_path / "lmnet-demo.html").read_text(encoding="utf-8")
    assert "squiggle" in lmnet_cli("demo", "absent").err


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_described_in_the_help(lmnet_cli, name):
    training, test = EXAMPLES[name].tables(0)
    assert len(training) == EXAMPLES[name].rows
    assert list(training) == list(test)
    assert np.isfinite(training).all(axis=None)
    assert name in "".join(lmnet_cli("demo", "--help").out.split())


def test_branin_has_its_known_minimum():
    assert EXAMPLES["branin"].function((np.pi + 5) / 15, 2.275 / 15) == pytest.approx(0.397887, abs=1e-6)


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "lmnet", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "predict" in done.stdout
    assert "numpy" not in done.stderr
