"""Where the regimes lie: over one or two inputs, and as ellipsoids in three."""

from collections.abc import Sequence

import numpy as np

from lmnet.analysis.regimes import regimes_of
from lmnet.errors import UnsuitableError
from lmnet.network.arrays import Array, Indices
from lmnet.views import style
from lmnet.views.chart import Chart
from lmnet.views.static import meshes
from lmnet.views.static.grids import fixed_text, grid, steps
from lmnet.views.style import Spec
from lmnet.views.subject import Subject
from lmnet.views.text import brief, counted

_PIXELS = 121
_MOST_ELLIPSOIDS = 60
_HOVER = "regime %{customdata}<extra></extra>"


def scheduling(subject: Subject) -> Array:
    """How far apart the regimes of a single network lie in each input. Zero if the partition does not see it."""
    member, regimes = subject.network.members[0], regimes_of(subject.output, subject.inputs)
    features, mixing = member.partition.schedule, member.input_map.mixing
    scaled = features if mixing is None else np.flatnonzero(mixing[features].any(axis=0))
    seen = np.isin(np.arange(len(subject.inputs)), member.input_map.sources[scaled])
    centres = regimes.centres / [one.high - one.low or 1.0 for one in subject.inputs]
    return seen * (regimes.shares @ (centres - regimes.shares @ centres) ** 2 + 1e-9 * subject.output.importances)


def partition(subject: Subject, point: Array, free: Sequence[int], chosen: int | None = None) -> Chart:
    count = subject.network.n_local_models
    traces, layout, shown, legend = (_curves if len(free) == 1 else _areas)(subject, point, free, chosen)
    share = f"The {counted(count, 'regime')} of {subject.called}" + f", of which {shown} show here" * (shown < count)
    title = f"Regimes over {' and '.join(brief(subject.inputs[column]) for column in free)}"
    return Chart(
        "partition", title, f"{share}. {legend}", traces, layout, len(free) == 1, fixed_text(subject, point, free)
    )


def ellipsoids(subject: Subject, free: Sequence[int]) -> Chart:
    if len(free) != 3:
        raise UnsuitableError("This figure needs three inputs that vary. For fewer, plot the partition.")
    regimes = regimes_of(subject.output, subject.inputs)
    largest = np.sort(np.argsort(-regimes.shares)[:_MOST_ELLIPSOIDS])
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, 17), np.linspace(0, np.pi, 11))
    sphere = np.stack([np.cos(turn) * np.sin(tilt), np.sin(turn) * np.sin(tilt), np.cos(tilt)]).reshape(3, -1)
    faces = meshes.grid_faces(*turn.shape)[::-1]
    centres, spreads = regimes.centres[largest][:, free], regimes.spreads[largest][:, free]
    nodes = np.hstack(
        [centre[:, None] + spread[:, None] * sphere for centre, spread in zip(centres, spreads, strict=True)]
    )
    every_face = np.hstack([faces + index * sphere.shape[1] for index in range(len(largest))])
    slots = len(style.REGIME_COLOURS)
    mesh = meshes.trace(nodes, every_face, opacity=0.4, lighting={"ambient": 0.8, "diffuse": 0.5})
    mesh |= {"intensity": np.repeat(largest % slots, sphere.shape[1]), "cmin": 0, "cmax": slots - 1, "showscale": False}
    mesh |= {"colorscale": [[slot / (slots - 1), shade] for slot, shade in enumerate(style.REGIME_COLOURS)]}
    mesh |= {"customdata": np.repeat(largest, sphere.shape[1]), "hovertemplate": _HOVER}
    numbers = {"type": "scatter3d", "mode": "text", **dict(zip("xyz", centres.T, strict=True))}
    numbers |= {"text": [str(regime) for regime in largest], "textposition": "top center", "hoverinfo": "skip"}
    numbers["z"] = centres[:, 2] + spreads[:, 2]  # Within an ellipsoid, its number would be lost.
    variables = [subject.inputs[column] for column in free]
    axes = [style.scene_axis(one, range=style.padded(one.low, one.high)) for one in variables]
    caption = "Each ellipsoid reaches one standard deviation of its regime's data from their centre."
    caption += f" These are the {len(largest)} largest of {len(regimes.shares)}." * (len(largest) < len(regimes.shares))
    layout = {**style.scene(*axes), "height": 470, "showlegend": False}
    return Chart("regimes", "Regimes in three inputs", caption, [mesh, numbers], layout, wide=False)


def _curves(
    subject: Subject, point: Array, free: Sequence[int], chosen: int | None
) -> tuple[list[Spec], Spec, int, str]:
    variable = subject.inputs[free[0]]
    x = steps(variable, 301)
    validity = subject.network.validity(grid(subject.inputs, point, {free[0]: x}))
    present = np.flatnonzero(validity.max(axis=0) > 0.01)
    traces = []
    for regime in present.tolist():
        shade, marked = style.regime_colour(regime), regime == chosen
        fill = {"fill": "tozeroy", "fillcolor": style.faint(shade, 0.5 if marked else 0.15)}
        outline = {"color": style.INK if marked else shade, "width": 2}
        hover = {"customdata": np.full(len(x), regime), "hovertemplate": _HOVER}
        traces.append(style.line(x, validity[:, regime], f"regime {regime}", outline, **fill, **hover))
    peaks = x[validity[:, present].argmax(axis=0)]
    middles = np.clip(peaks, *np.quantile(x, [0.015, 0.985]))
    traces.append(_numbers(middles, validity[:, present].max(axis=0) + 0.06, present, chosen))
    layout = {"xaxis": style.axis(variable, range=[x[0], x[-1]]), "yaxis": style.titled("validity", range=[0, 1.13])}
    legend = "A validity is the weight of that regime's local model."
    return traces, {**layout, "height": 300, "showlegend": False}, len(present), legend


def _areas(
    subject: Subject, point: Array, free: Sequence[int], chosen: int | None
) -> tuple[list[Spec], Spec, int, str]:
    across, along = (subject.inputs[column] for column in free)
    x, y = (np.linspace(steps(one, 2)[0], steps(one, 2)[-1], _PIXELS) for one in (across, along))
    validity = subject.network.validity(grid(subject.inputs, point, dict(zip(free, (x, y), strict=True))))
    leader, top = validity.argmax(axis=1), validity.max(axis=1)
    validity[np.arange(len(leader)), leader] = 0
    lead = np.clip((top - validity.max(axis=1)) / np.maximum(top, 1e-300), 0, 1)
    # One colour scale holds a ramp from white for each colour, so a pixel's value picks both hue and strength.
    slots = len(style.REGIME_COLOURS)
    ramps = [
        [(slot + end) / slots, shade if end else "#ffffff"]
        for slot, shade in enumerate(style.faint(one, 0.7) for one in style.REGIME_COLOURS)
        for end in (0, 1)
    ]
    pixels = (
        (100 * (leader % slots) + 1 + 98 * np.minimum(lead / 0.7, 1) ** 0.7).astype(np.int16).reshape(_PIXELS, _PIXELS)
    )
    picture = {"type": "heatmap", "x": x, "y": y, "z": pixels, "zmin": 0, "zmax": 100 * slots, "colorscale": ramps}
    picture |= {
        "showscale": False,
        "zsmooth": "fast",
        "customdata": leader.astype(np.int16).reshape(pixels.shape),
        "hovertemplate": _HOVER,
    }
    traces = [picture]
    if chosen is not None and (leader == chosen).any():
        edge = {"contours": {"coloring": "none", "start": 0, "end": 0, "size": 1}, "hoverinfo": "skip"}
        margin = np.where(leader == chosen, lead, validity[:, chosen] / np.maximum(top, 1e-300) - 1).reshape(
            pixels.shape
        )
        outline = {"line": {"color": style.INK, "width": 2.5}, "showlegend": False}
        traces.append({"type": "contour", "x": x[::2], "y": y[::2], "z": margin[::2, ::2], **edge, **outline})
    if subject.rows is not None and len(subject.ranked()) <= 2:
        X = subject.data.X[subject.few]
        marker = {"color": style.faint(style.INK, 0.35), "size": 3}
        traces.append(style.dots(X[:, free[0]], X[:, free[1]], "data", marker, hoverinfo="skip", showlegend=True))
    present, spots = _hearts(leader, lead)
    traces.append(_numbers(x[spots % _PIXELS], y[spots // _PIXELS], present, chosen))
    axes = {"xaxis": style.axis(across, range=[x[0], x[-1]]), "yaxis": style.axis(along, range=[y[0], y[-1]])}
    return traces, {**axes, "height": 470}, len(set(leader.tolist())), "Colours fade where local models blend."


def _hearts(leader: Indices, lead: Array) -> tuple[Indices, Indices]:
    """The regimes with room for a number, and for each its own pixel that is nearest to its middle."""
    present = np.flatnonzero(np.bincount(leader) >= len(leader) / 500)
    places = np.column_stack(np.divmod(np.arange(len(leader)), _PIXELS))
    spots = []
    for regime in present:
        own = np.flatnonzero(leader == regime)
        middle = np.clip(np.average(places[own], axis=0, weights=lead[own] + 1e-9), 4, _PIXELS - 5)
        spots.append(own[np.sum((places[own] - middle) ** 2, axis=1).argmin()])
    return present, np.array(spots, dtype=int)


def _numbers(x: Array, y: Array, regimes: Indices, chosen: int | None) -> Spec:
    texts = [f"<b>{regime}</b>" if regime == chosen else str(regime) for regime in regimes]
    marker = {"color": "rgba(255,255,255,0.85)", "size": 20}
    more = {"mode": "markers+text", "text": texts, "customdata": regimes, "hovertemplate": _HOVER}
    return {**style.dots(x, y, "regime", marker, showlegend=False, cliponaxis=False), **more}
