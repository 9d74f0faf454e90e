import numpy as np
import pandas as pd
import pytest
from small_plants import heater

import lmnet
from lmnet import Record, prepare
from lmnet.dynamics.residuals import residual_tests
from lmnet.errors import DataError

TIME = np.arange(2000) * 0.01


def stamped(time, name="t"):
    table = pd.DataFrame({name: time, "u": np.arange(len(time)), "y": np.arange(len(time))})
    return Record.from_table(table, "u", "y", time=name)


def sine(frequency, time=TIME):
    return np.sin(2 * np.pi * frequency * time)


@pytest.mark.parametrize(
    ("time", "name", "dt"),
    [
        (1.7e9 + np.arange(50) * 0.5, "t", 0.5),
        (np.arange(50) * 20, "time_ms", 0.02),
        (np.arange(50) * 2, "Time (Minutes)", 120),
        (pd.date_range("2024-03-31", periods=50, freq="15min", tz="Europe/Berlin"), "t", 900),
        (np.arange(50) + 0.1 * np.sin(np.arange(50) * np.pi * 20 / 49), "t", 1),
    ],
)
def test_time_stamps_give_the_sample_time(time, name, dt):
    record = stamped(time, name)
    assert (len(record), record.dt) == (50, pytest.approx(dt))


def test_skipped_samples_become_a_gap():
    record = stamped(np.delete(np.arange(40.0), [10, 11]))
    assert np.flatnonzero(np.isnan(record.u)).tolist() == [10, 11]


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ([0, 1, 2, 1.5, 4], "runs backwards in data row 4"),
        (list(45365 + np.arange(5) / 86400), "may count days"),
        ([0, 1, 1, 2], "stands still in data row 3"),
        ([0, 1, np.nan, 3], "empty in data row 3"),
        ([*range(30), *range(30, 50, 2)], "mixed sample times: mostly 1 s, but 2 s before data row 32"),
        ([*range(30), 29.5, 30], r"mixed sample times.*0\.5 s"),
    ],
)
def test_faulty_time_is_named(time, message):
    with pytest.raises(DataError, match=message):
        stamped(time)


def test_records_that_cannot_be_fitted_are_named():
    record = heater(0)
    for records, message in [
        (record.with_values(0 * record.u + 3, record.y), "'power' never moves: it is 3"),
        (record[:10], "too short"),
        ([record, record.with_values(record.u, record.y, 1.0)], "Record 2 has the sample time 1 s"),
        (record.to_frame(), "must be a Record"),
    ]:
        with pytest.raises(DataError, match=message):
            lmnet.identify(records)
    with pytest.raises(DataError, match="too short for these lags"):
        lmnet.NARX(input_lags=[60]).fit(record[:40])


def test_the_filter_delays_nothing():
    record = Record(sine(1) + sine(30), 5 + sine(1) + sine(30), 0.01)
    smooth = prepare.lowpass(record, 8, "y")
    np.testing.assert_allclose(smooth.y[50:-50, 0], 5 + sine(1)[50:-50], atol=1e-3)
    assert np.array_equal(smooth.u, record.u)


def test_nothing_reaches_across_a_gap():
    y = np.repeat([0, np.nan, 1], [100, 4, 100])
    np.testing.assert_allclose(prepare.lowpass(Record(None, y), 0.05).y[:, 0], y, atol=1e-12)
    np.testing.assert_allclose(prepare.decimate(Record(None, y), 4).y[:, 0], y[::4], atol=1e-12)
    np.testing.assert_allclose(prepare.derivatives(Record(None, y), "y", 0.1).u[:, 0], 0 * y, atol=1e-12)


@pytest.mark.parametrize("thin", [lambda one: prepare.decimate(one, 10), lambda one: prepare.resample(one, 0.1)])
def test_thinning_does_not_alias(thin):
    record = thin(Record(None, sine(0.5) + sine(9.5), 0.01))
    assert record.dt == 0.1
    np.testing.assert_allclose(record.y[20:-20, 0], sine(0.5)[::10][20:-20], atol=2e-3)


def slow(values, every, first=3):
    return np.where(np.arange(len(values)) % every == first % every, values, np.nan)


@pytest.mark.parametrize(("every", "factor", "count"), [(10, 2, 200), (10, 5, 200), (3, 2, 667), (4, 10, 200)])
def test_decimation_keeps_the_samples_of_a_slow_output(every, factor, count):
    y = prepare.decimate(Record(sine(1), slow(sine(0.2), every), 0.01), factor).y[:, 0]
    known = np.isfinite(y)
    assert count - 1 <= known.sum() <= count
    np.testing.assert_allclose(y[known], sine(0.2)[::factor][known], atol=3e-3)


def test_a_slow_output_is_filtered_and_differenced_on_its_own_rows_and_keeps_its_outage():
    def measured(values):
        return np.where((TIME > 9) & (TIME < 11), np.nan, slow(values, 4))

    record = Record(None, measured(sine(0.5) + 0.2 * sine(8)), 0.01)
    smooth, slope = prepare.lowpass(record, 2).y[:, 0], prepare.derivatives(record, "y", 2).u[:, 0]
    assert np.array_equal(np.isnan(smooth), np.isnan(record.y[:, 0]))
    assert np.array_equal(np.isnan(slope), np.isnan(record.y[:, 0]))
    np.testing.assert_allclose(smooth[150:750], measured(sine(0.5))[150:750], atol=5e-3)
    np.testing.assert_allclose(slope[150:750], measured(np.pi * np.cos(np.pi * TIME))[150:750], atol=0.02)


def test_alignment_moves_the_samples_of_a_slow_sensor():
    way = TIME + 0.1 * TIME**2
    record = Record(1 + 0.2 * TIME, slow(np.sin(way - 2), 5), 0.01)
    y = prepare.align(record, "y", -2, record.inputs[0]).y[:, 0]
    known = np.isfinite(y)
    assert np.isfinite(record.y[way >= 2]).sum() - known.sum() in (0, 1)
    np.testing.assert_allclose(y[known], np.sin(way[known]), atol=5e-3)
    assert np.isnan(prepare.align(record, "y", 1e3, record.inputs[0]).y).all()


def test_derivatives_of_a_noisy_sine():
    noisy = sine(0.5) + 1e-3 * np.random.default_rng(0).normal(size=len(TIME))
    record = prepare.derivatives(Record(None, noisy, 0.01, outputs=["q"], units={"q": "m"}), "q", 2, order=2)
    assert record.units == {"q": "m", "q_dot": "m/s", "q_ddot": "m/s²"}
    np.testing.assert_allclose(record.u[100:-100, 0], np.pi * np.cos(np.pi * TIME)[100:-100], atol=0.01)
    np.testing.assert_allclose(record.u[100:-100, 1], -(np.pi**2) * sine(0.5)[100:-100], atol=0.1)


def test_uneven_stamps_are_resampled_and_a_pause_stays():
    time = np.cumsum(np.random.default_rng(0).uniform(0.005, 0.02, 900))
    time = np.append(0, time[(time < 4) | (time > 5)])
    table = pd.DataFrame({"t": time, "set": np.nan, "y": sine(0.5, time)})
    table.loc[[0, 100], "set"] = 1, 2
    record = prepare.resample(table, 0.01, "set", "y", time="t", hold="set")
    known = np.isfinite(record.y[:, 0])
    assert not known[401:500].any()
    assert known[:395].all()
    np.testing.assert_allclose(record.y[known, 0], sine(0.5, record.time[known]), atol=1e-3)
    assert np.array_equal(record.u[:, 0], 1 + (record.time >= time[100]))


def test_alignment_follows_the_material():
    speed, way = 1 + 0.2 * TIME, TIME + 0.1 * TIME**2
    record = Record(np.column_stack([speed, np.sin(way + 3)]), np.sin(way - 2), 0.01)
    aligned = prepare.align(prepare.align(record, "u2", 3, "u1"), "y", -2, "u1")
    np.testing.assert_allclose(aligned.u[:, 1], np.where(way >= 3, np.sin(way), np.nan), atol=1e-3)
    np.testing.assert_allclose(aligned.y[:, 0], np.where(way + 2 <= way[-1], np.sin(way), np.nan), atol=1e-3)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (prepare.lowpass, (1.0,), "half the sample rate, 1 Hz"),
        (prepare.lowpass, (0.1, "hat"), "no signal 'hat'"),
        (prepare.decimate, (2.5,), "whole number"),
        (prepare.resample, (1e-9,), "limit"),
        (prepare.align, ("heat", 1, "power"), "negative at sample"),
    ],
)
def test_bad_preparation_is_refused(function, arguments, message):
    with pytest.raises(DataError, match=message):
        function(heater(0), *arguments)


def test_residual_tests_pass_white_noise_and_find_a_lag():
    rng = np.random.default_rng(0)
    u, noise = rng.normal(size=(2, 40, 1000, 1))
    passed = [residual_tests(e, v, ["y"], ["u"], 25).table["passed"].all() for e, v in zip(noise, u, strict=True)]
    assert np.mean(passed) >= 0.95
    table = residual_tests(noise[0] + 0.3 * np.roll(u[0], 7), u[0], ["y"], ["u"], 25).table
    assert table.loc[("y", "u"), ["lag", "passed"]].tolist() == [7, False]
