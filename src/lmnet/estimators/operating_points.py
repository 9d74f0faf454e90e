"""The questions to a dynamic model about its operating points: steady states, linearisations and step responses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lmnet.dynamics import DynamicModel
from lmnet.dynamics import equilibria as steady
from lmnet.dynamics.poles import slowest_that_shows
from lmnet.dynamics.simulation import Runner, simulate
from lmnet.errors import DataError, import_extra
from lmnet.estimators.coding import position_of
from lmnet.estimators.options import count_option
from lmnet.estimators.records import operating_point
from lmnet.network.arrays import Array

_RAMP_STEPS = 300


class OperatingPoints:
    """`u0` and `at` give the inputs in order, or some of them by name. The others are at their training medians."""

    @property
    def model_(self) -> DynamicModel:
        raise NotImplementedError

    def equilibrium(self, u0: Any = None) -> Array:
        """The steady outputs for constant inputs: a stable steady state if there is one, and else an unstable one."""
        point = steady.equilibrium(self.model_, u := operating_point(self.model_, u0))
        if point is None:
            raise self._no_equilibrium(u)
        return point.y

    def poles(self, u0: Any = None) -> Array:
        """The discrete-time poles at an operating point, largest first. Stable ones lie within the unit circle."""
        u = operating_point(self.model_, u0)
        return steady.poles(self.model_, self._state_at(u), u)

    def linearize(self, u0: Any = None, *, state: Any = None) -> Any:
        """A python-control StateSpace for deviations from the equilibrium at `u0`, or from a given state."""
        control, model = import_extra("control", "control"), self.model_
        u = operating_point(model, u0)
        if state is not None and np.shape(state) != (model.n_states,):
            raise DataError(f"The state must be {model.n_states} numbers, as model.state() gives them.")
        A, B, C, D = steady.matrices(model, self._state_at(u) if state is None else np.asarray(state, float), u)
        names = [[variable.name for variable in group] for group in (model.inputs, model.outputs)]
        # python-control reserves the dot for "system.signal".
        inputs, outputs, states = ([one.replace(".", "_") for one in group] for group in (*names, model.state_names()))
        return control.ss(A, B, C, D, model.dt or True, inputs=inputs, outputs=outputs, states=states)

    def static_curve(self, input: str | int = 0, values: Any = None, at: Any = None) -> pd.DataFrame:
        """The steady outputs along one input, and whether each is stable. NaN where there is no steady state."""
        rows = [row for row, _, _ in self._along(input, values, at)]
        return pd.DataFrame(rows)

    def linearizations(self, input: str | int = 0, values: Any = None, at: Any = None) -> pd.DataFrame:
        """For gain scheduling: the static curve, with gains, the slowest mode, and A, B, C and D in each row.

        A model that integrates has only the matrices, which are taken on its steady ramp.
        """
        model, rows = self.model_, []
        for row, u, point in self._along(input, values, at):
            if point is not None and not model.integrating:
                A, B, C, D = steady.matrices(model, point.state, u)
                gains = C @ np.linalg.solve(np.eye(len(A)) - A, B) + D
                for (i, j), gain in np.ndenumerate(gains):
                    row[f"gain {model.outputs[i].name}/{model.inputs[j].name}"] = gain
                spans = np.array([variable.high - variable.low for variable in model.inputs])
                rate = np.log(slowest_that_shows(A, B * spans, C, D * spans) + 1e-300) / (model.dt or 1.0)
                row |= {"time_constant": -1 / rate.real, "damping": -rate.real / abs(rate)} if rate.real else {}
            if point is not None or model.integrating:
                row |= dict(
                    zip(
                        "ABCD",
                        steady.matrices(model, self._state_at(u) if point is None else point.state, u),
                        strict=True,
                    )
                )
            rows.append(row)
        return pd.DataFrame(rows)

    def step_response(
        self, input: str | int = 0, at: Any = None, size: float | None = None, steps: int | None = None
    ) -> pd.DataFrame:
        """The outputs by time, after one input steps at time zero. The size is a tenth of its range if left out."""
        model, column = self.model_, position_of(input, self.model_.inputs, "input")
        u, variable = operating_point(model, at), model.inputs[column]
        state = self._state_at(u)
        slowest = np.abs(steady.poles(model, state, u)).max(initial=0.1)
        settled = model.memory + int(np.clip(-6 / np.log(np.clip(slowest, 0.1, 0.997)), 20, 2000))
        inputs = np.tile(u, ((count_option("steps", steps) or settled) + 1, 1))
        inputs[1:, column] += (variable.high - variable.low) / 10 if size is None else size
        time = pd.Index((np.arange(len(inputs)) - 1) * (model.dt or 1.0), name="time")
        return pd.DataFrame(simulate(model, inputs, state), time, [output.name for output in model.outputs])

    def _along(self, input: str | int, values: Any, at: Any) -> Iterator[tuple[dict[str, Any], Array, Any]]:
        """Each search starts from the last steady state, so that the curve stays on one branch."""
        model, column, near = self.model_, position_of(input, self.model_.inputs, "input"), None
        variable, base = model.inputs[column], operating_point(model, at)
        for value in np.linspace(variable.low, variable.high, 25) if values is None else np.ravel(values):
            u = operating_point(model, [*base[:column], value, *base[column + 1 :]])
            point = steady.equilibrium(model, u, near)
            near = near if point is None else point.state
            y = np.full(len(model.outputs), np.nan) if point is None else point.y
            outputs = {output.name: level for output, level in zip(model.outputs, y, strict=True)}
            yield {variable.name: u[column], **outputs, "stable": point is not None and point.stable}, u, point

    def _state_at(self, u: Array) -> Array:
        """An integrator has no steady state, so it is taken on its steady ramp."""
        model = self.model_
        if (point := steady.equilibrium(model, u)) is not None:
            return point.state
        if not model.integrating:
            raise self._no_equilibrium(u)
        runner = Runner(model)
        start = steady.held(model, u, model.initial_state)
        return runner.states(runner.run(np.tile(u, (_RAMP_STEPS, 1)), start), _RAMP_STEPS)

    def _no_equilibrium(self, u: Array) -> DataError:
        where = ", ".join(f"{one.name}={value:.6g}" for one, value in zip(self.model_.inputs, u, strict=True))
        reason = " It integrates, so its outputs ramp." if self.model_.integrating else ""
        return DataError(f"The model has no steady state{' at ' * bool(where)}{where}.{reason}")
