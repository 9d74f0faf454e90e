"""Giving each column of text its type: number, time, category or text."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmnet.errors import DataError
from lmnet.files import numbers
from lmnet.files.cells import CLOCK, DASHES, DATE, NUMBER_MISSING, TEXT_MISSING, Kind, kind_of
from lmnet.files.grid import blanked, filled, mask, matches
from lmnet.files.options import ReadOptions, listing, option
from lmnet.files.times import parse_clock, parse_dates, parse_iso

MAX_LEVELS = 30


def has_few_levels(levels: int, rows: int) -> bool:
    """Whether text names categories. If most rows have a text of their own, it labels or describes them."""
    return levels <= MAX_LEVELS and levels <= max(rows / 2, min(3, rows - 1))


class Converter:
    """Converts the text columns of one table, which share their decimal mark and row numbers."""

    def __init__(self, columns: Sequence[pa.Array], row_numbers: NDArray[np.intp] | None, options: ReadOptions) -> None:
        self._columns = columns
        self._row_numbers = row_numbers
        self._options = options
        self.units: dict[str, str] = {}
        self.notes: list[str] = []

    def convert(self, name: str, text: pa.Array) -> pd.Series:
        text = blanked(text, ~filled(text))
        if self._options.missing:
            text = blanked(text, _is_in(text, self._options.missing))
        if (plain := self._plain_numbers(text)) is not None:
            return _series(plain)
        if (stamps := parse_iso(text)) is not None:
            return stamps
        if _is_only_words(text):
            return self.as_text(name, text)
        cells = blanked(text, _is_in(pc.utf8_lower(text), NUMBER_MISSING))
        if (plain := self._plain_numbers(cells)) is not None:
            return _series(plain)

        present = mask(cells.is_valid())
        if _is_in(pc.utf8_lower(cells), ["true", "false"]).sum() == present.sum():
            return _series(pc.equal(pc.utf8_lower(cells), "true").cast(pa.float64()))
        sample = cells.drop_null().slice(0, 1000)
        for pattern in (DATE, CLOCK):
            if 2 * matches(sample, pattern).sum() > len(sample):
                stamps = blanked(cells, ~matches(cells, pattern))
                times = parse_dates(stamps, name, self._options.dayfirst) if pattern == DATE else parse_clock(stamps)
                self._refuse_strays(name, cells, present & times.isna().to_numpy(), "times", "time")
                return times

        spelled = numbers.number_text(cells)
        words = present & ~spelled.is_number
        if words.sum() > spelled.is_number.sum() and _distinct(cells, words) >= _distinct(cells, spelled.is_number):
            self._refuse_mixed_units(name, sample)
            return self.as_text(name, text)
        self._refuse_strays(name, cells, words, "numbers", "number")
        decimal = self._decimal_mark(name, spelled.cells)
        misfits = present & ~numbers.fits(spelled.cells, decimal)
        self._refuse_strays(name, cells, misfits, f"numbers with the decimal mark {decimal!r}", "number of that kind")
        if spelled.unit:
            self.units[name] = spelled.unit
        return _series(numbers.cast_with(spelled.cells, decimal))

    def as_text(self, name: str, text: pa.Array) -> pd.Series:
        # In a two-level design, "-" is the level opposite to "+".
        dashes = () if _is_in(text, ["+"]).any() else DASHES
        text = blanked(text, _is_in(text, [*TEXT_MISSING, *dashes, *self._options.missing]))
        coded = text.dictionary_encode()
        if len(coded.dictionary) > 3 * MAX_LEVELS:
            return pd.Series(text.to_pandas())
        spellings = [unicodedata.normalize("NFC", level) for level in coded.dictionary.to_pylist()]
        counts = np.bincount(coded.indices.drop_null().to_numpy(), minlength=len(spellings))
        usual: dict[str, str] = {}
        for position in np.argsort(-counts, kind="stable"):
            spelling = spellings[position]
            if usual.setdefault(level_key(spelling), spelling) != spelling:
                self.notes.append(f"In column {name!r}, {spelling!r} was read as {usual[level_key(spelling)]!r}.")
        levels = pa.array([usual[level_key(spelling)] for spelling in spellings], pa.string())
        if not has_few_levels(len(usual), int(counts.sum())):
            return pd.Series(levels.take(coded.indices).to_pandas())
        return pd.Series(
            pd.Categorical(levels.to_pandas()).take(coded.indices.fill_null(-1).to_numpy(), allow_fill=True)
        )

    def _plain_numbers(self, cells: pa.Array) -> pa.Array | None:
        """The quick way, for columns that raise no question."""
        if self._options.decimal != "." and (commas := numbers.cast_decimal_commas(cells)) is not None:
            return commas
        plain = numbers.cast_plain(cells)
        if plain is None or self._options.decimal == ".":
            return plain
        points_may_group = self._options.decimal == "," or (
            "," in self._marks_in_table and "." not in numbers.decimal_marks(cells)
        )
        return None if points_may_group and pc.any(pc.match_substring(cells, ".")).as_py() else plain

    @cached_property
    def _marks_in_table(self) -> set[str]:
        marks: set[str] = set()
        for column in self._columns:
            marks |= numbers.decimal_marks(column.slice(0, 2000))
        return marks

    def _decimal_mark(self, name: str, cells: pa.Array) -> str:
        if self._options.decimal:
            return self._options.decimal
        own = numbers.decimal_marks(cells)
        if len(own) == 2:
            return max(".,", key=lambda mark: numbers.fits(cells, mark).sum())
        if len(marks := own or self._marks_in_table) == 1:
            return next(iter(marks))
        doubtful = matches(cells, numbers.AMBIGUOUS)
        if not marks:
            doubtful = doubtful & matches(cells, ",")
        if doubtful.any():
            position = int(doubtful.argmax())
            cell = cells[position].as_py()
            raise DataError(
                f"{self._place(name, position)} holds {cell!r}, which is ambiguous: {cell[-4]!r} could be the decimal "
                f'mark or a thousands separator. Name the decimal mark: {option("decimal", ",")} or ".".'
            )
        return "."

    def _refuse_mixed_units(self, name: str, sample: pa.Array) -> None:
        if numbers.are_quantities(sample):
            raise DataError(
                f"Column {name!r} holds numbers in different units, from {sample[0].as_py()!r} on. Give them one unit, "
                f"or keep the column as text with {option('text', name)}."
            )

    def _refuse_strays(self, name: str, cells: pa.Array, strays: NDArray[np.bool_], holds: str, kind: str) -> None:
        if not strays.any():
            return
        position = int(strays.argmax())
        word = cells[position].as_py()[:60]
        others = [other[:60] for other in pc.unique(cells.filter(strays)).slice(1, 5).to_pylist()]
        also = f", also {listing(others)}" if others else ""
        more = f" ({strays.sum():,} such cells in all{also})" if strays.sum() > 1 else ""
        raise DataError(
            f"{self._place(name, position)} holds {word!r}, which is not a {kind}{more}; the column holds {holds}. "
            f"Correct the cell, count it as missing with {option('missing', word)}, "
            f"or keep the column as text with {option('text', name)}."
        )

    def _place(self, name: str, position: int) -> str:
        row = position + 1 if self._row_numbers is None else self._row_numbers[position]
        return f"Row {row} of column {name!r}"


def level_key(level: str) -> str:
    """The same for spellings of one level. Codes as short as "a" and "A" may well differ."""
    return unicodedata.normalize("NFKC", level).casefold().rstrip(".") if len(level) > 2 else level


def _is_only_words(text: pa.Array) -> bool:
    """A quick look that settles columns with a few levels."""
    if len(pc.unique(text.slice(0, 1000))) > MAX_LEVELS or len(levels := pc.unique(text)) > MAX_LEVELS:
        return False
    kinds = set(map(kind_of, levels.to_pylist()))
    return Kind.WORD in kinds and Kind.VALUE not in kinds


def _is_in(cells: pa.Array, values: Sequence[str] | frozenset[str]) -> NDArray[np.bool_]:
    return mask(pc.is_in(cells, pa.array(list(values), cells.type)))


def _distinct(cells: pa.Array, where: NDArray[np.bool_]) -> int:
    return pc.count_distinct(cells.filter(where)).as_py()


def _series(values: pa.Array) -> pd.Series:
    return pd.Series(values.to_numpy(zero_copy_only=False, writable=True), copy=False)
