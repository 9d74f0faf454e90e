"""What one cell of text looks like: a number, a time, a unit, a mark for a missing value, or a word."""

import re
import unicodedata
from collections.abc import Collection
from enum import Enum

_SPREADSHEET_ERRORS = ["#N/A", "#NA", "#NV", "#DIV/0!", "#VALUE!", "#WERT!", "#REF!", "#NUM!", "#ZAHL!", "#NULL!"]
# "None" and "Na" can be levels of a text column, so there the marks are fewer and their case counts.
TEXT_MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "n.a.", "NaN", "nan", "NAN", "NaT", "NULL", "null", "<NA>", "?", *_SPREADSHEET_ERRORS]
)
DASHES = frozenset(["-", "--", "---", "–", "—"])
NUMBER_MISSING = frozenset(
    {mark.lower() for mark in TEXT_MISSING}
    | DASHES
    | {
        "none",
        "nil",
        "missing",
        "n.a",
        "k.a.",
        "-nan",
        ".",
        "\\n",
        "#name?",
        "1.#qnan",
        "-1.#qnan",
        "1.#ind",
        "-1.#ind",
    }
)

_UNIT_WORDS = (
    r"[pnuµμmcdhkMG]?(?:m|g|s|l|L|A|V|W|Wh|Ah|VA|J|N|Nm|Pa|Hz|F|H|T|K|S|bar|Bar|mol|rad|[Oo]hm)[23]?"
    r"|(?i:rpm|upm|rps|ppm|ppb|pct|percent|deg ?(?:[cfk]|ca)?|degrees?|grad ?(?:c|kw)?|celsius|kelvin|min|sec|hrs?"
    r"|h|d|t|c|seconds?|minutes?|hours?|days?|years?|psi[ag]?|bar[ag]|atm|torr|mmhg|db[a]?|hp|ps|mph|kph|kmh|nm|kw"
    r"|lbs?|lbf|ft|in|inch|gal|gpm|cfm|volts?|amps?|watts?|counts?|fsn|eur|usd|a\.u\."
    r"|[um]sec|cp|cst|ntu|kcal|btu|tons?|scfm|sccm|lpm|lux|revs?)"
)
UNIT = rf"(?:{_UNIT_WORDS}|1(?=/))(?:[/*·.^ ]\(?(?:-?\d|[^\W\d]{{1,6}}\d?)\)?)*|[^\s\d]{{0,5}}[%‰°℃Ω€$£][^\s\d]{{0,6}}"
_UNIT = re.compile(rf"{UNIT}|\[.*\]|\(.*\)")
_PLAIN = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?|\d{4}-\d\d-\d\d[ T][\d:.]+")
_VALUE = re.compile(
    rf"[-+−(]?[$€£]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eEdD][-+]?\d+)?[-)]?(?: ?(?:{UNIT}))?|(?i:[-+]?inf(?:inity)?|true|false)"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|mai|okt|dez)[a-z]*"
# Written for both Python's and Arrow's regular expressions.
DATE = (
    r"(?i)^(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{8}T\d{4,6}Z?"
    rf"|\d\d?\.?[- /]?{_MONTH}\.?[- /,]*(?:\d{{4}}|\d\d)|{_MONTH}\.? +\d\d?,? (?:[\d:]+ )?\d{{4}})"
    r"(?:(?:[T_]|,? +)\d\d?[:.-]\d\d.*)?$"
)
CLOCK = r"(?i)^\d{1,6}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m)?$"


class Kind(Enum):
    EMPTY = "empty"
    MISSING = "missing"
    VALUE = "value"
    WORD = "word"


def kind_of(cell: str | None, missing: Collection[str] = ()) -> Kind:
    if not cell:
        return Kind.EMPTY
    if cell.lower() in NUMBER_MISSING or cell in missing:
        return Kind.MISSING
    if _PLAIN.fullmatch(cell):
        return Kind.VALUE
    cell = unicodedata.normalize("NFKC", cell)
    is_value = len(cell) < 60 and (_VALUE.fullmatch(cell) or re.match(DATE, cell) or re.match(CLOCK, cell))
    return Kind.VALUE if is_value else Kind.WORD


def is_unit(cell: str) -> bool:
    return cell in DASHES or bool(_UNIT.fullmatch(unicodedata.normalize("NFKC", cell)))


def unit_text(cell: str) -> str:
    """A unit without its brackets; empty for a quantity without one."""
    if re.fullmatch(r"\[.*\]|\([^()]*\)", cell):
        cell = cell[1:-1].strip()
    return "" if cell in DASHES else cell
