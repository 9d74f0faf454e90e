"""The largest tables that are read. docs/limits.md states the same figures."""

from lmnet.errors import DataError

MAX_BYTES = 2_000_000_000
MAX_CELLS = 250_000_000
MAX_COLUMNS = 20_000
MAX_SHEET_CELLS = 50_000_000


def check_bytes(size: int, what: str = "The file") -> None:
    if size > MAX_BYTES:
        raise DataError(f"{what} is larger than the limit of {MAX_BYTES / 1e9:g} GB. Split it, or export fewer rows.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"The table has more columns than the limit of {MAX_COLUMNS:,}. Is each row one measurement?")
    if rows * columns > MAX_CELLS:
        raise DataError(f"The table has {rows:,} rows of {columns:,} columns; the limit is {MAX_CELLS:,} cells.")
