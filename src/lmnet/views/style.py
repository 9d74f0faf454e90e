"""The look of every figure. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

import numpy as np

from lmnet.network import Variable
from lmnet.views.text import in_scene, label, plain, short_label, shortened, wrapped

Spec = dict[str, Any]  # A Plotly trace, axis or layout. Plain dictionaries are many times quicker than its classes.

BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
)
INK, GREY, PALE = "#1f2933", "#7b8794", "#e4e7eb"
_SERIES = (BLUE, RED, GREEN, ORANGE, PINK, SKY, INK)
_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")
REGIME_COLOURS = (SKY, ORANGE, GREEN, PINK, BLUE, YELLOW, RED)
SEQUENTIAL = "Viridis"
DIVERGING = [[0, "#4393c3"], [0.5, "#ffffff"], [1, "#e08214"]]
OUTSIDE = "rgba(123,135,148,0.18)"
FONT = 'Inter, "Segoe UI", system-ui, Helvetica, Arial, sans-serif'

_AXIS = {
    "gridcolor": "#eef0f3",
    "linecolor": "#c5ccd3",
    "showline": True,
    "zeroline": False,
    "ticks": "outside",
    "ticklen": 4,
    "tickcolor": "#c5ccd3",
    "automargin": True,
    "exponentformat": "e",
    "minexponent": 5,
    "separatethousands": False,
    "hoverformat": ".5~g",
    "title": {"standoff": 8, "font": {"size": 12}},
}
_SCENE_AXIS = {
    "gridcolor": "#d5dae0",
    "backgroundcolor": "#f7f8fa",
    "showbackground": True,
    "zeroline": False,
    "nticks": 6,
    "exponentformat": "e",
    "minexponent": 5,
    "showspikes": False,
    "tickfont": {"size": 11},
    "title": {"font": {"size": 12}},
}
TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": INK},
        "colorway": list(_SERIES),
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 56, "r": 16, "t": 12, "b": 44},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "x": 0},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"family": FONT, "color": INK}, "namelength": -1},
        # That button would upload the user's data.
        "modebar": {"remove": ["sendChartToCloud", "lasso2d"]},
    }
}


def colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


def stroke(index: int, width: float = 2) -> Spec:
    """The line of one of several series. They differ in their dashes too, so that they survive a grey print."""
    return {"color": colour(index), "dash": _DASHES[index % len(_DASHES)], "width": width}


def symbol(index: int) -> str:
    return _SYMBOLS[index % len(_SYMBOLS)]


def regime_colour(regime: int) -> str:
    return REGIME_COLOURS[regime % len(REGIME_COLOURS)]


def faint(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def titled(text: str, **more: Any) -> Spec:
    return {"title": {"text": wrapped(text)}, **more}


def axis(variable: Variable, **more: Any) -> Spec:
    """An axis with the variable's name and unit, and a category's levels as its ticks."""
    return titled(label(variable), **_level_ticks(variable, lambda text: plain(shortened(text, 14))), **more)


def narrow_title(variable: Variable) -> Spec:
    """For an axis of a small panel."""
    return {"title": {"text": wrapped(short_label(variable, 36), 20)}}


def logarithmic(series: list[Any]) -> Spec:
    """A logarithmic axis with ticks that read as numbers, if the values are positive and far enough apart."""
    values = np.concatenate(series) if series else np.zeros(0)
    values = values[np.isfinite(values)]
    if not len(values) or values.min() <= 0 or values.max() < 6 * values.min():
        return {}
    low, high = np.log10([values.min(), values.max()])
    powers = 10.0 ** np.arange(np.floor(low), np.ceil(high) + 1, max((high - low) // 6, 1))
    ticks = np.outer(powers, [1, 2, 5] if high - low < 2.5 else [1]).ravel()
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


def scene_axis(variable: Variable, **more: Any) -> Spec:
    ticks = _level_ticks(variable, lambda text: in_scene(text, 14))
    return {"title": {"text": in_scene(short_label(variable, 24))}, **ticks, **more}


def scene(x: Spec, y: Spec, z: Spec) -> Spec:
    camera = {"eye": {"x": -1.2, "y": -1.62, "z": 0.92}, "center": {"x": -0.03, "y": 0.02, "z": -0.17}}
    shape = {"x": 1, "y": 1, "z": 0.75}
    layout = {"xaxis": x, "yaxis": y, "zaxis": z, "camera": camera, "aspectmode": "manual", "aspectratio": shape}
    return {"scene": layout, "margin": {"l": 0, "r": 0, "t": 0, "b": 0}}


def line(x: Any, y: Any, name: str, style: Spec, **more: Any) -> Spec:
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": plain(name), "line": style, **more}


def dots(x: Any, y: Any, name: str, marker: Spec, **more: Any) -> Spec:
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": plain(name), "marker": marker, **more}


def cloud(count: int, shade: str = INK) -> Spec:
    """Markers that get smaller and fainter the more there are."""
    size, opacity = (6, 0.7) if count <= 150 else (4.5, 0.5) if count <= 1000 else (3.5, 0.4)
    return {"color": faint(shade, opacity), "size": size}


def band(x: Any, lower: Any, upper: Any, name: str, fill: str) -> Spec:
    outline = np.concatenate([x, x[::-1]]), np.concatenate([upper, lower[::-1]])
    return line(*outline, name, {"width": 0}, fill="toself", fillcolor=fill, hoverinfo="skip")


def padded(low: float, high: float, share: float = 0.04) -> list[float]:
    room = share * (high - low) or 0.05 * abs(low) or 1.0
    return [float(low - room), float(high + room)]


def _level_ticks(variable: Variable, shown: Any) -> Spec:
    codes = list(range(0, len(variable.levels), -(-len(variable.levels) // 12) or 1))
    return {"tickvals": codes, "ticktext": [shown(variable.levels[code]) for code in codes]} if codes else {}
