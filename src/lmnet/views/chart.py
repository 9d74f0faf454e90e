"""A figure or a table with its words, before it is put into a notebook or a page."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import plotly.graph_objects as go

from lmnet.views.style import GREY, TEMPLATE, Spec
from lmnet.views.text import plain

_PANEL_HEIGHT, _PANEL_GAP, _LEGEND_HEIGHT = 165, 70, 40


@dataclass(frozen=True)
class Chart:
    """`title` and `caption` are plain text. A page sets them as HTML, where they wrap with the window."""

    name: str
    title: str
    caption: str
    traces: list[Spec]
    layout: Spec
    wide: bool = True  # False if it may share a row with another.
    at: str = ""  # The operating point in words, which follow the caption where no sliders show it.

    def figure(self) -> go.Figure:
        lines = textwrap.wrap(f"{self.caption} {self.at}".strip(), 95)
        room = 44 + 16 * len(lines)
        subtitle = {"text": "<br>".join(map(plain, lines)), "font": {"size": 12, "color": GREY}}
        place = {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 20}}
        figure = go.Figure(self.traces, {"template": TEMPLATE, **self.layout})
        return figure.update_layout(
            title={"text": plain(self.title), "font": {"size": 16}, "subtitle": subtitle, **place},
            margin={"t": room + self.layout.get("margin", {}).get("t", 12)},
            height=self.layout["height"] + room,
        )

    def spec(self) -> Spec:
        """What charts.js draws."""
        return {"data": self.traces, "layout": {"template": TEMPLATE, **self.layout}}


@dataclass(frozen=True)
class Table:
    """Cells are plain text. The first `text_columns` are set to the left, and the others to the right."""

    name: str
    title: str
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    wide: bool = True
    text_columns: int = 1
    marked: Sequence[int] = field(default_factory=tuple)
    below: Table | None = None  # A second table on the same card.


Block = Chart | Table


class Panel(NamedTuple):
    traces: list[Spec]
    x: Spec
    y: Spec


def panels(
    parts: Sequence[Panel], height: int = _PANEL_HEIGHT, columns: int = 3, between: int = 85
) -> tuple[list[Spec], Spec]:
    """The traces and layout of a grid, which a page lays out again to suit its width. Each name is listed once."""
    traces: list[Spec] = []
    layout: Spec = {}
    listed: set[str] = set()
    for index, part in enumerate(parts):
        suffix = str(index + 1) if index else ""
        layout[f"xaxis{suffix}"], layout[f"yaxis{suffix}"] = part.x, part.y
        for trace in part.traces:
            name, shown = trace.get("name", ""), trace.get("showlegend", True)
            legend = {"showlegend": shown and name not in listed, "legendgroup": name}
            traces.append({**trace, **legend, "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"})
            listed |= {name} if shown else set()
    rows = -(-len(parts) // columns)
    most, columns = columns, -(-len(parts) // rows)
    gap = _PANEL_GAP / (height + _PANEL_GAP)
    grid = {"rows": rows, "columns": columns, "pattern": "independent", "xgap": between * columns / 950, "ygap": gap}
    meta = {"panels": len(parts), "row": height + _PANEL_GAP, "columns": most, "gap": between}
    return traces, {"grid": grid, "meta": meta, "height": rows * (height + _PANEL_GAP) + _LEGEND_HEIGHT, **layout}


def stacked(parts: Sequence[Panel], heights: Sequence[int]) -> tuple[list[Spec], Spec]:
    """Panels above each other, which share the last one's horizontal axis."""
    gap = 22
    traces, grid = panels(parts, columns=1)
    total = top = sum(heights) + gap * (len(parts) - 1)
    layout = {key: value for key, value in grid.items() if key not in ("grid", "meta") and "xaxis" not in key}
    for index, height in enumerate(heights):
        key = f"yaxis{index + 1 if index else ''}"
        layout[key] = {**layout[key], "domain": [(top - height) / total, top / total], "anchor": "x"}
        top -= height + gap
    layout["xaxis"] = {**parts[-1].x, "anchor": f"y{len(parts) if len(parts) > 1 else ''}"}
    return [{**trace, "xaxis": "x"} for trace in traces], {**layout, "height": total + 60 + _LEGEND_HEIGHT}
