"""Writing tables: every row in its place, floats that read back exactly, and text that stays text."""

import os
import re
import sys
from pathlib import Path
from typing import TextIO

import pandas as pd

from lmnet.errors import DataError
from lmnet.files.atomic import atomic_path

_UNWRITTEN_FORMATS = {".xls", ".xlsm", ".xlsb", ".ods", ".mat", ".mf4", ".mdf", ".lmn", ".gz", ".json", ".html"}
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?|[-+]")
_SHEET_ROWS = 1_048_575


def check_table_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that promises a format which `write_table` does not write."""
    if (suffix := Path(path).suffix.lower()) in _UNWRITTEN_FORMATS:
        raise DataError(f"{path}: Tables are written as .csv, .tsv, .xlsx or .parquet, not as {suffix}.")


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str] | None = None) -> None:
    """Write `frame` without its index, in the format that the extension names, or as CSV to standard output."""
    if path is None:
        _write_text(frame, sys.stdout, ",")
        sys.stdout.flush()
        return
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    with atomic_path(path) as temporary:
        if suffix == ".parquet":
            frame.to_parquet(temporary, index=False)
        elif suffix == ".xlsx":
            _write_workbook(frame, temporary)
        else:
            with temporary.open("w", encoding="utf-8", newline="") as file:
                _write_text(frame, file, "\t" if suffix in (".tsv", ".tab") else ",")


def _write_text(frame: pd.DataFrame, file: TextIO, separator: str) -> None:
    columns = [
        column if column.dtype.kind in "biufmM" else column.astype(object).map(_inert) for _, column in frame.items()
    ]
    safe = pd.concat(columns, axis="columns")
    safe.to_csv(file, sep=separator, index=False, header=[_inert(name) for name in frame.columns], lineterminator="\n")


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return cell
    # The csv module quotes only the line end that it writes, and a bare CR would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell) else text


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(frame) > _SHEET_ROWS:
        raise DataError(f"A sheet holds {_SHEET_ROWS:,} rows, and this table has {len(frame):,}. Write .csv instead.")
    settings = {"nan_inf_to_errors": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with path.open("wb") as file, xlsxwriter.Workbook(file, settings) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *arguments: sheet.write_string(*arguments))
        for position, (name, column) in enumerate(frame.items()):
            # An empty text, unlike a blank, keeps a row without values in the sheet.
            sheet.write_column(0, position, [str(name), *column.astype(object).where(column.notna(), "")])
