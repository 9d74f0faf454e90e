"""The report of `identify`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from lmnet.dynamics import Record
from lmnet.estimators.records import operating_point
from lmnet.estimators.result import Result
from lmnet.views import comparing
from lmnet.views.chart import Block, Table
from lmnet.views.dynamic import records, responses, steady
from lmnet.views.dynamic.system import System
from lmnet.views.report.document import (
    Document,
    Section,
    method_remarks,
    methods_table,
    percent,
    possible,
    variables_table,
)
from lmnet.views.text import amount, counted, joined, label, name_of, number

_CHECKS = "The checks cover gaps, inputs that hardly move or move together, and ranges."
_SOURCES = {
    "test": "It was measured on test data that played no part in training or in the choice.",
    "validation": "It was measured on the validation data. That also chose the model, so it is a little hopeful.",
    "held_out": "It was measured on stretches of the training data that were held out from the fit.",
}


def dynamic_document(result: Result) -> Document:
    systems = comparing.systems(result)
    best, model = systems[0], systems[0].model
    role = next(role for role in _SOURCES if f"free_run_{role}_error" in result.table)
    column = f"free_run_{role}_error"
    table = result.table.loc[[result.best_name]] if result.by_output is None else result.by_output
    errors = table[column].to_numpy()
    spreads = np.nanstd(np.vstack([one.y for one in result.data.get(role, result.data["training"])]), axis=0)
    explained = np.maximum(1 - (errors / np.where(spreads > 0, spreads, np.nan)) ** 2, 0)
    tiles, by_output = {}, None
    if len(errors) == 1 and np.isfinite(errors[0]):
        tiles = {
            "free-run error": amount(errors[0], model.outputs[0]),
            "of the variance explained": percent(explained[0]),
        }
    elif len(errors) > 1:
        rows = [[label(one), number(errors[k], 3), percent(explained[k])] for k, one in enumerate(model.outputs)]
        by_output = Table("outputs", "", "", ["output", "free-run error", "variance explained"], rows)
    count = model.network.n_local_models
    tiles[f"local model{'s' * (count != 1)}"] = f"{count:,}"
    tiles["training samples"] = f"{sum(map(len, result.data['training'])):,}"
    return Document(
        f"Dynamic model of {joined([name_of(one) for one in model.outputs], 4)}",
        _recommendation(result, best, column),
        _expectation(best, errors, role),
        tiles,
        list(_findings(result, best)),
        _CHECKS,
        _sections(result, systems),
        by_output,
    )


def _recommendation(result: Result, best: System, column: str) -> list[str]:
    model = best.model
    outputs, inputs = (joined([name_of(one) for one in group], 4) for group in (model.outputs, model.inputs))
    build = f"{counted(model.network.n_local_models, 'local model')} and {counted(len(model.fed_back), 'state')}"
    lines = [f"Use the model “{best.name}”. It simulates {outputs}{f' from {inputs}' * bool(inputs)}, with {build}."]
    more = [f"It takes a step every {number(model.dt)} s."] if model.dt else []
    errors = result.table[column]
    if best.name != "linear" and 0 < 1.1 * errors[best.name] < errors.get("linear", 0) < np.inf:
        more.append(f"A linear model's error is {number(errors['linear'] / errors[best.name], 2)} times as large.")
    if result.best_single_name not in (None, best.name):
        more.append(f"To keep the model small, take “{result.best_single_name}”.")
    return [*lines, " ".join([*more, model.guarantee])]


def _expectation(best: System, errors: np.ndarray, role: str) -> list[str]:
    first = best.model.outputs[0]
    if np.isinf(errors).any():
        return [
            f"The simulation diverged on the {role.replace('_', '-')} data. Do not use the model for inputs like those."
        ]
    size = (
        "each output to have the error below"
        if len(errors) > 1
        else f"{name_of(first)} to be off by about {amount(errors[0], first)}"
    )
    return [f"In a simulation from the inputs alone, expect {size} (root mean square). {_SOURCES[role]}"]


def _findings(result: Result, best: System) -> Iterator[str]:
    training: list[Record] = result.data["training"]
    inputs, u = best.model.inputs, np.vstack([one.u for one in training])
    gaps = sum(int(np.isnan(np.hstack([one.u, one.y])).any(axis=1).sum()) for one in training)
    if gaps and not any("missing" in line for line in result.data_notes):
        yield f"{gaps:,} of the {len(u):,} training samples have missing values."
    u = u[np.isfinite(u).all(axis=1)]
    changes = np.count_nonzero(np.diff(u, axis=0), axis=0)
    for variable, count in zip(inputs, changes.tolist(), strict=True):
        if count < 10:
            yield f"{name_of(variable)} changes only {counted(count, 'time')}, so its effect is known at few levels."
    moving = np.flatnonzero(changes)
    if len(moving) > 1:
        alike = np.argwhere(np.triu(np.abs(np.corrcoef(u[:, moving].T)), 1) > 0.98)
        if pairs := [f"{name_of(inputs[i])} with {name_of(inputs[j])}" for i, j in moving[alike]]:
            yield f"Some inputs move together, so their effects cannot be told apart: {joined(pairs, 4)}."
    for role in sorted(set(result.data) - {"training"}):
        values = np.vstack([np.hstack([one.u, one.y]) for one in result.data[role]])
        for variable, column in zip([*inputs, *best.model.outputs], values.T, strict=True):
            room = 0.05 * (variable.high - variable.low)
            if (share := np.mean((column < variable.low - room) | (column > variable.high + room))) > 0.01:
                yield f"In {percent(share)} of the {role} samples, {name_of(variable)} is beyond its range in training."


def _sections(result: Result, systems: list[System]) -> list[Section]:
    best, model = systems[0], systems[0].model
    point, telling = operating_point(model, None), result.data[comparing.most_telling(result)]
    runs = [partial(records.simulation, [best], result.data[role], role) for role in reversed(result.data)]
    accuracy = possible(*runs, partial(records.horizon, systems, telling), partial(records.correlations, best, telling))
    behaviour = possible(
        partial(responses.steps, [best], point, levels=True),
        partial(steady.static_curves, [best], point),
        partial(responses.phase, best, point),
        *(partial(steady.poles, best, point, column) for column in range(min(len(point), 3) or 1)),
    )
    caption = "A free run is a simulation from the inputs alone."
    choice: list[Block] = [methods_table(result, caption), comparing.errors(result)]
    sections = [
        Section("Accuracy", accuracy),
        Section("How the model behaves", behaviour),
        Section("How it was chosen", choice, method_remarks(result)),
        Section("The data", [variables_table({"input": model.inputs, "output": model.outputs})]),
    ]
    return [section for section in sections if section.blocks]
