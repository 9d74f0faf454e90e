"""Choosing the targets, the inputs and the group among the columns of a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.files.convert import MAX_LEVELS, has_few_levels
from lmnet.files.names import default_name, match_name, without_unit
from lmnet.files.options import listing

Choice = str | int | Iterable[str | int] | None

_ID = r"(.+ )?(id|uuid|guid)|id .+|index|idx|level 0|row( names?)?|serial( no| nr| number)?|#"
_UNNAMED = r"unnamed \d+|"
_NUMBERING = (
    r"(lfd )?(no|nr|num|number|nummer|count|counter)|(run|batch|lot|trial|test|sweep|experiment|exp|sample|point|obs"
    r"|observation|record|case|line|zeile|measurement|messung|messpunkt|versuch|(test|data|measurement|operating) point"
    r"|test run|betriebspunkt|scan)( ?(no|nr|num|number|nummer|index|#))?"
)
_REMARK = r"(.+ )?(remarks?|comments?|notes?|bemerkung(en)?|anmerkung(en)?|kommentare?|notiz(en)?)"
_MAY_COUNT = r".+ (no|nr|num|number|index|idx|counter|#)|i|k|n|step"
_STAMP = r"(.+ )?(time ?stamps?|date ?time|date|datum|zeitstempel|epoch|unix ?time)( .+)?"
_TIME = (
    r"((elapsed|rel|relative|abs|log|recorder) )?(time|zeit|tout)( (s|ms|us|ns|sec|min|h|utc))?"
    r"|(t|elapsed) (s|ms|us|ns|sec|seconds)|elapsed|seconds|secs?|millis(econds)?"
)
# These name a time only if the values are dates: Ts is also a temperature.
_MAY_BE_DATE = r"ts|t|dt|day|tag|utc|created( at)?|updated( at)?"


@dataclass(frozen=True)
class Columns:
    targets: list[str]
    inputs: list[str]
    group: str | None
    notes: list[str]  # what was left out or assumed, and why


def choose_columns(
    frame: pd.DataFrame, target: Choice = None, inputs: Choice = None, group: Choice = None, *, needs_input: bool = True
) -> Columns:
    """Resolve the names that the user gave, and choose the rest.

    The target is the last column of measurements, and the inputs are all other measurements and categories.
    An index, ID or time stamp is neither unless the user names it.
    """
    targets, given_inputs, groups = (_resolve(choice, frame) for choice in (target, inputs, group))
    if len(groups) > 1:
        raise DataError("The group must be one column.")
    if both := [name for name in targets if name in given_inputs or name in groups]:
        raise DataError(f"The target {listing(both)} cannot also be an input or the group.")
    free = [name for name in frame.columns if name not in {*targets, *given_inputs, *groups}]
    if targets and given_inputs:
        free = []
    reasons = {name: reason for name in free if (reason := why_not_measured(frame, name))}
    notes = []
    if not targets:
        targets = [_default_target(frame, free, reasons)]
        notes.append(f"The target is {targets[0]!r}, the last column of measurements.")
    for name in targets:
        if not _is_numeric(frame[name]):
            raise DataError(f"The target {name!r} must hold numbers, but it holds {_contents(frame[name])}.")
        if frame[name].isna().all():
            raise DataError(f"The target {name!r} has no values.")
    for name in given_inputs:
        _check_input(name, frame[name])
    if given_inputs or not needs_input:
        return Columns(targets, given_inputs, groups[0] if groups else None, notes)

    free = [name for name in free if name not in targets]
    with_target = frame[targets].notna().any(axis="columns").to_numpy()
    for name in free:
        if name not in reasons and 2 * (count := frame[name][with_target].count()) < with_target.sum():
            reasons[name] = f"it has a value in only {count:,} of {with_target.sum():,} rows"
    chosen = [name for name in free if name not in reasons] or _only_input(frame, free)
    if not chosen:
        left_out = "".join(f" {name!r} was left out: {reason}." for name, reason in reasons.items())
        raise DataError(f"No column is left as an input beside the target {listing(targets)}.{left_out}")
    notes += [
        f"Left out {name!r}: {reasons[name]}. Name it as an input to use it." for name in free if name not in chosen
    ]
    for name in [*chosen, *([] if target is not None else targets)]:
        if name in reasons or (len(chosen) > 1 and _counts_rows(frame[name])):
            notes.append(f"{name!r} is used, though it may only number or time the rows.")
    return Columns(targets, chosen, groups[0] if groups else None, notes)


def why_not_measured(frame: pd.DataFrame, name: str) -> str | None:
    """Why a column is no measurement, or None if it is one.

    Values alone never decide for a named column of numbers: a sweep is as sorted and evenly spaced as an index.
    """
    column = frame[name]
    words = _words(name)
    if column.count() == 0:
        return "it is empty"
    if column.dtype.kind in "mM":
        return "it is a time stamp"
    if not _is_numeric(column):
        if re.fullmatch(f"{_ID}|{_UNNAMED}|{_NUMBERING}|{_STAMP}", words):
            return "it is an ID"
        if re.fullmatch(_REMARK, words):
            return "it holds remarks"
        return None if _is_category(column) else "it is text with many different values"
    if column.count() == 1 < len(column) - 1:
        return "it has only one value"

    values = column.dropna().to_numpy(dtype=np.float64)
    whole = bool((values == np.round(values)).all() and values.min() >= 0)
    distinct = np.unique(values)
    unique = len(distinct) == len(values)
    # In an electric drive, id is the current beside iq.
    is_current = words == "id" and "iq" in map(_words, frame.columns)
    if whole and re.fullmatch(_ID, words) and not is_current and (unique or not _is_diameter(name)):
        return "it is an index or ID"
    if whole and unique and re.fullmatch(_UNNAMED, words):
        return "it is an index"
    if whole and re.fullmatch(_NUMBERING, words) and (unique or (np.diff(distinct) == 1).all()):
        return "it numbers the rows or runs"
    if (re.fullmatch(_MAY_COUNT, words) or name == default_name(0)) and _counts_rows(column):
        return "it numbers the rows"
    rising = (np.diff(values) >= 0).all() and len(distinct) > 0.9 * len(values)
    is_time = re.fullmatch(_TIME, words) or without_unit(name) == "t"
    # Seconds since 1970, a spreadsheet's days since 1900, or 20240314.
    low, high = values.min(), values.max()
    is_date = low > 1e9 or 36_500 < low <= high < 55_000 or (whole and 19_700_101 <= low <= high < 21_000_000)
    if (
        re.fullmatch(_STAMP, words)
        or (is_time and rising)
        or (is_date and (is_time or re.fullmatch(_MAY_BE_DATE, words)))
    ):
        return "it is a time stamp"
    return None


def is_named_as_time(name: str) -> bool:
    return (
        bool(re.fullmatch(f"{_TIME}|{_STAMP}|t (s|ms|us|sec|min|h)|sec(ond)?s", _words(name)))
        or without_unit(name) == "t"
    )


def may_count_rows(name: str) -> bool:
    """Whether a column of this name could well hold 1, 2, 3, ..."""
    return bool(re.fullmatch(f"{_ID}|{_NUMBERING}|{_MAY_COUNT}|{_TIME}|{_MAY_BE_DATE}", _words(name)))


def _resolve(choice: Choice, frame: pd.DataFrame) -> list[str]:
    if choice is None:
        return []
    names = list(frame.columns)
    found = []
    for wanted in choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]:
        if not isinstance(wanted, Integral) or str(wanted) in names:
            found.append(match_name(str(wanted), names))
        elif -len(names) <= int(wanted) < len(names):
            found.append(names[int(wanted)])
        else:
            raise DataError(f"There is no column at position {wanted}: the table has {len(names)}, counted from 0.")
    return list(dict.fromkeys(found))


def _default_target(frame: pd.DataFrame, free: list[str], reasons: dict[str, str]) -> str:
    last = frame.columns[-1]
    if last in free and frame[last].count() == 0 and not re.fullmatch(_REMARK, _words(last)):
        raise DataError(f"The last column, {last!r}, would be the target, but it is empty. Name the target.")
    for name in reversed(free):
        if name not in reasons and _is_numeric(frame[name]):
            return name
    raise DataError(f"No column of measured numbers is left as the target. The columns are {listing(frame.columns)}.")


def _only_input(frame: pd.DataFrame, free: list[str]) -> list[str]:
    """Time or a count is the input when nothing else is, as in a decay curve."""
    usable = [name for name in free if _is_numeric(frame[name]) and 2 * frame[name].count() > len(frame)]
    return [name for name in usable if not re.fullmatch(f"{_ID}|{_UNNAMED}", _words(name))][-1:]


def _check_input(name: str, column: pd.Series) -> None:
    if column.count() == 0:
        raise DataError(f"The input {name!r} has no values.")
    if column.dtype.kind in "mM":
        raise DataError(f"The input {name!r} holds time stamps. Give it as a number, such as hours since the start.")
    if not _is_numeric(column) and not _is_category(column) and column.nunique() > MAX_LEVELS:
        raise DataError(
            f"The input {name!r} is text with {column.nunique():,} values; the limit is {MAX_LEVELS} levels."
        )


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=I[dD]\b|[A-Z][a-z])", " ", without_unit(name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def _is_diameter(name: str) -> bool:
    """Whether ID comes with a unit, and so stands for an inner diameter."""
    return without_unit(name) != name or bool(re.search(r"(?i)[ _](mm|cm|in)$", name))


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def _is_category(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return isinstance(column.dropna().iloc[0], str) and has_few_levels(column.nunique(), column.count())


def _counts_rows(column: pd.Series) -> bool:
    if not _is_numeric(column) or len(column) < 5 or column.hasnans:
        return False
    values = column.to_numpy(dtype=np.float64)
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _contents(column: pd.Series) -> str:
    return "time stamps" if column.dtype.kind in "mM" else f"text such as {listing(map(str, column.dropna()[:1]))}"
