"""An optimisation problem on a model, as smooth functions of the inputs that are all about one in size."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lmnet.analysis import domain
from lmnet.analysis.expressions import Formula, Limit
from lmnet.analysis.space import Space, quantities
from lmnet.errors import DataError
from lmnet.network import Model
from lmnet.network.arrays import Array, Mask

# An equation holds if it is off by less than this share of its spread over the space.
EQUAL = 1e-6
_UNDEFINED = 1e6


@dataclass(frozen=True, eq=False)
class Problem:
    """Its columns are the cost, then each limit's excess, then the parts of the extrapolation score less one."""

    model: Model
    space: Space
    objective: Formula
    sign: int  # 1 to minimise and −1 to maximise.
    limits: tuple[Limit, ...]
    trusted: bool
    starts: int
    seed: int

    def __post_init__(self) -> None:
        if self.trusted and self.model.domain is None:
            raise DataError("This model does not know where its training data lay. Pass trusted=False.")

    @cached_property
    def uses(self) -> frozenset[int]:
        return self.objective.uses.union(*(limit.uses for limit in self.limits))

    @cached_property
    def units(self) -> Array:
        """The spread of the objective and of each limit, over the training data's ranges."""
        whole = Space.of(self.model.inputs)
        values = self._raw(whole.place(whole.sobol(0).random(256)), slopes=False)[0]
        spreads = [np.subtract(*np.quantile(v, [0.85, 0.15])) if len(v) else 0 for v in map(_finite, values.T)]
        return np.array([spread or 1.0 for spread in spreads])

    @cached_property
    def equations(self) -> Mask:
        """For each column after the cost, whether it must be zero and not just below."""
        parts = self.evaluate(self.space.low[None]).shape[1] - 1 - len(self.limits)
        return np.array([not limit.sign for limit in self.limits] + [False] * parts, dtype=bool)

    def evaluate(self, X: Array) -> Array:
        """(rows, columns)"""
        return self._scaled(X, slopes=False)[0]

    def linearise(self, X: Array) -> tuple[Array, Array]:
        """The same, and the gradients: (rows, columns, inputs)."""
        return self._scaled(X, slopes=True)

    def violations(self, values: Array) -> Array:
        """(rows, columns − 1), zero for what is met."""
        return np.maximum(np.where(self.equations, np.abs(values[:, 1:]) - EQUAL, values[:, 1:]), 0)

    def with_limits(self, *limits: Limit) -> Problem:
        return replace(self, limits=limits)

    def _raw(self, X: Array, slopes: bool) -> tuple[Array, Array]:
        variables = quantities(self.model, X, self.uses, slopes)
        values = np.empty((len(X), 1 + len(self.limits)))
        gradients = np.empty((*values.shape, X.shape[1] if slopes else 0))
        functions: list[Formula | Limit] = [self.objective, *self.limits]
        for column, function in enumerate(functions):
            values[:, column : column + 1], gradient = function(variables)
            if slopes:
                gradients[:, column] = gradient
        values[:, 0] *= self.sign
        gradients[:, 0] *= self.sign
        return values, gradients

    def _scaled(self, X: Array, slopes: bool) -> tuple[Array, Array]:
        values, gradients = self._raw(X, slopes)
        values = np.where(np.isfinite(values), values / self.units, _UNDEFINED)
        gradients = np.where(np.isfinite(gradients), gradients / self.units[:, None], 0)
        if not self.trusted or self.model.domain is None:
            return values, gradients
        scores, by_input = domain.parts(self.model.domain, X, slopes)
        return np.hstack([values, scores - 1]), np.concatenate([gradients, by_input], axis=1)


def _finite(values: Array) -> Array:
    return values[np.isfinite(values)]
