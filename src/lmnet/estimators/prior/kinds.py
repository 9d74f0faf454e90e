"""The ways to state prior knowledge (thesis §2.5.4 and §3.1.5). docs/prior-knowledge.md has examples.

A user's function gets the inputs in their own units: as a DataFrame if the training data had column names, and
otherwise as an array.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Function = Callable[..., Any]


@dataclass(frozen=True)
class LinearModel:
    """`intercept + Σ slope · column` over the columns in `slopes`. What is None is fitted, and the rest is fixed."""

    slopes: Mapping[str | int, float | None]
    intercept: float | None = None


@dataclass(frozen=True)
class FixedModel:
    """`function(X)`, with nothing to fit."""

    function: Function


@dataclass(frozen=True)
class BasisModel:
    """A fitted weighted sum of the columns that `function(X)` returns. An intercept needs a column of ones."""

    function: Function


@dataclass(frozen=True)
class NonlinearModel:
    """`function(X, parameters)`, fitted from `start` to the rows inside its regime.

    `optimiser(X, y, weights, start)` returns the parameters. Without one, nonlinear least squares finds them.
    """

    function: Function
    start: Sequence[float]
    optimiser: Function | None = None


Coded = FixedModel | BasisModel | NonlinearModel
LocalModel = str | LinearModel | Coded


@dataclass(frozen=True)
class Regime:
    """`where` gives columns a range `(low, high)`, with None for an open end, or gives a category its levels.

    Growth may split the regime further, unless it has a `model` of its own.
    """

    where: Mapping[str | int, Any]
    model: LocalModel | None = None


def regimes_option(regimes: Any) -> list[Regime]:
    """A plain mapping stands for a regime without a model of its own."""
    listed = regimes if isinstance(regimes, list | tuple) else [] if regimes is None else [regimes]
    return [regime if isinstance(regime, Regime) else Regime(regime) for regime in listed]


def pool_option(local: Any) -> list[LocalModel]:
    return list(local) if isinstance(local, list | tuple) else [local]
