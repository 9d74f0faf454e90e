"""The functions of `lmnet.plot` for dynamic models."""

from typing import Any

from plotly.graph_objects import Figure

from lmnet.dynamics import DynamicModel, Record
from lmnet.errors import DataError
from lmnet.estimators.coding import position_of
from lmnet.estimators.records import operating_point
from lmnet.estimators.result import Result
from lmnet.views import comparing
from lmnet.views.dynamic import records, responses, steady
from lmnet.views.dynamic.system import System
from lmnet.views.given import named_model
from lmnet.views.subject import Column


def simulation(model: Any, data: Any = None) -> Figure:
    """The free run against the measurement, with its error and the inputs."""
    return records.simulation([_system(model)], *_records(model, data)).figure()


def horizon(model: Any, data: Any = None) -> Figure:
    """The error against the number of samples predicted ahead. Of a result, for every model."""
    system = _system(model)
    systems = comparing.systems(model) if isinstance(model, Result) else [system]
    return records.horizon(systems, _records(model, data)[0]).figure()


def correlations(model: Any, data: Any = None) -> Figure:
    """The correlations of one-step errors with their own past and with the inputs."""
    return records.correlations(_system(model), _records(model, data)[0]).figure()


def steps(model: Any, at: Any = None, *, input: Column | None = None) -> Figure:
    """Step responses: up and down from an operating point or, without one, from three levels of each input."""
    system = _system(model)
    return responses.steps([system], operating_point(system.model, at), _inputs(system, input), at is None).figure()


def phase(model: Any, at: Any = None) -> Figure:
    """A phase portrait, with the inputs held at an operating point."""
    system = _system(model)
    return responses.phase(system, operating_point(system.model, at)).figure()


def static_curves(model: Any, at: Any = None, *, input: Column | None = None) -> Figure:
    """The steady outputs along each input."""
    system = _system(model)
    return steady.static_curves([system], operating_point(system.model, at), _inputs(system, input)).figure()


def poles(model: Any, at: Any = None, *, input: Column | None = None) -> Figure:
    """The poles as one input moves over its range."""
    system = _system(model)
    return steady.poles(system, operating_point(system.model, at), *(_inputs(system, input) or [])).figure()


def _system(given: Any) -> System:
    name, model = named_model(given)
    if not isinstance(model, DynamicModel):
        raise DataError("This figure is for dynamic models. For a static one, start with lmnet.plot.model.")
    return System(name, model)


def _inputs(system: System, input: Column | None) -> list[int] | None:
    return None if input is None else [position_of(input, system.model.inputs, "input")]


def _records(given: Any, data: Any) -> tuple[list[Record], str]:
    """Of a result, the records that say most about new data."""
    if isinstance(given, Result) and (data is None or (isinstance(data, str) and data in given.data)):
        role = data or comparing.most_telling(given)
        return given.data[role], role
    if data is None:
        raise DataError("This figure needs a record, and a model keeps none. Give it as data=, or plot the result.")
    return _system(given).records(data), ""
