"""How far the model is from the data, and where."""

from collections.abc import Sequence

import numpy as np

from lmnet.estimators.coding import position_of
from lmnet.network.arrays import Array, Indices
from lmnet.views import style, thinning, trust
from lmnet.views.chart import Chart, Panel, Table, panels
from lmnet.views.style import Spec
from lmnet.views.subject import Column, Subject
from lmnet.views.text import amount, brief, counted, in_unit, number, short_label, value_text

MOST_DOTS = 3000
_MARKED = 5
_ROW = "row %{customdata}<br>"


def fit(subjects: Sequence[Subject], most: int = MOST_DOTS) -> Chart:
    """Measured against predicted, with a panel for each set of rows."""
    target = subjects[0].target
    values = [values for one in subjects for values in (one.data.y, one.predictions)]
    extent = style.padded(min(one.min() for one in values), max(one.max() for one in values))
    parts, drawn = [], 0
    for index, one in enumerate(subjects):
        shown = thinning.with_worst(one.residuals, most // len(subjects))
        name = f"{one.data.role or one.name}: error {amount(one.error, target)}"
        marker = style.cloud(len(shown), style.colour(index))
        hover = {
            "customdata": one.data.numbers[shown],
            "hovertemplate": f"{_ROW}%{{y}}, predicted %{{x}}<extra></extra>",
        }
        traces = [
            style.line(extent, extent, "ideal", {"color": style.GREY, "width": 1}, showlegend=False, hoverinfo="skip"),
            style.dots(one.predictions[shown], one.data.y[shown], name, marker, **hover),
        ]
        x = style.titled(in_unit(f"predicted, {one.data.role}" if one.data.role else "predicted", target), range=extent)
        parts.append(Panel(traces, x, style.titled(in_unit("measured", target), range=extent)))
        drawn += len(shown)
    caption = "A perfect model would put every row on the line. Errors are root mean squares."
    if any(one.held_out is not None for one in subjects):
        caption += " A held-out row is predicted by a model that was trained without it."
    caption += thinning.drawn_text(drawn, sum(len(one.data) for one in subjects))
    traces, layout = panels(parts, height=270 if len(parts) > 1 else 360)
    layout |= {"showlegend": True, "legend": {"itemsizing": "constant"}}
    return Chart("fit", f"Measured against predicted {brief(target)}", caption, traces, layout, wide=len(parts) > 1)


def residuals(
    subject: Subject, most: int = MOST_DOTS, stretch: Sequence[float] | None = None, against: Column = "row"
) -> Chart:
    """`against` is "row", "predicted" or an input."""
    errors, rows, target = subject.residuals, subject.data, subject.target
    place, across, words = _place(subject, against)
    shown = thinning.with_worst(errors, most // 2) if len(errors) > most else np.arange(len(errors))
    shown = np.union1d(shown, thinning.outline(errors, most // 2))
    shown = shown[np.argsort(place[shown], kind="stable")]
    x, size = place[shown], np.abs(errors).max()
    hover = {"customdata": rows.numbers[shown], "hovertemplate": f"{_ROW}residual %{{y}}<extra></extra>"}
    traces = [style.dots(x, errors[shown], "residual", style.cloud(len(shown)), **hover)]
    if (expected := trust.expected_errors(subject.model, rows.X[shown])) is not None:
        traces[:0] = _envelopes(x, *expected)
    worst = thinning.worst(errors, min(_MARKED, len(errors) // 10))
    ring = {"color": style.RED, "size": 8, "symbol": "diamond", "line": {"color": "white", "width": 1}}
    traces.append(
        style.dots(place[worst], errors[worst], "largest", ring, **hover | {"customdata": rows.numbers[worst]})
    )
    extent = style.padded(-size, size, 0.06)
    counts, edges = np.histogram(errors, int(np.clip(np.sqrt(len(errors)), 7, 40)) * 2 + 1, (extent[0], extent[1]))
    bars = {"type": "bar", "orientation": "h", "x": counts, "y": edges[1:] / 2 + edges[:-1] / 2, "xaxis": "x2"}
    traces.append(
        {**bars, "marker": {"color": style.GREY}, "showlegend": False, "hovertemplate": "%{x} rows<extra></extra>"}
    )
    reach = size if expected is None else max(size, min(expected[1].max(), 2 * size))
    layout: Spec = {
        "xaxis": {**across, "domain": [0, 0.84], "range": style.padded(x[0], x[-1], 0.01)},
        "xaxis2": style.titled("rows", domain=[0.87, 1], anchor="y", nticks=2, showticklabels=False, ticks=""),
        "yaxis": style.titled(in_unit("measured − predicted", target), zeroline=True, zerolinecolor=style.GREY),
        "bargap": 0.05,
        "height": 340,
        "showlegend": True,
    }
    layout["yaxis"]["range"] = style.padded(-reach, reach)
    if stretch is not None:
        box = {"type": "rect", "x0": stretch[0], "x1": stretch[1], "yref": "paper", "y0": 0, "y1": 1}
        layout["shapes"] = [{**box, "fillcolor": style.faint(style.RED, 0.12), "line": {"width": 0}, "layer": "below"}]
    caption = (
        f"Over {counted(len(rows), 'row')}, the error is {amount(subject.error, target)} (root mean square), and the "
        f"largest is {amount(size, target)}.{thinning.drawn_text(len(shown), len(rows))}"
    )
    if expected is not None and expected[1].max() > reach:
        caption += f" The predicted worst error goes off the scale, up to {amount(expected[1].max(), target)}."
    caption += f" Left out for missing values: {counted(rows.left_out, 'row')}." * bool(rows.left_out)
    title = f"Residuals{f' on the {rows.role} rows' * bool(rows.role)}, {words}"
    return Chart("residuals", title, caption, traces, layout)


def operating_space(subject: Subject, free: Sequence[int], stretch: Sequence[float] | None) -> Chart:
    """Where the rows of a stretch lie among all rows. With one input, the target is the second axis."""
    rows = subject.data
    columns = [*(rows.X[:, column] for column in free), rows.y][:2]
    variables = [*(subject.inputs[column] for column in free), subject.target][:2]

    def drawn(which: Indices, name: str, marker: Spec) -> Spec:
        hover = {"customdata": rows.numbers[which], "hovertemplate": f"{_ROW}%{{x}}, %{{y}}<extra></extra>"}
        return style.dots(columns[0][which], columns[1][which], name, marker, **hover)

    some = thinning.sample(len(rows), MOST_DOTS // 2)
    if stretch is None:
        chosen, name = thinning.worst(subject.residuals, min(20, -(-len(rows) // 10))), "largest residuals"
        caption = f"Marked are the {counted(len(chosen), 'row')} with the largest residuals."
    else:
        within = np.flatnonzero((rows.numbers >= stretch[0]) & (rows.numbers <= stretch[1]))
        chosen, name = within[thinning.with_worst(subject.residuals[within], MOST_DOTS // 2)], "selected"
        caption = "The selection holds no row."
        if len(within):
            error = amount(np.sqrt(np.mean(subject.residuals[within] ** 2)), subject.target)
            first, last = rows.numbers[within[[0, -1]]]
            caption = f"Rows {first:,} to {last:,} are marked. Their error is {error}."
            caption += thinning.drawn_text(len(chosen), len(within))
    marked = {"color": style.RED, "size": 7, "symbol": "diamond", "line": {"color": "white", "width": 0.5}}
    traces = [drawn(some, "all rows", style.cloud(len(some), style.GREY)), drawn(chosen, name, marked)]
    layout = {"xaxis": style.axis(variables[0]), "yaxis": style.axis(variables[1]), "height": 470}
    return Chart("operating-space", "Where they lie in the operating space", caption, traces, layout, wide=False)


def worst_rows(subject: Subject, count: int = _MARKED) -> Table:
    rows, target, columns = subject.data, subject.target, sorted(subject.ranked()[:5])
    lines = [
        [
            f"{rows.numbers[row]:,}",
            value_text(rows.y[row], target),
            value_text(subject.predictions[row], target),
            number(subject.residuals[row], 3),
            *(value_text(rows.X[row, column], subject.inputs[column]) for column in columns),
        ]
        for row in thinning.worst(subject.residuals, count)
    ]
    headings = ["data row", *(in_unit(word, target) for word in ("measured", "predicted", "residual"))]
    headings += [short_label(subject.inputs[column], 32) for column in columns]
    title = f"The {rows.role} rows that the model misses most".replace("  ", " ")
    caption = "Rows are counted from 1, below the header."
    return Table("worst", title, caption, headings, lines, text_columns=0)


def _place(subject: Subject, against: Column) -> tuple[Array, Spec, str]:
    if against == "row":
        return subject.data.numbers.astype(float), style.titled("data row"), "in their order"
    if against == "predicted":
        return subject.predictions, style.titled(in_unit("predicted", subject.target)), "against the prediction"
    column = position_of(against, subject.inputs, "against")
    variable = subject.inputs[column]
    return subject.data.X[:, column], style.axis(variable), f"against {brief(variable)}"


def _envelopes(x: Array, mean: Array, worst: Array) -> list[Spec]:
    """Bands around zero. In shuffled rows they would be a blur, so a stretch of rows shows its mean and its worst."""
    restless = np.abs(np.diff(worst)).sum() > 12 * np.ptp(worst)
    firsts = np.unique(np.linspace(0, len(x), 20 if restless else 100, endpoint=False).astype(int))
    lengths = np.diff(firsts, append=len(x))
    at = np.repeat(np.concatenate([x[:1], x[firsts[1:]] / 2 + x[firsts[1:] - 1] / 2, x[-1:]]), 2)[1:-1]
    mean, worst = np.repeat([np.add.reduceat(mean, firsts) / lengths, np.maximum.reduceat(worst, firsts)], 2, axis=1)
    limits = np.concatenate([at, at[-1:], at]), np.concatenate([worst, [np.nan], -worst])
    return [
        style.line(
            limits[0], limits[1], "predicted worst error", {"color": style.ORANGE, "width": 1.2}, hoverinfo="skip"
        ),
        style.band(at, -mean, mean, "predicted mean error", style.faint(style.BLUE, 0.25)),
    ]
