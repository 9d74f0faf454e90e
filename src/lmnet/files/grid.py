"""The two forms that a table takes between its file and its DataFrame."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Row = list[str | None]


@dataclass
class Grid:
    """Every cell of a text file or sheet as trimmed text, titles included. Null where a line ended early."""

    columns: list[pa.Array]
    separator: str | None = None  # None for a sheet

    def rows(self, positions: Sequence[int] | NDArray[np.intp]) -> list[Row]:
        chosen = pa.array(positions, pa.int64())
        return [list(row) for row in zip(*(column.take(chosen).to_pylist() for column in self.columns), strict=True)]


@dataclass
class RawTable:
    """Named columns of data rows. Those that hold text have yet to be given a type."""

    names: list[str]
    columns: list[pa.Array]
    units: list[str] | None = None
    row_numbers: NDArray[np.intp] | None = None  # as an editor or spreadsheet shows them
    named: bool = True
    notes: list[str] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # of the columns in the file's lines; empty if those were mended
    samples: list[pa.Array] | None = None  # some of each column's text, where numbers have been parsed already


def mask(condition: pa.Array) -> NDArray[np.bool_]:
    """An Arrow condition as a NumPy mask, false where it is null."""
    return condition.fill_null(False).to_numpy(zero_copy_only=False)


def filled(column: pa.Array) -> NDArray[np.bool_]:
    return mask(pc.greater(pc.binary_length(column), 0))


def matches(column: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return mask(pc.match_substring_regex(column, pattern))


def blanked(column: pa.Array, where: NDArray[np.bool_]) -> pa.Array:
    return pc.if_else(where, None, column) if where.any() else column


def trimmed(column: pa.Array) -> pa.Array:
    return pc.utf8_trim(column, " \t\r\n\0\x1a\u00a0\u202f\u3000\u200b\ufeff")


def is_text(column: object) -> bool:
    return isinstance(column, pa.Array) and column.type in (pa.string(), pa.large_string(), pa.string_view())
