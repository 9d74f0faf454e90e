"""Parquet files."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lmnet.files import limits
from lmnet.files.grid import RawTable, is_text, trimmed
from lmnet.files.names import clean_name


def read_parquet(path: Path) -> RawTable:
    with path.open("rb") as stream, pq.ParquetFile(stream) as file:
        metadata = file.metadata
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        limits.check_bytes(unpacked, "The unpacked table")
        table = file.read()
    # pandas stores an index without a name as the last column, where it would pass for the target.
    table = table.select([i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")])
    units = json.loads((table.schema.metadata or {}).get(b"PANDAS_ATTRS", b"{}")).get("units")
    return RawTable(
        [clean_name(name) for name in table.column_names],
        [_tidy(column.combine_chunks()) for column in table.columns],
        [str(units.get(name, "")) for name in table.column_names] if isinstance(units, dict) else None,
    )


def _tidy(column: pa.Array) -> pa.Array:
    return trimmed(column.cast(pa.string())) if is_text(column) else column
