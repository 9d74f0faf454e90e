"""Columns of text to time stamps and times of day."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from lmnet.errors import DataError
from lmnet.files.grid import matches

_YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](?P<year>\d{4}|\d\d)(?P<rest>\D.*|)$"
_GERMAN_MONTHS = {
    **{"januar": "Jan", "februar": "Feb", "mrz|märz?": "Mar", "mai": "May"},
    **{"juni": "Jun", "juli": "Jul", "okt(ober)?": "Oct", "dez(ember)?": "Dec"},
}
_ZONE = r"\d:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"


def parse_clock(cells: pa.Array) -> pd.Series:
    """Times such as 13:05, 1:05:30.5 or 1:05 PM, as time since midnight."""
    pattern = r"(?i)^(?P<h>\d+):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))?(?P<fraction>\.\d+)? ?(?P<half>[ap]?)m?$"
    parts = pc.extract_regex(pc.replace_substring(cells, ",", "."), pattern)
    hours, minutes, seconds, fraction = (_numbers(parts, name) for name in ("h", "m", "s", "fraction"))
    half = pc.struct_field(parts, "half")
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)
    # Spreadsheets show 12:30.5 for minutes and seconds.
    total = np.where(
        np.isnan(fraction), 3600 * hours + 60 * minutes + np.nan_to_num(seconds), 60 * hours + minutes + fraction
    )
    return pd.Series(pd.to_timedelta(total, unit="s")).dt.round("us")


def parse_iso(cells: pa.Array) -> pd.Series | None:
    """The column as time stamps if every cell is one in ISO 8601, without a zone."""
    try:
        cells.slice(0, 100).cast(pa.timestamp("ns"))
        return pd.Series(cells.cast(pa.timestamp("ns")).to_numpy(zero_copy_only=False, writable=True), copy=False)
    except pa.ArrowInvalid:
        return None


def parse_dates(cells: pa.Array, name: str, dayfirst: bool | None) -> pd.Series:
    """Time stamps, NaT where a cell is none. Those with a zone are given in UTC."""
    cells = _year_first(cells, name, dayfirst)
    for german, english in _GERMAN_MONTHS.items() if matches(cells, "[a-z]").any() else ():
        cells = pc.replace_substring_regex(cells, rf"(?i)(?:{german})\b", english)
    cells = pc.replace_substring_regex(cells, r"(:\d\d)[,:](\d{3,})$|(:\d\d:\d\d),(\d+)", r"\1\3.\2\4")
    cells = pc.replace_substring_regex(cells, r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:_|,? +|(T)|$)", r"\1-\2-\3 ")
    cells = pc.ascii_rtrim_whitespace(cells)
    text = pd.Series(cells.to_pandas())
    stamps = pd.Series(pd.NaT, index=text.index, dtype="datetime64[ns, UTC]")
    with warnings.catch_warnings():
        # pandas warns when it guesses the order of day and month, which a month's name settles.
        warnings.simplefilter("ignore")
        for spelling in ("ISO8601", guess_datetime_format(text.dropna().iloc[0]), "mixed"):
            unread = text[stamps.isna()].dropna()
            if spelling and len(unread):
                read = pd.to_datetime(unread, format=spelling, errors="coerce", utc=True)
                stamps = stamps.fillna(read[read.dt.year.between(pd.Timestamp.min.year + 1, pd.Timestamp.max.year - 1)])
    return stamps if matches(cells, _ZONE).any() else stamps.dt.tz_localize(None)


def _numbers(parts: pa.Array, name: str) -> np.ndarray:
    digits = pc.struct_field(parts, name)
    return pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _year_first(cells: pa.Array, name: str, dayfirst: bool | None) -> pa.Array:
    parts = pc.extract_regex(cells, _YEAR_LAST)
    if parts.null_count == len(parts):
        return cells
    first, second = _numbers(parts, "first"), _numbers(parts, "second")
    if dayfirst is None:
        # No country writes the month first with dots.
        day_leads = bool((first > 12).any() or matches(pc.struct_field(parts, "mark"), r"\.").any())
        month_leads = bool((second > 12).any())
        differ = np.flatnonzero(np.abs(first - second) > 0)
        if day_leads == month_leads and len(differ):
            example = re.split(r"[ T]", cells[int(differ[0])].as_py())[0]
            raise DataError(
                f"The dates in column {name!r}, such as {example!r}, could have the day or the month first. "
                "Pass --day-first or --month-first (dayfirst=True or False in Python)."
            )
        dayfirst = day_leads
    year = pc.replace_substring_regex(pc.struct_field(parts, "year"), r"^([0-6]\d)$", r"20\1")
    year = pc.replace_substring_regex(year, r"^(\d\d)$", r"19\1")
    month, day = (pc.struct_field(parts, part) for part in (("second", "first") if dayfirst else ("first", "second")))
    date = pc.binary_join_element_wise(year, month, day, "-")
    return pc.coalesce(pc.binary_join_element_wise(date, pc.struct_field(parts, "rest"), ""), cells)
