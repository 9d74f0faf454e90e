"""The model over two inputs, as a surface or as a map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmnet.network.arrays import Array
from lmnet.views import style, trust
from lmnet.views.chart import Chart
from lmnet.views.static import meshes
from lmnet.views.static.grids import fixed_text, grid, shifted_data, steady_range, steps
from lmnet.views.style import Spec
from lmnet.views.subject import Subject
from lmnet.views.text import brief, in_unit, label, plain, wrapped
from lmnet.views.thinning import drawn_text

_STEPS, _QUICK_STEPS = 41, 31
_QUICK_ROWS = 200
_HEIGHT = 470
_OUTSIDE, _VEIL = "outside the training data", "#d0d5db"
_LIFT = 0.004  # Of the grey cover over the surface, as a share of the height.
_LIGHT = {"ambient": 0.85, "diffuse": 0.35, "specular": 0.05, "roughness": 0.9}


class _Sheet(NamedTuple):
    x: Array
    y: Array
    rows: Array
    z: Array  # (y, x)
    score: Array  # Of extrapolation.

    @property
    def known_range(self) -> tuple[float, float]:
        """Colours are spent on the part within the data, where extrapolation cannot drown them."""
        inside = self.score <= 1
        values = self.z[inside] if inside.mean() > 0.1 else self.z
        low, high = style.padded(values.min(), values.max(), 0.001)
        return low, high


def surface(subjects: Sequence[Subject], point: Array, free: Sequence[int], steady: bool = False) -> Chart:
    """The first subject in colour, and any others as meshes. `steady` is for sliders: quick, and on a fixed scale."""
    main, sheet = subjects[0], _sheet(subjects[0], point, free, _QUICK_STEPS if steady else _STEPS)
    across, along = (main.inputs[column] for column in free)
    names = [plain(label(one)) for one in (across, along, main.target)]
    hover = "<br>".join(f"{name}: %{{{letter}:.5~g}}" for name, letter in zip(names, "xyz", strict=True))
    low, high = sheet.known_range
    extent = [float(sheet.z.min()), float(sheet.z.max())]
    extent = steady_range(main, *extent) if steady else extent
    look = {"showscale": False, "lighting": _LIGHT, "hovertemplate": f"{hover}<extra></extra>"}
    colours = {"colorscale": style.SEQUENTIAL, "cmin": low, "cmax": high, "name": plain(main.name)}
    nodes = np.stack([*np.meshgrid(sheet.x, sheet.y), sheet.z]).reshape(3, -1)
    faces = meshes.grid_faces(*sheet.z.shape)
    if steady:  # Plotly resamples a surface to nine times the cells, and takes that much longer to draw it.
        shape = meshes.trace(nodes, faces, intensity=nodes[2])
    else:
        plain_hover = {one: {"highlight": False} for one in "xyz"}
        shape = {"type": "surface", "x": sheet.x, "y": sheet.y, "z": sheet.z, "contours": plain_hover}
    traces = [{**shape, **look, **colours}]
    if (sheet.score > 1).any():
        nodes, faces = meshes.clipped(nodes, faces, sheet.score.ravel() - 1)
        nodes[2] += _LIFT * np.ptp(extent)
        veil = {"color": _VEIL, "lighting": _LIGHT, "hoverinfo": "skip", "showlegend": True}
        traces.append(meshes.trace(nodes, faces, name=_OUTSIDE, **veil))
    traces += [_mesh(sheet, other, index) for index, other in enumerate(subjects[1:], 1)]
    caption = ""
    if main.rows is not None:
        X, y, name = shifted_data(main, point, free)
        X, y = (X[:: -(-len(y) // _QUICK_ROWS)], y[:: -(-len(y) // _QUICK_ROWS)]) if steady else (X, y)
        # A diamond is two triangles, where a circle is dozens.
        marker = {"size": 2.2 if len(y) <= 200 else 1.5, "symbol": "diamond", "color": style.INK, "line": {"width": 0}}
        position = {"x": X[:, free[0]], "y": X[:, free[1]], "z": y, "hoverinfo": "skip", "showlegend": True}
        traces.append({"type": "scatter3d", "mode": "markers", **position, "marker": marker, "name": name})
        caption += drawn_text(len(y), len(main.rows), "")
    height: Spec = style.scene_axis(main.target)
    if steady:
        height["range"] = extent
    layout = {**style.scene(style.scene_axis(across), style.scene_axis(along), height), "height": _HEIGHT}
    return Chart("model", _title(main, free), caption.strip(), traces, layout, False, fixed_text(main, point, free))


def contour_map(subject: Subject, point: Array, free: Sequence[int], minus: Subject | None = None) -> Chart:
    """With `minus`, the difference between the two."""
    sheet = _sheet(subject, point, free)
    across, along = (subject.inputs[column] for column in free)
    z, name, title = sheet.z, label(subject.target), f"Map of {_title(subject, free)}"
    low, high = sheet.known_range
    colours: Spec = {"colorscale": style.SEQUENTIAL, "zmin": low, "zmax": high}
    if minus is not None:
        z, name = z - minus.predict(sheet.rows).reshape(z.shape), in_unit("difference", subject.target)
        size = max(map(abs, sheet._replace(z=z).known_range))
        title, colours = (
            f"{subject.name} minus {minus.name}",
            {"colorscale": style.DIVERGING, "zmin": -size, "zmax": size},
        )
    bar = {
        "title": {"text": wrapped(name, 40), "side": "right", "font": {"size": 12}},
        "thickness": 12,
        "outlinewidth": 0,
        "nticks": 7,
    }
    hover = f"{plain(label(across))}: %{{x}}<br>{plain(label(along))}: %{{y}}<br>{plain(name)}: %{{z:.5~g}}"
    position = {"type": "contour", "x": sheet.x, "y": sheet.y}
    lines = {"ncontours": 14, "line": {"width": 0.5, "color": "rgba(255,255,255,0.5)"}}
    colouring = {**colours, "colorbar": {**bar, "exponentformat": "e", "minexponent": 5}}
    traces = [{**position, **lines, **colouring, "z": z, "hovertemplate": f"{hover}<extra></extra>"}]
    if (sheet.score > 1).any():
        veil = {"fillcolor": "rgba(228,231,235,0.72)", "line": {"width": 1, "color": style.GREY}, "hoverinfo": "skip"}
        limit = {"contours": {"type": "constraint", "operation": "<=", "value": 1}, "showlegend": False}
        traces.append({**position, **veil, **limit, "z": np.minimum(sheet.score, 3), "name": "extrapolation"})
        traces.append(style.dots([None], [None], _OUTSIDE, {"color": _VEIL, "symbol": "square", "size": 13}))
    marker = {"color": "white", "size": 10, "line": {"color": style.INK, "width": 2}}
    traces.append(style.dots(point[[free[0]]], point[[free[1]]], "operating point", marker, cliponaxis=False))
    layout = {
        "xaxis": style.axis(across, range=[sheet.x[0], sheet.x[-1]]),
        "yaxis": style.axis(along, range=[sheet.y[0], sheet.y[-1]]),
        "height": _HEIGHT,
        "showlegend": True,
    }
    kind = "map" if minus is None else "difference"
    return Chart(kind, title, "", traces, layout, False, fixed_text(subject, point, free))


def _sheet(subject: Subject, point: Array, free: Sequence[int], count: int = _STEPS) -> _Sheet:
    x, y = (steps(subject.inputs[column], count) for column in free)
    X, shape = grid(subject.inputs, point, dict(zip(free, (x, y), strict=True))), (len(y), len(x))
    return _Sheet(x, y, X, subject.predict(X).reshape(shape), trust.extrapolation(subject.model, X).reshape(shape))


def _mesh(sheet: _Sheet, subject: Subject, index: int) -> Spec:
    nodes = np.stack([*np.meshgrid(sheet.x, sheet.y), subject.predict(sheet.rows).reshape(sheet.z.shape)])
    strands = [part[:, :: -(-part.shape[1] // 11)] for part in (nodes, nodes.transpose(0, 2, 1))]
    broken = [np.pad(part, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan).reshape(3, -1) for part in strands]
    position = dict(zip("xyz", np.hstack(broken), strict=True))
    look = {"line": {"color": style.colour(index), "width": 2}, "hoverinfo": "skip", "showlegend": True}
    return {"type": "scatter3d", "mode": "lines", **position, **look, "name": plain(subject.name)}


def _title(subject: Subject, free: Sequence[int]) -> str:
    return f"{brief(subject.target)} over {' and '.join(brief(subject.inputs[column]) for column in free)}"
