from dataclasses import replace

import naive_dynamics as naive
import numpy as np
import pytest

from lmnet.dynamics.simulation import Runner, simulate, step_all
from lmnet.files.model_file import read_model, write_model


@pytest.mark.parametrize("limited", [False, True])
@pytest.mark.parametrize("wiring", naive.WIRINGS)
def test_compiled_runs_follow_the_formula(wiring, limited):
    rng = np.random.default_rng(0)
    model = naive.random_dynamic_model(rng, wiring, limited, members=2)
    u, measured, state = rng.normal(size=(30, 2)), rng.normal(size=(30, 2)), model.initial_state
    measured[7, 1] = np.nan
    free = simulate(model, u, state)
    np.testing.assert_allclose(free, naive.simulate(model, u, state), atol=1e-12)

    runner = Runner(model)
    states = runner.states(runner.run(u, state), np.arange(31))
    y, following = step_all(model, states[:-1], u)
    np.testing.assert_allclose(y, free, atol=1e-12)
    np.testing.assert_allclose(following, states[1:], atol=1e-12)

    predicted = measured.copy()
    runner.run(u, state, predicted)
    np.testing.assert_allclose(predicted, naive.simulate(model, u, state, measured), atol=1e-12)


def test_a_model_survives_its_file(tmp_path):
    model = naive.random_dynamic_model(np.random.default_rng(1), "state_space", limited=True)
    write_model(model, tmp_path / "m.lmn")
    loaded, u = read_model(tmp_path / "m.lmn"), np.ones((9, 2))
    assert np.array_equal(simulate(loaded, u, loaded.initial_state), simulate(model, u, model.initial_state))
    assert loaded.tap_names() == ["x1[t]", "x2[t]", "x3[t]", "valve[t]", "feed[t-2]"]


@pytest.mark.parametrize("tap", [(9, 1), (2, 0), (0, -1)])
def test_taps_that_would_read_outside_the_tape_are_refused(tap):
    model = naive.random_dynamic_model(np.random.default_rng(1))
    with pytest.raises(ValueError, match=r"tap|delay"):
        replace(model, taps=np.vstack([tap, model.taps[1:]]))
