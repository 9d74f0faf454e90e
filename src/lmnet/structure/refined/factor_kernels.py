"""The factors of a prior's variances, in families. Within a family, each group of parameters shares one factor."""

from typing import Any, NamedTuple

import numpy as np

from lmnet.network.arrays import Array, Indices, Mask
from lmnet.network.kernels.compile import brief

ROOT, STEP, GATE = range(3)
BANDS = 9
_KINDS, _FORMS, _TIED, _INPUTS, _BANDS, _PRODUCTS, _IN_SPLITS, FAMILIES = range(8)
_IDLE = 0.1
# A family's factors have an inverse gamma prior: worth so many parameters, of this variance.
_BELIEFS = np.array([(1e-3, 1e-9), (2, 1), (1.5, _IDLE), (1.5, _IDLE), (0.1, 1e-14), (0.1, 1e-14), (3, 1)])
_FIXED, _FLOOR, _COUNTS_AS, SETTINGS = range(4)
# The linearised evidence overlooks that gates were chosen to suit the noise, so steps count for more than it says.
_SHRINKAGE = 2.0
_CONSTANT_VARIANCE = 4.0


class Factors(NamedTuple):
    shared: tuple[Array, ...]  # Those of the first five families.
    own: Array  # One for each parameter, for the last two.
    groups: Indices  # (families, parameters), with −1 for none.
    settings: Array  # (SETTINGS, parameters)


@brief
def band_of(curve: int) -> int:
    """Functions 0, 1-2, 3-6 and so on share a variance: each band has twice the detail of the one before."""
    band = 0
    while 2 << band <= curve + 1:
        band += 1
    return band


@brief
def assign(parameters: Any, root: int, groups: Indices, settings: Array) -> None:
    lines = root + 1
    for p in range(len(parameters)):
        form, first, curve = parameters[p].form, parameters[p].first, parameters[p].curve
        split = form > root
        kind = GATE - (form - root) % 2 if split else ROOT
        free, product = first == 0 and kind != STEP, not split and parameters[p].second > 0
        plain = curve < 0 and not product and not free
        groups[_KINDS, p] = kind if plain else -1
        groups[_FORMS, p] = form if plain and split else -1
        groups[_TIED, p] = first if plain and first > 0 else -1
        groups[_INPUTS, p] = kind * lines + first if plain else -1
        groups[_BANDS, p] = ((form == root) * lines + first) * BANDS + band_of(curve) if curve >= 0 else -1
        groups[_PRODUCTS, p] = p if product else -1
        groups[_IN_SPLITS, p] = p if split else -1
        settings[_FIXED, p] = _CONSTANT_VARIANCE if free else 1.0
        settings[_FLOOR, p] = 1e-6 if plain and kind == ROOT else 1e-24
        settings[_COUNTS_AS, p] = _SHRINKAGE if kind == STEP else 1.0


@brief
def multiply_out(factors: Any, variances: Array) -> None:
    for p in range(len(variances)):
        variances[p] = factors.settings[_FIXED, p]
    for family in range(FAMILIES):
        values, groups = factors.shared[family] if family < _PRODUCTS else factors.own, factors.groups[family]
        for p in range(len(variances)):
            if groups[p] >= 0:
                variances[p] *= values[groups[p]]
    for p in range(len(variances)):
        variances[p] = min(max(variances[p], factors.settings[_FLOOR, p]), 1e10)


@brief
def update(factors: Any, squares: Array, determined: Array, sums: Array) -> None:
    """MacKay's update of one family after another. `squares` are the parameters' over their variances, and are spent.

    `sums` is scratch for each group's energy, its determined parameters, and its factor as it was.
    """
    for family in range(FAMILIES):
        values, groups = factors.shared[family] if family < _PRODUCTS else factors.own, factors.groups[family]
        weight, centre = _BELIEFS[family, 0], _BELIEFS[family, 1]
        for g in range(len(values)):
            sums[g, 0], sums[g, 1], sums[g, 2] = 0.0, 0.0, values[g]
        for p in range(len(groups)):
            group = groups[p]
            if group >= 0:
                sums[group, 0] += squares[p] * values[group]
                sums[group, 1] += determined[p] * factors.settings[_COUNTS_AS, p]
        for p in range(len(groups)):
            group = groups[p]
            if group >= 0:
                values[group] = (sums[group, 0] + weight * centre) / (sums[group, 1] + weight)
                squares[p] *= sums[group, 2] / values[group]
    # Only products of factors matter, so the inputs' are kept around one.
    kinds, inputs, lines = factors.shared[_KINDS], factors.shared[_INPUTS], len(factors.shared[_TIED])
    for kind in range(len(kinds) if lines > 1 else 0):
        top = 0.0
        for line in range(1, lines):
            top = max(top, inputs[kind * lines + line])
        for line in range(lines):
            inputs[kind * lines + line] /= top
        kinds[kind] *= top


@brief
def cost(factors: Any, counted: Mask) -> float:
    """Minus the log prior of the factors that are held near one. `counted` starts as zeros, a row for each family."""
    total = 0.0
    for family in range(FAMILIES):
        values, groups = factors.shared[family] if family < _PRODUCTS else factors.own, factors.groups[family]
        for p in range(len(groups) if _BELIEFS[family, 1] == 1 else 0):
            group = groups[p]
            if group >= 0 and not counted[family, group]:
                total += _BELIEFS[family, 0] / 2 * (np.log(values[group]) + 1 / values[group] - 1)
                counted[family, group] = True
    return total
