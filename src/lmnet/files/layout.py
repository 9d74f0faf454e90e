"""Cutting the table out of a grid: no titles, comments, empty rows, totals or empty margins."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmnet.errors import DataError
from lmnet.files.cells import CLOCK, DATE, Kind, unit_text
from lmnet.files.columns import may_count_rows
from lmnet.files.delimited import WHITESPACE
from lmnet.files.grid import Grid, RawTable, filled, mask, matches
from lmnet.files.header import COMMENT, Header, Line, find_header
from lmnet.files.names import blank_name, clean_name, default_name
from lmnet.files.options import ReadOptions, option

Rows = NDArray[np.intp]

# The top is searched further only if the usual number of rows does not end in data.
_USUAL_HEAD_ROWS, _HEAD_ROWS, _HEAD_CELLS = 120, 600, 40_000
_TOTAL = r"(grand )?totals?|sum|summe|gesamt|average|mittelwert"
# These can also be levels of a text column.
_STATISTIC = r"mean|avg|median|min(imum)?|max(imum)?|std\.? ?(dev)?|stdev|count"


def cut_table(grid: Grid, options: ReadOptions) -> RawTable:
    occupied = [filled(column) for column in grid.columns]
    rows = np.flatnonzero(np.logical_or.reduce(occupied))
    if not len(rows):
        raise DataError("The table is empty.")
    head = max(60, min(_HEAD_ROWS, _HEAD_CELLS // len(grid.columns)), 2 * (options.header or 0) + 20)
    lines = _lines(grid, rows[: min(head, _USUAL_HEAD_ROWS + (options.header or 0))], options)
    if any(2 * line.kinds.count(Kind.VALUE) <= len(grid.columns) for line in lines[-50:]):
        lines = _lines(grid, rows[:head], options)
    header = find_header(lines, grid.separator, options)
    notes: list[str] = []
    if header.names is None:
        notes.append(f"The table has no header, so its columns are called {default_name(0)}, {default_name(1)}, ...")
    rows = rows[rows >= header.first_data_row - 1]
    if len(gaps := np.flatnonzero(np.diff(rows) > 1)):
        skipped = rows[-1] - rows[0] + 1 - len(rows)
        notes.append(f"Empty rows among the data were skipped: {skipped:,}, from row {rows[gaps[0]] + 2}.")
    rows = _without_comments(grid, rows, header, options, notes)
    rows = _without_repeated_header(grid, rows, header, notes)
    rows = _without_footer(grid, rows, header, options, notes)
    if not len(rows):
        raise DataError("The table has no data rows.")

    width = len(grid.columns)
    if grid.separator in (WHITESPACE, "\t") and header.names is not None:
        grid, header = _with_a_name_for_each(grid, header, rows, notes)
        occupied = occupied if len(grid.columns) == width else [filled(column) for column in grid.columns]
    names = _names(header, len(grid.columns))
    kept = _table_columns(grid, names, [cells[rows] for cells in occupied], rows, header, notes)
    contiguous = rows[-1] - rows[0] + 1 == len(rows)
    columns = [grid.columns[c].slice(rows[0], len(rows)) if contiguous else grid.columns[c].take(rows) for c in kept]
    if grid.separator == WHITESPACE and columns[-1].null_count:
        row = rows[mask(columns[-1].is_null())][0] + 1
        raise DataError(
            f"Row {row} has fewer than {len(kept)} values, and blanks do not show which one is missing. "
            "Write NaN for a missing value, and put names that hold blanks in quotes."
        )
    name_for = default_name if header.names is None else blank_name
    return RawTable(
        names=[names[column] or name_for(position) for position, column in enumerate(kept)],
        columns=columns,
        units=[unit_text(header.units.cells[column].lstrip("#")) for column in kept] if header.units else None,
        row_numbers=rows + 1,
        named=header.names is not None,
        notes=notes,
        positions=kept if len(grid.columns) == width else [],
    )


def _lines(grid: Grid, rows: Rows, options: ReadOptions) -> list[Line]:
    return [Line.of(int(row) + 1, cells, options) for row, cells in zip(rows, grid.rows(rows), strict=True)]


def _names(header: Header, width: int) -> list[str]:
    if header.names is None:
        return [""] * width
    names = [clean_name(cell) for cell in header.names.cells]
    if header.names.is_comment and not names[0].startswith(("% ", "# of")):
        names[0] = re.sub(COMMENT, "", names[0]).strip()
    return names


def _with_a_name_for_each(grid: Grid, header: Header, rows: Rows, notes: list[str]) -> tuple[Grid, Header]:
    """Mends the two usual causes of one name too few: a blank between date and time, and R's row names."""
    assert header.names is not None
    columns, names = grid.columns, header.names.cells
    short = all(names[:-1]) and not any(line.cells[-1] for line in (header.names, header.units) if line)
    if len(columns) < 3 or not short or not filled(columns[-1])[rows].all():
        return grid, header
    top = [column.take(rows[:100]) for column in columns]
    stamps = [k for k in range(len(top) - 1) if matches(top[k], DATE).all() and matches(top[k + 1], CLOCK).all()]
    counts = len(rows) > 2 and top[0].to_pylist() == [str(k + 1) for k in range(len(top[0]))]
    if stamps and grid.separator == WHITESPACE:
        k = stamps[0]
        columns = [*columns[:k], pc.binary_join_element_wise(columns[k], columns[k + 1], " "), *columns[k + 2 :]]
    elif counts and not may_count_rows(names[0]):
        notes.append("The first column has no name and numbers the rows, as R writes it. It was left out.")
        columns = columns[1:]
    else:
        return grid, header
    named, units = (line and replace(line, cells=line.cells[:-1]) for line in (header.names, header.units))
    return replace(grid, columns=columns), replace(header, names=named, units=units)


def _without_comments(grid: Grid, rows: Rows, header: Header, options: ReadOptions, notes: list[str]) -> Rows:
    first = grid.columns[0]
    comments = [
        line
        for line in _lines(grid, rows[matches(first, COMMENT)[rows]], options)
        if line.is_comment and (0 in header.numeric or not line.count(Kind.VALUE, header.numeric))
    ]
    if commented_out := [line.number for line in comments if line.count(Kind.VALUE, header.numeric)]:
        notes.append(
            f"Rows that are marked as comments were left out: {len(commented_out)}, from row {commented_out[0]}."
        )
    return rows[~np.isin(rows, [line.number - 1 for line in comments])] if comments else rows


def _without_repeated_header(grid: Grid, rows: Rows, header: Header, notes: list[str]) -> Rows:
    """Joined files, and loggers that start again, repeat the names and units."""
    for line in filter(None, (header.names, header.units) if len(header.numeric) > 1 else ()):
        same = np.ones(len(grid.columns[0]), bool)
        for column, cell in zip(grid.columns, line.cells, strict=True):
            if cell and same[rows].any():
                same &= mask(pc.equal(column, cell))
        if len(repeats := rows[same[rows]]) and Kind.WORD in line.kinds:
            notes.append(
                f"Rows that repeat row {line.number} were left out: {len(repeats)}, from row {repeats[0] + 1}."
            )
            rows = rows[~same[rows]]
    return rows


def _without_footer(grid: Grid, rows: Rows, header: Header, options: ReadOptions, notes: list[str]) -> Rows:
    for line in reversed(_lines(grid, rows[1:][-10:], options)):
        column = next(column for column, cell in enumerate(line.cells) if cell)
        label = line.cells[column]
        among_values = column in header.numeric
        is_summary = re.fullmatch(rf"(?i)({_TOTAL}{'|' + _STATISTIC if among_values else ''}):?", label)
        is_remark = among_values and len(header.numeric) > 1 and line.kinds[column] is Kind.WORD
        if not (is_summary or (is_remark and Kind.VALUE not in line.kinds and column == 0)):
            break
        if not among_values and grid.columns[column].to_pylist().count(label) > 1:
            break
        notes.append(f"Row {line.number} ({label[:40]!r}) stands below the data and was left out.")
        rows = rows[:-1]
    return rows


def _table_columns(
    grid: Grid, names: list[str], occupied: list[NDArray[np.bool_]], rows: Rows, header: Header, notes: list[str]
) -> list[int]:
    """The columns that have a name or data. Data to the right of the names is a sign of a split value."""
    kept = []
    last_name = max((column for column, name in enumerate(names) if name), default=-1)
    for column, cells in enumerate(occupied):
        if not names[column] and not cells.any():
            continue
        if column > last_name:
            sparse = 2 * cells.sum() < len(rows)
            if grid.separator is None and sparse and header.names:
                notes.append(f"Column {column + 1} has no name and few entries, and was left out.")
                continue
            if grid.separator is not None:
                _check_unnamed(grid, column, rows[cells][0], bool(sparse), header)
        kept.append(column)
    return kept


def _check_unnamed(grid: Grid, column: int, row: int, sparse: bool, header: Header) -> None:
    cells = grid.columns[column]
    if header.names is None:
        surplus, others = sparse and cells.null_count > len(cells) / 2, "the other rows"
    else:
        surplus = sparse or not cells[header.names.number - 1].is_valid
        others = f"there are names in row {header.names.number}"
    if surplus:
        raise DataError(
            f"Row {row + 1} has more values than {others}: {cells[row].as_py()[:40]!r} is left over. "
            f"Look for a missing name or a stray separator, or give the row of the names, 0 if there is none, "
            f"as in {option('header', 0)}."
        )
