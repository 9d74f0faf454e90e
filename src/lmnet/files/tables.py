"""Reading a table from whatever file or object holds it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lmnet.errors import DataError, LmnetError
from lmnet.files import limits
from lmnet.files.convert import Converter
from lmnet.files.grid import RawTable, is_text, trimmed
from lmnet.files.layout import cut_table
from lmnet.files.names import default_name, find_names, wanted_positions
from lmnet.files.options import ReadOptions
from lmnet.files.text import read_text

Names = str | Iterable[str]

# The content decides, because test benches write text files that end in .xls.
_SIGNATURES = {
    b"PK\x03\x04": "spreadsheet",
    b"\xd0\xcf\x11\xe0": "spreadsheet",
    b"PAR1\x15": "Parquet",
    b"MATLAB 5.0 MAT": "MATLAB",
    b"MATLAB 7.3 MAT": "MATLAB",
    b"MDF     ": "MDF",
    b"UnFinMF ": "MDF",
}
_SUFFIXES = {".mat": "MATLAB", ".parquet": "Parquet", ".mf4": "MDF"}


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Names | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    missing: Names = (),
    text: Names = (),
    number_duplicates: bool = False,
) -> pd.DataFrame:
    """Read a text, spreadsheet, Parquet, MATLAB or MDF file.

    No option is needed unless the file is ambiguous, and then the `DataError` names the one that settles it.

    Args:
        columns: Read only these, whatever their letter case. What the others hold does not matter.
            They get the names given here, and `attrs["spellings"]` has those in the file.
        sheet: A sheet's name, or its number counted from 1. In a MATLAB file, a variable or struct.
        header: The row of the column names, counted from 1, or 0 if there is none.
        separator: One character, "tab" or "space".
        decimal: "." or ",".
        dayfirst: Whether 01/02/2024 is in February.
        encoding: For text that is not in UTF-8, UTF-16 or Windows-1252.
        missing: Further marks for a missing value, such as "ERR" or "-999".
        text: Columns to keep as text even where they hold numbers.
        number_duplicates: Call columns of the same name `name`, `name_2`, ...

    Returns:
        Columns of floats, time stamps, categories or text. `attrs["units"]` maps names to units, `attrs["notes"]`
        says what was left out or assumed, and `attrs["named"]` is False if the file has no header.
    """
    options = ReadOptions(
        None if columns is None else _as_tuple(columns),
        sheet,
        header,
        separator,
        decimal,
        dayfirst,
        encoding,
        _as_tuple(missing),
        _as_tuple(text),
        number_duplicates,
    )
    path = Path(path).expanduser()
    try:
        return _typed(_read_raw(path, options), options)
    except DataError as error:
        raise type(error)(f"{path}: {error}") from None


def as_table(data: Any, **options: Any) -> pd.DataFrame:
    """What `read_table` gives, for a path, a DataFrame or an array. The caller's data is left as it is."""
    if isinstance(data, str | os.PathLike):
        return read_table(data, **options)
    for name in ("columns", "missing", "text"):
        if options.get(name) is not None:
            options[name] = _as_tuple(options[name])
    frame = _as_frame(data)
    named = frame.attrs.get("named", not frame.columns.equals(pd.RangeIndex(frame.shape[1])))
    keeps_names = named or "named" in frame.attrs
    names = [str(name) if keeps_names else default_name(position) for position, name in enumerate(frame.columns)]
    units = frame.attrs.get("units", {})
    raw = RawTable(
        names,
        [_column_of(frame.iloc[:, position], "notes" in frame.attrs) for position in range(len(names))],
        [units.get(name, "") for name in names],
        named=named,
        notes=list(frame.attrs.get("notes", [])),
    )
    return _typed(raw, ReadOptions(**options)).set_axis(frame.index)


def _as_tuple(names: Names) -> tuple[str, ...]:
    return tuple(map(str, names)) if isinstance(names, Iterable) and not isinstance(names, str) else (str(names),)


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        return data.to_pandas()
    try:
        return pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise DataError(f"The data must be a path, a DataFrame or an array of rows: {error}") from None


def _column_of(series: pd.Series, is_typed: bool) -> Any:
    """Text as an Arrow array that is still to be typed; anything else as it is."""
    series = series.reset_index(drop=True).infer_objects()
    if is_typed or not (series.dtype == object or isinstance(series.dtype, pd.StringDtype)):
        return series
    return trimmed(pa.array(series.astype("string"), pa.string()))


def _read_raw(path: Path, options: ReadOptions) -> RawTable:
    limits.check_bytes(path.stat().st_size)
    if path.is_dir():
        raise DataError("This is a folder, not a file.")
    form = "text"
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as file:
            start = file.read(16)
        forms = (form for signature, form in _SIGNATURES.items() if start.startswith(signature))
        form = next(forms, _SUFFIXES.get(path.suffix.lower(), "text"))
    try:
        return _read_form(form, path, options)
    except LmnetError, PermissionError, MemoryError:
        raise
    except Exception as error:  # each library has its own errors for a broken file, and they share no base
        raise DataError(f"This {form} file is damaged, protected or of an unknown kind ({error}).") from error


def _read_form(form: str, path: Path, options: ReadOptions) -> RawTable:
    """Each reader is imported when it is needed, since their libraries are slow to load."""
    if form == "text":
        return read_text(path, options)
    if form == "spreadsheet":
        from lmnet.files.sheets import read_sheet

        grid, notes = read_sheet(path, options)
        table = cut_table(grid, options)
        table.notes[:0] = notes
        return table
    if form == "Parquet":
        from lmnet.files.parquet import read_parquet

        return read_parquet(path)
    if form == "MATLAB":
        from lmnet.files.matlab import read_matlab

        return read_matlab(path, options)
    from lmnet.files.mdf import read_mdf

    return read_mdf(path, options)


def _typed(raw: RawTable, options: ReadOptions) -> pd.DataFrame:
    if not raw.columns or not len(raw.columns[0]):
        raise DataError("The table has no data rows.")
    text_columns = {position: column for position, column in enumerate(raw.columns) if is_text(column)}
    converter = Converter(raw.samples or list(text_columns.values()), raw.row_numbers, options)
    positions = wanted_positions(raw.names, options)
    as_text = {found for name in options.text for found in find_names(name, list(positions))}
    columns, units = {}, {}
    for name, position in positions.items():
        column = text_columns.get(position, raw.columns[position])
        if position in text_columns:
            columns[name] = converter.as_text(name, column) if name in as_text else converter.convert(name, column)
        elif name in as_text and not isinstance(column, pd.Series):
            columns[name] = converter.as_text(name, column.cast(pa.string()))
        else:
            columns[name] = column if isinstance(column, pd.Series) else _series(column)
        columns[name] = _without_marks(columns[name], options)
        if unit := (raw.units and raw.units[position]) or converter.units.get(name):
            units[name] = unit
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs = {"units": units, "notes": raw.notes + converter.notes, "named": raw.named}
    if options.columns is not None and not options.number_duplicates:
        frame.attrs["spellings"] = {name: raw.names[position] for name, position in positions.items()}
    return frame


def _series(column: pa.Array) -> pd.Series:
    kind = column.type
    if pa.types.is_integer(kind) and kind.bit_width == 64 and not column.null_count:
        values = column.to_numpy()
        return pd.Series(values if np.abs(values).max() > 2**53 else values.astype(np.float64))
    if any(is_kind(kind) for is_kind in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)):
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return pd.Series(values, copy=not values.flags.writeable)
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string()).cast(pa.float64())
    return pd.Series(column.to_pandas(date_as_object=False), copy=True)


def _without_marks(series: pd.Series, options: ReadOptions) -> pd.Series:
    """Blank the numbers, such as -999, that the user counts as missing."""
    if not options.missing or series.dtype.kind not in "iuf":
        return series
    return series.mask(series.isin(pd.to_numeric(pd.Series(options.missing), errors="coerce")))
