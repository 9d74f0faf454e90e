"""What a model keeps of its training data, to say where it can be trusted and to go on learning."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lmnet.network.arrays import Array, freeze, require


class _Deferred:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return None
        value = vars(instance)[self._name]
        if isinstance(value, partial):
            value = vars(instance)[self._name] = value()
        return value

    def __set__(self, instance: Any, value: Any) -> None:
        vars(instance)[self._name] = value


def deferred() -> Any:
    """A dataclass field, None by default, that may be given as a `functools.partial` to call when it is first read.

    Most fits, such as those of a cross-validation, are never asked for their statistics.
    """
    return _Deferred()


def if_computed(owner: Any, field: str) -> Any:
    """The value of a deferred field, or None while it is still to be computed."""
    value = vars(owner)[field]
    return None if isinstance(value, partial) else value


@dataclass(frozen=True, eq=False)
class View:
    """Balls that cover the data as it looks under a projection."""

    projection: Array  # (axes, inputs)
    centres: Array  # (balls, axes)
    radii: Array

    def __post_init__(self) -> None:
        freeze(self, "projection", float, (None, None))
        freeze(self, "centres", np.float32, (None, len(self.projection)))
        freeze(self, "radii", np.float32, (len(self.centres),))
        require(len(self.radii) and np.all(self.radii > 0), "a view needs balls with a radius")


@dataclass(frozen=True, eq=False)
class Domain:
    """Where the training data lies. With `u = (x − middle) / half`, a row's score is the largest of

        |u[j]|                                             for each input: its range
        |slab[0] + slab[1:] · u|                           for each slab: a correlation
        min over k of ‖projection @ u − centres[k]‖ / radii[k]    for each view: holes and curved shapes

    and it is outside if that is above 1.
    """

    middle: Array
    half: Array
    slabs: Array
    views: tuple[View, ...]

    def __post_init__(self) -> None:
        freeze(self, "middle", float, (None,))
        freeze(self, "half", float, self.middle.shape)
        freeze(self, "slabs", float, (None, len(self.middle) + 1))
        require(np.all(self.half > 0), "an input's range has no width")
        require(all(view.projection.shape[1] == len(self.middle) for view in self.views), "a view has other inputs")


@dataclass(frozen=True, eq=False)
class Noise:
    """The size of held-out errors, in units of the network's scale.

    Its logarithm is `[1, validity] · by_regime` plus a broken line of each of `columns`; −1 is the scaled prediction.
    """

    columns: tuple[int, ...]
    knots: Array  # (columns, some)
    heights: Array
    by_regime: Array

    def __post_init__(self) -> None:
        freeze(self, "knots", float, (len(self.columns), None))
        freeze(self, "heights", float, self.knots.shape)
        freeze(self, "by_regime", float, (None,))
        require(len(self.by_regime) and (self.knots.size or not self.columns), "the noise has no size")


@dataclass(frozen=True, eq=False)
class Accuracy:
    """How far an output's predictions are off on rows that it has not seen.

    An error's standard deviation is `scale · noise(x) · sqrt(1 + leverage(x))`. A member's leverage is the variance
    that its growth's spread gives the prediction, times its entry of `leverage_factors`.
    """

    noise: Noise
    leverage_factors: Array
    quantiles: Array  # Of an error's size over its standard deviation, evenly spaced in −log(1 − probability).
    by_node: Array  # (nodes, statistics): each member's nodes in turn, as in analysis/local_errors.py.

    def __post_init__(self) -> None:
        freeze(self, "leverage_factors", float, (None,))
        freeze(self, "quantiles", float, (None,))
        freeze(self, "by_node", np.float32, (None, 6))
        require(len(self.quantiles) > 1, "the errors have no quantiles")


@dataclass(frozen=True, eq=False)
class Learning:
    """The state of on-line updates. What they have proven is already in the network's coefficients.

    Regimes run over all members. Terms are the constant and then the first of the others.
    """

    prior: Array  # (regimes, terms, terms): the covariance that forgetting tends to.
    covariance: Array  # (outputs, regimes, terms, terms)
    pending: Array  # (outputs, regimes, terms): the correction that has not yet proven itself.
    visits: Array  # (outputs, regimes): each regime's recent share of the rows.
    monitor: Array  # (outputs, 5), as in analysis/learning_kernel.py.

    def __post_init__(self) -> None:
        freeze(self, "pending", float, (None, None, None))
        outputs, regimes, terms = self.pending.shape
        freeze(self, "prior", float, (regimes, terms, terms))
        freeze(self, "covariance", float, (outputs, regimes, terms, terms))
        freeze(self, "visits", float, (outputs, regimes))
        freeze(self, "monitor", float, (outputs, 5))
