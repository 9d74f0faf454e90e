"""What a user does with a fitted dynamic model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_plants import NOISE, cart, fitted, heater, mixer, rms, wave

import lmnet
from lmnet.errors import DataError, DivergenceError

BOTH = pytest.mark.parametrize("kind", ["narx", "state_space"])


@BOTH
def test_a_run_goes_on_from_its_past(kind):
    model, record = fitted(kind), heater(1)
    y = model.simulate(record.u[100:], past=record[:100])
    assert y.shape == (700, 1)
    assert rms(y - record.y[100:]) < 1.5 * NOISE
    assert abs(y[0, 0] - record.y[100, 0]) < 4 * NOISE


@BOTH
def test_without_a_past_a_run_starts_at_rest(kind):
    model = fitted(kind)
    np.testing.assert_allclose(model.simulate(np.full(30, 0.4)), model.equilibrium(0.4)[0], atol=1e-6)


def test_an_integrator_starts_where_training_did_and_may_ramp():
    model, record = fitted("cart"), cart(0)
    assert rms(model.simulate(record.u) - record.y) < 0.05
    assert np.diff(model.simulate(np.ones(5000))[100:200, 0]) == pytest.approx(0.1, rel=0.05)


def test_a_model_without_input_runs_for_some_steps():
    model, record = fitted("wave"), wave(1)
    assert rms(model.simulate(steps=40, past=record[:100]) - record.y[100:140]) < 0.05
    assert model.simulate(steps=0).shape == (0, 1)
    with pytest.raises(DataError, match="steps="):
        model.simulate()


def test_inputs_are_found_by_name():
    model, record = fitted("mixer"), mixer(1)
    shuffled = record.to_frame()[["warmth", "cold", "hot"]]
    assert np.array_equal(model.simulate(shuffled), model.simulate(record.u))
    with pytest.raises(DataError, match="lacks the input 'hot'"):
        model.simulate(shuffled[["warmth", "cold"]])
    with pytest.raises(DataError, match="Time must run along the rows"):
        model.simulate(record.u.T)
    with pytest.raises(DataError, match=r"'cold'.*3"):
        model.simulate(np.where(np.arange(800).reshape(-1, 2) == 7, np.nan, record.u))


@BOTH
def test_a_prediction_sees_no_output_within_its_horizon(kind):
    model, record = fitted(kind), heater(1)
    changed = record.with_values(record.u, record.y + (np.arange(800) >= 300)[:, None])
    before, after = (model.predict(one, horizon=5) for one in (record, changed))
    assert np.array_equal(before[:305], after[:305], equal_nan=True)
    assert before[305] != after[305]


def test_errors_grow_with_the_horizon_up_to_the_free_run():
    errors = fitted("linear").error_by_horizon(heater(1), [1, 3, 100])["heat"]
    assert errors[1] < errors[3] < errors[100] == pytest.approx(errors[np.inf], rel=0.1)


@BOTH
def test_single_steps_give_the_free_run_or_the_prediction(kind):
    model, record = fitted(kind), heater(1)
    stepper = model.stepper(record[:100])
    state = stepper.state
    np.testing.assert_allclose([stepper.step(u) for u in record.u[100:]], model.simulate(record.u[100:], record[:100]))
    stepper.state = state
    corrected = [stepper.step(u, y) for u, y in zip(record.u[100:], record.y[100:], strict=True)]
    np.testing.assert_allclose(corrected[-100:], model.predict(record)[-100:])


@pytest.mark.parametrize("u", [np.nan, [1, 2], "high", {"speed": 1}])
def test_a_bad_step_is_refused_and_changes_nothing(u):
    stepper, fresh = fitted("narx").stepper(), fitted("narx").stepper()
    with pytest.raises(DataError):
        stepper.step(u)
    assert stepper.step({"power": 0.3}) == fresh.step(0.3)


def test_a_divergence_names_its_step_and_signal():
    model = fitted("linear")
    network = model.model_.network
    model.model_ = replace(model.model_, network=replace(network, scale=2 * network.scale), limits=None, outside=None)
    with pytest.raises(DivergenceError, match=r"step \d+: 'heat'") as whole:
        model.simulate(heater(1).u, heater(1)[:1])
    stepper = model.stepper(heater(1)[:1])
    with pytest.raises(DivergenceError) as single:
        [stepper.step(u) for u in heater(1).u]
    assert (single.value.step, single.value.signal) == (whole.value.step, "heat")


def test_a_gap_is_not_crossed():
    model, record = fitted("narx"), heater(1)
    record.u[400:403] = np.nan
    y = model.simulate_record(record)
    assert np.isnan(y[400:404]).all()
    np.testing.assert_array_equal(y[403:], model.simulate_record(record[403:]))


def test_records_that_do_not_suit_the_model_are_refused():
    model, record = fitted("narx"), heater(1)
    with pytest.raises(DataError, match="too short for the model's lags"):
        model.predict(record[:1])
    with pytest.raises(DataError, match=r"sample time 2 s, and the model has 0\.5 s"):
        model.simulate(record.u, past=record.with_values(record.u, record.y, 2.0))
    with pytest.raises(DataError, match="'heat' in K"):
        model.predict(lmnet.Record(record.u, record.y, outputs=["heat"], units={"heat": "K"}))


@BOTH
def test_the_static_curve_is_the_plants(kind):
    curve = fitted(kind).static_curve("power", np.linspace(-0.9, 0.9, 9))
    np.testing.assert_allclose(curve["heat"], 20 + np.tanh(2 * curve["power"]), atol=0.04)
    assert curve["stable"].all()


@BOTH
def test_the_linearisation_follows_a_small_step(kind):
    control = pytest.importorskip("control")
    model = fitted(kind)
    system = model.linearize({"power": 0.3})
    assert (system.dt, system.input_labels, system.output_labels) == (0.5, ["power"], ["heat"])
    response = model.step_response(at=0.3, size=1e-6, steps=20)["heat"].to_numpy()
    linear = control.step_response(system, 0.5 * np.arange(20)).outputs
    np.testing.assert_allclose((response[1:] - response[0]) / 1e-6, linear, atol=1e-4)


def test_the_gain_schedule_has_the_plants_gains_and_time_constant():
    table = fitted("narx").linearizations("power", [0.0, 0.5])
    np.testing.assert_allclose(table["gain heat/power"], 2 / np.cosh([0, 1]) ** 2, rtol=0.15)
    np.testing.assert_allclose(table["time_constant"], -0.5 / np.log(0.8), rtol=0.1)
    row = fitted("mixer").linearizations("cold", [0.2], at={"hot": 0.1}).iloc[0]
    gains = row[["gain flow/hot", "gain flow/cold", "gain warmth/hot", "gain warmth/cold", "flow", "warmth"]]
    np.testing.assert_allclose(gains.astype(float), [1, 2, 1, -1, 0.5, -0.1], atol=1e-3)


def test_an_integrator_has_linearisations_but_no_steady_state():
    model = fitted("cart")
    with pytest.raises(DataError, match="integrates"):
        model.equilibrium(0.5)
    assert np.abs(model.poles(0.5)) == pytest.approx([1, 0.7], abs=0.02)
    table = model.linearizations("force", [0.5])
    assert table["A"][0].shape == (3, 3)
    assert not table["stable"][0]


def test_local_models_are_the_difference_equations():
    table = fitted("mixer").local_models()["coefficient"].droplevel("regime")
    expected = pd.DataFrame({"flow[t-1]": [0.5, 0], "warmth[t-1]": [0, 0.7], "cold[t-1]": [1, -0.3], "intercept": 0})
    np.testing.assert_allclose(table.loc[["flow[t]", "warmth[t]"], expected.columns], expected, atol=1e-3)
    assert fitted("narx").local_models()["share"].sum() == pytest.approx(1)


def test_residual_tests_tell_a_missing_lag_from_a_whole_model():
    record = heater(1, 2000)
    assert fitted("narx").residual_tests(record, free_run=True).table.loc[("heat", "residual"), "largest"] < 0.25
    short = lmnet.NARX(output_lags=0, input_lags=[1], max_models=1).fit(heater(0)).residual_tests(record)
    assert not short.table["passed"].any()


@pytest.mark.parametrize("kind", ["narx", "state_space", "cart", "wave"])
def test_a_loaded_model_answers_alike(kind, tmp_path):
    model, record = fitted(kind), {"cart": cart, "wave": wave}.get(kind, heater)(1)
    lmnet.save(model, tmp_path / "m.lmn")
    loaded = lmnet.load(tmp_path / "m.lmn")
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    for question in ("simulate", "simulate_interval", "extrapolation"):
        first, second = (getattr(one, question)(record[100:], record[:100]) for one in (model, loaded))
        np.testing.assert_array_equal(first, second)
