"""The models and data that the explorer has opened.

A tab knows an entry by its token and keeps all its choices in the browser, so tabs cannot disturb each other.
"""

import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from lmnet.dynamics import DynamicModel, Record
from lmnet.errors import DataError, LmnetError
from lmnet.estimators.result import Result
from lmnet.files.tables import as_table, read_table
from lmnet.network import Model
from lmnet.views.given import named_model


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    content: Any  # A plain model, or data as the figures take it.

    @property
    def is_model(self) -> bool:
        return isinstance(self.content, Model | DynamicModel)


class Library:
    def __init__(self, models: Sequence[Any], data: Any) -> None:
        self._entries: dict[str, Entry] = {}
        self.models: list[dict[str, str]] = []  # The options that every tab starts with.
        self.tables: list[dict[str, str]] = []
        if data is not None and not isinstance(data, Mapping):
            data = {Path(data).name if isinstance(data, str | Path) else "data": data}
        for name, table in (data or {}).items():
            self._offer(_data_entry(str(name), table))
        for given in models:
            for entry in _entries_of(given):
                self._offer(entry)

    def __contains__(self, token: Any) -> bool:
        return isinstance(token, str) and token in self._entries

    def __getitem__(self, token: Any) -> Entry:
        if token not in self:
            raise DataError("The explorer was restarted since this page was opened. Load the page again.")
        return self._entries[token]

    def open(self, name: str, stream: IO[bytes]) -> dict[str, Any]:
        """Reads an upload, and gives its option for the tab that sent it."""
        name = PureWindowsPath(name).name or "upload"
        suffix = Path(name).suffix if Path(name).suffix[1:].isalnum() and len(Path(name).suffix) < 12 else ""
        with tempfile.TemporaryDirectory(prefix="lmnet-") as folder:
            path = Path(folder, f"upload{suffix}")
            with path.open("wb") as file:
                shutil.copyfileobj(stream, file, 2**20)
            try:
                entry = Entry(name, named_model(path)[1] if _is_model_file(path) else read_table(path))
            except LmnetError as error:
                raise DataError(str(error).replace(str(path), name)) from None
        notes = [] if entry.is_model else entry.content.attrs["notes"]
        return {"option": self._add(entry), "model": entry.is_model, "notes": notes}

    def _add(self, entry: Entry) -> dict[str, str]:
        token = secrets.token_hex(12)
        self._entries[token] = entry
        return {"label": entry.name, "value": token}

    def _offer(self, entry: Entry) -> None:
        options = self.models if entry.is_model else self.tables
        taken, name, count = {option["label"] for option in options}, entry.name, 1
        while name in taken:
            name = f"{entry.name} ({(count := count + 1)})"
        options.append(self._add(Entry(name, entry.content)))


def _entries_of(given: Any) -> list[Entry]:
    if isinstance(given, Result):
        names = sorted(given.models, key=lambda name: name != given.best_name)
        tables = [Entry(f"{role} data", data) for role, data in given.data.items()]
        return [*(Entry(name, given.models[name].model_) for name in names), *tables]
    if isinstance(given, Mapping):
        return [Entry(str(name), named_model(one)[1]) for name, one in given.items()]
    if isinstance(given, list | tuple):
        return [entry for one in given for entry in _entries_of(one)]
    name, model = named_model(given)
    return [Entry(name if isinstance(given, str | Path) else model.method, model)]


def _data_entry(name: str, data: Any) -> Entry:
    if isinstance(data, Record | tuple) or (isinstance(data, list) and all(isinstance(one, Record) for one in data)):
        return Entry(name, data)
    return Entry(name, as_table(data))


def _is_model_file(path: Path) -> bool:
    """Spreadsheets are zip files too, and a model file may have any suffix."""
    if path.suffix.lower() == ".lmn":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False
