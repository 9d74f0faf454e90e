"""From time stamps to a sample time."""

import re
from typing import Any

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.network.arrays import Array, Indices

RESAMPLING = "To resample, pass --resample (lmnet.prepare.resample in Python)."
_UNITS = {
    "ns|nanoseconds?": 1e-9,
    "[uµμ]s(ec)?|microseconds?": 1e-6,
    "ms(ec)?|millis(econds?)?": 1e-3,
    "min(ute)?s?": 60.0,
    "h|hrs?|hours?": 3600.0,
    "d|days?": 86400.0,
}
# A step may be off by this share of the sample time, as a logger's jitter or rounded stamps make it.
_JITTER = 0.25
# So many longer steps in a row are another sample time, and no longer dropped samples.
_OTHER_RATE = 8
# However long a pause was, it becomes at most this many missing rows.
_LONGEST_GAP = 10


def stamps_in(table: pd.DataFrame, name: str) -> tuple[Array, str]:
    """A time column in seconds, and its label. The unit is the table's, or else the name's last word, as in time_ms."""
    unit = table.attrs.get("units", {}).get(name) or re.findall(r"[^\W_]+", f"s {name}")[-1]
    label = f"Time column {name!r}"
    return seconds(table[name], label, unit), label


def row_numbers(stamps: Any) -> Indices:
    """Counted from zero. Rows that were taken from a larger table keep their numbers."""
    index = pd.Series(stamps).index
    return index.to_numpy() if index.dtype.kind == "i" and index.is_monotonic_increasing else np.arange(len(index))


def seconds(stamps: Any, label: str, unit: str = "") -> Array:
    """Seconds since the first stamp, which must increase. Numbers are seconds unless `unit` says otherwise."""
    stamps, rows = pd.Series(stamps), row_numbers(stamps)
    if len(stamps) < 2:
        raise DataError(f"{label} needs at least two rows to give a sample time.")
    if stamps.isna().any():
        raise DataError(f"{label} is empty in data row {rows[np.argmax(stamps.isna())] + 1}.")
    if stamps.dtype.kind in "mM":
        time = (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
    elif stamps.dtype.kind in "iuf":
        factor = next((size for words, size in _UNITS.items() if re.fullmatch(words, unit.strip().lower())), 1.0)
        time = (stamps - stamps.min()).to_numpy(dtype=float) * factor
        if factor == 1 and unit.strip().lower() not in ("s", "sec", "seconds") and _look_like_days(stamps):
            raise DataError(
                f"{label} starts at {stamps.iloc[0]}, and may count days as a spreadsheet does. "
                "End its name with [d] or [s], or give the sample time (--dt)."
            )
    else:
        raise DataError(f"{label} must hold numbers, dates or durations, not text such as {stamps.iloc[0]!r}.")
    if not (forward := np.diff(time) > 0).all():
        row = int(np.argmin(forward)) + 1
        fault = "stands still" if time[row] == time[row - 1] else "runs backwards"
        raise DataError(
            f"{label} {fault} in data row {rows[row] + 1}: {stamps.iloc[row]} follows {stamps.iloc[row - 1]}. "
            "Sort the rows, or give each recording on its own (--group names a column that tells them apart)."
        )
    return time


def _look_like_days(stamps: pd.Series) -> bool:
    """A spreadsheet's dates of 1982 to 2064, whose step is a whole number of tenths of a second."""
    step = float(stamps.diff().median())
    tenths, round_in_seconds = step * 864_000, abs(float(f"{step:.2g}") / (step or 1) - 1) < 1e-4
    return 30_000 < stamps.min() < 60_000 and not round_in_seconds and abs(tenths - round(tenths)) < 1e-3 * tenths < 864


def even_steps(time: Array, label: str, rows: Indices) -> tuple[float, Indices]:
    """The sample time, and each stamp's row once skipped samples have rows too."""
    steps = np.diff(time)
    usual = np.quantile(steps, 0.5, method="lower")
    ratios = steps / usual
    longer = ratios > 2 - 2 * _JITTER
    uneven = ~longer & (np.abs(ratios - 1) > _JITTER + 1e-9)
    in_a_row = np.convolve(longer, np.ones(_OTHER_RATE))[_OTHER_RATE - 1 :] >= _OTHER_RATE
    if (odd := uneven | in_a_row | (longer & (longer.mean() > 0.2))).any():
        row = int(np.argmax(odd))
        raise DataError(
            f"{label} has mixed sample times: mostly {usual:.6g} s, but {steps[row]:.6g} s before "
            f"data row {rows[row + 1] + 1}. {RESAMPLING}"
        )
    counts = np.minimum(np.round(ratios), _LONGEST_GAP + 1).astype(np.int64)
    return float(f"{steps[~longer].mean():.9g}"), np.concatenate([[0], np.cumsum(counts)])
