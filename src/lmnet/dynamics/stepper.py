"""A model that is advanced one sample at a time, from inside the user's own loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.simulation import RUNAWAY, Runner, check_bounded, ranges, reach
from lmnet.errors import DataError
from lmnet.network import Variable
from lmnet.network.arrays import Array

_ROWS = 256


class Stepper:
    """Holds the state between calls. `step` for each row of u gives what `simulate` does."""

    def __init__(self, model: DynamicModel, state: Array) -> None:
        self._model, self._runner, self.steps = model, Runner(model), 0
        self._middle, half = (values.tolist() for values in ranges(model.outputs))
        self._near = [RUNAWAY * one for one in half]
        self._reach = reach(model, np.zeros((0, len(model.inputs))), state)
        self.state = state

    @property
    def state(self) -> Array:
        """The values that the next step reads, named by `model_.state_names()`. It can be set, to go back to one."""
        return self._runner.states(self._tape, self._row)

    @state.setter
    def state(self, state: Any) -> None:
        if np.shape(state) != (self._model.n_states,) or not np.isfinite(state).all():
            raise DataError(f"The state must be {self._model.n_states} finite numbers.")
        self._tape, self._row = self._runner.tape(np.zeros((_ROWS, len(self._model.inputs))), state), 0

    def step(self, u: Any = (), measured: Any = None) -> Array:
        """The outputs at this sample, for its inputs in the model's order or by name.

        `measured` outputs of the same sample correct the state for the next one, but not what is returned now.
        """
        model, runner, count = self._model, self._runner, len(self._model.inputs)
        if self._row == _ROWS:
            self.state = self.state
        tape = self._tape[self._row : self._row + model.memory + 1]
        tape[-1, :count] = _numbers(u, model.inputs, "inputs")
        if not abs(sum(tape[-1, :count].tolist())) < np.inf:
            raise DataError(f"An input is missing or infinite at step {self.steps}.")
        if measured is None:
            y = runner.fill(tape)[-1, runner.y_columns].copy()
        else:
            y = _numbers(measured, model.outputs, "measured outputs")[None].copy()
            if np.isinf(y).any():
                raise DataError(f"A measured output is infinite at step {self.steps}.")
            runner.fill(tape, y)
            y = y[0]
        if not all(abs(a - b) < near for a, b, near in zip(y.tolist(), self._middle, self._near, strict=True)):
            self._reach = max(self._reach, reach(model, tape[:, :count], model.visited[0]))
            check_bounded(model, y[None], self._reach, self.steps)
        self._row += 1
        self.steps += 1
        return y


def _numbers(values: Any, variables: Sequence[Variable], role: str) -> Array:
    try:
        if hasattr(values, "keys") and all(isinstance(name, str) for name in values.keys()):  # noqa: SIM118
            values = [values[variable.name] for variable in variables]
        return np.asarray(values, dtype=float).reshape(len(variables))
    except KeyError, TypeError, ValueError:
        names = ", ".join(variable.name for variable in variables) or "there are none"
        raise DataError(f"A step takes one number for each of the {role} ({names}), not {values!r}.") from None
