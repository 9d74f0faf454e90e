"""The splits that made the regimes, as a tree with the root on the left."""

from itertools import pairwise

import numpy as np

from lmnet.analysis.regimes import regimes_of
from lmnet.errors import UnsuitableError
from lmnet.network import GaussianPartition, Regimes, TreePartition
from lmnet.network.arrays import Array, Indices
from lmnet.network.partitions import tree_sides
from lmnet.views import style
from lmnet.views.chart import Chart
from lmnet.views.static.grids import grid, steps
from lmnet.views.style import Spec
from lmnet.views.subject import Subject
from lmnet.views.text import joined, name_of, plain, shortened, unit_of, value_text

_ROW_HEIGHT = 28


def tree(subject: Subject, chosen: int | None = None) -> Chart:
    splits, normals = _splits(subject)
    regimes, sides = regimes_of(subject.output, subject.inputs), tree_sides(splits)
    cuts = [_cut(subject, regimes, *pair) for pair in zip(sides, normals, strict=True)]
    order = [0]
    for gate, regime in enumerate(splits.tolist()):
        order.insert(order.index(regime) + cuts[gate][2], gate + 1)
    # Going back through the gates, each regime's entry stands for the whole branch that grew from it.
    places = {regime: (0.0, float(row)) for row, regime in enumerate(order)}
    edges, nodes = [], {}
    for gate, regime in reversed(list(enumerate(splits.tolist()))):
        (x0, y0), (x1, y1) = places[regime], places[gate + 1]
        places[regime] = nodes[gate] = x, _ = min(x0, x1) - 1, (y0 + y1) / 2
        edges += [(x0, y0), (x, y0), (x, y1), (x1, y1), (np.nan, np.nan)]
    at = np.array([nodes[gate] for gate in range(len(splits))])
    depth = -at[:, 0].min()
    marker = {"size": 21, "color": [style.faint(style.regime_colour(regime), 0.55) for regime in order]}
    marker["line"] = {"color": style.INK, "width": [2.5 * (regime == chosen) for regime in order]}
    leaves = {"mode": "markers+text", "text": [str(regime) for regime in order], "customdata": order}
    gates: Spec = {"mode": "markers+text", "text": [plain(cut[0]) for cut in cuts], "textposition": "middle right"}
    gates |= {"textfont": {"size": 11, "shadow": "0 0 2px white, 0 0 2px white, 0 0 3px white"}}
    gates |= {"hovertext": [plain(cut[1]) for cut in cuts], "hoverinfo": "text"}
    rows, corners = np.arange(len(order)), np.array(edges)
    traces = [
        style.line(corners[:, 0], corners[:, 1], "branches", {"color": "#c5ccd3", "width": 1.3}, hoverinfo="skip"),
        {**style.dots(at[:, 0], at[:, 1], "splits", {"size": 6, "color": style.GREY}), **gates},
        {
            **style.dots(0 * rows + 0.0, rows, "regimes", marker, hovertemplate="regime %{text}<extra></extra>"),
            **leaves,
        },
    ]
    shares = {"tickvals": rows, "ticktext": [f"{regimes.shares[regime]:.0%}" for regime in order], "side": "right"}
    bare = {"showgrid": False, "showline": False, "ticks": "", "fixedrange": True}
    layout = {
        "xaxis": {"visible": False, "range": [-1.03 * depth, 0.06 * depth], "fixedrange": True},
        "yaxis": {**shares, **bare, "range": [len(order) - 0.4, -0.6], "tickfont": {"color": style.GREY}},
        "margin": {"l": 8, "r": 44, "t": 8, "b": 8},
        "height": 30 + max(_ROW_HEIGHT * len(order), 240),
        "showlegend": False,
    }
    caption = (
        f"Each split of {subject.called} names its main inputs, and the upper branch has the lower values of the "
        "first. On the right is each regime's share of the training data."
    )
    return Chart("tree", "How the regimes were split", caption, traces, layout, wide=depth > 5)


def _splits(subject: Subject) -> tuple[Indices, Array]:
    """The regime that each split divided, and the direction of the split in the scheduling variables."""
    growth, partition = subject.output.growths[0], subject.network.members[0].partition
    if partition.n_regimes == 1:
        raise UnsuitableError("The model has one regime, so there is no tree.")
    if isinstance(partition, TreePartition):
        return partition.splits, partition.gates[:, 1:]
    # Basis functions form a tree if each stage of growth replaced one of them by two.
    history = [stage.member.partition for stage in growth.stages[: growth.chosen + 1]]
    centres = [one.centres for one in history if isinstance(one, GaussianPartition)]
    if [len(one) for one in centres] == list(range(1, partition.n_regimes + 1)):
        moved = [np.flatnonzero((new[:-1] != old).any(axis=1)) for old, new in pairwise(centres)]
        if all(len(one) == 1 for one in moved):
            splits = np.concatenate(moved)
            return splits, np.array([new[-1] - new[split] for new, split in zip(centres[1:], splits, strict=True)])
    raise UnsuitableError("This model's regimes did not come from splitting one into two, so there is no tree.")


def _cut(subject: Subject, regimes: Regimes, side: Array, normal: Array) -> tuple[str, str, bool]:
    """A split's label, its description, and whether its new side has the higher values of its main input."""
    member, inputs = subject.network.members[0], subject.inputs
    weights = np.abs(side) * regimes.shares + 1e-300
    centre = np.average(regimes.centres, axis=0, weights=weights)
    reach = np.average(regimes.spreads + np.abs(regimes.centres - centre), axis=0, weights=weights)
    coded = [bool(one.levels) for one in inputs]
    centre[coded] = regimes.centres[weights.argmax(), coded]
    # How far the split's own variable moves when each input crosses the branch, which takes warps into account.
    ends = np.vstack([centre - np.diag(reach), centre + np.diag(reach)])
    ends[:, coded] = np.clip(np.round(ends[:, coded]), 0, [one.high for one in inputs if one.levels])
    low, high = np.split(subject.network.features(ends)[:, member.partition.schedule] @ normal, 2)
    pulls = np.abs(high - low) / (np.abs(high - low).sum() or 1.0)
    ranked = np.argsort(-pulls)
    main, names = int(ranked[0]), [name_of(inputs[column]) for column in ranked]
    rises = bool(high[main] >= low[main])
    if pulls[main] < 0.9 or inputs[main].levels:
        shares = [f"{name} ({pull:.0%})" for name, pull in zip(names, pulls[ranked], strict=True) if pull >= 0.05]
        leading = names[: 1 + int(len(names) > 1 and pulls[ranked[1]] >= 0.15)]
        return ", ".join(shortened(name, 26 // len(leading)) for name in leading), f"By {joined(shares)}", rises
    x = steps(inputs[main], 513)
    validity = subject.network.validity(grid(inputs, centre, {main: x}))
    imbalance = np.abs(validity @ side) / np.maximum(validity @ np.abs(side), 1e-300)
    near = (np.abs(x - centre[main]) <= 2 * reach[main]) | (np.arange(len(x)) == np.abs(x - centre[main]).argmin())
    place = value_text(x[near][imbalance[near].argmin()], inputs[main], 3)
    return f"{shortened(names[0], 16)} < {place}", f"At {names[0]} ≈ {place} {unit_of(inputs[main])}", rises
