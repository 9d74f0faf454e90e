"""Text files: decoding them, and a quick way through the large and regular ones."""

import gzip
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lmnet.errors import DataError
from lmnet.files import limits, numbers
from lmnet.files.cells import DASHES, TEXT_MISSING
from lmnet.files.delimited import WHITESPACE, split_fields, split_text
from lmnet.files.grid import RawTable, blanked, filled, mask, trimmed
from lmnet.files.layout import cut_table
from lmnet.files.names import find_names
from lmnet.files.options import ReadOptions, option

# In order of preference. Left to rank them itself, charset-normalizer takes a short UTF-8 file for a code page.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MARKS = sorted(TEXT_MISSING | DASHES)
HEAD_BYTES = 1 << 16


def read_text(path: Path, options: ReadOptions) -> RawTable:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        pieces, size = [], 0
        while piece := file.read(1 << 28):
            pieces.append(piece)
            limits.check_bytes(size := size + len(piece), "The unpacked text")
    data = _as_utf8(b"".join(pieces), options.encoding)
    del pieces
    if len(data) > 4 * HEAD_BYTES:
        try:
            if (table := _read_regular(data, options)) is not None:
                return table
        except (pa.ArrowInvalid, DataError):
            pass  # Reading cell by cell will cope, or say what is wrong and where.
    return cut_table(split_text(data, options), options)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding is not None:
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise DataError(f"The file cannot be read with the encoding {encoding!r}: {error}.") from None
    elif not data.isascii():
        # Below the names, most files are ASCII, which needs no decoding.
        end = data.find(b"\n", HEAD_BYTES)
        if end < 0 or b"\0" in data[:end] or np.frombuffer(data, np.uint8, offset=end).max() > 127:
            end = len(data)
        fits = charset_normalizer.from_bytes(
            data[:end], cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
        )
        best = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
        data = b"\0" if best is None else str(best).removeprefix("\ufeff").encode() + memoryview(data)[end:]
    if data.count(b"\0", 0, 1000) > min(len(data), 1000) / 4 or b"\0" in data[:16]:
        raise DataError(
            "This is not text in UTF-8, UTF-16 or Windows-1252, nor a spreadsheet, Parquet, MATLAB or MDF file. "
            f"If it is text, name its encoding, such as {option('encoding', 'utf-16-le')}."
        )
    return data


def _read_regular(data: bytes, options: ReadOptions) -> RawTable | None:
    """Learn the layout from both ends of the file, then let Arrow parse the numbers as it splits the lines.

    Gives None, or fails, unless the result is the one that reading cell by cell would give.
    """
    end = len(data) - 1000 + len(data[-1000:].rstrip())
    head = data[: data.find(b"\n", HEAD_BYTES) + 1]
    sample = head + data[data.rfind(b"\n", 0, end - 1000) + 1 : end]
    lines = sample.splitlines(keepends=True)
    grid = split_text(sample, options)
    table = cut_table(grid, options)
    assert table.row_numbers is not None
    assert grid.separator is not None
    first = int(table.row_numbers[0])
    if not head or len(grid.columns[0]) != len(lines) or len(table.row_numbers) != len(lines) - first + 1:
        return None
    start = sum(map(len, lines[: first - 1]))
    width = len(split_fields(lines[first - 1].decode(), grid.separator))
    quoted = data.find(b'"', start) >= 0
    if start >= len(head) or width <= table.positions[-1] or (quoted and data.find(b' "', start) >= 0):
        return None
    if (end - start) > limits.MAX_CELLS:  # a cell takes at least a byte
        limits.check_shape(data.count(b"\n"), width)

    marks = set().union(*(numbers.decimal_marks(column.slice(0, 2000)) for column in table.columns))
    if len(marks) > 1:
        return None
    decimal = options.decimal or next(iter(marks), ".")
    as_text = {found for name in options.text for found in find_names(name, table.names)}
    types = dict.fromkeys(map(str, range(width)), pa.null())
    for name, position, column in zip(table.names, table.positions, table.columns, strict=True):
        is_number = name not in as_text and _is_plain(column, decimal)
        types[str(position)] = pa.float64() if is_number else pa.string()
    spaced = grid.separator == WHITESPACE
    if (spaced and set(types.values()) != {pa.float64()}) or (options.text and options.number_duplicates):
        return None
    parsed = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data).slice(start, end - start)),
        pyarrow.csv.ReadOptions(column_names=list(types)),
        pyarrow.csv.ParseOptions(delimiter=grid.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types, decimal_point=decimal, null_values=[mark for mark in _MARKS if mark or not spaced]
        ),
    )
    columns = [parsed[position] for position in table.positions]
    columns = [trimmed(column).combine_chunks() if column.type == pa.string() else column for column in columns]
    if (quoted and len(parsed) != data.count(b"\n", start, end) + 1) or _has_rows_to_skip(columns):
        return None
    table.samples, table.columns, table.row_numbers = table.columns, columns, np.arange(first, first + len(parsed))
    return table


def _is_plain(column: pa.Array, decimal: str) -> bool:
    cells = blanked(column, mask(pc.is_in(column, pa.array(_MARKS))))
    if pc.any(pc.match_substring(cells, "," if decimal == "." else ".")).as_py() is not False:
        return False
    values = numbers.cast_plain(pc.replace_substring(cells, ",", "."))
    return values is not None and values.type == pa.float64()


def _has_rows_to_skip(columns: list[pa.Array]) -> bool:
    """Whether some row may be empty or a comment."""
    first = columns[0]
    if first.type == pa.string() and any(pc.any(pc.starts_with(first, mark)).as_py() for mark in "#%/`"):
        return True
    if any(column.type != pa.string() and not column.null_count for column in columns):
        return False
    present = (filled(column) if column.type == pa.string() else mask(column.is_valid()) for column in columns)
    return not np.logical_or.reduce(list(present)).all()
