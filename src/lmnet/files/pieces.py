"""Training tables that come in pieces: a folder of Parquet files, or a Dask array or DataFrame."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lmnet.errors import DataError, import_extra
from lmnet.estimators.cluster.client import has_client
from lmnet.estimators.cluster.data import data_from_pieces, pieces_of
from lmnet.estimators.coding import listed
from lmnet.estimators.data import Data
from lmnet.files import limits
from lmnet.files.columns import Choice, choose_columns
from lmnet.files.samples import Samples, read_samples
from lmnet.files.tables import as_table

_SUFFIXES = (".parquet", ".parq", ".pq")
_PIECE_CELLS = 2**21
_PREVIEW_ROWS = 20_000


class _Piece(NamedTuple):
    path: Path
    groups: range
    names: list[str]
    cells: int

    def read(self) -> pd.DataFrame:
        try:
            with pq.ParquetFile(self.path) as file:
                frame = file.read_row_groups(self.groups, use_pandas_metadata=True).to_pandas()
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{self.path} cannot be read as Parquet ({error}).") from error
        named = [name for name in frame.index.names if name is not None]
        return frame.reset_index(named or None, drop=not named)[self.names]


def is_folder(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) and Path(data).expanduser().is_dir()


def open_folder(folder: str | os.PathLike[str]) -> pd.DataFrame | list[Any]:
    """One DataFrame or, on a cluster or if it would be too large, delayed pieces."""
    pieces = list(_parquet_pieces(Path(folder).expanduser().resolve()))
    if not pieces:
        raise DataError(f"{folder} is a folder, and holds no Parquet file with rows.")
    if has_client() or sum(piece.cells for piece in pieces) > limits.MAX_CELLS // 2:
        return [import_extra("dask", "dask").delayed(_Piece.read)(piece) for piece in pieces]
    return _joined([piece.read() for piece in pieces])


def _parquet_pieces(folder: Path) -> Iterator[_Piece]:
    """The files in the order of their paths, each cut between its row groups."""
    names: list[str] = []
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
        if path.suffix.lower() not in _SUFFIXES or hidden or not path.is_file():
            continue
        try:
            metadata = pq.read_metadata(path)
        except pa.ArrowException as error:
            raise DataError(f"{path} cannot be read as Parquet ({error}).") from error
        own = [name for name in metadata.schema.to_arrow_schema().names if not name.startswith("__index_level_")]
        names = names or own
        if odd := sorted({*own} ^ {*names}):
            raise DataError(f"{path} differs from the files before it in the columns {listed(odd)}.")
        first, cells = 0, 0
        for group in range(metadata.num_row_groups):
            cells += metadata.row_group(group).num_rows * len(names)
            if cells >= _PIECE_CELLS or (cells and group + 1 == metadata.num_row_groups):
                yield _Piece(path, range(first, group + 1), names, cells)
                first, cells = group + 1, 0


def _joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)]
    if not frames:
        raise DataError("The table has no data rows.")
    # Pieces whose categories differ lose that type when they are joined.
    categories = {name: "category" for name, kind in frames[0].dtypes.items() if kind == "category"}
    joined = pd.concat(frames, ignore_index=True).astype(categories)
    joined.attrs = frames[0].attrs
    return joined


def read_pieces(data: Any, others: dict[str, Any], target: Choice, inputs: Choice, group: Any) -> tuple[Data, Samples]:
    """What `read_samples` and `Data.of` do, with the rows left where they are. The columns are chosen on a preview."""
    if np.ndim(group):
        raise DataError("With data on Dask, groups must name a column.")
    dask, pieces = import_extra("dask", "dask"), data if isinstance(data, list) else pieces_of(data)
    most = math.ceil(_PREVIEW_ROWS / len(pieces))
    lengths, previews = zip(*dask.compute(*(dask.delayed(_preview)(piece, most) for piece in pieces)), strict=True)
    preview = as_table(_joined(previews))
    columns = choose_columns(preview, target, inputs, group)
    used = list(dict.fromkeys([*columns.inputs, *columns.targets, *filter(None, [columns.group])]))
    samples = read_samples(preview.dropna(subset=used), others, columns.targets, columns.inputs, columns.group)
    text = tuple(name for name in used if preview[name].dtype.kind == "O")
    complete = [dask.delayed(_complete)(piece, used, text) for piece, n in zip(pieces, lengths, strict=True) if n]
    X, y = ([piece[names] for piece in complete] for names in (columns.inputs, columns.targets))
    training = data_from_pieces(X, y, groups=[piece[columns.group] for piece in complete] if columns.group else None)
    notes = [*columns.notes, *samples.notes]
    if missing := sum(lengths) - training.all_rows:
        notes.append(f"Left out {missing:,} of {sum(lengths):,} training rows with missing values.")
    sample = _decoded(training.X, training.inputs, preview), _decoded(training.Y, training.outputs, preview)
    return training, Samples(samples.tables | {"training": sample}, None, notes)


def _preview(piece: Any, most: int) -> tuple[int, pd.DataFrame]:
    """Its length, some rows from all over it, and one with each level of a category."""
    frame = pd.DataFrame(piece) if isinstance(piece, np.ndarray) else piece
    rows = [np.arange(0, len(frame), max(1, len(frame) // most))]
    rows += [np.flatnonzero(~column.duplicated())[:200] for _, column in frame.items() if column.dtype.kind == "O"]
    return len(frame), frame.iloc[np.unique(np.concatenate(rows))]


def _complete(piece: Any, used: list[str], text: tuple[str, ...]) -> pd.DataFrame:
    return as_table(piece, columns=used, text=text).dropna()


def _decoded(values: Any, variables: Sequence[Any], like: pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(
        {
            one.name: pd.Categorical.from_codes(column.astype(int), one.levels) if one.levels else column
            for one, column in zip(variables, values.T, strict=True)
        }
    )
    frame.attrs = like.attrs
    return frame
