"""The model along one input at a time."""

from collections.abc import Sequence

import numpy as np

from lmnet.dynamics.record import runs
from lmnet.network.arrays import Array
from lmnet.views import style, trust
from lmnet.views.chart import Chart, Panel, panels
from lmnet.views.static.grids import fixed_text, grid, shifted_data, steady_range, steps
from lmnet.views.style import Spec
from lmnet.views.subject import Subject
from lmnet.views.text import brief
from lmnet.views.thinning import drawn_text

MOST_SECTIONS = 12
_BEYOND = 0.08
# Far from the data an interval can be so wide that it would flatten the curve. It may add this share on each side.
_BAND_ROOM = 0.3


def sections(
    subjects: Sequence[Subject],
    point: Array,
    columns: Sequence[int] | None = None,
    coverage: float = 0.9,
    steady: bool = False,
) -> Chart:
    """The first subject with its intervals, and the others beside it. A `steady` scale suits sliders."""
    main = subjects[0]
    ranked = main.ranked() or [0]
    shown = sorted(ranked[:MOST_SECTIONS]) if columns is None else columns
    parts, extent = _cuts(subjects, point, shown, 61, coverage, steady)
    here = main.predict(point[None])
    marker = {"color": style.INK, "size": 8, "line": {"color": "white", "width": 1.5}}
    for index, (column, part) in enumerate(zip(shown, parts, strict=True)):
        part.traces.append(style.dots(point[[column]], here, "operating point", marker))
        part.y.update({"matches": "y"} if index else style.narrow_title(main.target), range=extent, nticks=6)
        part.x.update(style.narrow_title(main.inputs[column]), nticks=5)
    rest = f" These are the {len(shown)} most relevant of {len(ranked)} inputs." * (
        columns is None and len(shown) < len(ranked)
    )
    caption = f"One input moves and the others stay.{rest}"
    traces, layout = panels(parts, columns=3 if len(parts) in (3, 5, 6, 9) else 4, between=55)
    layout["meta"]["steady"] = steady
    return Chart(
        "sections", f"{brief(main.target)} along each input", caption, traces, layout, at=fixed_text(main, point)
    )


def curve(subjects: Sequence[Subject], point: Array, column: int, coverage: float = 0.9) -> Chart:
    main = subjects[0]
    (part,), extent = _cuts(subjects, point, [column], 301, coverage)
    caption = ""
    if main.rows is not None:
        X, y, name = shifted_data(main, point, [column])
        part.traces.insert(-len(subjects), style.dots(X[:, column], y, name, style.cloud(len(y))))
        extent = [min(extent[0], style.padded(y.min(), y.max())[0]), max(extent[1], style.padded(y.min(), y.max())[1])]
        caption += drawn_text(len(y), len(main.rows), "")
    part.y.update(style.axis(main.target), range=extent)
    traces, layout = panels([part], height=310)
    title = f"{brief(main.target)} against {brief(main.inputs[column])}"
    return Chart("model", title, caption.strip(), traces, layout, at=fixed_text(main, point, [column]))


def _cuts(
    subjects: Sequence[Subject], point: Array, columns: Sequence[int], count: int, coverage: float, steady: bool = False
) -> tuple[list[Panel], list[float]]:
    main = subjects[0]
    values = [steps(main.inputs[column], count, _BEYOND) for column in columns]
    X = np.vstack([grid(main.inputs, point, {column: x}) for column, x in zip(columns, values, strict=True)])
    curves = np.array([one.predict(X) for one in subjects])
    interval, outside = trust.interval(main.model, X, coverage), trust.extrapolation(main.model, X) > 1
    low, high = curves.min(), curves.max()
    if interval is not None:
        room = max(_BAND_ROOM * (high - low), 0.75 * np.min(interval[1] - interval[0]))
        low, high = max(low - room, min(low, interval[0].min())), min(high + room, max(high, interval[1].max()))
    extent = steady_range(main, low, high) if steady else style.padded(low, high)
    parts, first = [], 0
    for column, x in zip(columns, values, strict=True):
        own, first = slice(first, first + len(x)), first + len(x)
        traces = [_shade(x, outside[own], extent)]
        if interval is not None:
            lower, upper = interval[0][own], interval[1][own]
            traces.append(style.band(x, lower, upper, f"{100 * coverage:g}% interval", style.faint(style.BLUE, 0.18)))
        traces += [style.line(x, curves[k, own], one.name, style.stroke(k, 2.2)) for k, one in enumerate(subjects)]
        parts.append(Panel(traces, style.axis(main.inputs[column], range=[x[0], x[-1]]), {}))
    return parts, extent


def _shade(x: Array, outside: np.ndarray, extent: list[float]) -> Spec:
    """A trace and not shapes, so that it has a place in the legend and moves with its panel."""
    edges = np.concatenate([x[:1], x[1:] / 2 + x[:-1] / 2, x[-1:]])
    spans = runs(outside) or [(0, 0)]
    bottom, top = extent
    corners = np.array([edges[[first, first, stop, stop]] for first, stop in spans]).ravel()
    heights = np.tile([bottom, top, top, bottom], len(spans))
    options = {"fill": "toself", "fillcolor": style.OUTSIDE, "hoverinfo": "skip"}
    return style.line(corners, heights, "outside the training data", {"width": 0}, **options)
