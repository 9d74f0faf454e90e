"""Checks of the records that dynamic models are fitted to and run on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lmnet.dynamics import DynamicModel, Record
from lmnet.dynamics.clock import RESAMPLING
from lmnet.dynamics.record import column_names, runs, signals
from lmnet.errors import DataError
from lmnet.estimators.coding import listed, position_of
from lmnet.network import Variable
from lmnet.network.arrays import Array

FEWEST_SAMPLES = 20
MOST_SIGNALS = 40
_SAME_RATE = 0.01


def as_records(data: Any, role: str = "training") -> list[Record]:
    """One record or several, all with the signals of the first and in its order."""
    records = list(data) if isinstance(data, list | tuple) else [data]
    if not records or not all(isinstance(record, Record) for record in records):
        raise DataError(
            f"The {role} data must be a Record or a list of them. Make one with lmnet.Record(u, y, dt=...) or "
            "lmnet.Record.from_table(table, inputs, outputs)."
        )
    return records


def training_records(data: Any) -> tuple[list[Record], tuple[Variable, ...]]:
    """The records, and their inputs and then outputs with the ranges that they cover."""
    given = as_records(data)
    first = given[0]
    dt = next((record.dt for record in given if record.dt), None)
    records = [like(record, first, dt, f"Record {index + 1}", "the first") for index, record in enumerate(given)]
    if len(names := first.inputs + first.outputs) > MOST_SIGNALS:
        hint = " Time must run along the rows." if len(first) < len(names) else ""
        raise DataError(f"The record has {len(names):,} signals, and the limit is {MOST_SIGNALS}.{hint}")
    values = np.vstack([np.hstack([record.u, record.y]) for record in records])
    units = {name: unit for record in reversed(records) for name, unit in record.units.items()}
    variables = []
    for index, (name, column) in enumerate(zip(names, values.T, strict=True)):
        kind, column = "Input" if index < len(first.inputs) else "Output", column[~np.isnan(column)]
        if not len(column):
            raise DataError(f"{kind} {name!r} has no values.")
        if len(values) >= FEWEST_SAMPLES and column.min() == column.max():
            advice = "Leave it out, or record a test in which it varies."
            raise DataError(f"{kind} {name!r} never moves: it is {column[0]:.6g} throughout. {advice}")
        variables.append(Variable(name, column.min(), column.max(), float(np.median(column)), units.get(name, "")))
    if (longest := max(map(_longest_stretch, records))) < FEWEST_SAMPLES:
        raise DataError(
            f"The records are too short: the longest stretch without a gap has {longest} samples, "
            f"and {FEWEST_SAMPLES} are needed."
        )
    return records, tuple(variables)


def check_long_enough(model: DynamicModel, record: Record) -> None:
    if (longest := _longest_stretch(record)) <= model.memory:
        raise DataError(
            f"The record is too short for the model's lags: they reach back {model.memory} samples, and its "
            f"longest stretch without a gap has {longest}."
        )


def _longest_stretch(record: Record) -> int:
    unbroken = runs(np.isfinite(record.u if record.inputs else record.y).all(axis=1))
    return max((stop - first for first, stop in unbroken), default=0)


def check_sample_time(own: float | None, wanted: float | None, label: str, other: str) -> None:
    if own and wanted and abs(own / wanted - 1) > _SAME_RATE:
        raise DataError(f"{label} has the sample time {own:.6g} s, and {other} has {wanted:.6g} s. {RESAMPLING}")


def like(record: Record, pattern: Record, dt: float | None, label: str, other: str) -> Record:
    """The record with the pattern's signals. They are found by name if both have names, and otherwise by position."""
    check_sample_time(record.dt, dt, label, other)
    for name, unit in record.units.items():
        if unit and pattern.units.get(name) and pattern.units[name] != unit:
            raise DataError(f"{label} has {name!r} in {unit}, and {other} has it in {pattern.units[name]}.")
    u = _matched(record.u, record.inputs, pattern.inputs, record.named_inputs and pattern.named_inputs, "input", label)
    named = record.named_outputs and pattern.named_outputs
    y = _matched(record.y, record.outputs, pattern.outputs, named, "output", label)
    matched = pattern.with_values(u, y, dt)
    matched.units |= {name: unit for name, unit in record.units.items() if name in pattern.inputs + pattern.outputs}
    return matched


def pattern_of(model: DynamicModel) -> Record:
    """An empty record with the model's signals."""
    inputs, outputs = ([variable.name for variable in group] for group in (model.inputs, model.outputs))
    units = {variable.name: variable.unit for variable in model.inputs + model.outputs}
    empty = np.zeros((0, len(inputs))), np.zeros((0, len(outputs)))
    record = Record(*empty, model.dt, inputs=inputs, outputs=outputs, units=units)
    record.named_inputs, record.named_outputs = model.named_inputs, model.named_outputs
    return record


def record_for(model: DynamicModel, record: Any, label: str = "The record") -> Record:
    if not isinstance(record, Record):
        raise DataError(f"{label} must be an lmnet.Record(u, y), not a {type(record).__name__}.")
    return like(record, pattern_of(model), model.dt, label, "the model")


def inputs_for(model: DynamicModel, u: Any, steps: int | None) -> Array:
    """(steps, inputs), with no value missing."""
    wanted = tuple(variable.name for variable in model.inputs)
    if u is None:
        if wanted:
            raise DataError(f"The model needs u, with a column for each of {listed(wanted)}.")
        if steps is None:
            raise DataError("This model has no input. Say how long it should run, with steps=.")
        return np.zeros((steps, 0))
    if isinstance(u, Record):
        values, names, named = u.u, u.inputs, u.named_inputs
        check_sample_time(u.dt, model.dt, "The record", "the model")
    else:
        present = column_names(u) or ()
        if model.named_inputs and hasattr(u, "columns") and set(wanted) < set(present):
            u = u.iloc[:, [present.index(name) for name in wanted]]
        (values, names), named = signals(u, "u"), bool(present)
    values = _matched(values, names, wanted, named and model.named_inputs, "input", "u")
    if steps is not None and steps != len(values):
        raise DataError(f"u has {len(values)} rows, but steps={steps}. With an input, leave steps out.")
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise DataError(f"Input {wanted[column]!r} is missing at step {row}, and a simulation cannot cross a gap.")
    return values


def operating_point(model: DynamicModel, u0: Any) -> Array:
    """A value for each input. One that is not given takes its median in training."""
    point = np.array([variable.typical for variable in model.inputs])
    if u0 is None:
        return point
    if hasattr(u0, "to_dict") and np.ndim(u0) == 1 and all(isinstance(name, str) for name in u0.index):
        u0 = u0.to_dict()
    try:
        if isinstance(u0, Mapping):
            point[[position_of(name, model.inputs, "The input") for name in u0]] = list(u0.values())
        else:
            point = np.array(u0, dtype=float).reshape(len(point))
    except DataError:
        raise
    except TypeError, ValueError:
        point = np.full(1, np.nan)
    if not np.isfinite(point).all():
        names = listed([variable.name for variable in model.inputs]) or "no inputs"
        raise DataError(f"An operating point needs one finite number for each input ({names}), not {u0!r}.")
    return point


def _matched(values: Array, names: Sequence[str], wanted: Iterable[str], named: bool, kind: str, label: str) -> Array:
    wanted = list(wanted)
    if named:
        if missing := [name for name in wanted if name not in names]:
            raise DataError(f"{label} lacks the {kind} {listed(missing)}. It has {listed(names) or 'none'}.")
        return values[:, [names.index(name) for name in wanted]]
    if len(names) != len(wanted):
        raise DataError(
            f"{label} has {len(names)} {kind}{'s' * (len(names) != 1)}, where {listed(wanted) or 'none'} "
            f"{'are' if len(wanted) > 1 else 'is'} expected. Time must run along the rows."
        )
    return values
