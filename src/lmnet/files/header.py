"""Finding the names, the units and the first data row among the top rows of a grid."""

import re
from dataclasses import dataclass
from itertools import pairwise

from lmnet.errors import DataError
from lmnet.files.cells import DASHES, Kind, is_unit, kind_of
from lmnet.files.delimited import WHITESPACE
from lmnet.files.grid import Row
from lmnet.files.options import ReadOptions, option

COMMENT = r"^(?:#|%|//|```)"


@dataclass(frozen=True)
class Line:
    number: int  # counted from 1
    cells: list[str]
    kinds: list[Kind]

    @classmethod
    def of(cls, number: int, row: Row, options: ReadOptions) -> Line:
        return cls(number, [cell or "" for cell in row], [kind_of(cell, options.missing) for cell in row])

    def count(self, kind: Kind, columns: list[int]) -> int:
        return sum(self.kinds[column] is kind for column in columns)

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_comment(self) -> bool:
        return self.kinds[0] is Kind.WORD and bool(re.match(COMMENT, self.cells[0]) and self.cells[0].strip("#"))


@dataclass(frozen=True)
class Header:
    names: Line | None
    units: Line | None
    first_data_row: int  # counted from 1
    numeric: list[int]  # the columns that hold mostly numbers or times


def find_header(lines: list[Line], separator: str | None, options: ReadOptions) -> Header:
    """`lines` are the first rows that are not empty."""
    plain = [line for line in lines if not line.is_comment] or lines
    body = plain[len(plain) // 2 :][-60:]
    most_values = max(line.kinds.count(Kind.VALUE) for line in body)
    body = [line for line in body if 2 * line.kinds.count(Kind.VALUE) >= most_values]
    everything = list(range(len(lines[0].cells)))
    used = [column for column in everything if 2 * sum(bool(line.cells[column]) for line in body) >= len(body)]
    numeric = [column for column in everything if _holds_values(body, column)]

    def is_data(line: Line) -> bool:
        values = line.count(Kind.VALUE, numeric)
        commented_out = line.is_comment and 0 in numeric
        return values > line.count(Kind.WORD, numeric) and 2 * line.width > len(used) and not commented_out

    if options.header:
        return _given_header(lines, options.header, numeric)
    first = next((line for line in lines if is_data(line)), None)
    if options.header == 0:
        return Header(None, None, (first or plain[0]).number, numeric)
    if first is None:
        return _given_header(lines, plain[0].number, numeric)
    # A setting such as "Delta_X, 0.1, 0.1" looks like data, but for its label and the names below it.
    clean = next((line for line in lines if is_data(line) and not line.count(Kind.WORD, numeric)), first)
    between = [line for line in lines if first.number < line.number < clean.number]
    if any(len({line.cells[c] for c in numeric if line.kinds[c] is Kind.WORD}) == len(numeric) for line in between):
        first = clean

    def could_be_names(line: Line) -> bool:
        wide = 2 * line.width > len(used) or line.width >= len(used) - 1
        words = line.count(Kind.WORD, numeric)
        if line.is_comment:
            # NumPy and gnuplot write the names as a comment.
            return line.width == len(used) == line.count(Kind.WORD, used) and not any(":" in c for c in line.cells)
        return wide and words > 0 and words >= line.count(Kind.VALUE, numeric)

    above = [line for line in lines if line.number < first.number]
    candidates = [line for line in above if could_be_names(line)]
    candidates = [line for line in candidates if not line.is_comment or _has_units_below(line, above, numeric)] or (
        candidates
    )
    if not candidates:
        if _numbers_are_names(first, body, numeric):
            return _given_header(lines, first.number, numeric)
        if first.count(Kind.WORD, numeric):
            raise _unclear(f"Row {first.number} mixes words and numbers, so it could be names or data", first)
        sparse = [line for line in above if line.count(Kind.VALUE, numeric) and not line.count(Kind.WORD, everything)]
        return Header(None, None, (sparse[0] if sparse else first).number, numeric)
    return _given_header(lines, _choose_names(candidates, numeric, separator).number, numeric)


def _holds_values(body: list[Line], column: int) -> bool:
    kinds = [line.kinds[column] for line in body]
    return kinds.count(Kind.VALUE) >= max(1, kinds.count(Kind.WORD))


def _has_units_below(line: Line, above: list[Line], numeric: list[int]) -> bool:
    return any(other.number == line.number + 1 and _are_units(other, numeric) for other in above)


def _choose_names(candidates: list[Line], numeric: list[int], separator: str | None) -> Line:
    """The lowest row that holds names: units may stand below it, and titles or groups of columns above."""
    names, *higher = reversed(candidates)
    if not higher:
        return names
    upper = higher[0]
    upper_is_whole = upper.count(Kind.WORD, numeric) >= len(numeric) - 1 and upper.width >= min(2, names.width)
    if _are_units(names, numeric) and upper_is_whole and upper.number >= names.number - 2:
        if separator == WHITESPACE and upper.width != names.width:
            return names
        names, *higher = higher
        if not higher:
            return names
        upper = higher[0]
    if names.count(Kind.VALUE, numeric) and not upper.count(Kind.VALUE, numeric) and upper.width >= names.width:
        return upper  # the lower row is data with stray words
    distinct = len({cell for cell in upper.cells if cell}) == upper.width
    rivals = upper.number == names.number - 1 and distinct and upper.width >= names.width
    if not rivals or names.width <= 2 or separator == WHITESPACE or upper.count(Kind.VALUE, numeric):
        return names
    # Descriptions have blanks, where names have none.
    terse = [line for line in (upper, names) if not any(" " in cell for cell in line.cells)]
    if len(terse) != 1:
        raise _unclear(f"Rows {upper.number} and {names.number} could each hold the column names", upper)
    return terse[0]


def _are_units(line: Line, numeric: list[int]) -> bool:
    cells = [line.cells[column].lstrip("#") for column in numeric if line.cells[column]]
    if any(line.kinds[column] is Kind.VALUE and line.cells[column] != "1" for column in numeric):
        return False
    units = [cell for cell in cells if is_unit(cell) and cell != "1"]
    if all(cell in DASHES for cell in units):
        # Dashes alone also mark missing values, so then nothing else may stand in the row.
        return bool(units) and all(cell in DASHES for cell in line.cells if cell)
    return 2 * len(units) >= len(cells) - cells.count("1")


def _numbers_are_names(line: Line, body: list[Line], numeric: list[int]) -> bool:
    """Wavelengths, or the 0, 1, 2 that pandas writes, above columns of measurements."""
    columns = [column for column in numeric if line.kinds[column] is Kind.VALUE]
    others = [other for other in body if other is not line]
    if len(columns) < 3 or not others or not all(re.fullmatch(r"\d+(\.\d+)?", line.cells[c]) for c in columns):
        return False
    steps = {after - before for before, after in pairwise(float(line.cells[column]) for column in columns)}
    if line.count(Kind.WORD, numeric):
        return min(steps) > 0 or max(steps) < 0
    fractions_below = all(
        2 * sum(other.cells[column].lstrip("-").isdecimal() for other in others) < len(others) for column in columns
    )
    whole = all(line.cells[column].isdecimal() for column in columns)
    counts = line.cells[columns[0]] == "0" and steps == {1}
    return whole and fractions_below and (counts or (len(steps) == 1 and min(steps) > 0 and len(columns) > 5))


def _given_header(lines: list[Line], number: int, numeric: list[int]) -> Header:
    names = next((line for line in lines if line.number == number), None)
    if names is None:
        raise DataError(f"Row {number} is empty, so it cannot hold the column names.")
    numeric = numeric or list(range(len(names.cells)))
    units, start = None, number + 1
    for line in [line for line in lines if line.number > number][:3]:
        if units is None and _are_units(line, numeric):
            units = line
        elif not _is_description(line, numeric):
            break
        start = line.number + 1
    return Header(names, units, start, numeric)


def _is_description(line: Line, numeric: list[int]) -> bool:
    """A row of several different words where the numbers belong, or a ruled line."""
    words = {line.cells[column] for column in numeric if line.kinds[column] is Kind.WORD}
    ruled = all(re.fullmatch(r"[-=_]{4,}|", cell) for cell in line.cells)
    return ruled or (len(words) > 1 and not line.count(Kind.VALUE, numeric))


def _unclear(cause: str, line: Line) -> DataError:
    return DataError(f"{cause}. Give the row of the names, such as {option('header', line.number)}, or 0 for none.")
