"""What a static figure shows: one output of a model, and perhaps rows of data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.estimators.coding import apply_coding, position_of
from lmnet.estimators.result import Result
from lmnet.files.names import MissingColumnError
from lmnet.files.tables import as_table
from lmnet.network import Model, Network, Output, Regimes, Variable
from lmnet.network.arrays import Array, Indices
from lmnet.views import thinning

Column = str | int


@dataclass(frozen=True, eq=False)
class Rows:
    """Coded rows without gaps, in the order of their `numbers`, which count the table's data rows from 1."""

    role: str
    X: Array
    y: Array
    numbers: Indices
    positions: Indices  # In the table that was given.
    left_out: int = 0

    def __len__(self) -> int:
        return len(self.y)

    def take(self, which: Any) -> Rows:
        return Rows(self.role, self.X[which], self.y[which], self.numbers[which], self.positions[which])


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    model: Model  # With one output.
    rows: Rows | None = None
    held_out: Array | None = None  # Predictions of the rows by models that did not see them, in place of the model's.
    reads: Indices | None = None  # Beside another model: where its own inputs stand among that one's.

    @classmethod
    def of(cls, name: str, model: Model, output: Column = 0, data: Any = None, role: str = "") -> Subject:
        position = position_of(output, [one.variable for one in model.outputs], "output")
        narrowed = replace(model, outputs=(model.outputs[position],))
        return cls(name, narrowed, None if data is None else rows_of(data, model, position, role))

    @property
    def called(self) -> str:
        """For use in a sentence."""
        return self.name if self.name.startswith(("the model", "member ")) else f"“{self.name}”"

    @property
    def inputs(self) -> tuple[Variable, ...]:
        return self.model.inputs

    @property
    def output(self) -> Output:
        return self.model.outputs[0]

    @property
    def target(self) -> Variable:
        return self.output.variable

    @property
    def network(self) -> Network:
        return self.output.network

    @property
    def data(self) -> Rows:
        if self.rows is None:
            raise DataError("This figure needs data, and a model keeps none. Give it as data=, or plot the result.")
        return self.rows

    @cached_property
    def predictions(self) -> Array:
        return self.predict(self.data.X) if self.held_out is None else self.held_out

    @cached_property
    def residuals(self) -> Array:
        return self.data.y - self.predictions

    @cached_property
    def error(self) -> float:
        size = float(np.abs(self.residuals).max()) or 1.0
        return size * float(np.sqrt(np.mean((self.residuals / size) ** 2)))

    @cached_property
    def few(self) -> Indices:
        """The rows that are drawn over the model."""
        return thinning.sample(len(self.data), 400)

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """Of the predictions. The target's own range would be that of its wildest outlier."""
        lows, highs, coded = np.array([(one.low, one.high, bool(one.levels)) for one in self.inputs]).T
        X = np.random.default_rng(0).uniform(lows, highs, (1000, len(lows)))
        values = np.clip(self.predict(np.where(coded, X.round(), X)), self.target.low, self.target.high)
        low, high = np.quantile(values, [0.01, 0.99])
        return low, high

    def predict(self, X: Array) -> Array:
        return self.network.predict(X if self.reads is None else X[:, self.reads])[:, 0]

    def point(self, at: Mapping[Any, Any] | Sequence[Any] | None = None) -> Array:
        return operating_point(self.inputs, at)

    def ranked(self, weights: Array | None = None) -> list[int]:
        """The inputs that vary, by weight or else by relevance, with categories last."""
        varying = [j for j, one in enumerate(self.inputs) if one.low < one.high]
        weights = self.output.importances if weights is None else weights
        return sorted(varying, key=lambda j: (bool(self.inputs[j].levels), -weights[j]))

    def free(self, given: Any, count: int, weights: Array | None = None) -> list[int]:
        """The inputs that were asked for, by name or position, or else the first in rank."""
        if given is None:
            ranked = self.ranked(weights)[:count] or [0]
            return sorted(ranked, key=lambda j: (bool(self.inputs[j].levels), j))
        named: Any = [given] if np.isscalar(given) else given
        columns = [position_of(one, self.inputs, "inputs") for one in named]
        if not 1 <= len(set(columns)) == len(columns) <= count:
            raise DataError(f"inputs must name up to {count} different inputs, not {given!r}.")
        return columns

    def member(self, index: int) -> Subject:
        """One member of a committee, as a model of its own."""
        output, count = self.output, len(self.network.members)
        if index not in range(count):
            raise DataError(f"member={index!r} is not a position from 0 to {count - 1}.")
        if count == 1:
            return self
        regimes = output.regimes
        if regimes is not None:
            part = slice(sum(regimes.sizes[:index]), sum(regimes.sizes[: index + 1]))
            shares = regimes.shares[part] / regimes.shares[part].sum()
            regimes = Regimes((regimes.sizes[index],), shares, regimes.centres[part], regimes.spreads[part])
        alone = Output(self.target, self.network.alone[index], (output.growths[index],), output.importances, regimes)
        return Subject(f"member {index} of {self.called}", Model(self.inputs, (alone,), self.model.method), self.rows)


def subjects_of(result: Result, name: str, output: Column = 0) -> dict[str, Subject]:
    """One of a result's models with each of its sets of rows, and with the training rows as they were held out."""
    model = result.models[name].model_
    subjects = {role: Subject.of(name, model, output, data, role) for role, data in result.data.items()}
    training = subjects.pop("training")
    if name not in result.held_out:
        return {"training": training, **subjects}
    position = position_of(output, [one.variable for one in model.outputs], "output")
    unseen = result.held_out[name][training.data.positions, position]
    known = ~np.isnan(unseen)
    rows = replace(training.data.take(known), role="held-out")
    return {"training": training, "held-out": replace(training, rows=rows, held_out=unseen[known]), **subjects}


def operating_point(inputs: Sequence[Variable], at: Any) -> Array:
    """Coded. An input that is not named is at its median or its commonest level."""
    values: list[Any] = [one.levels[int(one.typical)] if one.levels else one.typical for one in inputs]
    if at is not None and not hasattr(at, "items") and np.size(at) != len(inputs):
        raise DataError(f"at must map names to values, or hold a value for each of the {len(inputs)} inputs.")
    pairs = () if at is None else at.items() if hasattr(at, "items") else enumerate(np.ravel(np.array(at, object)))
    for column, value in pairs:
        values[position_of(column, inputs, "at")] = value
    try:
        return apply_coding(pd.DataFrame([values]), inputs, False)[0] if inputs else np.zeros(0)
    except DataError as error:
        raise DataError(f"at: {error}") from None


def rows_of(data: Any, model: Model, output: int, role: str = "") -> Rows:
    """`data` is a table with the inputs and the target, or a pair (X, y)."""
    targets = [one.variable for one in model.outputs]
    if isinstance(data, tuple) and len(data) == 2:
        X = columns_of(data[0], model.inputs, model.inputs, model.named_inputs)
        y = data[1] if np.ndim(data[1]) > 1 else np.asarray(data[1])
        y = columns_of(y, [targets[output]], targets if np.ndim(y) > 1 else [targets[output]], len(targets) > 1)
        if len(X) != len(y):
            raise DataError(f"X has {len(X):,} rows, but y has {len(y):,}.")
    else:
        table = columns_of(data, [*model.inputs, targets[output]], [*model.inputs, *targets], model.named_inputs)
        X, y = table.iloc[:, :-1], table.iloc[:, -1:]
    positions = np.flatnonzero(X.notna().all(axis=1).to_numpy() & y.notna().all(axis=1).to_numpy())
    if not len(positions):
        raise DataError("Every row of the data has a missing value.")
    numbers = X.index.to_numpy()[positions] + 1 if X.index.dtype.kind in "iu" and X.index.is_unique else positions + 1
    order = np.argsort(numbers, kind="stable")
    positions = positions[order]
    coded = apply_coding(X.iloc[positions], model.inputs, False)
    measured = apply_coding(y.iloc[positions], [targets[output]], False)[:, 0]
    return Rows(role, coded, measured, numbers[order], positions, len(X) - len(positions))


def columns_of(data: Any, wanted: Sequence[Variable], every: Sequence[Variable], named: bool) -> pd.DataFrame:
    """The wanted columns by name or, if model or data has no names, by their position among `every`."""
    names = [one.name for one in wanted]
    try:
        return as_table(data, columns=names, text=[one.name for one in wanted if one.levels])[names]
    except MissingColumnError:
        table = as_table(data)
        if named and table.attrs["named"]:
            raise
    if table.shape[1] != len(every):
        order = ", ".join(one.name for one in every)
        raise DataError(f"The data has {table.shape[1]} columns, and without names it needs {len(every)}: {order}.")
    return table.iloc[:, [every.index(one) for one in wanted]].set_axis(names, axis="columns")
