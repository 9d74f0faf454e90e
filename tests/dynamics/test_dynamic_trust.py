"""Bands, extrapolation, test signals and updates of dynamic models."""

import numpy as np
import pytest
from small_plants import NOISE, cart, fitted, heater, rms

import lmnet
from lmnet.errors import DataError, InfeasibleError


@pytest.mark.parametrize("kind", ["narx", "linear", "state_space"])
@pytest.mark.parametrize(("coverage", "slack"), [(0.5, 0.12), (0.9, 0.06)])
def test_bands_cover_what_they_promise(kind, coverage, slack):
    record = heater(1, 8000)
    lower, upper = fitted(kind).simulate_interval(record.u[50:], record[:50], coverage=coverage)
    assert np.mean((lower <= record.y[50:]) & (record.y[50:] <= upper)) == pytest.approx(coverage, abs=slack)


def test_bands_widen_outside_the_data_and_as_an_integrator_runs():
    model = fitted("narx")
    inside, outside = (np.ptp(model.simulate_interval(np.full(20, level)), axis=0)[-1] for level in (0.5, 3.0))
    assert outside > 5 * inside
    widths = np.ptp(fitted("cart").simulate_interval(cart(1).u[50:], cart(1)[:50]), axis=0)
    assert widths[-1] > 1.5 * widths[0]


def test_extrapolation_marks_new_levels_and_not_ordinary_ones():
    model, u = fitted("narx"), heater(1, 3000).u
    assert np.mean(model.extrapolation(u) > 1) < 0.05
    assert np.all(model.extrapolation(1.5 + 0.1 * u) > 1)


def test_a_test_signal_keeps_its_amplitudes_and_rates():
    options = {"bounds": {"valve": (10, 90), "feed": (0, 1)}, "dt": 0.1, "rates": {"valve": 50}}
    signal = lmnet.suggest(None, 3000, **options)
    assert signal.equals(lmnet.suggest(None, 3000, **options))
    np.testing.assert_allclose(signal["time"], 0.1 * np.arange(3000))
    assert signal["valve"].diff().abs().max() == pytest.approx(5)
    counts = np.histogram2d(signal["valve"], signal["feed"], 4, [(10, 90), (0, 1)])[0]
    assert counts.sum() == 3000
    assert counts.min() > 0


def test_a_test_signal_holds_its_levels():
    signal = lmnet.suggest(None, 500, {"valve": (0, 1)}, dt=0.5, hold=(2, 5))["valve"]
    stays = np.diff(np.flatnonzero(np.diff(signal)))
    assert stays.min() >= 4
    assert np.median(stays) <= 10


def test_a_test_signal_keeps_a_limit_on_the_models_output():
    model = fitted("narx")
    signal = lmnet.suggest(model, 600, constraints="heat <= 20.5", rates={"power": 0.8})
    assert 20.3 < model.simulate(signal).max() <= 20.5 + 1e-9
    assert signal["power"].diff().abs().max() <= 0.4 + 1e-12
    with pytest.raises(InfeasibleError, match="heat >= 30"):
        lmnet.suggest(model, 100, constraints="heat >= 30")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"rates": {"power": 0}}, "above zero"), ({"dt": 3}, "sample time"), ({"hold": (9, 2)}, "must rise")],
)
def test_bad_signal_options_are_refused(options, message):
    with pytest.raises(DataError, match=message):
        lmnet.suggest(fitted("narx"), 100, **options)


def error_of(model, record):
    return rms(model.simulate_record(record) - record.y)


@pytest.mark.parametrize("kind", ["narx", "state_space"])
def test_updates_follow_a_drift_and_do_no_harm_without_one(kind):
    before = error_of(fitted(kind), heater(2, 3000))
    assert error_of(fitted(kind).update(heater(1, 3000)), heater(2, 3000)) < 1.05 * before
    assert error_of(fitted(kind).update(heater(1, 1500, offset=0.3)), heater(2, offset=0.3)) < 2 * NOISE


def test_a_constant_input_winds_nothing_up():
    model, level = fitted("narx"), 20 + np.tanh(1.6) + 0.1
    far = model.equilibrium(-0.8)
    noise = NOISE * np.random.default_rng(0).normal(size=50_000)
    model.update(heater(0).with_values(np.full(len(noise), 0.8), level + noise))
    assert model.equilibrium(0.8) == pytest.approx(level, abs=0.01)
    assert model.equilibrium(-0.8) == pytest.approx(far, abs=0.02)


def test_updates_sample_by_sample_survive_a_file(tmp_path):
    record = heater(1, 700, offset=0.2)
    whole, parts = fitted("narx").update(record), fitted("narx").update(record[:600])
    lmnet.save(parts, tmp_path / "m.lmn")
    parts = lmnet.load(tmp_path / "m.lmn")
    for at in range(600, 700):
        parts.update(record[at : at + 1], continues=True)
    np.testing.assert_allclose(parts.simulate(record.u), whole.simulate(record.u), atol=1e-6)
