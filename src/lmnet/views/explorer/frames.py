"""What the explorer shows for one setting of its controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from lmnet.dynamics import DynamicModel, Record
from lmnet.dynamics.equilibria import equilibrium
from lmnet.errors import DataError, LmnetError, UnsuitableError
from lmnet.network.arrays import Array
from lmnet.views import trust
from lmnet.views.chart import Block, Table
from lmnet.views.dynamic import records, responses, steady
from lmnet.views.dynamic.system import System
from lmnet.views.explorer.choices import Choices, rival_of, subject_of
from lmnet.views.explorer.library import Entry, Library
from lmnet.views.explorer.sliders import Slider, point_of, sliders_for
from lmnet.views.static import coefficients, errors, regimes, sections, sizes, surface, tree
from lmnet.views.subject import Subject
from lmnet.views.text import in_unit, label, number, value_text

STATIC_TABS = {"model": "Model", "regimes": "Regimes", "residuals": "Residuals", "sizes": "Sizes"}
DYNAMIC_TABS = {"responses": "Responses", "steady": "Steady states", "simulation": "Simulation"}
_NO_DATA = "A model keeps no data. Open a data file with the button at the top."

# These do not depend on the operating point, so a slider's move finds them ready.
_tree, _local_model = lru_cache(8)(tree.tree), lru_cache(8)(coefficients.local_model)
_coefficients = lru_cache(8)(coefficients.coefficients)
_ellipsoids, _member = lru_cache(8)(regimes.ellipsoids), lru_cache(8)(Subject.member)


@dataclass
class Frame:
    blocks: list[Block] = field(default_factory=list)
    readings: list[tuple[str, str, str]] = field(default_factory=list)  # A name, a value and a remark.
    outside: bool = False
    sliders: list[Slider] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)

    def add(self, make: Callable[..., Block], *arguments: object, quiet: bool = False, **options: object) -> None:
        """A figure that cannot be made gives way to its reason."""
        try:
            self.blocks.append(make(*arguments, **options))
        except LmnetError as error:
            self.messages += [] if quiet and isinstance(error, UnsuitableError) else [str(error)]


def frame_for(library: Library, choices: Choices) -> Frame:
    entry = library[choices.model]
    frame = Frame(sliders=sliders_for(entry.content.inputs, choices.point))
    other, data = (library[token] if token else None for token in (choices.other, choices.data))
    (_dynamic if isinstance(entry.content, DynamicModel) else _static)(frame, choices, entry, other, data)
    return frame


def _static(frame: Frame, choices: Choices, entry: Entry, other: Entry | None, data: Entry | None) -> None:
    subjects = [subject_of(entry, choices.output, choices.size)]
    try:
        subjects = [subject_of(entry, choices.output, choices.size, data)]
    except DataError as error:
        frame.messages.append(str(error))
    main = subjects[0]
    try:
        subjects += [] if other is None else [rival_of(main, other, choices.other_size)]
    except DataError as error:
        frame.messages.append(str(error))
    point, free = point_of(frame.sliders), main.free(choices.free() or None, 2)
    _read_out(frame, subjects, point)
    if choices.tab == "regimes":
        _regimes(frame, _member(main, min(choices.member, len(main.network.members) - 1)), point, free, choices.regime)
    elif choices.tab == "residuals":
        if main.rows is None:
            frame.messages = frame.messages or [_NO_DATA]
        else:
            frame.blocks += _residuals(tuple(subjects), tuple(free), tuple(choices.stretch or ()) or None)
    elif choices.tab == "sizes":
        frame.blocks += [sizes.sizes(subjects), coefficients.relevance(main)]
    else:
        _model(frame, subjects, point, free, choices.kind)


def _read_out(frame: Frame, subjects: Sequence[Subject], point: Array) -> None:
    target = subjects[0].target
    for one in subjects:
        row = point[None] if one.reads is None else point[None, one.reads]
        bounds = trust.interval(one.model, row, 0.9)
        remark = "" if bounds is None else f"90% interval {' to '.join(value_text(end[0], target) for end in bounds)}"
        name = f"{one.name}: " * (len(subjects) > 1) + label(target)
        frame.readings.append((name, value_text(one.predict(point[None])[0], target, 6), remark))
    frame.outside = bool(trust.extrapolation(subjects[0].model, point[None])[0] > 1)


def _model(frame: Frame, subjects: Sequence[Subject], point: Array, free: list[int], kind: str) -> None:
    main = subjects[0]
    if len(free) == 1:
        frame.add(sections.curve, subjects, point, free[0])
    elif kind == "map":
        frame.add(surface.contour_map, main, point, free)
    else:
        frame.add(surface.surface, subjects, point, free, steady=True)
    if len(main.inputs) > 1:
        cuts = sections.sections(subjects, point, steady=True)
        frame.blocks.append(replace(cuts, wide=len(free) == 1))
    if len(free) == 2 and subjects[1:]:
        frame.add(surface.contour_map, main, point, free, minus=subjects[1])


def _regimes(frame: Frame, subject: Subject, point: Array, free: list[int], clicked: int | None) -> None:
    leading = int(subject.network.validity(point[None])[0].argmax())
    chosen = clicked if clicked is not None and clicked < subject.network.n_local_models else leading
    picture = regimes.partition(subject, point, free, chosen)
    frame.blocks += [replace(picture, caption=f"Click a regime to see its local model. {picture.caption}")]
    frame.add(_local_model, subject, chosen)
    frame.add(_tree, subject, chosen, quiet=True)
    if subject.network.n_local_models > 1:
        ranked = subject.ranked(regimes.scheduling(subject))
        frame.add(_ellipsoids, subject, tuple(dict.fromkeys([*free, *ranked]))[:3], quiet=True)
    frame.add(_coefficients, subject)


@lru_cache(4)
def _residuals(subjects: Sequence[Subject], free: Sequence[int], stretch: Sequence[float] | None) -> list[Block]:
    main = subjects[0]
    chart = errors.residuals(main, stretch=stretch)
    layout = {**chart.layout, "dragmode": "select", "selectdirection": "h", "height": 280}
    advice = "Drag over a stretch to see where it lies, and double-click to clear it."
    blocks: list[Block] = [replace(chart, layout=layout, caption=f"{advice} {chart.caption}")]
    blocks += [errors.operating_space(main, free, stretch), errors.fit([main]), errors.worst_rows(main)]
    if subjects[1:]:
        both = [main, replace(subjects[1], rows=main.rows)]
        rows = [
            [one.name, f"{one.network.n_local_models:,}", number(one.error), number(np.abs(one.residuals).max())]
            for one in both
        ]
        headings = ["model", "local models", *(in_unit(word, main.target) for word in ("root mean square", "largest"))]
        blocks.append(Table("errors", "The models' errors on this data", "", headings, rows))
    return blocks


def _dynamic(frame: Frame, choices: Choices, entry: Entry, other: Entry | None, data: Entry | None) -> None:
    main = System(entry.name, entry.content)
    systems, point = [main], point_of(frame.sliders)
    if other is not None and _signals(other.content) == _signals(main.model):
        systems.append(System(other.name, other.content))
    elif other is not None:
        frame.messages.append(
            f"{other.name} is not compared, since its signals or sample time are not those of {entry.name}."
        )
    rest = equilibrium(main.model, point)
    for index, output in enumerate(main.model.outputs):
        remark = "no steady state" if rest is None else f"{'stable' if rest.stable else 'unstable'} steady state"
        frame.readings.append((label(output), "–" if rest is None else value_text(rest.y[index], output, 6), remark))
    if choices.tab == "steady":
        frame.add(steady.static_curves, systems, point)
        frame.add(steady.poles, main, point, choices.across or 0)
    elif choices.tab != "simulation":
        frame.add(responses.steps, systems, point)
        frame.add(responses.phase, main, point)
    elif data is None:
        frame.messages.append(_NO_DATA)
    else:
        simulated = _simulated(entry, other if systems[1:] else None, data)
        frame.blocks, frame.messages = simulated.blocks, frame.messages + simulated.messages


@lru_cache(4)
def _simulated(entry: Entry, other: Entry | None, data: Entry) -> Frame:
    frame, systems = Frame(), [System(one.name, one.content) for one in (entry, other) if one is not None]
    try:
        measured: list[Record] = systems[0].records(data.content)
    except DataError as error:
        return Frame(messages=[f"{data.name} does not suit {entry.name}. {error}"])
    frame.add(records.simulation, systems, measured)
    frame.add(records.horizon, systems, measured)
    frame.add(records.correlations, systems[0], measured)
    return frame


def _signals(model: object) -> object:
    if not isinstance(model, DynamicModel):
        return None
    return [one.name for one in model.inputs], [one.name for one in model.outputs], model.dt and f"{model.dt:.4g}"
