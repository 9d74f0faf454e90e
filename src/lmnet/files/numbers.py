"""Columns of text to numbers, with either decimal mark."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmnet.files.cells import UNIT
from lmnet.files.grid import blanked, matches

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:[%s ']\d{3})+"
_NUMBER = {
    ".": rf"^[-+]?(?:(?:\d+|{_GROUPED % ','})(?:\.\d*)?{_EXPONENT}|\.\d+{_EXPONENT}|(?i:inf|infinity))$",
    ",": rf"^[-+]?(?:(?:\d+|{_GROUPED % '.'})(?:,\d*)?{_EXPONENT}|,\d+{_EXPONENT}|(?i:inf|infinity))$",
}
AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_UNIT = re.compile(rf"([-+]?[\d.,' ]*\d{_EXPONENT}) ?({UNIT})|([$€£]) ?([-+]?[\d.,' ]*\d)")
_EXACT_INTEGERS = 2.0**53


@dataclass(frozen=True)
class NumberText:
    """A column in which every cell that is a number is written in plain ASCII, without its unit."""

    cells: pa.Array
    is_number: NDArray[np.bool_]
    unit: str = ""


def cast_plain(cells: pa.Array) -> pa.Array | None:
    """The column as numbers if every cell is one as a program would write it."""
    try:
        cells.slice(0, 100).cast(pa.float64())
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    # Long serial numbers would run together as floats.
    is_long = _EXACT_INTEGERS < (pc.max(numbers).as_py() or 0) < 2.0**63 and not cells.null_count
    return cells.cast(pa.int64()) if is_long and pc.all(pc.ascii_is_decimal(cells)).as_py() else numbers


def cast_decimal_commas(cells: pa.Array) -> pa.Array | None:
    """The column as numbers if it plainly has decimal commas and nothing else of note."""
    if decimal_marks(cells.slice(0, 1000)) != {","} or pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    return cast_plain(pc.replace_substring(cells, ",", "."))


def number_text(cells: pa.Array) -> NumberText:
    is_number = _is_number(cells)
    odd = pc.unique(blanked(cells, is_number)).drop_null()
    odd = odd.filter(matches(odd, r"^.?.?\p{Nd}"))
    if not len(odd):
        return NumberText(cells, is_number)
    plain, units = zip(*map(_respelled, odd.to_pylist()), strict=True)
    # A unit is dropped only if it is the same in every cell: "5 %" among fractions is not 5.
    if len(set(units)) > 1 or (units[0] and is_number.any()):
        plain = tuple(None if unit else text for text, unit in zip(plain, units, strict=True))
        units = ("",)
    cells = pc.coalesce(pa.array(plain, cells.type).take(pc.index_in(cells, odd)), cells)
    return NumberText(cells, _is_number(cells), units[0])


def are_quantities(cells: pa.Array) -> bool:
    """Whether most cells are a number with a unit."""
    return 2 * sum(bool(_respelled(text)[1]) for text in cells.to_pylist() if " " in text or "%" in text) > len(cells)


def _is_number(cells: pa.Array) -> NDArray[np.bool_]:
    return matches(cells, f"{_NUMBER['.']}|{_NUMBER[',']}")


def _respelled(text: str) -> tuple[str, str]:
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").replace("’", "'")
    text = re.sub(r"^([-+]?[\d.]+)[dD]([-+]\d+)$", r"\1e\2", text)  # Fortran
    text = re.sub(r"^([\d.,]+)-$", r"-\1", text)  # SAP
    if match := _WITH_UNIT.fullmatch(text):
        return match[1] or match[4], match[2] or match[3]
    return text, ""


def fits(cells: pa.Array, decimal: str) -> NDArray[np.bool_]:
    return matches(cells, _NUMBER[decimal])


def decimal_marks(cells: pa.Array) -> set[str]:
    """The marks that some cell shows beyond doubt to be the decimal one."""
    point, comma = fits(cells, "."), fits(cells, ",")
    return {mark for mark, proof in ((".", point & ~comma), (",", comma & ~point)) if proof.any()}


def cast_with(cells: pa.Array, decimal: str) -> pa.Array:
    """Convert cells that all `fit` the decimal mark."""
    cells = pc.replace_substring_regex(cells, "[, ']" if decimal == "." else "[. ']", "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())
