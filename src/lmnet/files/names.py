"""Column names: cleaning them, and finding the one that a user means."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from lmnet.errors import DataError
from lmnet.files.options import ReadOptions, listing

_BRACKETED_UNIT = re.compile(r"\s*(\[[^\]]*\]|\([^)]*\))$")


class MissingColumnError(DataError):
    """A column that was asked for by name is not in the table."""


def clean_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def default_name(position: int) -> str:
    """The name of a column in a table without a header."""
    return f"column_{position + 1}"


def blank_name(position: int) -> str:
    """The name of a column whose cell in the header is empty."""
    return f"unnamed_{position + 1}"


def without_unit(name: str) -> str:
    return _BRACKETED_UNIT.sub("", name)


def _folded(name: str) -> str:
    return clean_name(unicodedata.normalize("NFKC", name)).casefold()


def _as_words(name: str) -> str:
    return _folded(name).replace(" ", "_")


def find_names(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that fit `wanted` best: exactly, else in another case, with spaces for underscores, or with a unit."""
    if wanted in names:
        return [wanted]
    loosenings: list[tuple[Callable[[str], str], str]] = [
        (_folded, _folded(wanted)),
        (_as_words, _as_words(wanted)),
        (lambda name: _as_words(without_unit(name)), _as_words(wanted)),
    ]
    for loosen, key in loosenings:
        if found := [name for name in dict.fromkeys(names) if loosen(name) == key]:
            return found
    return []


def match_name(wanted: str, names: Iterable[str]) -> str:
    """The one name that `wanted` stands for, whatever its letter case."""
    names = list(names)
    found = find_names(wanted, names)
    if len(found) > 1:
        raise DataError(f"{wanted!r} could be any of the columns {listing(found)}. Spell it exactly.")
    if not found:
        close = difflib.get_close_matches(wanted, names, n=1, cutoff=0.75)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise MissingColumnError(f"There is no column {wanted!r}.{hint} The columns are {listing(names)}.")
    return found[0]


def match_names(wanted: Iterable[str], names: Iterable[str]) -> list[str]:
    """`match_name` for several names, which must stand for different columns."""
    wanted, names = list(wanted), list(names)
    found = [match_name(name, names) for name in wanted]
    for name, count in Counter(found).items():
        if count > 1:
            rivals = [given for given, match in zip(wanted, found, strict=True) if match == name]
            raise DataError(f"{listing(rivals)} all stand for the column {name!r}. Each needs a column of its own.")
    return found


def select_columns(frame: pd.DataFrame, wanted: Iterable[str]) -> pd.DataFrame:
    """The columns of `frame` that `wanted` names, in that order and spelling."""
    wanted = list(wanted)
    found = match_names(wanted, frame.columns)
    selected = frame[found].set_axis(wanted, axis="columns")
    units = frame.attrs.get("units", {})
    renamed = {new: units[old] for new, old in zip(wanted, found, strict=True) if old in units}
    selected.attrs = {**frame.attrs, "units": renamed}
    return selected


def wanted_positions(names: Sequence[str], options: ReadOptions) -> dict[str, int]:
    """Where each column of the result stands among `names`. Only those columns need names that differ."""
    if options.number_duplicates:
        names = _numbered(names)
    wanted = names if options.columns is None else options.columns
    found = names if options.columns is None else match_names(wanted, names)
    counts = Counter(names)
    for name in found:
        if counts[name] > 1:
            places = " and ".join(str(place + 1) for place, other in enumerate(names) if other == name)
            raise DataError(
                f"Duplicate column name: columns {places} are named {name!r}. Rename them, or pass "
                f"--number-duplicates (number_duplicates=True in Python) to call the second one {name + '_2'!r}."
            )
    position = {name: place for place, name in enumerate(names)}
    return {new: position[old] for new, old in zip(wanted, found, strict=True)}


def _numbered(names: Sequence[str]) -> list[str]:
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}_{seen[name]}" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
        taken.add(result[-1])
    return result
