"""What a tab's controls are set to, and the subjects that they stand for."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lmnet.errors import DataError
from lmnet.network import Model
from lmnet.views.explorer.library import Entry
from lmnet.views.subject import Rows, Subject, rows_of


@dataclass(frozen=True)
class Choices:
    model: str
    tab: str
    point: dict[str, float | str]
    output: int = 0
    size: int | None = None
    member: int = 0
    other: str | None = None
    other_size: int | None = None
    data: str | None = None
    across: int | None = None
    along: int | None = None
    kind: str = "surface"
    regime: int | None = None
    stretch: list[float] | None = None

    def free(self) -> list[int]:
        return list(dict.fromkeys(column for column in (self.across, self.along) if column is not None))


def sizes_of(model: Model, output: int) -> tuple[int, int, int]:
    """The smallest, the fitted and the largest number of local models, in each member of a committee."""
    growths = model.outputs[output].growths
    counts = [[stage.member.n_local_models for stage in growth.stages] for growth in growths]
    return max(map(min, counts)), max(one.stage.member.n_local_models for one in growths), max(map(max, counts))


@lru_cache(32)
def subject_of(entry: Entry, output: int, size: int | None, data: Entry | None = None) -> Subject:
    subject = Subject.of(entry.name, entry.content, output)
    smallest, fitted, _ = sizes_of(entry.content, output)
    if size is not None and size != fitted:
        model = subject.model.at_size(max(size, smallest))
        subject = Subject(f"{entry.name} at size {sizes_of(model, 0)[1]}", model)
    if data is None:
        return subject
    rows = _rows(entry, output, data)
    if isinstance(rows, str):
        raise DataError(rows)
    return replace(subject, rows=rows)


def rival_output(entry: Entry, name: str) -> int | None:
    """Where a static model has the output of this name."""
    names = [one.variable.name for one in entry.content.outputs] if isinstance(entry.content, Model) else []
    return names.index(name) if name in names else None


@lru_cache(8)
def rival_of(main: Subject, entry: Entry, size: int | None) -> Subject:
    """Another model, made to read the main one's rows."""
    output = rival_output(entry, main.target.name)
    if output is None:
        raise DataError(f"{entry.name} is not compared, since it is no static model of {main.target.name}.")
    rival, known = subject_of(entry, output, size), [(one.name, one.levels) for one in main.inputs]
    if foreign := [one.name for one in rival.inputs if (one.name, one.levels) not in known]:
        raise DataError(f"{entry.name} is not compared, since {main.name} has no input like its {foreign[0]!r}.")
    name = rival.name + " again" * (rival.name == main.name)
    return replace(rival, name=name, reads=np.array([known.index((one.name, one.levels)) for one in rival.inputs]))


@lru_cache(8)
def _rows(entry: Entry, output: int, data: Entry) -> Rows | str:
    """Or why they do not suit, which is then not found out again at each move of a slider."""
    try:
        return rows_of(data.content, entry.content, output)
    except DataError as error:
        return f"{data.name} does not suit {entry.name}. {error}"
