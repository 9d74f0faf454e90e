"""A dynamic model's steady states and poles, over the range of its inputs."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lmnet.dynamics import DynamicModel, equilibria
from lmnet.errors import UnsuitableError
from lmnet.network.arrays import Array
from lmnet.views import style
from lmnet.views.chart import Chart, Panel, panels
from lmnet.views.dynamic.system import System
from lmnet.views.style import Spec
from lmnet.views.text import joined, label, name_of, plain, setting

_VALUES = 25


def static_curves(systems: Sequence[System], point: Array, inputs: Sequence[int] | None = None) -> Chart:
    main, model = systems[0], systems[0].model
    here, parts = equilibria.equilibrium(model, point), []
    for row, column in main.pairs(inputs):
        traces = []
        for index, system in enumerate(systems):
            U, rests = _sweep(system.model, _others(point, column), column)
            y = np.array([np.nan if one is None else one.y[row] for one in rests])
            stable = np.array([one is not None and one.stable for one in rests])
            if stable.any():
                traces.append(style.line(U[:, column], np.where(stable, y, np.nan), system.name, style.stroke(index)))
            if (unstable := ~stable & ~np.isnan(y)).any():
                marker = {"color": style.colour(index), "symbol": "circle-open", "size": 6}
                traces.append(style.dots(U[unstable, column], y[unstable], "unstable", marker))
        if traces and here is not None:
            traces.append(
                style.dots(point[[column]], here.y[[row]], "operating point", {"color": style.INK, "size": 8})
            )
        parts.append(Panel(traces, style.axis(model.inputs[column]), style.axis(model.outputs[row])))
    if not any(part.traces for part in parts):
        raise UnsuitableError("The model has no steady states over an input, so it has no static curve.")
    caption = "Where the outputs settle when the inputs are held." + " One input moves and the others stay." * (
        len(point) > 1
    )
    traces, layout = panels(parts, height=270 if len(parts) <= 2 else 180, columns=2 if len(parts) == 4 else 3)
    return Chart("static-curves", "Static curves", caption, traces, layout, wide=len(parts) > 1)


def poles(system: System, point: Array, column: int = 0) -> Chart:
    """In the z-plane, coloured by one input, and the slowest one's time constant beside it."""
    model = system.model
    U, rests = (
        _sweep(model, _others(point, column), column)
        if len(point)
        else ([point], [equilibria.equilibrium(model, point)])
    )
    found = [(u, equilibria.poles(model, rest.state, u)) for u, rest in zip(U, rests, strict=True) if rest is not None]
    if not found or not len(found[0][1]):
        raise UnsuitableError("The model has no feedback or no steady state, so it has no poles to show.")
    values, turn = np.array([own for _, own in found]), np.linspace(0, 2 * np.pi, 121)
    circle = style.line(
        np.cos(turn), np.sin(turn), "limit of stability", {"color": style.GREY, "width": 1}, hoverinfo="skip"
    )
    marker: Spec = {"symbol": "x", "size": 7, "color": style.BLUE}
    marks = style.dots(values.real.ravel(), values.imag.ravel(), "pole", marker, showlegend=False)
    across = style.titled("real part", zeroline=True, constrain="range")
    parts = [Panel([circle, marks], across, style.titled("imaginary part", zeroline=True, scaleanchor="x"))]
    caption = "The discrete-time poles at steady states. Those within the circle are stable."
    if len(point):
        variable, x = model.inputs[column], np.array([u[column] for u, _ in found])
        colours = {"colorscale": style.SEQUENTIAL, "cmin": variable.low, "cmax": variable.high}
        marker |= {**colours, "color": np.repeat(x, values.shape[1])}
        marks |= {"hovertemplate": f"{plain(label(variable))}: %{{marker.color:.4~g}}<br>%{{x}}, %{{y}}<extra></extra>"}
        radii = np.abs(values[:, 0])
        samples = np.where(radii < 1, -1 / np.log(np.clip(radii, 1e-300, 1 - 1e-12)), np.nan)
        tick, up = system.time_axis(float(np.nan_to_num(samples).max()), "slowest time constant")
        look = {"mode": "lines+markers", "marker": {**colours, "color": x, "size": 8}, "showlegend": False}
        slowest = style.line(x, tick * samples, "time constant", {"color": style.PALE}, **look)
        parts.append(Panel([slowest], style.axis(variable), {**up, "rangemode": "tozero"}))
        others = [setting(point[j], one) for j, one in enumerate(model.inputs) if j != column]
        caption += f" Both panels are coloured by {name_of(variable)}." + f" At {joined(others)}." * bool(others)
    return Chart("poles", "Poles by operating point", caption, *panels(parts, height=280))


def _others(point: Array, column: int) -> tuple[float, ...]:
    return tuple(np.delete(point, column).tolist())


@lru_cache(64)
def _sweep(model: DynamicModel, others: tuple[float, ...], column: int) -> tuple[Array, list]:
    """Each search starts from the last steady state, so that the curve stays on one branch."""
    variable, near, rests = model.inputs[column], None, []
    U = np.array([np.insert(others, column, value) for value in np.linspace(variable.low, variable.high, _VALUES)])
    for u in U:
        rests.append(rest := equilibria.equilibrium(model, u, near))
        near = near if rest is None else rest.state
    return U, rests
