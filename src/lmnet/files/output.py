"""Writing tables: every row in its place, floats that read back exactly, and text that stays text."""

import os
import re
import sys
from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lmnet.errors import DataError
from lmnet.files.atomic import atomic_path

_UNWRITTEN_FORMATS = {".xls", ".xlsm", ".xlsb", ".ods", ".mat", ".mf4", ".mdf", ".lmn", ".gz", ".json", ".html"}
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?|[-+]")
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_SHEET_ROWS = 1_048_575
_BLOCK_ROWS = 100_000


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
    """Arrow spells numbers ten times as fast as pandas, but its own writer quotes either all text or none."""
    file.write(separator.join(_inert(name) for name in frame.columns) + "\n")
    for first in range(0, len(frame), _BLOCK_ROWS):
        columns = [_cells(column) for _, column in frame.iloc[first : first + _BLOCK_ROWS].items()]
        lines = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
        # Most readers would skip a blank line, and shift the rows below it.
        file.write("\n".join(line or '""' for line in lines.to_pylist()) + "\n")


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.string())
    return pa.array(column.astype(object).map(_inert, na_action="ignore"), pa.string(), from_pandas=True)


def _inert(cell: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = str(cell)
    if isinstance(cell, str) and _FORMULA_START.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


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
