"""Text files: decoding them, and a quick way through the large and regular ones."""

import gzip
import os
from contextlib import suppress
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
from lmnet.files.grid import RawTable, blanked, filled, is_text, mask, trimmed
from lmnet.files.layout import cut_table
from lmnet.files.names import find_names
from lmnet.files.options import ReadOptions, option
from lmnet.files.times import parse_iso

# In order of preference. Left to rank them itself, charset-normalizer takes a short UTF-8 file for a code page.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NOT_TEXT = (
    "This is not text in the expected encoding, nor a spreadsheet, Parquet, MATLAB or MDF file. "
    f"If it is text, name its encoding, such as {option('encoding', 'utf-16-le')}."
)
_MARKS = sorted(TEXT_MISSING | DASHES)
HEAD_BYTES = 1 << 16


def read_text(path: Path, options: ReadOptions) -> RawTable:
    packed = path.suffix.lower() == ".gz"
    if not packed and path.stat().st_size > 4 * HEAD_BYTES:
        # If this fails, reading cell by cell will cope, or say what is wrong and where.
        with suppress(pa.ArrowInvalid, DataError, UnicodeError), pa.OSFile(os.fsencode(path)) as large:
            if (table := _read_regular(large, options)) is not None:
                return table
    with gzip.open(path) if packed else path.open("rb") as file:
        pieces, size = [], 0
        while piece := file.read(1 << 28):
            pieces.append(piece)
            limits.check_bytes(size := size + len(piece), "The unpacked text")
    data, _ = _as_utf8(b"".join(pieces), options.encoding)
    del pieces
    return cut_table(split_text(data, options), options)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it had."""
    if encoding is None:
        fits = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
        encoding = min((fit.encoding for fit in fits), key=_ENCODINGS.index, default="utf_8")
    try:
        data = data.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise DataError(f"{_NOT_TEXT} ({error})") from None
    if b"\0" in data[:16]:
        raise DataError(_NOT_TEXT)
    return data, encoding


def _read_regular(file: pa.NativeFile, options: ReadOptions) -> RawTable | None:
    """Learn the layout from both ends of the file, then let Arrow parse the numbers as it splits the lines.

    Gives None, or fails, unless the result is the one that reading cell by cell would give.
    """
    head, tail = file.read_at(HEAD_BYTES, 0), file.read_at(HEAD_BYTES, file.size() - HEAD_BYTES).rstrip()
    end = file.size() - HEAD_BYTES + len(tail)
    head, tail = head[: head.rfind(b"\n") + 1], tail[tail.rfind(b"\n", 0, -1000) + 1 or tail.find(b"\n") + 1 :]
    if not head or b"\0" in head:
        return None
    lines = (head + tail).splitlines(keepends=True)
    sample, encoding = _as_utf8(head + tail, options.encoding)
    grid = split_text(sample, options)
    table = cut_table(grid, options)
    assert table.row_numbers is not None
    assert grid.separator is not None
    first = int(table.row_numbers[0])
    if not table.positions or len(grid.columns[0]) != len(lines) or len(table.row_numbers) != len(lines) - first + 1:
        return None
    start = sum(map(len, lines[: first - 1]))
    width = len(split_fields(lines[first - 1].decode(encoding), grid.separator))
    if start >= len(head) or width <= table.positions[-1] or (options.text and options.number_duplicates):
        return None
    limits.check_shape(len(lines) * end // len(sample), width)

    marks = set().union(*(numbers.decimal_marks(column.slice(0, 2000)) for column in table.columns))
    decimal = options.decimal or next(iter(marks), ".")
    as_text = {found for name in options.text for found in find_names(name, table.names)}
    types = dict.fromkeys(map(str, range(width)), pa.null())
    for name, position, column in zip(table.names, table.positions, table.columns, strict=True):
        types[str(position)] = pa.string() if name in as_text else _plain_type(column, decimal)
    spaced, only_numbers = grid.separator == WHITESPACE, set(types.values()) == {pa.float64()}
    if len(marks) > 1 or (spaced and not only_numbers):
        return None
    parsed = pyarrow.csv.read_csv(
        file.get_stream(start, end - start),
        pyarrow.csv.ReadOptions(column_names=list(types), encoding="utf-8" if only_numbers else encoding),
        pyarrow.csv.ParseOptions(delimiter=grid.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types, decimal_point=decimal, null_values=[mark for mark in _MARKS if mark or not spaced]
        ),
    )
    limits.check_shape(len(parsed), width)
    columns = [parsed[position] for position in table.positions]
    if any(_has_loose_quote(column) for column in columns if column.type == pa.string()):
        return None
    columns = [trimmed(column).combine_chunks() if column.type == pa.string() else column for column in columns]
    if _has_rows_to_skip(columns):
        return None
    table.samples, table.columns, table.row_numbers = table.columns, columns, np.arange(first, first + len(parsed))
    return table


def _plain_type(column: pa.Array, decimal: str) -> pa.DataType:
    """The type as which Arrow can read the column with no help."""
    cells = blanked(column, mask(pc.is_in(column, pa.array(_MARKS))))
    if pc.any(pc.match_substring(cells, "," if decimal == "." else ".")).as_py() is False:
        values = numbers.cast_plain(pc.replace_substring(cells, ",", "."))
        if values is not None and values.type == pa.float64():
            return pa.float64()
    return pa.string() if parse_iso(column) is None else pa.timestamp("ns")


def _has_loose_quote(column: pa.ChunkedArray) -> bool:
    """Whether some quote was not taken as one, or took in the end of a line."""
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(mark in text for text in texts for mark in b'"\r\n')


def _has_rows_to_skip(columns: list[pa.Array]) -> bool:
    """Whether some row may be empty or a comment."""
    first = columns[0]
    if is_text(first) and any(pc.any(pc.starts_with(first, mark)).as_py() for mark in "#%/`"):
        return True
    if any(not is_text(column) and not column.null_count for column in columns):
        return False
    present = (filled(column) if is_text(column) else mask(column.is_valid()) for column in columns)
    return not np.logical_or.reduce(list(present)).all()
