"""How each method's error fell as it grew, and how the methods compare."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lmnet.network.arrays import Array
from lmnet.views import style
from lmnet.views.chart import Chart, Panel, panels
from lmnet.views.style import Spec
from lmnet.views.subject import Subject
from lmnet.views.text import counted, in_unit, plain, wrapped

_SPELLINGS = {"aicc": "AICc", "bic": "BIC", "aic": "AIC", "gcv": "GCV", "evidence": "− log evidence"}


def sizes(subjects: Sequence[Subject]) -> Chart:
    """Sizes are effective parameters, as these put polynomials and every kind of local model on one scale."""
    target = subjects[0].target
    training, validation = in_unit("training error", target), in_unit("validation error", target)
    groups: dict[str, list[Spec]] = {training: [], validation: []}
    for index, subject in enumerate(subjects):
        growth, scale = subject.output.growths[0], float(subject.network.scale[0])
        stages = growth.stages
        series = {
            training: [scale * stage.training_error for stage in stages],
            validation: [scale * (stage.validation_error or np.nan) for stage in stages],
            _SPELLINGS.get(growth.criterion_name.lower(), growth.criterion_name): [stage.criterion for stage in stages],
        }
        x = np.array([stage.effective_parameters for stage in stages])
        name = subject.name + " (first member)" * (len(subject.network.members) > 1)
        hover = {"text": [counted(stage.member.n_local_models, "local model") for stage in stages]}
        for heading, values in series.items():
            y = np.where(np.isfinite(values), values, np.nan)
            if not np.isnan(y).all():
                ring = {"size": 11, "color": style.colour(index), "symbol": style.symbol(index)}
                ring["line"] = {"color": "white", "width": 1.5}
                marker = {**ring, "size": np.where(np.arange(len(x)) == growth.chosen, 12, 0), "opacity": 1}
                curve = style.line(x, y, name, style.stroke(index, 1.7), marker=marker, **hover)
                groups.setdefault(heading, []).append({**curve, "mode": "lines+markers"})
    x_axis = style.titled("effective parameters", **style.logarithmic([trace["x"] for trace in groups[training]]))
    parts = []
    for heading, traces in groups.items():
        if traces:
            scaled = style.logarithmic([one["y"] for one in traces]) if heading in (training, validation) else {}
            parts.append(Panel(traces, x_axis, style.titled(heading, **scaled)))
    caption = "Each line is one method as it grew, and its mark is the size chosen. Lower is better."
    caption += " Criteria are those of the scaled output, so only their differences count." * (len(groups) > 2)
    if any(len(one.output.growths[0].discounted) for one in subjects):
        caption += " Rows that a method took for faulty do not count in its training error."
    traces, layout = panels(parts, height=280, columns=2 if len(parts) == 4 else 3)
    return Chart("sizes", "Error and criterion against size", caption, traces, layout)


def comparison(table: pd.DataFrame, columns: Mapping[str, str], unit: str, best: str) -> Chart:
    """`columns` gives the legend's name for each column of errors. The last one that all have sets the order."""
    complete = [column for column in columns if table[column].notna().all()] or list(columns)
    table = table.sort_values(complete[-1], kind="stable")
    rows = np.arange(len(table))
    traces = []
    for index, (column, name) in enumerate(columns.items()):
        marker = {"size": 10, "color": style.colour(index), "symbol": style.symbol(index)}
        hover = {"hovertemplate": f"{plain(name)}: %{{x}}<extra></extra>"}
        traces.append(style.dots(table[column].to_numpy(float), rows, name, marker, **hover))
    names = [f"<b>{wrapped(name, 26)}</b>" if name == best else wrapped(name, 26) for name in table.index]
    layout = {
        "xaxis": style.titled(unit, **style.logarithmic([trace["x"] for trace in traces])),
        "yaxis": {"tickvals": rows, "ticktext": names, "range": [len(rows) - 0.5, -0.5]},
        "height": max(110 + 32 * len(rows), 200),
        "showlegend": True,
    }
    caption = "Further left is better. The recommended model is in bold."
    return Chart("comparison", "The methods' errors", caption, traces, layout, wide=False)


def folds(errors: Mapping[str, Array], unit: str, caption: str, best: str | None = None) -> Chart:
    """For each series, the error in each fold. NaN where a fold was not tried."""
    traces = []
    for index, (name, values) in enumerate(errors.items()):
        look = {"mode": "lines+markers", "marker": {"size": 7, "symbol": style.symbol(index)}}
        curve = style.line(np.arange(1, len(values) + 1), values, name, style.stroke(index, 3 if name == best else 1.3))
        traces.append({**curve, **look})
    layout = {
        "xaxis": style.titled("fold", dtick=1 if max(map(len, errors.values())) <= 20 else None),
        "yaxis": {"title": {"text": plain(unit)}, "rangemode": "tozero"},
        "height": 400,
        "showlegend": True,
    }
    return Chart("folds", "Errors by fold", caption, traces, layout, wide=False)
