"""A fitted model as plain data: what estimators wrap, and what files, analysis, exporters and views take."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lmnet.errors import DataError
from lmnet.network.arrays import Array, Indices, freeze, require
from lmnet.network.member import Member
from lmnet.network.network import Network
from lmnet.network.statistics import Accuracy, Domain, Learning, deferred, if_computed


@dataclass(frozen=True, eq=False)
class Variable:
    """An input or output, with its range in the training data. A category's code is its position in `levels`."""

    name: str
    low: float
    high: float
    typical: float
    unit: str = ""
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Stage:
    """One size that growth passed through. Errors are root mean squares, in the member's scaled output."""

    member: Member
    effective_parameters: float
    training_error: float
    criterion: float  # What the method chooses its size by without validation data. Lower is better.
    validation_error: float | None = None


@dataclass(frozen=True, eq=False)
class Growth:
    """How one member came about.

    The rows of `spread` are changes to the chosen member's `parameters()`. The sum of their outer products is the
    parameters' covariance, exactly or as a random sketch of it.
    """

    stages: tuple[Stage, ...]
    chosen: int
    criterion_name: str
    spread: Array | None = None
    discounted: Indices = field(default_factory=lambda: np.zeros(0, np.int64))  # Training rows taken for faulty.

    def __post_init__(self) -> None:
        freeze(self, "discounted", np.int64, (None,))
        require(0 <= self.chosen < len(self.stages), "the chosen stage does not exist")
        if self.spread is not None:
            freeze(self, "spread", np.float32, (None, len(self.stage.member.parameters())))

    @property
    def stage(self) -> Stage:
        return self.stages[self.chosen]

    def at_size(self, size: int) -> Growth:
        fitting = [index for index, stage in enumerate(self.stages) if stage.member.n_local_models <= size]
        if not fitting:
            smallest = min(stage.member.n_local_models for stage in self.stages)
            raise DataError(f"No stage has at most {size} local models; the smallest has {smallest}.")
        return self if fitting[-1] == self.chosen else replace(self, chosen=fitting[-1], spread=None)


@dataclass(frozen=True, eq=False)
class Regimes:
    """Each regime's share of the training data, and the mean and standard deviation of the inputs there.

    The members' regimes follow each other, `sizes` of them each. A category's centre is its commonest code.
    """

    sizes: tuple[int, ...]
    shares: Array
    centres: Array
    spreads: Array

    def __post_init__(self) -> None:
        freeze(self, "shares", float, (sum(self.sizes),))
        freeze(self, "centres", float, (len(self.shares), None))
        freeze(self, "spreads", float, self.centres.shape)


@dataclass(frozen=True, eq=False)
class Output:
    """One target: its network, and a growth for each of the network's members."""

    variable: Variable
    network: Network
    growths: tuple[Growth, ...]
    importances: Array  # Each input's share of the model's variation.
    regimes: Regimes | None = None  # Those of the fitted size, whichever size the network is at.
    accuracy: Accuracy | None = deferred()
    fitted: Output | None = None  # At another size than the fitted one: the output whose accuracy is known.
    learning: Learning | None = None  # Once it has been updated on line.

    def __post_init__(self) -> None:
        freeze(self, "importances", float, (self.network.n_inputs,))
        require(self.network.n_outputs == 1, "an output's network must have one output")
        require(len(self.growths) == len(self.network.members), "each member needs its growth")
        members = (stage.member for growth in self.growths for stage in growth.stages)
        shapes = {(member.input_map.n_inputs, member.coefficients.shape[1]) for member in members}
        require(shapes == {(self.network.n_inputs, 1)}, "a stage differs from the network in its inputs or outputs")
        self._check_statistics()

    def _check_statistics(self) -> None:
        network, regimes = self.network, self.regimes
        require(regimes is None or regimes.centres.shape[1] == network.n_inputs, "the regimes have other inputs")
        require(self.fitted is None or self.fitted.network.n_inputs == network.n_inputs, "the fitted size differs")
        if (accuracy := if_computed(self, "accuracy")) is not None:
            nodes = sum(member.partition.n_nodes for member in network.members)
            sizes = len(accuracy.leverage_factors), len(accuracy.noise.by_regime), len(accuracy.by_node)
            require(sizes == (len(network.members), 1 + network.n_local_models, nodes), "the errors have other regimes")
            require(all(-1 <= j < network.n_inputs for j in accuracy.noise.columns), "the noise has other inputs")

    @property
    def discounted_rows(self) -> Indices:
        """The training rows that most members took for faulty measurements."""
        rows, votes = np.unique(np.concatenate([growth.discounted for growth in self.growths]), return_counts=True)
        return rows[2 * votes > len(self.growths) - 1]

    def at_size(self, size: int) -> Output:
        fitted = self.fitted or self
        growths = tuple(growth.at_size(size) for growth in fitted.growths)
        if growths == fitted.growths:
            return fitted
        network = replace(self.network, members=tuple(growth.stage.member for growth in growths))
        return replace(self, network=network, growths=growths, accuracy=None, fitted=fitted, learning=None)


@dataclass(frozen=True, eq=False)
class Model:
    inputs: tuple[Variable, ...]
    outputs: tuple[Output, ...]
    method: str  # The estimator that made it, and its options as JSON values.
    options: dict[str, Any] = field(default_factory=dict)
    named_inputs: bool = True  # False if the names were made up for an array.
    output_columns: bool = False  # True if the target had columns, so that predictions have them too.
    domain: Domain | None = deferred()

    def __post_init__(self) -> None:
        require(self.outputs, "a model needs an output")
        require(all(output.network.n_inputs == len(self.inputs) for output in self.outputs), "inputs do not match")
        domain = if_computed(self, "domain")
        require(domain is None or len(domain.middle) == len(self.inputs), "the domain has other inputs")

    def predict(self, X: Array, threads: int = 1) -> Array:
        """(rows, outputs)"""
        if len(self.outputs) == 1:
            return self.outputs[0].network.predict(X, threads)
        return np.hstack([output.network.predict(X, threads) for output in self.outputs])

    def jacobian(self, X: Array) -> Array:
        """(rows, outputs, inputs)"""
        return np.concatenate([output.network.jacobian(X) for output in self.outputs], axis=1)

    def at_size(self, size: int) -> Model:
        return replace(self, outputs=tuple(output.at_size(size) for output in self.outputs))
