"""What a dynamic figure shows: a model by name, and records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lmnet.dynamics import DynamicModel, Record
from lmnet.estimators.dynamic import DynamicEstimator
from lmnet.estimators.records import record_for
from lmnet.views import style
from lmnet.views.style import Spec
from lmnet.views.subject import columns_of

MOST_PANELS = 12
# Statistics of errors gain nothing from more samples than this.
_ENOUGH = 50_000


@dataclass(frozen=True, eq=False)
class System:
    name: str
    model: DynamicModel

    @cached_property
    def runs(self) -> DynamicEstimator:
        """Only its public methods are used."""
        return DynamicEstimator.from_model(self.model)

    def records(self, data: Any) -> list[Record]:
        """`data` is a record, several, or a table whose rows are samples at the model's rate."""
        model = self.model
        given = list(data) if isinstance(data, list | tuple) else [data]
        if given and all(isinstance(one, Record) for one in given):
            return [record_for(model, one) for one in given]
        signals = [*model.inputs, *model.outputs]
        table = columns_of(data, signals, signals, model.named_outputs)
        inputs, outputs = ([one.name for one in group] for group in (model.inputs, model.outputs))
        return [Record.from_table(table, inputs, outputs, dt=model.dt)]

    def time_axis(self, longest: float, words: str = "time") -> tuple[float, Spec]:
        """What a sample is in a unit that suits so many samples, and the axis."""
        if self.model.dt is None:
            return 1.0, style.titled(f"{words} [samples]")
        units = {"d": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "µs": 1e-6}
        unit = next(
            (name for name, size in units.items() if longest * self.model.dt >= (10 if size > 1 else 1) * size), "µs"
        )
        return self.model.dt / units[unit], style.titled(f"{words} [{unit}]")

    def pairs(self, inputs: Sequence[int] | None = None) -> list[tuple[int, int]]:
        """(output, input), for as many panels as there is room for."""
        columns = range(len(self.model.inputs)) if inputs is None else inputs
        return [(row, column) for row in range(len(self.model.outputs)) for column in columns][:MOST_PANELS]


def longest(records: Sequence[Record]) -> Record:
    return max(records, key=len)[:_ENOUGH]
