"""One partition with its local models. A network averages one or more of these."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lmnet.network.arrays import Array, freeze, require, within
from lmnet.network.input_map import InputMap
from lmnet.network.partitions import Partition, TreePartition
from lmnet.network.terms import Terms


@dataclass(frozen=True, eq=False)
class UserModel:
    """The user's own code, `function(X, parameters) -> (rows,)`, from and to the user's units.

    It is added to one regime's local model, or to the whole member if `regime` is None. Files keep only its name.
    """

    name: str
    function: Callable[[Array, Array], Array]
    parameters: Array
    regime: int | None = None

    def __post_init__(self) -> None:
        freeze(self, "parameters", float, (None,))


@dataclass(frozen=True, eq=False)
class Member:
    """`Σ_regimes validity · Σ_terms coefficients[regime, output, term] · term(features)`, in scaled outputs."""

    input_map: InputMap
    partition: Partition
    terms: Terms
    coefficients: Array
    user_models: tuple[UserModel, ...] = ()

    def __post_init__(self) -> None:
        regimes = self.partition.n_regimes
        freeze(self, "coefficients", float, (regimes, None, len(self.terms)))
        used = np.array([*self.partition.schedule, *{feature for term in self.terms for feature in term}], np.int64)
        require(within(used, self.input_map.n_features), "a term or a scheduling variable is not a feature")
        require(all(0 <= (model.regime or 0) < regimes for model in self.user_models), "user code has no regime")

    @property
    def n_local_models(self) -> int:
        return self.partition.n_regimes

    def parameters(self) -> Array:
        """Coefficients, a tree's gates and the warps' pieces, as one vector."""
        return np.concatenate([part.ravel() for part in self._parameter_arrays()])

    def with_parameters(self, parameters: Array) -> Member:
        shapes = self._parameter_arrays()
        parts = np.split(parameters, np.cumsum([part.size for part in shapes])[:-1])
        coefficients, gates, *pieces = (part.reshape(like.shape) for part, like in zip(parts, shapes, strict=True))
        warps = tuple(replace(warp, pieces=new) for warp, new in zip(self.input_map.warps, pieces, strict=True))
        partition = self.partition
        if isinstance(partition, TreePartition):
            partition = replace(partition, gates=gates)
        input_map = replace(self.input_map, warps=warps)
        return replace(self, input_map=input_map, partition=partition, coefficients=coefficients)

    def _parameter_arrays(self) -> list[Array]:
        gates = self.partition.gates if isinstance(self.partition, TreePartition) else np.zeros(0)
        return [self.coefficients, gates, *(warp.pieces for warp in self.input_map.warps)]
