import casadi
import control
import numpy as np
from export_cases import assert_same, inputs_and_run, points, scores

import lmnet


def test_casadi_static_values_and_slopes(static):
    X, scored = points(static), static.domain is not None
    function = lmnet.to_casadi(static, extrapolation=scored)
    assert function.is_a("SXFunction")
    results = function(x=X.T)
    assert_same(results["y"].full().T, static.predict(X))
    if scored:
        assert_same(results["extrapolation"].full()[0], scores(static, X))
    x = casadi.MX.sym("x", X.shape[1])
    slopes = casadi.Function("slopes", [x], [casadi.jacobian(function(x=x)["y"], x)])
    np.testing.assert_allclose([slopes(row).full() for row in X[:9]], static.jacobian(X[:9]), rtol=1e-8, atol=1e-10)


def test_casadi_dynamic(dynamic):
    step, state = lmnet.to_casadi(dynamic), dynamic.initial_state
    for now, wanted in zip(*inputs_and_run(dynamic), strict=True):
        state, y = step(state, now)
        assert_same(y.full()[:, 0], wanted)


def test_control_dynamic(dynamic):
    system, (u, y) = lmnet.to_control(dynamic), inputs_and_run(dynamic)
    assert system.dt == (dynamic.dt or True) and system.output_labels == [one.name for one in dynamic.outputs]
    times = np.arange(len(u)) * (dynamic.dt or 1)
    response = control.input_output_response(system, times, u.T, dynamic.initial_state, squeeze=False)
    assert_same(response.outputs.T, y)


def test_control_static(static):
    X = points(static)
    response = control.input_output_response(lmnet.to_control(static), np.arange(len(X)), X.T, squeeze=False)
    assert_same(response.outputs.T, static.predict(X))
