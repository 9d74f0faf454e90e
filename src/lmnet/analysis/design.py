"""Where to measure: a first design that fills the space, and then the points where a model needs data most."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from lmnet.analysis import intervals
from lmnet.analysis.expressions import Limit
from lmnet.analysis.space import Space, quantities
from lmnet.errors import DataError, InfeasibleError
from lmnet.network import Model
from lmnet.network.arrays import Array, Indices

MAX_POINTS = 10_000
_MOST_DRAWS = 2**21

# A name for messages, and which rows of coded inputs it allows.
Rule = tuple[str, Callable[[Array], Array]]


def rule_of(limit: Limit, model: Model | None) -> Rule:
    if not limit.sign:
        raise DataError(f"A design cannot keep to the equation {limit.text}. Fix an input, or allow a range.")
    return limit.text, lambda X: limit(quantities(model, X, limit.uses))[0][:, 0] <= 0


def first_design(space: Space, rules: Sequence[Rule], count: int, measured: Array, seed: int) -> Array:
    """The well-separated half of a Sobol sequence. A choice among more points would crowd the edges."""
    X = _candidates(space, rules, count, 2 * (count + len(measured)), [seed, len(measured)])
    return X[_spread_out(space.coordinates(X), np.ones(len(X)), count, space.coordinates(measured))]


def next_points(model: Model, space: Space, rules: Sequence[Rule], count: int, measured: Array, seed: int) -> Array:
    """Points are packed more closely where the model expects to be further off."""
    # Each round draws other candidates, so that it repeats none of the last round's points.
    rows = int(intervals.accuracy_of(model.outputs[0]).by_node[0, 0])
    X = _candidates(space, rules, count, max(4096, 8 * count), [seed, rows])
    points = space.coordinates(X)
    closeness = need(model, X) ** (1 / max(len(space.free), 1))
    return X[_spread_out(points, closeness, count, space.coordinates(measured))]


def need(model: Model, X: Array) -> Array:
    """(rows,): the density of new points that the model calls for, about one on average."""
    beyond, total = np.maximum(intervals.score(model, X) - 1, 0), np.zeros(len(X))
    for output in model.outputs:
        doubt = intervals.noise(output, X) * np.sqrt(intervals.leverage(output, X) + 1e-3 + beyond**2)
        total += doubt / doubt.mean()
    return 0.1 + total / len(model.outputs)


def _candidates(space: Space, rules: Sequence[Rule], least: int, wanted: int, seed: Sequence[int]) -> Array:
    kept: list[Array] = []
    sequence, passed = space.sobol(seed), np.zeros(len(rules))
    while sum(map(len, kept)) < wanted and sequence.num_generated < _MOST_DRAWS:
        X = space.place(sequence.random(min(max(sequence.num_generated, 1024), 2**15)))
        allowed = np.reshape([allows(X) for _, allows in rules], (len(rules), len(X)))
        passed += allowed.sum(axis=1)
        kept.append(X[allowed.all(axis=0)])
    X = np.vstack(kept)[:wanted]
    if len(X) >= least:
        return X
    names = [name for name, _ in rules]
    if not passed.all():
        raise InfeasibleError(f"No point within the bounds meets {names[passed.argmin()]}.", [names[passed.argmin()]])
    found = f"Only {len(X)} of {_MOST_DRAWS:,} points within the bounds meet" if len(X) else "No point meets"
    raise InfeasibleError(f"{found} {' together with '.join(names)}. Narrow the bounds, or ease a limit.", names)


def _spread_out(points: Array, closeness: Array, count: int, taken: Array) -> Indices:
    """Again and again, the point whose distance to those taken, times its closeness, is largest."""
    if not points.shape[1] or (count > 1 and not np.ptp(points, axis=0).any()):
        raise DataError("Every input is fixed, so there is nothing to choose.")
    squares = KDTree(taken).query(points)[0] ** 2 if len(taken) else np.full(len(points), float(points.shape[1]))
    columns, weights, chosen = np.ascontiguousarray(points.T), closeness**2, np.empty(count, np.int64)
    for turn in range(count):
        chosen[turn] = best = np.argmax(squares * weights)
        np.minimum(squares, np.square(columns - columns[:, [best]]).sum(axis=0), out=squares)
        squares[best] = -1
    return chosen
