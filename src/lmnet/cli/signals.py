"""The options that turn a table into records, shared by identify and simulate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lmnet.cli.console import note
from lmnet.cli.settings import Texts
from lmnet.errors import DataError, DivergenceError

if TYPE_CHECKING:
    import pandas as pd

    from lmnet import Record
    from lmnet.files.recordings import Recording

Time = Annotated[str | None, Option(metavar="NAME", help="The column of time stamps. Default: found by its name.")]
SampleTime = Annotated[float | None, Option(metavar="SECONDS", help="The sample time, in place of time stamps.")]
Group = Annotated[str | None, Option(metavar="NAME", help="The column that names each row's recording.")]
Columns = Annotated[
    Texts, Option("--column", metavar="SIGNAL=NAME", help="Read a model's signal from a column of another name.")
]


@contextmanager
def in_file(place: object) -> Iterator[None]:
    """Puts the place, if there is one, before an error's message."""
    try:
        yield
    except (DataError, DivergenceError) as error:
        if place is not None:
            error.args = (f"{place}: {error}",)
        raise


@dataclass(frozen=True)
class Layout:
    """Where the time, the runs and the signals stand in the tables."""

    time: str | None = None
    dt: float | None = None
    group: str | None = None
    resample: bool = False
    columns: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.dt is not None and not 0 < self.dt < float("inf"):
            raise DataError(f"--dt {self.dt:g} must be a positive number of seconds.")
        if self.time is not None and self.dt is not None and not self.resample:
            raise DataError("Give either --time or --dt. With --resample, the stamps are brought to the step --dt.")

    def time_in(self, frame: pd.DataFrame, signals: Sequence[str] = ()) -> str | None:
        from lmnet.files.names import match_name
        from lmnet.files.recordings import time_column

        if self.time is not None:
            return match_name(self.time, frame)
        return time_column(frame, signals) if self.dt is None or self.resample else None

    def recordings(
        self, frame: pd.DataFrame, inputs: Sequence[str], outputs: Sequence[str], time: str | None
    ) -> list[Recording]:
        from lmnet.files.names import match_name
        from lmnet.files.recordings import recordings

        group = None if self.group is None else match_name(self.group, frame)
        return list(recordings(frame, inputs, outputs, time=time, dt=self.dt, group=group, resample=self.resample))

    def recordings_like(
        self, pattern: Record, frame: pd.DataFrame, path: Path, measured: bool = True
    ) -> tuple[list[Recording], str | None]:
        """With the pattern's signals, and the time column. Outputs may be absent unless they must be `measured`."""
        from lmnet.estimators.records import like

        time = self.time_in(frame, [*pattern.inputs, *pattern.outputs, *self.columns.values()])
        table = frame.copy(deep=False)
        units = table.attrs["units"] = dict(frame.attrs["units"])
        for signal, name in self._sources(pattern, frame, path, time, measured).items():
            table[signal], units[signal] = float("nan") if name is None else frame[name], frame.attrs["units"].get(name)
        found = self.recordings(table, pattern.inputs, pattern.outputs, time)
        matched = [like(one.record, pattern, pattern.dt, "It", "the training data") for one in found]
        return [one._replace(record=record) for one, record in zip(found, matched, strict=True)], time

    def _sources(
        self, pattern: Record, frame: pd.DataFrame, path: Path, time: str | None, measured: bool
    ) -> dict[str, str | None]:
        """Each signal's column: by name, or by position where the model or the file has no names."""
        from lmnet.files.names import MissingColumnError, find_names, match_name, match_names

        signals = [*pattern.inputs, *pattern.outputs]
        if unknown := [name for name in self.columns if not find_names(name, signals)]:
            raise DataError(f"--column names {unknown[0]!r}, but the signals are {', '.join(map(repr, signals))}.")
        wanted = dict(zip(signals, signals, strict=True))
        wanted |= dict(zip(match_names(self.columns, signals), self.columns.values(), strict=True))
        # A file with several recordings side by side has the model's own output too, which fits no other input.
        moved = any(wanted[name] != name for name in pattern.inputs) and all(one in frame for one in pattern.inputs)
        optional = [name for name in pattern.outputs if wanted[name] == name and not measured]
        absent = [name for name in optional if moved or not find_names(name, list(frame))]
        try:
            return {name: None if name in absent else match_name(wanted[name], frame) for name in signals}
        except MissingColumnError as error:
            free = [name for name in frame if name not in (time, self.group)]
            counts = (len(signals), *[len(pattern.inputs)] * (not measured))
            if self.columns or (pattern.named_inputs and frame.attrs["named"]) or len(free) not in counts:
                raise DataError(f"{error} --column SIGNAL=NAME reads a signal from another column.") from None
        note(f"{path}: The columns are taken in the order {', '.join(signals[: len(free)])}.")
        return dict.fromkeys(signals) | dict(zip(signals, free, strict=False))
