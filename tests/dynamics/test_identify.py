import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from small_plants import NOISE, cart, heater, levels, mixer, rms

import lmnet
from lmnet.dynamics.training.consensus import strays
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
