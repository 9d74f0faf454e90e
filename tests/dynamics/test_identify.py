import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from small_plants import NOISE, cart, heater, levels, mixer, rms

import lmnet
from lmnet.dynamics.training.consensus import strays
from lmnet.dynamics.training.series import Series
from lmnet.errors import DataError


def free_run_error(model, record):
    return rms(model.simulate(record.u[60:], past=record[:60]) - record.y[60:])


@pytest.fixture(scope="module")
def result():
    return lmnet.identify([heater(0, 300), heater(1, 300)], test=heater(2), max_models=3, n_jobs=2)


def test_the_recommendation_runs_free_at_about_the_noise(result):
    errors = result.table["free_run_test_error"]
    assert errors[result.best_name] < 1.5 * NOISE < 0.3 * errors["linear"]
    assert free_run_error(result.best_single, heater(3)) < 1.5 * NOISE
    assert all(column.startswith(("one_step", "free_run")) for column in result.table if column.endswith("error"))


def test_neither_test_records_nor_threads_nor_units_change_the_model(result):
    def rescaled(record):
        return lmnet.Record(1e-6 * record.u + 3e-6, 1e6 * record.y - 5e8, record.dt)

    other = lmnet.identify([rescaled(heater(0, 300)), rescaled(heater(1, 300))], max_models=3, n_jobs=1)
    new = heater(3)
    assert other.best_name == result.best_name
    assert_allclose((other.best.simulate(rescaled(new).u) + 5e8) / 1e6, result.best.simulate(new.u), atol=1e-5)


@pytest.mark.parametrize("model", [lmnet.NARX(max_models=2), lmnet.StateSpace(1, max_models=2)])
def test_an_output_that_is_sampled_slower_than_the_input_gives_a_model_at_the_inputs_rate(model):
    record = heater(0, 1500)
    y = np.where(np.arange(1500)[:, None] % 7 == 3, record.y, np.nan)
    assert free_run_error(model.fit(record.with_values(record.u, y)), heater(1)) < 1.5 * NOISE


def test_bridging_joins_an_outputs_samples_but_leaves_outages_and_gaps_open():
    u, y = np.arange(60.0), np.where(np.arange(60) % 2, np.nan, np.arange(60.0))
    u[9], y[21:40] = np.nan, np.nan
    series = Series.of([lmnet.Record(u, y)])
    expected = np.arange(61.0)
    expected[[9, *range(21, 40), 59, 60]] = np.nan
    assert_allclose(series.bridged.y[:, 0] * series.scale[1] + series.offset[1], expected, atol=1e-5)
    assert np.isnan(series.y[1, 0])


def test_a_long_dead_time_is_found():
    record = heater(0, 1500)
    late = lmnet.Record(record.u[40:], record.y[:-40])
    model = lmnet.NARX(max_models=2).fit(late)
    assert 38 <= model.model_.dead_times[0] <= 41
    assert rms(model.simulate_record(late) - late.y) < 3 * NOISE


def test_an_integrator_is_told_from_a_slow_lag():
    assert lmnet.NARX(max_models=1).fit(cart(0)).model_.integrating
    u = levels(np.random.default_rng(0), 1000, hold=30)
    slow = lfilter([0, 0.002], np.poly([0.96, 0.95]), np.tanh(2 * u))
    assert not lmnet.NARX(max_models=1).fit(lmnet.Record(u, slow)).model_.integrating


def test_a_model_of_smooth_inputs_stays_calm_at_a_step():
    random = np.random.default_rng(0)
    u = np.sin(0.02 * np.arange(1500)) + np.sin(0.053 * np.arange(1500))
    y = lfilter([0, 0.2], [1, -0.8], np.tanh(u)) + 0.01 * random.standard_normal(1500)
    model = lmnet.NARX(max_models=3).fit(lmnet.Record(u, y))
    assert np.abs(model.simulate(np.repeat([-1.0, 1.0, -1.0], 50))).max() < 1.2


def test_heavy_noise_does_not_hide_a_nonlinearity():
    model = lmnet.NARX(max_models=2).fit(heater(0, 3000, noise=0.3))
    assert free_run_error(model, heater(1, noise=0)) < 0.06


def test_several_outputs_share_one_state_space():
    model = lmnet.StateSpace(2, max_models=1).fit(mixer(0))
    assert free_run_error(model, mixer(1)) < 1e-3


@pytest.mark.parametrize("options", [{"method": "lolimot"}, {"error_lags": 1}, {"output_lags": 0, "input_lags": 20}])
def test_one_step_and_fir_models_beat_the_mean(options):
    model = lmnet.NARX(**{"output_lags": 1, "input_lags": 2, "max_models": 4} | options).fit(heater(0))
    assert free_run_error(model, heater(1)) < 0.3 * heater(1).y.std()


def test_a_stable_model_says_why_and_stays_bounded_far_outside():
    model = lmnet.StateSpace(2, stable=True, max_models=3).fit(heater(0, 400))
    assert "Bounded inputs give bounded outputs" in model.guarantee_
    u = 50 * np.random.default_rng(0).choice([-1.0, 1.0], 3000)
    assert np.abs(model.simulate(u) - 20).max() < 500


def test_no_time_still_gives_a_model():
    result = lmnet.identify(heater(0), time_limit=0)
    assert free_run_error(result.best, heater(1)) < 0.4 * heater(1).y.std()
    assert "time limit" in " ".join(result.notes)


def test_too_many_states_are_refused():
    with pytest.raises(DataError, match="limit of 24 states"):
        lmnet.StateSpace(25).fit(heater(0))


def test_a_run_strays_by_its_distance_from_the_median():
    runs = [np.full((5, 1), level) for level in (1.0, 2.0, 9.0)]
    assert_array_equal(strays(runs, runs), [1, 0, 7])
