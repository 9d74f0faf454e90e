"""How well the data determines the coefficients."""

import numpy as np

from lmnet.analysis.conditioning import condition_numbers
from lmnet.views import style
from lmnet.views.chart import Chart, Panel, panels
from lmnet.views.subject import Subject
from lmnet.views.text import counted, number

_MOST = 1e13  # Beyond this, a ratio is rounding.


def singular_values(subject: Subject) -> Chart:
    local, _, values = condition_numbers(subject.network, subject.data.X)
    caption = "Small singular values mark combinations of coefficients that the data hardly determines."
    parts = []
    if len(values):
        shares = values[values > values[0] / _MOST] / values[0]
        ranks = np.arange(1, len(shares) + 1)
        curve = style.line(ranks, shares, "singular value", style.stroke(0), mode="lines+markers")
        across = style.titled("rank, all regimes fitted at once", dtick=1 if len(shares) <= 12 else None)
        parts.append(Panel([curve], across, style.titled("share of the largest", **style.logarithmic([shares]))))
        if zeros := len(values) - len(shares):
            caption += f" Left out for being zero: {zeros:,}, from redundant terms such as all levels of a category."
        caption += f" The condition number, the largest over the smallest, is {number(1 / shares[-1], 3)}."
    regimes = np.flatnonzero(local < _MOST)
    if not parts or (len(local) > 1 and len(regimes)):
        marks = style.dots(regimes, local[regimes], "condition number", {"size": 8, "color": style.RED})
        across = style.titled("regime, fitted alone", dtick=-(-len(local) // 12))
        scale = style.logarithmic([local[regimes]]) or {"rangemode": "tozero"}
        parts.append(Panel([marks], across, style.titled("condition number", **scale)))
        if len(regimes) < len(local):
            caption += f" For {counted(len(local) - len(regimes), 'regime')} alone it is infinite."
        else:
            caption += f" For a regime alone it is at most {number(local.max(), 3)}."
    traces, layout = panels(parts, height=200)
    return Chart("singular-values", "Singular values", caption, traces, {**layout, "showlegend": False})
