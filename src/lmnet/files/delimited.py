"""Splitting UTF-8 text into a grid of cells."""

import csv
import io
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lmnet.errors import DataError
from lmnet.files import limits
from lmnet.files.grid import Grid, trimmed
from lmnet.files.options import ReadOptions, option

WHITESPACE = " "
# Stands between the fields of a whitespace-separated file, and never occurs in a file of one column.
_UNIT_SEPARATOR = "\x1f"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "whitespace": WHITESPACE}
_DECIMAL_COMMAS = re.compile(r"(?:[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?(?:\s+|$))+")
_ONE_CELL = re.compile(r'"(?:[^"]|"")*"')
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 19, 2000


def split_text(data: bytes, options: ReadOptions) -> Grid:
    lines = _first_lines(data)
    if not lines:
        raise DataError("The file is empty.")
    if _is_quoted_whole(lines):
        # A spreadsheet that opened the file with the wrong separator has saved each line as one cell.
        data = b"\n".join(line.strip().removeprefix(b'"').removesuffix(b'"') for line in data.splitlines())
        return split_text(data.replace(b'""', b'"'), options)
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator) or _separator(lines, options.decimal)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise DataError(f'The separator must be one ASCII character, "tab" or "space", not {separator!r}.')
    delimiter = separator
    if separator == WHITESPACE:
        data, delimiter = _mark_whitespace(data), _UNIT_SEPARATOR
    if b' "' in data:
        data = re.sub(b'(%b) +(?=")' % re.escape(delimiter.encode()), rb"\1", data)
    widths = Counter(len(split_fields(line, delimiter)) for line in _data_lines(_first_lines(data)))
    return Grid([trimmed(column) for column in _split(data, delimiter, widths.most_common(1)[0][0])], separator)


def _is_quoted_whole(lines: list[str]) -> bool:
    """A column of "1,5" holds decimal commas, and does not count."""
    quoted = all(_ONE_CELL.fullmatch(line) and re.search(r"[,;\t]", line) for line in lines)
    return quoted and not all(_DECIMAL_COMMAS.fullmatch(line.strip('"')) for line in lines[1:])


def _first_lines(data: bytes) -> list[str]:
    lines = re.split(r"[\r\n]+", data[:_SAMPLE_BYTES].decode(errors="ignore"), maxsplit=_SAMPLE_LINES)
    complete = lines[:-1] if len(lines) > _SAMPLE_LINES or (len(data) > _SAMPLE_BYTES and len(lines) > 1) else lines
    return [line for line in complete if line.strip()]


def _data_lines(lines: list[str]) -> list[str]:
    """Lines that are data, not titles or comments, in all but the shortest files."""
    lines = [line for line in lines if not line.startswith(("#", "%", "//"))] or lines
    lines = lines[len(lines) // 2 :][-40:]
    digits = [len(re.findall(r"\d+", line)) for line in lines]
    return [line for line, count in zip(lines, digits, strict=True) if 2 * count >= max(digits)]


def _separator(lines: list[str], decimal: str | None) -> str:
    sample = _data_lines(lines)
    candidates = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in sample) >= len(sample)]
    # "1,5 2,5" and a column of "1,5" below a single name hold decimal commas.
    only_numbers = all(_DECIMAL_COMMAS.fullmatch(line.strip()) for line in sample)
    names = [line for line in lines[:100] if not _DECIMAL_COMMAS.fullmatch(line.strip()) and not line.startswith("#")]
    spaced = any(len(line.split()) > 1 for line in sample)
    if only_numbers and (spaced or decimal == "," or (names and not re.search(r"[,;]", names[-1]))):
        candidates = [mark for mark in candidates if mark != ","]
    if len(candidates) > 1:
        import clevercsv  # slow to load, and most files have one candidate

        # Scored with the names, which hold separators but no decimal commas.
        text = "\n".join(
            line[:5000] for line in [*lines[:1], *sample[-15:]] if any(mark in line for mark in candidates)
        )
        dialect = clevercsv.Detector().detect(text.replace("\0", ""), delimiters=candidates)
        if dialect is None or not dialect.delimiter:
            raise DataError(f"The separator between columns is unclear. Name it, such as {option('separator', ';')}.")
        return dialect.delimiter
    if candidates:
        return candidates[0]
    return WHITESPACE if 2 * sum(len(line.split()) > 1 for line in sample) >= len(sample) else _UNIT_SEPARATOR


def _mark_whitespace(data: bytes) -> bytes:
    """Put one separator in place of each run of blanks. Quoted names and bracketed units keep their blanks."""
    lines = pc.ascii_trim_whitespace(pa.array(data.splitlines(), pa.string()))
    lines = pc.replace_substring_regex(lines, r"^(#|%|//)\s+", r"\1")
    marked = pc.binary_join(pc.ascii_split_whitespace(lines), _UNIT_SEPARATOR).cast(pa.binary()).to_pylist()
    for position in pc.indices_nonzero(pc.match_substring_regex(lines, r'["\[(]')).to_pylist():
        fields = re.findall(r'"[^"]*"|\[[^\]]*\]|[^\s\[]\S*(?: [\[(][^\])]*[\])])?|\S+', lines[position].as_py())
        marked[position] = _UNIT_SEPARATOR.join(fields).encode()
    width = Counter(line.count(_UNIT_SEPARATOR.encode()) + 1 for line in marked[-40:]).most_common(1)[0][0]
    for position, line in enumerate(lines.slice(0, _SAMPLE_LINES).to_pylist()):
        # In aligned columns, a name may hold single blanks.
        names = re.split(r"\s\s+", line)
        if 1 < len(names) == width <= marked[position].count(_UNIT_SEPARATOR.encode()) and not re.search(
            r"(^|\s)[-+.]?\d", line
        ):
            marked[position] = _UNIT_SEPARATOR.join(names).encode()
    return b"\n".join(marked)


def split_fields(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter)) if '"' in line else line.split(delimiter)


def _split(data: bytes, delimiter: str, width: int) -> list[pa.Array]:
    """Arrow splits the rows that have the usual number of fields, and the others are put back between them."""
    line_count = data.count(b"\n" if b"\n" in data else b"\r") + (not data.endswith((b"\n", b"\r")))
    limits.check_shape(line_count, width)
    odd_rows: dict[int, list[str]] = {}

    def keep_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows[row.number - 1] = split_fields(row.text, delimiter)
        return "skip"

    names = [str(position) for position in range(width)]
    quoted = b'"' in data
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=1 << 22),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=quoted, invalid_row_handler=keep_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    height = len(table) + len(odd_rows)
    if quoted and height < line_count:
        _check_quotes(data, delimiter)
    columns = [column.combine_chunks() for column in table.columns]
    if not odd_rows:
        return columns

    full_width = max(width, *map(len, odd_rows.values()))
    limits.check_shape(height, full_width)
    is_odd = np.zeros(height, bool)
    is_odd[list(odd_rows)] = True
    order = np.where(is_odd, len(table) + np.cumsum(is_odd), np.cumsum(~is_odd)) - 1
    columns += [pa.nulls(len(table), pa.string())] * (full_width - width)
    for position, column in enumerate(columns):
        cells = pa.array([row[position] if position < len(row) else None for row in odd_rows.values()], pa.string())
        columns[position] = pa.concat_arrays([column, cells]).take(order)
    return columns


def _check_quotes(data: bytes, delimiter: str) -> None:
    """A quote that is never closed would swallow the rows below it."""
    reader = csv.reader(io.StringIO(data.decode(), newline=""), delimiter=delimiter, strict=True)
    last_good = 0
    try:
        for _ in reader:
            last_good = reader.line_num
    except csv.Error:
        raise DataError(f'Row {last_good + 1} has a quote (") that is not closed where its cell ends.') from None
