"""The model over two inputs, as a surface or as a map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation

from lmnet.network.arrays import Array
from lmnet.views import style, trust
from lmnet.views.chart import Chart
from lmnet.views.static.grids import fixed_text, grid, shifted_data, steady_range, steps
from lmnet.views.style import Spec
from lmnet.views.subject import Subject
from lmnet.views.text import in_scene, in_unit, label, name_of, plain, wrapped
from lmnet.views.thinning import drawn_text

_STEPS = 41
_HEIGHT = 470
_LIGHT = {"ambient": 0.85, "diffuse": 0.35, "specular": 0.05, "roughness": 0.9}


class _Sheet(NamedTuple):
    x: Array
    y: Array
    rows: Array
    z: Array  # (y, x)
    score: Array  # Of extrapolation.


def surface(subjects: Sequence[Subject], point: Array, free: Sequence[int], steady: bool = False) -> Chart:
    """The first subject in colour, and any others as meshes. `steady` is for sliders: quick, and on a fixed scale."""
    main, sheet = subjects[0], _sheet(subjects[0], point, free)
    across, along = (main.inputs[column] for column in free)
    inside = sheet.score <= 1
    names = [plain(label(one)) for one in (across, along, main.target)]
    hover = "<br>".join(f"{name}: %{{{letter}:.5~g}}" for name, letter in zip(names, "xyz", strict=True))
    shared = {"type": "surface", "x": sheet.x, "y": sheet.y, "showscale": False, "lighting": _LIGHT}
    shared |= {"hovertemplate": f"{hover}<extra></extra>", "contours": {one: {"highlight": False} for one in "xyz"}}
    traces: list[Spec] = []
    if inside.any():
        known = np.where(inside, sheet.z, np.nan)
        traces.append({**shared, "z": known, "colorscale": style.SEQUENTIAL, "name": plain(main.name)})
    if not inside.all():
        # One step more, so that the two parts meet.
        beyond = np.where(binary_dilation(~inside, np.ones((3, 3), bool)), sheet.z, np.nan)
        grey = {"colorscale": [[0, "#c5ccd3"], [1, "#c5ccd3"]], "showlegend": True}
        traces.append({**shared, **grey, "z": beyond, "name": "outside the training data"})
    traces += [_mesh(sheet, other, index) for index, other in enumerate(subjects[1:], 1)]
    caption = fixed_text(main, point, free)
    if main.rows is not None:
        X, y, name = shifted_data(main, point, free)
        # A diamond is two triangles, where a circle is dozens.
        marker = {"size": 2.2 if len(y) <= 200 else 1.5, "symbol": "diamond", "color": style.INK, "line": {"width": 0}}
        position = {"x": X[:, free[0]], "y": X[:, free[1]], "z": y, "hoverinfo": "skip", "showlegend": True}
        traces.append({"type": "scatter3d", "mode": "markers", **position, "marker": marker, "name": name})
        caption += drawn_text(len(y), len(main.rows), "")
    height: Spec = {"title": {"text": in_scene(label(main.target))}}
    if steady:
        height["range"] = steady_range(main.target, sheet.z.min(), sheet.z.max())
        traces = [_as_triangles(trace) if trace["type"] == "surface" else trace for trace in traces]
    layout = {**style.scene(style.scene_axis(across), style.scene_axis(along), height), "height": _HEIGHT}
    return Chart("model", _title(main, free), caption.strip(), traces, layout, wide=False)


def contour_map(subject: Subject, point: Array, free: Sequence[int], minus: Subject | None = None) -> Chart:
    """With `minus`, the difference between the two."""
    sheet = _sheet(subject, point, free)
    across, along = (subject.inputs[column] for column in free)
    z, name, title, colours = (
        sheet.z,
        label(subject.target),
        f"Map of {_title(subject, free)}",
        {"colorscale": style.SEQUENTIAL},
    )
    if minus is not None:
        z, name = z - minus.predict(sheet.rows).reshape(z.shape), in_unit("difference", subject.target)
        title, colours = f"{subject.name} minus {minus.name}", {"colorscale": style.DIVERGING, "zmid": 0}  # type: ignore[dict-item]
    bar = {"title": {"text": wrapped(name, 40), "side": "right"}, "thickness": 12, "outlinewidth": 0, "nticks": 7}
    hover = f"{plain(label(across))}: %{{x}}<br>{plain(label(along))}: %{{y}}<br>{plain(name)}: %{{z:.5~g}}"
    position = {"type": "contour", "x": sheet.x, "y": sheet.y}
    lines = {"ncontours": 14, "line": {"width": 0.5, "color": "rgba(255,255,255,0.5)"}}
    colouring = {**colours, "colorbar": {**bar, "exponentformat": "e", "minexponent": 5}}
    traces = [{**position, **lines, **colouring, "z": z, "hovertemplate": f"{hover}<extra></extra>"}]
    if (sheet.score > 1).any():
        veil = {"fillcolor": "rgba(228,231,235,0.72)", "line": {"width": 1, "color": style.GREY}, "hoverinfo": "skip"}
        limit = {"contours": {"type": "constraint", "operation": "<=", "value": 1}, "showlegend": True}
        traces.append(
            {**position, **veil, **limit, "z": np.minimum(sheet.score, 3), "name": "outside the training data"}
        )
    marker = {"color": "white", "size": 10, "line": {"color": style.INK, "width": 2}}
    traces.append(style.dots(point[[free[0]]], point[[free[1]]], "operating point", marker, cliponaxis=False))
    layout = {
        "xaxis": style.axis(across, range=[sheet.x[0], sheet.x[-1]]),
        "yaxis": style.axis(along, range=[sheet.y[0], sheet.y[-1]]),
        "height": _HEIGHT,
        "showlegend": True,
    }
    kind = "map" if minus is None else "difference"
    return Chart(kind, title, fixed_text(subject, point, free), traces, layout, wide=False)


def _sheet(subject: Subject, point: Array, free: Sequence[int]) -> _Sheet:
    x, y = (steps(subject.inputs[column], _STEPS) for column in free)
    X, shape = grid(subject.inputs, point, dict(zip(free, (x, y), strict=True))), (len(y), len(x))
    return _Sheet(x, y, X, subject.predict(X).reshape(shape), trust.extrapolation(subject.model, X).reshape(shape))


def _mesh(sheet: _Sheet, subject: Subject, index: int) -> Spec:
    nodes = np.stack([*np.meshgrid(sheet.x, sheet.y), subject.predict(sheet.rows).reshape(sheet.z.shape)])
    strands = [part[:, :: -(-part.shape[1] // 11)] for part in (nodes, nodes.transpose(0, 2, 1))]
    broken = [np.pad(part, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan).reshape(3, -1) for part in strands]
    position = dict(zip("xyz", np.hstack(broken), strict=True))
    look = {"line": {"color": style.colour(index), "width": 2}, "hoverinfo": "skip", "showlegend": True}
    return {"type": "scatter3d", "mode": "lines", **position, **look, "name": plain(subject.name)}


def _as_triangles(trace: Spec) -> Spec:
    """Plotly resamples a surface to nine times the cells, and takes that much longer to draw it."""
    z, width = trace["z"].ravel(), len(trace["x"])
    corner = np.arange(len(z)).reshape(-1, width)[:-1, :-1].ravel()
    corner = corner[~np.isnan(z[corner] + z[corner + 1] + z[corner + width] + z[corner + width + 1])]
    faces = np.hstack([[corner, corner + 1, corner + width], [corner + 1, corner + width + 1, corner + width]])
    x, y = (values.ravel() for values in np.meshgrid(trace["x"], trace["y"]))
    z = np.nan_to_num(z, nan=np.nanmean(z))
    kept = {key: value for key, value in trace.items() if key != "contours"}
    return {**kept, **dict(zip("xyzijk", [x, y, z, *faces], strict=True)), "type": "mesh3d", "intensity": z}


def _title(subject: Subject, free: Sequence[int]) -> str:
    return f"{name_of(subject.target)} over {' and '.join(name_of(subject.inputs[column]) for column in free)}"
