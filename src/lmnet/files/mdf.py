"""ASAM MDF recordings, through the extra `mdf`."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from lmnet.errors import DataError, import_extra
from lmnet.files import limits
from lmnet.files.grid import RawTable
from lmnet.files.names import find_names
from lmnet.files.options import ReadOptions, listing


def read_mdf(path: Path, options: ReadOptions) -> RawTable:
    """All channels at the time stamps of the one with the most samples."""
    asammdf = import_extra("asammdf", "mdf")
    with path.open("rb") as file, asammdf.MDF(file) as recording:
        places = [
            (channel.name, group_index, index)
            for group_index, group in enumerate(recording.groups)
            for index, channel in enumerate(group.channels)
            if index != recording.masters_db.get(group_index) and group.channel_group.cycles_nr
        ]
        names = [name for name, _, _ in places]
        found = [find_names(wanted, ["time", *names]) for wanted in options.columns or ()]
        if found and all(found):
            wanted = {name for matches in found for name in matches}
            places = [place for place in places if place[0] in wanted] or places
        longest = max((recording.groups[group].channel_group.cycles_nr for _, group, _ in places), default=0)
        limits.check_shape(longest, len(places) + 1)
        signals = recording.select(places, validate=False)

    usable = [signal for signal in signals if signal.samples.ndim == 1 and signal.samples.dtype.kind in "biufSU"]
    if not usable:
        raise DataError("The recording has no channel with samples.")
    time = max((signal.timestamps for signal in usable), key=len)
    table = RawTable(["time"], [pa.array(time)], ["s"])
    assert table.units is not None
    for signal in usable:
        table.names.append(signal.name)
        table.units.append(signal.unit)
        table.columns.append(_resampled(signal.samples, signal.invalidation_bits, signal.timestamps, time))
    if slower := [signal.name for signal in usable if not np.array_equal(signal.timestamps, time)]:
        table.notes.append(f"These channels were resampled to the time stamps of the fastest: {listing(slower)}.")
    if others := [signal.name for signal in signals if all(signal is not other for other in usable)]:
        table.notes.append(f"These channels hold arrays or structures, and were left out: {listing(others)}.")
    return table


def _resampled(samples: np.ndarray, invalid: np.ndarray | None, own_time: np.ndarray, time: np.ndarray) -> pa.Array:
    """Floats are interpolated; states and counts hold their last value. Nothing is made up beyond a channel's ends."""
    invalid = np.zeros(len(samples), bool) if invalid is None else np.asarray(invalid, bool)
    if samples.dtype.kind == "S":
        samples = np.char.decode(samples, "utf-8", "replace")
    if np.array_equal(own_time, time):
        return pa.array(samples, mask=invalid)
    step = np.median(np.diff(own_time)) if len(own_time) > 1 else np.inf
    outside = (time < own_time[0]) | (time > own_time[-1] + step)
    if samples.dtype.kind == "f":
        return pa.array(np.interp(time, own_time, np.where(invalid, np.nan, samples)), mask=outside)
    previous = np.maximum(np.searchsorted(own_time, time, side="right") - 1, 0)
    return pa.array(samples[previous], mask=outside | invalid[previous])
