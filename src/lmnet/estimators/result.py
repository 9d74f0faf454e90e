"""What `train` and `identify` return."""

import html
import math
import textwrap
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lmnet.network.arrays import Array, Indices

_HEADINGS = {"aicc": "AICc"}
_FORMATS = {"local_models": ",.0f", "parameters": ",.0f", "aicc": ",.0f", "seconds": ".2f"}


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The fitted models, how they compare, and which one is recommended."""

    models: dict[str, Any]
    table: pd.DataFrame  # A row for each model, by name.
    best_name: str
    best_single_name: str | None  # None if only committees were asked for.
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Each method that is not in the table, and why.
    data: dict[str, Any] = field(default_factory=dict)  # "training", and "validation" and "test" if they were given.
    held_out: dict[str, Array] = field(default_factory=dict)  # (training rows, outputs), NaN where not held out.
    by_output: pd.DataFrame | None = None  # With several outputs, the recommended model's errors in their units.
    folds: Indices | None = None  # Each training row's fold, if folds were held out.
    data_notes: list[str] = field(default_factory=list)  # Those of the notes that are about the data.

    @property
    def best(self) -> Any:
        """The recommended model."""
        return self.models[self.best_name]

    @property
    def best_single(self) -> Any:
        """The best model that is not a committee."""
        return None if self.best_single_name is None else self.models[self.best_single_name]

    def formatted(self) -> pd.DataFrame:
        """The table as text, with a dash for what was not measured."""
        return _formatted(self.table)

    def recommendation(self) -> list[str]:
        lines = [f"Recommended: {self._described(self.best_name)}"]
        if self.best_single_name not in (None, self.best_name):
            lines.append(f"Best single model: {self._described(str(self.best_single_name))}")
        return lines

    def remarks(self) -> list[str]:
        """The notes, then what was skipped. Methods that share a reason share a line."""
        reasons: dict[str, list[str]] = {}
        for name, reason in self.skipped.items():
            reasons.setdefault(reason, []).append(name)
        return [*self.notes, *(f"Skipped {', '.join(names)}: {reason}" for reason, names in reasons.items())]

    def __repr__(self) -> str:
        remarks = (textwrap.fill(line, 100, initial_indent="- ", subsequent_indent="  ") for line in self.remarks())
        parts = [*map(_aligned, self._tables()), "\n".join(remarks), "\n".join(self.recommendation())]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        remarks = "".join(f"<li>{html.escape(line)}</li>" for line in self.remarks())
        advice = "".join(f"<p><b>{html.escape(line)}</b></p>" for line in self.recommendation())
        return f"{advice}{''.join(table.to_html() for table in self._tables())}<ul>{remarks}</ul>"

    def _tables(self) -> list[pd.DataFrame]:
        return [_formatted(table) for table in (self.table, self.by_output) if table is not None]

    def _described(self, name: str) -> str:
        if "local_models" not in self.table:
            return name
        size = int(self.table.loc[name, "local_models"])
        return f"{name} ({size:,} local model{'s' * (size != 1)})"


def _formatted(table: pd.DataFrame) -> pd.DataFrame:
    def cell(value: Any, column: str) -> str:
        if not isinstance(value, float | int) or isinstance(value, bool):
            return str(value)
        return "-" if math.isnan(value) else format(value, _FORMATS.get(column, ".4g"))

    columns = {
        _HEADINGS.get(column, column.replace("_", " ")): [cell(value, column) for value in table[column].tolist()]
        for column in table
    }
    return pd.DataFrame(columns, index=table.index)


def _aligned(table: pd.DataFrame) -> str:
    """Headings take two lines, so that the table fits a narrow terminal."""
    names = ["", str(table.index.name or ""), *map(str, table.index)]
    columns = [[name.ljust(max(map(len, names))) for name in names]]
    for heading, cells in table.items():
        first, _, last = str(heading).rpartition(" ")
        texts = [first, last, *cells]
        columns.append([text.rjust(max(map(len, texts))) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
