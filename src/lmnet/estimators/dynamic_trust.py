"""The methods of every dynamic estimator that say how far to trust a simulation, and that adapt it on line."""

from typing import TYPE_CHECKING, Any, Self

from lmnet.analysis import bands
from lmnet.analysis.adaptation import updated
from lmnet.analysis.learning import check_forgetting
from lmnet.dynamics import DynamicModel, Record
from lmnet.estimators.records import inputs_for, record_for
from lmnet.network.arrays import Array


class DynamicTrust:
    if TYPE_CHECKING:

        @property
        def model_(self) -> DynamicModel: ...
        @model_.setter
        def model_(self, model: DynamicModel) -> None: ...
        def simulate(self, u: Any = None, past: Record | None = None, *, steps: int | None = None) -> Array: ...
        def _long_enough(self, record: Record) -> Record: ...

    def simulate_interval(
        self, u: Any = None, past: Record | None = None, *, steps: int | None = None, coverage: float = 0.9
    ) -> tuple[Array, Array]:
        """The lower and upper ends of the band about `simulate` in which a measurement falls with this probability.

        The band widens where held-out errors were larger, outside the data, and with time if the model integrates or
        has no input. Without a past it takes for granted that the plant starts where the simulation does.
        """
        y = self.simulate(u, past, steps=steps)
        return bands.interval(self.model_, inputs_for(self.model_, u, steps), y, coverage)

    def extrapolation(self, u: Any = None, past: Record | None = None, *, steps: int | None = None) -> Array:
        """(steps,): above 1 where the simulation's inputs, outputs or their rates are unlike any in training."""
        y = self.simulate(u, past, steps=steps)
        return bands.scores(self.model_, inputs_for(self.model_, u, steps), y)

    def update(self, record: Record, forgetting: float = 0.995, *, continues: bool = False) -> Self:
        """Learns a correction to the outputs from a new record, and changes this estimator.

        It remembers about `1 / (1 − forgetting)` samples. The feedback stays as it is, and so does the stability.
        `continues` says that the record follows straight on the last update's. It may then be a single sample.
        """
        model = self.model_
        continues = continues and model.adaptation is not None
        record = record_for(model, record) if continues else self._long_enough(record)
        self.model_ = updated(model, record.u, record.y, check_forgetting(forgetting), continues)
        return self
