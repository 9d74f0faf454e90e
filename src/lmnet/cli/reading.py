"""The options that say how to read a table, shared by every command that takes one."""

import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from lmnet.cli.console import note
from lmnet.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

    from lmnet.network import Variable

_NUMBER = r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]\d+)?"


@dataclass(frozen=True)
class Reading:
    sheet: Annotated[str | None, Option(metavar="NAME", help="Sheet of a workbook, or MATLAB variable.")] = None
    header: Annotated[int | None, Option(metavar="ROW", min=0, help="Row of the column names; 0 for none.")] = None
    separator: Annotated[str | None, Option(metavar="CHAR", help='Between columns; also "tab" or "space".')] = None
    decimal: Annotated[str | None, Option(metavar="CHAR", help='The decimal mark: "." or ",".')] = None
    dayfirst: Annotated[bool | None, Option("--day-first/--month-first", help="The order in 01/02/2024.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")] = None
    missing: Annotated[list[str] | None, Option(metavar="MARK", help="A further mark for a missing value.")] = None
    text: Annotated[list[str] | None, Option(metavar="NAME", help="Read this column as text.")] = None
    number_duplicates: Annotated[bool, Option("--number-duplicates", help="Read names a, a as a, a_2.")] = False

    def read(self, path: Path, columns: Sequence[str] | None = None, text: Sequence[str] = ()) -> pd.DataFrame:
        """The table, or only those columns. The reader's notes are printed."""
        frame = self._read(path, columns, text)
        for line in frame.attrs["notes"]:
            note(f"{path}: {line}")
        frame.attrs["printed_notes"], frame.attrs["notes"] = frame.attrs["notes"], []
        return frame

    def read_variables(
        self, path: Path, variables: Sequence[Variable], named: bool = True, also: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A model's variables by name, or by position where model or file has no names; then `also`, to be copied."""
        from lmnet.files.names import MissingColumnError, default_name

        names = [variable.name for variable in variables]
        extra = [name for name in also if name not in names]
        try:
            frame = self.read(path, [*names, *extra], [one.name for one in variables if one.levels] + extra)
        except MissingColumnError:
            frame = self.read(path, text=[default_name(j) for j, one in enumerate(variables) if one.levels])
            if (named and frame.attrs["named"]) or extra or frame.shape[1] != len(names):
                raise
            note(f"{path}: The columns are taken in the order {', '.join(names)}.")
            frame.columns = names
        for variable in variables:
            unit = frame.attrs["units"].get(variable.name)
            if unit and variable.unit and unit != variable.unit:
                note(f"{path}: {variable.name!r} is in {unit} here, but was in {variable.unit}. It is not converted.")
            frame[variable.name] = _as_trained(frame[variable.name], variable, path)
        if extra and path.is_file():  # a pipe can be read only once
            self._restore_numbers(frame, extra, path)
        return frame

    def read_keeping(self, path: Path, kept: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
        """The whole table, in which the columns to be copied stay as they are written unless they are `numbers`."""
        from lmnet.files.names import find_names

        extra = [name for name in kept if not find_names(name, numbers)] if path.is_file() else []
        frame = self.read(path, text=extra)
        self._restore_numbers(frame, [found for name in extra for found in find_names(name, list(frame))], path)
        return frame

    def _restore_numbers(self, frame: pd.DataFrame, names: Sequence[str], path: Path) -> None:
        """Of columns that were read as text, give those of plain numbers their type. A label such as 007 stays text."""
        if plain := [name for name in names if frame[name].dropna().astype(str).str.fullmatch(_NUMBER).all()]:
            with suppress(DataError):
                frame[plain] = self._read(path, plain)

    def _read(self, path: Path, columns: Sequence[str] | None, text: Sequence[str] = ()) -> pd.DataFrame:
        from lmnet.files.tables import read_table

        options = {**vars(self), "missing": self.missing or (), "text": [*(self.text or ()), *text]}
        return read_table(path, columns=columns, **options)


def _as_trained(column: pd.Series, variable: Variable, path: Path) -> pd.Series:
    from lmnet.files.convert import level_key
    from lmnet.files.options import listing

    name = variable.name
    if not variable.levels:
        if column.dtype.kind not in "biuf":
            row = column.first_valid_index()
            raise DataError(f"{path}: Column {name!r} holds {str(column[row])!r} in data row {row + 1}, not a number.")
        return column
    known = {level_key(level): level for level in variable.levels}
    levels = {}
    for found in column.dropna().unique():
        text = str(found)
        levels[found] = text if text in variable.levels else known.get(level_key(text.removesuffix(".0")))
        if levels[found] is None:
            raise DataError(
                f"{path}: Column {name!r} holds {text!r} in data row {(column == found).argmax() + 1}, a level that "
                f"the model has not seen. It knows {listing(variable.levels)}."
            )
    return column.astype(object).map(levels)


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Reading`, which it receives as its keyword-only parameter `reading`."""

    @functools.wraps(command)
    def collecting(**arguments: Any) -> None:
        reading = Reading(**{field.name: arguments.pop(field.name) for field in fields(Reading)})
        command(**arguments, reading=reading)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    shared = [one.replace(kind=one.KEYWORD_ONLY) for one in inspect.signature(Reading).parameters.values()]
    collecting.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    collecting.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
    return collecting
