"""A model as a python-control system."""

from typing import Any

import numpy as np

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.simulation import step_all
from lmnet.errors import import_extra
from lmnet.exporters.program import plain_model
from lmnet.exporters.text import distinct, one_line
from lmnet.network.arrays import Array


def to_control(model: Any, name: str | None = None) -> Any:
    """The model as a `control.NonlinearIOSystem` with named signals, in the user's units.

    A dynamic model is a system in discrete time, and `model.state(past)` is a state to start it from.
    A static one is a block without states, and takes a category as its code.
    """
    control = import_extra("control", "control")
    plain = plain_model(model)
    inputs = _labels([variable.name for variable in plain.inputs])
    if not isinstance(plain, DynamicModel):
        outputs = _labels([output.variable.name for output in plain.outputs])

        def predict(time: float, state: Array, u: Array, parameters: Any) -> Array:
            return plain.predict(np.reshape(u, (1, -1)))[0]

        return control.NonlinearIOSystem(None, predict, inputs=inputs, outputs=outputs, dt=None, name=name)

    def step(state: Array, u: Array) -> tuple[Array, Array]:
        return step_all(plain, np.reshape(state, (1, plain.n_states)), np.reshape(u, (1, len(inputs))))

    return control.NonlinearIOSystem(
        lambda time, state, u, parameters: step(state, u)[1][0],
        lambda time, state, u, parameters: step(state, u)[0][0],
        inputs=inputs,
        outputs=_labels([variable.name for variable in plain.outputs]),
        states=_labels(plain.state_names()),
        dt=plain.dt or True,
        name=name,
    )


def _labels(names: list[str]) -> list[str]:
    """python-control keeps the dot for `system.signal`."""
    return distinct(one_line(name).replace(".", "_") or "signal" for name in names)
