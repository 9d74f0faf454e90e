"""What a user can say about a file, and how messages name those options."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from lmnet.errors import DataError


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_table`, which documents them."""

    columns: tuple[str, ...] | None = None
    sheet: str | int | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    number_duplicates: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise DataError(f'The decimal mark must be "." or ",", not {self.decimal!r}.')
        if self.header is not None and self.header < 0:
            raise DataError("The header is a row number, counted from 1, or 0 for a table without names.")


def option(name: str, value: str | int) -> str:
    """Spell an option for both kinds of user, as in `--header 2 (header=2 in Python)`."""
    spelled = f'"{value}"' if isinstance(value, str) else value
    return f"--{name} {spelled} ({name}={spelled} in Python)"


def listing(names: Iterable[object], most: int = 30) -> str:
    shown = [repr(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
