"""How well the data determines the coefficients."""

import numpy as np

from lmnet.analysis.conditioning import condition_numbers
from lmnet.views import style
from lmnet.views.chart import Chart, Panel, panels
from lmnet.views.subject import Subject
from lmnet.views.text import number

_MOST = 1e16  # Beyond this, a ratio is rounding.


def singular_values(subject: Subject) -> Chart:
    local, joint, values = condition_numbers(subject.network, subject.data.X)
    caption = "Small singular values mark combinations of coefficients that the data hardly determines."
    parts = []
    if len(values):
        shares = np.maximum(values / (values[0] or 1), 1 / _MOST)
        curve = style.line(
            np.arange(1, len(shares) + 1), shares, "singular value", style.stroke(0), mode="lines+markers"
        )
        across = style.titled("rank, all regimes fitted at once", dtick=1 if len(shares) <= 12 else None)
        parts.append(Panel([curve], across, style.titled("share of the largest", **style.logarithmic([shares]))))
        caption += f" The condition number, the largest over the smallest, is {_ratio(joint)}."
    if len(local) > 1 or not parts:
        sizes = np.minimum(local, _MOST)
        marks = style.dots(np.arange(len(local)), sizes, "condition number", {"size": 8, "color": style.RED})
        across = style.titled("regime, fitted alone", dtick=-(-len(local) // 12))
        parts.append(Panel([marks], across, style.titled("condition number", **style.logarithmic([sizes]))))
        caption += f" For a regime alone it is at most {_ratio(local.max())}."
    traces, layout = panels(parts, height=200)
    return Chart("singular-values", "Singular values", caption, traces, {**layout, "showlegend": False})


def _ratio(value: float) -> str:
    return number(value, 3) if value < _MOST else "infinite"
