"""What the local models are made of: coefficients, one local model in full, and the inputs' relevance."""

from dataclasses import replace

import numpy as np

from lmnet.analysis.local_models import in_user_units, local_model_table, term_name
from lmnet.analysis.regimes import regimes_of
from lmnet.views import style
from lmnet.views.chart import Chart, Table
from lmnet.views.subject import Subject
from lmnet.views.text import brief, counted, label, name_of, number, plain, shortened, value_text, wrapped

_MOST_TERMS, _MOST_BARS = 40, 25
_ROOM_FOR_NUMBERS = 14


def coefficients(subject: Subject) -> Chart:
    table = local_model_table(subject.model)
    values = table["coefficient"].to_numpy().T
    terms = in_user_units(
        subject.network.members[0], subject.inputs, regimes_of(subject.output, subject.inputs).centres
    )
    named = [[replace(one, name=name_of(one, width)) for one in subject.inputs] for width in (44, 20)]
    names = [term_name(term, named[len(term) > 1]).replace(" * ", " × ") for term in terms]
    spans = [1.0 if one.levels else one.high - one.low for one in subject.inputs]
    reach = np.array([np.prod([spans[column] for column, _ in term]) if term else 0.0 for term in terms])
    effects = values * (reach if reach.any() else 1 + reach)[:, None]
    kept = np.sort(np.argsort(-np.where(reach > 0, np.abs(effects).max(axis=1), np.inf))[:_MOST_TERMS])
    values, effects, count = values[kept], effects[kept], values.shape[1]
    limit = float(np.quantile(np.abs(effects[effects != 0]), 0.97)) if effects.any() else 1.0
    cells = {"type": "heatmap", "z": effects, "zmin": -limit, "zmax": limit, "colorscale": style.DIVERGING}
    cells |= {"showscale": False, "xgap": 1, "ygap": 1, "text": [[number(one, 3) for one in row] for row in values]}
    cells |= {"customdata": np.tile(np.arange(count), (len(kept), 1))}
    cells |= {"hovertemplate": "regime %{x}, %{y}: %{text}<extra></extra>"}
    if count <= _ROOM_FOR_NUMBERS:
        cells |= {"texttemplate": "%{text}", "textfont": {"color": style.INK}}
    bare = {"showgrid": False, "showline": False, "ticks": ""}
    ticks = {"tickvals": np.arange(len(kept)), "ticktext": [wrapped(names[term], 26) for term in kept]}
    layout = {
        "xaxis": style.titled("regime", **bare, dtick=-(-count // 25)),
        "yaxis": {**ticks, **bare, "ticklabelstandoff": 6, "autorange": "reversed"},
        "height": 70 + 32 * len(kept),
    }
    caption = (
        f"The local models of {subject.called}, in the units of the data. Orange raises {brief(subject.target)} and "
        "blue lowers it; the stronger the colour, the more the term does over its inputs' ranges."
    )
    caption += f" These are the {len(kept)} strongest of {len(names)} terms." * (len(kept) < len(names))
    caption += " Point at a cell for its value." * (count > _ROOM_FOR_NUMBERS)
    return Chart("coefficients", "Coefficients by regime", " ".join([caption, *table.attrs["notes"]]), [cells], layout)


def local_model(subject: Subject, regime: int) -> Table:
    table = local_model_table(subject.model)
    row = table.iloc[regime]
    errors = row.get("standard_error")
    terms = [
        [name, number(value, 5), *([] if errors is None else [number(errors.get(name, np.nan), 2)])]
        for name, value in row["coefficient"].items()
        if value
    ]
    headings = ["term", "coefficient", *([] if errors is None else ["standard error"])]
    caption = " ".join(
        [f"{brief(subject.target)} is the sum of these terms, in the units of the data.", *table.attrs["notes"]]
    )
    places = [
        [label(one), "", str(row["centre", one.name]), ""]
        if one.levels
        else [label(one), *(value_text(row[part, one.name], one) for part in ("low", "centre", "high"))]
        for one in subject.inputs
    ]
    share = f"It holds {row['share', '']:.1%} of the training data."
    where = Table("regime", "Where it holds", share, ["input", "from", "centre", "to"], places)
    return Table("local-model", f"The local model of regime {regime}", caption, headings, terms, False, below=where)


def relevance(subject: Subject) -> Chart:
    shares = subject.output.importances
    shown = np.argsort(-shares, kind="stable")[:_MOST_BARS]
    names = [name_of(subject.inputs[column]) for column in shown]
    texts = ["unused" if not share else "under 0.1%" if share < 1e-3 else f"{share:.1%}" for share in shares[shown]]
    bars = {"type": "bar", "orientation": "h", "x": shares[shown], "marker": {"color": style.BLUE}, "width": 0.62}
    bars |= {"text": texts, "textposition": "outside", "cliponaxis": False}
    bars |= {"hovertext": [plain(shortened(name, 120)) for name in names], "hoverinfo": "text"}
    ticks = {"tickvals": np.arange(len(shown)), "ticktext": [wrapped(name, 26) for name in names]}
    layout = {
        "xaxis": style.titled("share of the model's variation", tickformat=".0%", range=[0, 1.22 * shares.max() or 1]),
        "yaxis": {**ticks, "autorange": "reversed", "showgrid": False},
        "height": 70 + 32 * max(len(shown), 3),
    }
    caption = f"How much the predicted {brief(subject.target)} changes when one input alone changes."
    caption += f" These are the first {len(shown)} of {counted(len(shares), 'input')}." * (len(shown) < len(shares))
    return Chart("relevance", "Which inputs matter", caption, [bars], layout, wide=False)
