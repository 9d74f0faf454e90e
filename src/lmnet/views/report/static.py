"""The report of `train`."""

from typing import NamedTuple

import numpy as np

from lmnet.estimators.result import Result
from lmnet.views import comparing
from lmnet.views.chart import Block, Table
from lmnet.views.report.document import (
    Document,
    Section,
    method_remarks,
    methods_table,
    percent,
    possible,
    variables_table,
)
from lmnet.views.report.findings import CHECKS, Sets, findings
from lmnet.views.static import coefficients, conditioning, errors, regimes, sections, sizes, surface, tree
from lmnet.views.subject import Subject, subjects_of
from lmnet.views.text import amount, counted, joined, label, name_of, number

# These keep the file small and quick to open, however many outputs there are.
_MOST_IN_FULL, _MOST_DRAWN = 6, 24
_SOURCES = {
    "test": "It was measured on {} that played no part in training or in the choice.",
    "validation": "It was measured on {}. They also chose the model, so it is a little hopeful.",
    "held-out": "It was measured by cross-validation, on {}.",
    "training": "No rows were held out, so this is the error on the {}. On new data it will be larger.",
}


class _Expected(NamedTuple):
    subject: Subject  # With the rows that the error was measured on.
    error: float
    explained: float


def static_document(result: Result) -> Document:
    model = result.best.model_
    outputs = [subjects_of(result, result.best_name, position) for position in range(len(model.outputs))]
    expected = [_expected(result, sets, position) for position, sets in enumerate(outputs)]
    targets, several = [one.variable for one in model.outputs], len(outputs) > 1
    tiles = {} if several else {"expected error": amount(expected[0].error, targets[0])}
    if not several and np.isfinite(expected[0].explained):
        tiles["of the variance explained"] = percent(expected[0].explained)
    count = sum(one.network.n_local_models for one in model.outputs)
    tiles[f"local model{'s' * (count != 1)}"] = f"{count:,}"
    tiles["training rows"] = f"{len(outputs[0]['training'].data):,}"
    parts = [part for position, sets in enumerate(outputs[:_MOST_DRAWN]) for part in _sections(result, sets, position)]
    omitted = [f"Figures are drawn for the first {_MOST_DRAWN} outputs."] * (len(outputs) > _MOST_DRAWN)
    return Document(
        f"Model of {joined([name_of(one) for one in targets], 4)}",
        _recommendation(result, outputs[0]["training"]),
        _expectation(expected),
        tiles,
        findings(outputs),
        CHECKS,
        [
            *parts,
            Section("How it was chosen", _choice(result), method_remarks(result)),
            Section("The data", [variables_table({"input": model.inputs, "target": targets})], omitted),
        ],
        _by_output(expected) if several else None,
    )


def _expected(result: Result, sets: Sets, position: int) -> _Expected:
    role = next(role for role in _SOURCES if role in sets)
    subject, error = sets[role], sets[role].error
    if role == "held-out":
        # The table's figure allows for what a committee gains over the members that were held out.
        table, row = (
            (result.table, result.best_name) if result.by_output is None else (result.by_output, subject.target.name)
        )
        error = float(table.loc[row, "validation_error"])
    spread = float(np.std(subject.data.y))
    return _Expected(subject, error, max(1 - (error / spread) ** 2, 0.0) if spread > 0 else np.nan)


def _recommendation(result: Result, subject: Subject) -> list[str]:
    model = result.best.model_
    names = [name_of(one) for one in subject.inputs]
    source = joined(names) if len(names) <= 4 else counted(len(names), "input")
    targets = joined([name_of(one.variable) for one in model.outputs], 4)
    build = _build(result, result.best_name)
    lines = [f"Use the model “{result.best_name}”. It predicts {targets} from {source}, with {build}."]
    shares = np.mean([one.importances for one in model.outputs], axis=0)
    if len(names) > 2 and shares.any():
        order = np.argsort(-shares)
        leading = order[: min(int(np.searchsorted(np.cumsum(shares[order]), 0.8 * shares.sum())) + 1, 4)]
        lines.append(f"It depends most on {joined([names[column] for column in leading])}.")
    if result.best_single_name not in (None, result.best_name):
        name = str(result.best_single_name)
        lines.append(f"To read the model or to keep it small, take “{name}”, with {_build(result, name)}.")
    return [lines[0], *filter(None, [" ".join(lines[1:])])]


def _build(result: Result, name: str) -> str:
    networks = [one.network for one in result.models[name].model_.outputs]
    count, members = sum(one.n_local_models for one in networks), len(networks[0].members)
    if members > 1:
        return f"a committee of {members} networks that hold {count:,} local models in all"
    if count == len(networks):
        return "one formula for the whole range" + " of each" * (count > 1)
    return f"{count:,} local models" + " in all" * (len(networks) > 1)


def _expectation(expected: list[_Expected]) -> list[str]:
    subject, error, _ = expected[0]
    role, target = subject.data.role, subject.target
    source = _SOURCES[role].format(counted(len(subject.data), f"{role} row"))
    if len(expected) > 1:
        lines = [f"On new data like this, expect each output to have the error below (root mean square). {source}"]
    else:
        usual, worst = np.quantile(np.abs(subject.residuals), [0.9, 1])
        lines = [
            f"{'Expect' if role != 'training' else 'At best, expect'} predictions of {name_of(target)} to be off by "
            f"about {amount(error, target)} (root mean square). {source} Nine in ten of those rows were within "
            f"{amount(usual, target)}, and the worst was off by {amount(worst, target)}."
        ]
    if poor := [name_of(one.subject.target) for one in expected if one.explained < 0.5]:
        lines.append(
            f"The model explains less than half of the variance of {joined(poor)}. "
            "An input may be missing, or the noise is large."
        )
    return lines


def _by_output(expected: list[_Expected]) -> Table:
    rows = [
        [
            label(subject.target),
            number(error, 3),
            number(np.quantile(np.abs(subject.residuals), 0.9), 3),
            percent(explained) if np.isfinite(explained) else "–",
            f"{subject.network.n_local_models:,}",
        ]
        for subject, error, explained in expected
    ]
    headings = ["output", "expected error", "nine in ten within", "variance explained", "local models"]
    return Table("outputs", "", "", headings, rows)


def _sections(result: Result, sets: Sets, position: int) -> list[Section]:
    best, count = sets["training"], len(result.best.model_.outputs)
    point, free, most = best.point(), best.free(None, 2), errors.MOST_DOTS // (1 if count <= _MOST_IN_FULL else 3)
    shape: list[Block] = [sections.curve([best], point, free[0])]
    if len(free) > 1:
        shape = [surface.surface([best], point, free), surface.contour_map(best, point, free)]
        shape += [sections.sections([best], point), coefficients.relevance(best)]
    measured = [one for one in sets.values() if one.held_out is None]
    accuracy: list[Block] = [errors.fit(list(sets.values()), most), *(errors.residuals(one, most) for one in measured)]
    unseen = next(sets[role] for role in _SOURCES if role in sets)
    accuracy += [errors.residuals(unseen, most, against="predicted"), errors.worst_rows(best)]
    inside = _inside(result, best, position) if count <= _MOST_IN_FULL else []
    if count > 1:
        growth = [sizes.sizes(comparing.methods(result, position))] * bool(inside)
        return [Section(name_of(best.target), [*shape, *accuracy, *inside, *growth])]
    return [Section("The model", shape), Section("Accuracy", accuracy), Section("Inside the model", inside)]


def _inside(result: Result, best: Subject, position: int) -> list[Block]:
    """A committee has too many regimes to read, so the best single model stands in for it."""
    name = result.best_single_name or result.best_name
    one = Subject(name, Subject.of(name, result.models[name].model_, position).model, best.rows).member(0)
    apart, split = regimes.scheduling(one), one.network.n_local_models > 1
    places = (
        lambda: regimes.partition(one, one.point(), one.free(None, 2, apart)),
        lambda: regimes.ellipsoids(one, one.free(None, 3, apart)),
        lambda: tree.tree(one),
    )
    blocks = possible(*places) if split else []
    return [*blocks, coefficients.coefficients(one), conditioning.singular_values(one)]


def _choice(result: Result) -> list[Block]:
    caption = "Errors are root mean squares, and parameters are counted by how much the data determines them."
    return [
        methods_table(result, caption),
        *([sizes.sizes(comparing.methods(result))] if result.by_output is None else []),
        *possible(lambda: comparing.errors(result), lambda: comparing.folds(result)),
    ]
