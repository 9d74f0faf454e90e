"""A dynamic model beside measured records."""

from collections.abc import Sequence

import numpy as np

from lmnet.dynamics import Record
from lmnet.dynamics.forecasts import free_run, root_mean_square
from lmnet.errors import DivergenceError
from lmnet.network.arrays import Array
from lmnet.views import style, thinning
from lmnet.views.chart import Chart, Panel, panels, stacked
from lmnet.views.dynamic.system import MOST_PANELS, System, longest
from lmnet.views.style import Spec
from lmnet.views.text import amount, counted, in_unit, joined, label, name_of, wrapped

_MOST_POINTS = 4000
_MOST_SIGNALS = 6
_HORIZONS = (1, 2, 5, 10, 20, 50, 100)


def simulation(systems: Sequence[System], records: Sequence[Record], role: str = "") -> Chart:
    """The first system's free run and its error. Records follow each other, with a line between them."""
    main = systems[0].model
    u, y = _end_to_end([one.u for one in records]), _end_to_end([one.y for one in records])
    runs = [_end_to_end([free_run(one.model, record.u, record.y) for record in records]) for one in systems]
    tick, time_axis = systems[0].time_axis(len(y))

    def trace(values: Array, name: str, look: Spec, **more: object) -> Spec:
        shown = thinning.outline(values, _MOST_POINTS)
        return style.line(tick * shown, values[shown], name, look, **more)

    def side(text: str, **more: object) -> Spec:
        return {"title": {"text": wrapped(text, 18, 3)}, **more}

    parts, heights = [], []
    for column, variable in enumerate(main.outputs[:_MOST_SIGNALS]):
        traces = [trace(y[:, column], "measured", {"color": "#a7b1bc", "width": 2.2})]
        traces += [trace(runs[k][:, column], one.name, style.stroke(k, 1.3)) for k, one in enumerate(systems)]
        error = trace(y[:, column] - runs[0][:, column], "error", {"color": style.INK, "width": 1}, showlegend=False)
        parts += [
            Panel(traces, {}, side(label(variable))),
            Panel([error], {}, side(in_unit("error", variable), nticks=4)),
        ]
        heights += [200 if len(main.outputs) == 1 else 140, 70]
    for column, variable in enumerate(main.inputs[:_MOST_SIGNALS]):
        look = {"color": style.GREEN, "width": 1.2, "shape": "hv"}
        parts.append(Panel([trace(u[:, column], "input", look)], {}, side(label(variable), nticks=4)))
        heights.append(85)
    parts[-1].x.update(time_axis, range=[0, tick * (len(y) - 1)])
    traces, layout = stacked(parts, heights)
    seam = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": style.GREY, "width": 1, "dash": "dot"}}
    ends = np.cumsum([len(one) + 1 for one in records])[:-1][:100] - 1
    layout["shapes"] = [{**seam, "x0": tick * end, "x1": tick * end} for end in ends.tolist()]
    sizes = root_mean_square(y - runs[0])
    errors = [f"{amount(size, one)} in {name_of(one)}" for size, one in zip(sizes, main.outputs, strict=True)]
    caption = f"The model runs on the inputs alone. Its error is {joined(errors)} (root mean square)."
    caption += f" {counted(len(records), 'record')} follow each other." * (len(records) > 1)
    caption += " Lines are thinned, but keep every peak." * (len(y) > _MOST_POINTS)
    caption += f" At most {_MOST_SIGNALS} inputs and outputs are drawn." * (max(u.shape[1], y.shape[1]) > _MOST_SIGNALS)
    title = "Simulation against measurement" + f", on the {role} data" * bool(role)
    return Chart(f"simulation-{role}".rstrip("-"), title, caption, traces, layout)


def horizon(systems: Sequence[System], records: Sequence[Record]) -> Chart:
    record, outputs = longest(records), systems[0].model.outputs[:MOST_PANELS]
    steps = [one for one in _HORIZONS if one == 1 or 4 * one <= len(record)]
    ticks = {"tickvals": np.arange(len(steps) + 1), "ticktext": [*map(str, steps), "free<br>run"], "tickangle": 0}
    parts = [
        Panel([], style.titled("samples ahead", **ticks), style.titled(in_unit(f"error in {name_of(one)}", one)))
        for one in outputs
    ]
    diverged = []
    for index, system in enumerate(systems):
        try:
            errors = system.runs.error_by_horizon(record, steps).to_numpy()
        except DivergenceError:
            diverged.append(system.name)
            continue
        look = {"mode": "lines+markers", "marker": {"size": 7, "symbol": style.symbol(index)}}
        for part, values in zip(parts, errors.T, strict=False):
            part.traces.append(style.line(np.arange(len(values)), values, system.name, style.stroke(index), **look))
    for part in parts:
        part.y.update(style.logarithmic([trace["y"] for trace in part.traces]) or {"rangemode": "tozero"})
    caption = "The error of predictions from outputs that were measured so many samples earlier."
    caption += f" Left out, because it diverged: {joined(diverged)}." * bool(diverged)
    return Chart("horizon", "Error against horizon", caption, *panels(parts, height=230), wide=len(parts) > 1)


def correlations(system: System, records: Sequence[Record]) -> Chart:
    tests = system.runs.residual_tests(longest(records))
    parts = []
    for position, (output, other) in enumerate(list(tests.correlations)[:MOST_PANELS]):
        values, bound = tests.correlations.iloc[:, position].to_numpy(), float(tests.bounds.iloc[position])
        lags, ends, beyond = np.arange(len(values)), np.array([-0.6, len(values) - 0.4]), np.abs(values) > bound
        traces = [style.band(ends, np.full(2, -bound), np.full(2, bound), "what chance explains", style.OUTSIDE)]
        for name, shade, which in (("within it", style.BLUE, ~beyond), ("beyond it", style.ORANGE, beyond)):
            bars = {"type": "bar", "x": lags[which], "y": values[which], "width": 0.6, "marker": {"color": shade}}
            traces += [{**bars, "name": name}] * bool(which.any())
        own = position % (1 + len(system.model.inputs)) == 0
        error = "error" if len(system.model.outputs) == 1 else f"error in {output}"
        size = 1.15 * max(2 * bound, float(np.nanmax(np.abs(values))))
        x = style.titled(f"lag of {'the error itself' if own else other}", range=ends)
        parts.append(Panel(traces, x, style.titled(f"correlation of {error}", range=[-size, size])))
    traces, layout = panels(parts, height=230 if len(parts) <= 2 else 165)
    caption = (
        "One-step errors against their own past and against earlier inputs, with lags in samples. Correlation with "
        "an input is dynamics that the model misses. Correlation with their own past can also be coloured noise."
    )
    return Chart("correlations", "Residual correlations", caption, traces, {**layout, "barmode": "overlay"})


def _end_to_end(parts: Sequence[Array]) -> Array:
    return np.vstack([np.pad(part, ((0, 1), (0, 0)), constant_values=np.nan) for part in parts])[:-1]
