"""What a report holds, and the parts that static and dynamic reports share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lmnet.errors import DivergenceError, UnsuitableError
from lmnet.estimators.result import Result
from lmnet.network import Variable
from lmnet.views.chart import Block, Table
from lmnet.views.text import joined, name_of, unit_of, value_text


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Document:
    title: str
    recommendation: list[str]
    expectation: list[str]
    tiles: dict[str, str]
    findings: list[str]
    checks: str  # What was looked for, said if there are no findings.
    sections: list[Section] = field(default_factory=list)
    by_output: Table | None = None
    notes: list[str] = field(default_factory=list)  # What reading and training had to say of the data.


def possible(*makers: Callable[[], Block]) -> list[Block]:
    """The blocks that suit this model."""
    blocks = []
    for make in makers:
        try:
            blocks.append(make())
        except UnsuitableError, DivergenceError:
            continue
    return blocks


def methods_table(result: Result, caption: str) -> Table:
    table = result.formatted()
    rows = [[str(name), *("–" if cell == "-" else cell for cell in cells)] for name, *cells in table.itertuples()]
    marked = [list(table.index).index(result.best_name)]
    return Table("methods", "Every method that ran", caption, ["method", *table.columns], rows, marked=marked)


def method_remarks(result: Result) -> list[str]:
    return [line for line in result.remarks() if line not in result.data_notes]


def variables_table(variables: Mapping[str, Sequence[Variable]]) -> Table:
    def extent(one: Variable) -> list[str]:
        ends = ["", ""] if one.levels else [value_text(one.low, one), value_text(one.high, one)]
        return [unit_of(one) or joined(list(one.levels), 8), ends[0], value_text(one.typical, one), ends[1]]

    rows = [[name_of(one), role, *extent(one)] for role, some in variables.items() for one in some]
    coded = any(one.levels for some in variables.values() for one in some)
    headings = ["name", "role", "unit or levels" if coded else "unit", "from", "typical", "to"]
    caption = "The ranges of the training data. Beyond them the model extrapolates."
    return Table("variables", "Variables", caption, headings, rows, text_columns=3)


def percent(share: float | np.floating) -> str:
    """Never a round 100% or 0% for what is only near it."""
    if share > 0.9999 and share < 1 + 1e-9:
        return "over 99.99%"
    margin = min(share, 1 - share)
    return f"{share:.{2 if 0 < margin < 0.01 else 1 if 0 < margin < 0.1 else 0}%}"
