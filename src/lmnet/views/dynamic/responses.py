"""How a dynamic model moves about an operating point."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from lmnet.dynamics.equilibria import equilibrium, held
from lmnet.dynamics.simulation import simulate
from lmnet.errors import DataError, DivergenceError, UnsuitableError
from lmnet.network.arrays import Array
from lmnet.views import style
from lmnet.views.chart import Chart, Panel, panels
from lmnet.views.dynamic.system import System
from lmnet.views.text import amount, in_unit, joined, label, name_of, setting, unit_of

_LEVELS = {"from a low level": 0.1, "from the middle": 0.45, "from a high level": 0.8}
_PATHS, _PATH_STEPS = 12, 300


def steps(systems: Sequence[System], point: Array, inputs: Sequence[int] | None = None, levels: bool = False) -> Chart:
    """Steps up and down from the point or, with `levels`, steps up from three levels of each input."""
    main, model = systems[0], systems[0].model
    pairs = main.pairs(inputs)
    if not pairs:
        raise UnsuitableError("The model has no input to step.")
    responses = {column: _responses(systems, point, column, levels) for column in {column for _, column in pairs}}
    length = max((_settled(y) for some in responses.values() for _, _, y in some), default=0)
    if not length:
        raise UnsuitableError("The model has no steady state here, so there is nothing to step from.")
    tick, _ = main.time_axis(length)
    parts = []
    for row, column in pairs:
        output, stepped = model.outputs[row], model.inputs[column]
        traces = []
        for name, look, y in responses[column]:
            at_rest = max(length - len(y), 0) * (_settled(y) < len(y))
            change = np.pad(y[:length, row], (0, at_rest), mode="edge") - y[0, row]
            traces.append(style.line(tick * (np.arange(len(change)) - 1.0), change, name, look))
        x = main.time_axis(length, f"time after a step in {name_of(stepped)}")[1]
        parts.append(Panel(traces, x, style.titled(in_unit(f"change in {name_of(output)}", output), zeroline=True)))
    sizes = [
        f"{name_of(one)} by {amount((one.high - one.low) / 10, one)}"
        for one in (model.inputs[j] for j in sorted(responses))
    ]
    caption = f"Each input steps by a tenth of its range: {joined(sizes)}. "
    caption += "The curves of a linear system would coincide." if levels else f"From rest at {_place(main, point)}."
    traces, layout = panels(parts, height=270 if len(parts) <= 2 else 180, columns=2 if len(parts) == 4 else 3)
    return Chart("steps", "Step responses", caption, traces, layout, wide=len(parts) > 1)


def phase(system: System, point: Array) -> Chart:
    """Two outputs against each other, or the only one against its rate of change."""
    model = system.model
    first = model.outputs[0]
    paths = []
    for state in model.visited[:: -(-len(model.visited) // _PATHS)]:
        with suppress(DivergenceError):
            y = simulate(model, np.tile(point, (_PATH_STEPS, 1)), held(model, point, state))
            paths.append(
                y[:, :2]
                if y.shape[1] > 1
                else np.hstack([y[1:] + y[:-1], 2 * np.diff(y, axis=0) / (model.dt or 1)]) / 2
            )
    if not paths:
        raise UnsuitableError("The model diverges with the inputs held here.")
    lines = np.vstack([np.vstack([path[: _settled(path)], [np.nan, np.nan]]) for path in paths])
    starts = np.array([path[0] for path in paths])
    traces = [
        style.line(lines[:, 0], lines[:, 1], "path", {"color": style.faint(style.BLUE, 0.7), "width": 1.3}),
        style.dots(starts[:, 0], starts[:, 1], "start", {"color": style.BLUE, "size": 6}),
    ]
    if (rest := equilibrium(model, point)) is not None:
        marker = {"color": style.RED if rest.stable else "white", "size": 11, "symbol": "diamond"}
        marker["line"] = {"color": "white" if rest.stable else style.RED, "width": 1.5}
        x, y = np.append(rest.y, 0.0)[:2, None]
        traces.append(style.dots(x, y, f"{'stable' if rest.stable else 'unstable'} steady state", marker))
    rate = f"rate of {name_of(first)} [{unit_of(first) or '1'}/{'s' if model.dt else 'sample'}]"
    layout = {"xaxis": style.axis(first), "yaxis": style.titled(label(model.outputs[1]) if model.outputs[1:] else rate)}
    caption = "Free runs from states that occurred in training" + f", held at {_place(system, point)}" * bool(
        len(point)
    )
    return Chart("phase", "Phase portrait", f"{caption}.", traces, {**layout, "height": 380}, wide=False)


def _responses(systems: Sequence[System], point: Array, column: int, levels: bool) -> list[tuple[str, dict, Array]]:
    variable = systems[0].model.inputs[column]
    span, trials = variable.high - variable.low, []
    if levels:
        for index, (name, share) in enumerate(_LEVELS.items()):
            start = np.where(np.arange(len(point)) == column, variable.low + share * span, point)
            trials.append((systems[0], name, style.stroke(index), start, span / 10))
    else:
        for index, system in enumerate(systems):
            for name, sign in (("up", 1), ("down", -1)):
                look = {**style.stroke(index), "dash": "solid" if sign > 0 else "dot"}
                trials.append(
                    (system, f"{system.name}, {name}" if systems[1:] else f"step {name}", look, point, sign * span / 10)
                )
    responses = []
    for system, name, look, start, size in trials:
        with suppress(DataError, DivergenceError):  # There is no steady state, or the step leaves it for good.
            responses.append((name, look, system.runs.step_response(column, start, size).to_numpy()))
    return responses


def _settled(y: Array) -> int:
    """How many samples show the whole transient."""
    moving = np.flatnonzero((np.abs(y - y[-1]) > 0.005 * np.ptp(y, axis=0)).any(axis=1))
    return min(len(y), int(1.2 * moving.max(initial=0)) + 8)


def _place(system: System, point: Array) -> str:
    return joined([setting(value, one) for value, one in zip(point, system.model.inputs, strict=True)])
