import io

import numpy as np
import pandas as pd
import pytest
from small_plants import fitted, heater, mixer, rms

import lmnet
from lmnet.cli.plants import PLANTS

QUICK = ("--max-models", 1, "--jobs", 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lmnet.save(fitted("narx"), "heater.lmn")


def logged(record):
    return record.to_frame().reset_index()


def written(table, name="data.csv"):
    table.to_csv(name, index=False)
    return name


def table_of(done):
    assert done.code == 0, done.err
    return pd.read_csv(io.StringIO(done.out))


@pytest.fixture
def given(monkeypatch):
    """What the command hands to lmnet.identify, which is stopped there."""
    found = {}

    def stop(records, **options):
        found.update(records=records, **options)
        raise SystemExit(0)

    monkeypatch.setattr(lmnet, "identify", stop)
    return found


def test_identify_saves_what_simulate_scores_alike(lmnet_cli, tmp_path):
    training, test = written(logged(heater(0, 200))), written(logged(heater(1, 200)), "test.csv")
    done = lmnet_cli("identify", training, "--test", test, "-o", "m.lmn", "--report", "r.html", *QUICK)
    assert "every 0.5 s. Inputs: power. Outputs: heat." in done.err
    assert "data.csv" in (tmp_path / "r.html").read_text(encoding="utf-8")
    error = f"{rms(lmnet.load('m.lmn').simulate_record(heater(1, 200)) - heater(1, 200).y):.4g}"
    assert error in done.out
    assert f"Free-run error of heat: {error}" in lmnet_cli("simulate", "m.lmn", test).err


def test_identify_takes_several_files_runs_and_signals(lmnet_cli, given):
    stacked = pd.concat([logged(mixer(seed, 50)).assign(run=label) for seed, label in enumerate("ba")])
    files = written(stacked), written(stacked.iloc[:30, ::-1], "more.csv")
    lmnet_cli("identify", *files, "--target", "FLOW", "--target", "warmth", "--group", "run", "--dead-time", "Hot=3")
    assert [(len(one), one.dt, one.inputs) for one in given["records"]] == [
        (n, 2, ("hot", "cold")) for n in (50, 50, 30)
    ]
    np.testing.assert_allclose(given["records"][2].y, mixer(0, 50).y[:30])
    assert given["dead_time"] == {"hot": 3}


def test_identify_reads_recordings_that_stand_side_by_side(lmnet_cli, given):
    file = written(pd.DataFrame(np.arange(120).reshape(30, 4), columns=["uEst", "uVal", "yEst", "yVal"]))
    columns = "--column", "uEst=uVal", "--column", "yEst=yVal"
    lmnet_cli("identify", file, "--input", "uEst", "--target", "yEst", "--dt", 4, "--test", file, *columns)
    assert [given[role][0].to_frame().iloc[0].tolist() for role in ("records", "test")] == [[0, 2], [1, 3]]


def test_identify_joins_date_and_time_of_day(lmnet_cli, given):
    stamps = pd.date_range("2024-03-14 23:50", periods=40, freq="30s")
    table = heater(0, 40).to_frame().assign(Date=stamps.strftime("%d.%m.%Y"), Time=stamps.strftime("%H:%M:%S"))
    lmnet_cli("identify", written(table), "--no-input")
    assert [(len(one), one.dt, one.inputs, one.outputs) for one in given["records"]] == [(40, 30, (), ("heat",))]


def test_mixed_sample_times_are_named_and_can_be_resampled(lmnet_cli, given):
    file = written(logged(heater(0, 100)).drop(range(61, 99, 2)))
    assert "mixed sample times: mostly 0.5 s, but 1 s before data row 62" in lmnet_cli("identify", file).err
    lmnet_cli("identify", file, "--resample")
    assert (len(given["records"][0]), given["records"][0].dt) == (100, 0.5)
    assert len(table_of(lmnet_cli("simulate", "heater.lmn", file, "--resample"))) == 100


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.iloc[::-1], (), "data.csv: Time column 'time' runs backwards in data row 2"),
        (lambda table: pd.concat([table, table]), (), "runs backwards in data row 101"),
        (lambda table: table.assign(power=1), (), "'power' never moves"),
        (lambda table: table[:8], (), "too short"),
        (lambda table: table.assign(power=["on", "off"] * 50), (), "'power' holds 'on'"),
        (lambda table: table, ("--input", "powr"), "Did you mean 'power'"),
        (lambda table: table, ("--input", "power", "speed"), "repeat the option"),
        (lambda table: table, ("--time", "time", "--dt", 1), "either --time or --dt"),
        (lambda table: table, ("--dt", "nan"), "positive"),
        (lambda table: table, ("--dead-time", "power=1.5"), "whole number"),
        (lambda table: table, ("-o", "data.csv"), "would overwrite"),
    ],
)
def test_identify_names_the_fault(lmnet_cli, change, options, message):
    done = lmnet_cli("identify", written(change(logged(heater(0, 100)))), *options)
    assert done.code == 1
    assert message in done.err


def test_simulate_gives_what_python_does(lmnet_cli):
    model, u = fitted("narx"), np.append(heater(1, 100).u, np.full(20, 3.0))
    file = written(pd.DataFrame({"id": [f"{k:03}" for k in range(120)], "Power": u}))
    done = lmnet_cli("simulate", "heater.lmn", file, "--interval", 0.8, "--extrapolation", "--keep", "id")
    table, scores = table_of(done), model.extrapolation(u)
    assert list(table) == ["id", "heat", "heat_lower", "heat_upper", "extrapolation"]
    assert done.out.split()[1].startswith("000,")
    expected = np.column_stack([model.simulate(u), *model.simulate_interval(u, coverage=0.8), scores])
    np.testing.assert_allclose(table.iloc[:, 1:], expected)
    assert f"{(scores > 1).sum()} of 120 rows" in done.err


def test_simulate_starts_from_a_past_or_from_measured_outputs(lmnet_cli):
    model, record = fitted("narx"), heater(1, 200)
    whole, past = written(logged(record)), written(logged(record[:60]), "past.csv")
    rest = written(logged(record[60:]), "rest.csv")
    expected = model.simulate(record.u[60:], record[:60])

    def heat(*arguments):
        return table_of(lmnet_cli("simulate", "heater.lmn", *arguments))[["heat"]]

    np.testing.assert_allclose(heat(rest, "--past", past), expected)
    np.testing.assert_allclose(heat(whole, "--warm-up", 60)[60:], expected)
    np.testing.assert_allclose(heat(whole, "--warm-up", 0), model.simulate(record.u))
    np.testing.assert_allclose(heat(whole, "--horizon", 3), model.predict(record, 3))
    assert rms(heat(whole)[:20] - record.y[:20]) < 0.04


def test_simulate_keeps_every_row_in_its_place(lmnet_cli):
    table = logged(heater(1, 100)).drop(columns="heat").drop(range(40, 45))
    table.loc[70, "power"] = np.nan
    both = pd.concat([table.assign(run="a"), table.assign(run="b", power=0.5)]).sort_values("time", kind="stable")
    done = lmnet_cli("simulate", "heater.lmn", written(both), "--group", "run")
    result = table_of(done)
    assert result[["run", "time"]].equals(both[["run", "time"]].reset_index(drop=True))
    np.testing.assert_allclose(result["heat"][1::2], fitted("narx").equilibrium(0.5)[0])
    np.testing.assert_allclose(result["heat"][80:130:2], fitted("narx").simulate(table["power"][40:65])[:, 0])
    assert "No result for 1 of 190 rows, where an input is missing; the first is data row 131." in done.err


def test_simulate_runs_a_model_without_input(lmnet_cli):
    lmnet.save(fitted("wave"), "wave.lmn")
    np.testing.assert_allclose(
        table_of(lmnet_cli("simulate", "wave.lmn", "--steps", 30)), fitted("wave").simulate(steps=30)
    )
    assert "--steps" in lmnet_cli("simulate", "wave.lmn").err


def test_simulate_takes_columns_without_names_in_order(lmnet_cli):
    np.savetxt("bare.txt", heater(1, 50).u)
    np.testing.assert_allclose(
        table_of(lmnet_cli("simulate", "heater.lmn", "bare.txt")), fitted("narx").simulate(heater(1, 50).u)
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.assign(time=3 * table["time"]), (), "sample time 1.5 s"),
        (lambda table: table.rename(columns={"power": "P"}), (), "--column"),
        (lambda table: table.assign(power=np.nan), (), "missing input"),
        (lambda table: table.drop(columns="heat"), ("--horizon", 2), "no column 'heat'"),
        (lambda table: table, ("--column", "speed=power"), "the signals are"),
        (lambda table: table, ("--interval", 90), "between 0 and 1"),
        (lambda table: table, ("-o", "data.csv"), "would overwrite"),
    ],
)
def test_simulate_names_the_fault(lmnet_cli, change, options, message):
    done = lmnet_cli("simulate", "heater.lmn", written(change(logged(heater(0, 50)))), *options)
    assert (done.code, done.out) == (1, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("kind", "words"),
    [("mixer", "gain flow/cold"), ("state_space", "x1[t+1]"), ("cart", "ramp"), ("wave", "height[t-2]")],
)
def test_show_describes_the_dynamics(lmnet_cli, kind, words):
    lmnet.save(fitted(kind), "m.lmn")
    assert words in lmnet_cli("show", "m.lmn").out


def test_suggest_writes_a_signal_that_simulate_runs(lmnet_cli):
    assert not lmnet_cli("suggest", "heater.lmn", "-n", 200, "--rate", "power=0.2", "--hold", "2:8", "-o", "u.csv").code
    assert pd.read_csv("u.csv")["power"].diff().abs().max() == pytest.approx(0.1)
    assert len(table_of(lmnet_cli("simulate", "heater.lmn", "u.csv"))) == 200


def test_the_dynamic_demo_gives_a_model_and_data(lmnet_cli, monkeypatch):
    identify = lmnet.identify
    monkeypatch.setattr(lmnet, "identify", lambda data, **options: identify(data[:300], **options, max_models=1))
    assert "Simulated" in lmnet_cli("demo", "tanks", "-o", "m.lmn", "--save-data", "tanks.csv").out
    level = pd.read_csv("tanks.csv")["level"]
    assert rms(table_of(lmnet_cli("simulate", "m.lmn", "tanks.csv"))["level"] - level) < 0.6 * level.std()
    assert all(name in lmnet_cli("demo", "--help").out for name in PLANTS)
