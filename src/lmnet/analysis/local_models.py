"""The local models as a table that an engineer can read."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lmnet.analysis.regimes import HALF_WIDTH, regimes_of
from lmnet.network import InputMap, Member, Model, Output, Variable, Warp
from lmnet.network.arrays import Array

# An input, with the code of a level if it is a category and −1 if it is a number.
Factor = tuple[int, int]
# Each product of factors, with its coefficient in each regime.
Polynomial = dict[tuple[Factor, ...], Array]
# The share of a standard deviation over which coefficients are differenced.
_STEP = 1e-3


def local_model_table(model: Model) -> pd.DataFrame:
    """A row for each local model, under the headings share, centre, low, high, coefficient and standard_error.

    `attrs["notes"]` says where the coefficients need a word of explanation.
    """
    tables = {output.variable.name: _output_table(output, model.inputs) for output in model.outputs}
    table = _stacked(tables, "output")
    table.attrs["notes"] = _notes(model)
    return table


def in_user_units(
    member: Member, inputs: Sequence[Variable], centres: Array, changes: Array | None = None
) -> Polynomial:
    """A member's local models as polynomials of the user's columns, in the member's scaled output.

    A learned warp is replaced by its tangent at each regime's centre, which keeps the value and the slopes there.
    With rows of `changes` to the member's parameters, each coefficient has a row for each change.
    """
    coefficients, pieces = member.coefficients, [warp.pieces for warp in member.input_map.warps]
    if changes is not None:
        changed = member.parameters() + changes
        coefficients = changed[:, : coefficients.size].reshape(-1, *coefficients.shape)
        starts = changed.shape[1] - np.cumsum([one.size for one in pieces[::-1]], dtype=int)[::-1]
        pieces = [part.reshape(len(changed), -1, 4) for part in np.split(changed, starts, axis=1)[1:]]
    features = _features(member.input_map, pieces, inputs, centres)
    products: dict[tuple[int, ...], Polynomial] = {(): {(): np.ones(len(centres))}}

    def product(term: tuple[int, ...]) -> Polynomial:
        if term not in products:
            products[term] = _multiply(product(term[:-1]), features[term[-1]])
        return products[term]

    parts = [(coefficients[..., 0, index], product(term)) for index, term in enumerate(member.terms)]
    total = _combine([(np.zeros(len(centres)), product(())), *parts])
    return dict(sorted(total.items(), key=lambda item: (len(item[0]), item[0])))


def term_name(factors: tuple[Factor, ...], inputs: Sequence[Variable]) -> str:
    def name(column: int, code: int) -> str:
        return inputs[column].name if code < 0 else f"[{inputs[column].name}={inputs[column].levels[code]}]"

    powers = [name(*factor) + (f"^{power}" if power > 1 else "") for factor, power in Counter(factors).items()]
    return " * ".join(powers) or "intercept"


def _output_table(output: Output, inputs: Sequence[Variable]) -> pd.DataFrame:
    regimes, network = regimes_of(output, inputs), output.network
    ends = np.cumsum(regimes.sizes)
    tables = {}
    for index, member in enumerate(network.members):
        rows = slice(ends[index] - member.n_local_models, ends[index])
        centres, reach = regimes.centres[rows], HALF_WIDTH * regimes.spreads[rows]
        columns: dict[tuple[str, str], object] = {("share", ""): regimes.shares[rows] / regimes.shares[rows].sum()}
        for j, variable in enumerate(inputs):
            levels = np.array(variable.levels, dtype=object)
            columns["centre", variable.name] = levels[centres[:, j].astype(int)] if variable.levels else centres[:, j]
        for heading, edges in (("low", centres - reach), ("high", centres + reach)):
            for j, variable in enumerate(inputs):
                if not variable.levels:
                    columns[heading, variable.name] = np.clip(edges[:, j], variable.low, variable.high)
        polynomial, names = in_user_units(member, inputs, centres), {}
        for factors, values in polynomial.items():
            offset = network.offset[0] if not factors and _sums_to_one(member) else 0
            key = ("coefficient", term_name(factors, inputs))
            while key in columns:  # An input may itself be called "intercept" or "a * b".
                key = ("coefficient", f"({key[1]})")
            columns[key], names[factors] = offset + network.scale[0] * values, key[1]
        if (spread := output.growths[index].spread) is not None and len(spread):
            changed = in_user_units(member, inputs, centres, _STEP * spread.astype(float))
            for factors, name in names.items():
                slopes = np.atleast_2d(changed[factors] - polynomial[factors]) / _STEP
                columns["standard_error", name] = network.scale[0] * np.hypot.reduce(slopes, axis=0, initial=0)
        tables[index] = pd.DataFrame(columns).rename_axis("regime")
    return _stacked(tables, "member")


def _stacked(tables: dict, level: str) -> pd.DataFrame:
    """One table under the other. A term that one of them lacks has the coefficient zero there."""
    if len(tables) == 1:
        return next(iter(tables.values()))
    table = pd.concat(tables, names=[level], sort=False).fillna(0.0)
    headings = list(table.columns.unique(0))
    return table[sorted(table.columns, key=lambda column: headings.index(column[0]))]


def _sums_to_one(member: Member) -> bool:
    return getattr(member.partition, "normalised", True)


def _notes(model: Model) -> list[str]:
    notes, warped = [], set()
    for output in model.outputs:
        members = output.network.members
        warped |= {member.input_map.sources[warp.feature] for member in members for warp in member.input_map.warps}
        if not all(map(_sums_to_one, members)):
            notes.append(f"{output.variable.name} is {output.network.offset[0]:.6g} plus the weighted local models.")
        if output.network.has_user_code:
            notes.append(f"Your own functions add to {output.variable.name}, and are not in the coefficients.")
    names = [model.inputs[column].name for column in sorted(warped) if not model.inputs[column].levels]
    if names:
        notes.append(
            f"The model bends the scale of {', '.join(names)}. Each local model is shown as expanded at its "
            "regime's centre, where its value and slopes are exact."
        )
    return notes


def _features(
    input_map: InputMap, pieces: Sequence[Array], inputs: Sequence[Variable], centres: Array
) -> list[Polynomial]:
    warps = {warp.feature: (warp, own) for warp, own in zip(input_map.warps, pieces, strict=True)}
    ones = np.ones(len(centres))
    features: list[Polynomial] = []
    for feature, column in enumerate(input_map.sources.tolist()):
        offset, scale, warp = input_map.offset[feature], input_map.scale[feature], warps.get(feature)
        if warp is None:
            features.append({(): -offset * scale * ones, ((column, -1),): scale * ones})
        elif inputs[column].levels:
            values, _ = _tangent(*warp, (np.arange(len(inputs[column].levels)) - offset) * scale)
            codes = np.flatnonzero(np.atleast_2d(values).any(axis=0)).tolist()
            features.append({((column, code),): values[..., [code]] * ones for code in codes})
        else:
            value, slope = _tangent(*warp, (centres[:, column] - offset) * scale)
            features.append({(): value - slope * scale * centres[:, column], ((column, -1),): slope * scale})
    if input_map.mixing is None:
        return features
    return [_combine(list(zip(row, features, strict=True))) for row in input_map.mixing]


def _tangent(warp: Warp, pieces: Array, scaled: Array) -> tuple[Array, Array]:
    piece = np.searchsorted(warp.knots, scaled, side="right")
    t, (a, b, c, d) = scaled - warp.origins[piece], np.moveaxis(pieces[..., piece, :], -1, 0)
    return a + t * (b + t * (c + t * d)), b + t * (2 * c + 3 * t * d)


def _combine(parts: Sequence[tuple[Array, Polynomial]]) -> Polynomial:
    total: dict = defaultdict(float)
    for weight, polynomial in parts:
        for factors, values in polynomial.items():
            total[factors] = total[factors] + weight * values
    return total


def _multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    return _combine([(a, {tuple(sorted(left + right)): b}) for left, a in first.items() for right, b in second.items()])
