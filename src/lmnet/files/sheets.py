"""Spreadsheets (xlsx, xlsm, xlsb, xls, ods): choosing the sheet, and its cells as a grid."""

import datetime
import re
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from lmnet.errors import DataError
from lmnet.files import limits
from lmnet.files.grid import Grid, trimmed
from lmnet.files.names import find_names
from lmnet.files.options import ReadOptions, listing, option

Cells = list[list[Any]]

# A sheet with this many times the data rows of every other one is the data; the others are notes or summaries.
DOMINANCE = 20


def read_sheet(path: Path, options: ReadOptions) -> tuple[Grid, list[str]]:
    """The chosen sheet, and notes on the choice."""
    if zipfile.is_zipfile(path):
        _check_archive(path)
    # From an open file, calamine goes by the content and not by the extension.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is not None:
            names = [_named_sheet(options.sheet, [sheet.name for sheet in sheets])]
        else:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        contents = {name: cells for name in names if (cells := _cells(book, name))}
    if not contents:
        raise DataError("The sheet is empty." if options.sheet is not None else "The workbook is empty.")
    name, notes = _choose(contents)
    decimal = options.decimal or "."
    columns = [[_as_text(cell, decimal) for cell in column] for column in zip(*contents[name], strict=True)]
    return Grid([trimmed(pa.array(column, pa.string())) for column in columns]), notes


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), "The unpacked workbook")
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_extent(archive, name)


def _check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """calamine fills the whole rectangle in use, so one cell in a far corner would take all memory."""
    rows = columns = 0
    with archive.open(name) as file:
        while block := file.read(1 << 24):
            # Only cells with content count; whole rows and columns are often formatted while empty.
            if cells := re.findall(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', block):
                letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
                columns = max(columns, sum((code - 64) * 26**place for place, code in enumerate(reversed(letters))))
                rows = max(rows, int(cells[-1][1]))
                _check_cells(rows, columns)


def _check_cells(rows: int, columns: int) -> None:
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise DataError(
            f"A sheet spans {rows:,} rows and {columns:,} columns; the limit is {limits.MAX_SHEET_CELLS:,} cells. "
            "Delete any stray cell far from the table, or save the table as CSV."
        )


def _named_sheet(wanted: str | int, names: list[str]) -> str:
    if isinstance(wanted, str) and (found := find_names(wanted, names)):
        return found[0]
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise DataError(f"There is no sheet {wanted!r}. The sheets, counted from 1, are {listing(names)}.")


def _cells(book: CalamineWorkbook, name: str) -> Cells:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.end is None:
        return []
    _check_cells(sheet.end[0] + 1, sheet.end[1] + 1)
    return sheet.to_python(skip_empty_area=False)


def _choose(contents: dict[str, Cells]) -> tuple[str, list[str]]:
    if len(contents) == 1:
        return next(iter(contents)), []
    sizes = {name: sum(map(_is_data_row, cells)) for name, cells in contents.items()}
    largest = max(sizes, key=sizes.__getitem__)
    rivals = [name for name, size in sizes.items() if name == largest or size * DOMINANCE > sizes[largest]]
    rows = Counter(map(tuple, contents[largest]))
    if any(Counter(map(tuple, contents[name])) != rows for name in rivals if name != largest):
        described = ", ".join(f"{name!r} ({sizes[name]:,} rows)" for name in rivals[:30])
        raise DataError(f"Several sheets hold different data: {described}. Choose one with {option('sheet', largest)}.")
    others = [name for name in contents if name != largest]
    reason = "the same rows" if len(rivals) == len(contents) else "little or no other data"
    return largest, [f"Read the sheet {largest!r}. The others ({listing(others)}) hold {reason}; --sheet picks one."]


def _is_data_row(row: list[Any]) -> bool:
    """Whether a row has more numbers than the one of a label and its value."""
    cells = [cell for cell in row if cell != ""]
    values = sum(not isinstance(cell, str) or bool(re.fullmatch(r"[-+]?[\d.,]+([eE].+)?", cell)) for cell in cells)
    return values >= min(2, len(cells)) > 0 or (values == 1 and len(cells) > 2)


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from being taken for a thousand.
        return (text + "0" if text[-4:-3] == "." and "e" not in text else text).replace(".", decimal)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell)
