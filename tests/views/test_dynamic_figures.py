import numpy as np
import pytest
from viewed import named

from lmnet import plot
from lmnet.errors import DataError


def test_simulation_is_the_free_run_on_the_test_record(identified, record):
    figure, test = plot.simulation(identified), record[300:]
    measured, simulated, error, pump = figure.data
    np.testing.assert_allclose(simulated.y, identified.best.simulate_record(test)[:, 0])
    np.testing.assert_allclose(error.y, test.y[:, 0] - simulated.y)
    np.testing.assert_allclose([measured.y, pump.y, pump.x], [test.y[:, 0], test.u[:, 0], 0.5 * np.arange(100)])
    assert figure.layout.xaxis.title.text == "time [s]"


def test_records_are_not_joined(identified, record):
    measured = plot.simulation(identified.best, [record[:50], record[100:160]]).data[0]
    assert np.flatnonzero(np.isnan(measured.y)).tolist() == [50]


def test_horizon_has_every_model(identified, record):
    figure = plot.horizon(identified, record)
    steps = [int(one) for one in figure.layout.xaxis.ticktext[:-1]]
    for name, model in identified.models.items():
        np.testing.assert_allclose(named(figure, name)[0].y, model.error_by_horizon(record, steps).iloc[:, 0])


def test_correlations_are_those_of_the_residual_tests(identified, record):
    tests = identified.best.residual_tests(record)
    for trace in plot.correlations(identified.best, record).data:
        if trace.type == "bar":
            column = ["x", "x2"].index(trace.xaxis)
            np.testing.assert_allclose(trace.y, tests.correlations.iloc[trace.x, column])
            assert np.all((np.abs(trace.y) > tests.bounds.iloc[column]) == (trace.name == "beyond it"))


def test_steps_end_at_the_new_steady_state(identified, record):
    model, size = identified.best, np.ptp(record[:300].u) / 10
    for trace, sign in zip(plot.steps(model, {"pump": 0.5}).data, (1, -1), strict=True):
        change = model.equilibrium([0.5 + sign * size]) - model.equilibrium([0.5])
        assert trace.y[0] == 0 and trace.y[-1] == pytest.approx(change[0], rel=0.02)


def test_the_phase_portrait_leads_to_the_steady_state(identified):
    paths, _, rest = plot.phase(identified, [0.5]).data
    assert rest.x[0] == pytest.approx(identified.best.equilibrium([0.5])[0])
    np.testing.assert_allclose(paths.x[np.flatnonzero(np.isnan(paths.x)) - 1], rest.x[0], atol=0.03)


def test_static_curve_and_poles_follow_the_operating_point(identified):
    model, curve = identified.best, plot.static_curves(identified).data[0]
    np.testing.assert_allclose(curve.y, [model.equilibrium([u])[0] for u in curve.x], atol=1e-5)
    _, marks, slowest = plot.poles(model).data
    poles = np.array([model.poles([u]) for u in slowest.x])
    np.testing.assert_allclose(marks.x + 1j * marks.y, poles.ravel(), atol=1e-4)
    np.testing.assert_allclose(slowest.y, -0.5 / np.log(np.abs(poles[:, 0])), rtol=1e-3)


def test_mistakes_are_named(identified):
    with pytest.raises(DataError, match="needs a record"):
        plot.simulation(identified.best)
    with pytest.raises(DataError, match="for static models"):
        plot.sections(identified)
