"""A tree's Gaussian prior. Each variance is a product of factors that the evidence sets, so nothing is left to tune."""

import copy
from typing import Any

import numpy as np

from lmnet.estimation.evidence import Family, update_factors
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import brief
from lmnet.structure.refined.tree import Tree

ROOT, STEP, GATE = range(3)
BANDS = 9
# How many parameters' worth of belief holds a factor near one, or for inputs near `_IDLE`.
_FORM_WEIGHT, _OWN_WEIGHT, _INPUT_WEIGHT, _TIE_WEIGHT = 2.0, 3.0, 1.5, 1.5
_IDLE = 0.1
# The linearised evidence overlooks that gates were chosen to suit the noise, so steps count for more than it says.
_SHRINKAGE = 2.0
_CONSTANT_VARIANCE = 4.0


@brief
def band_of(curve: int) -> int:
    """Functions 0, 1-2, 3-6 and so on share a variance: each band has twice the detail of the one before."""
    band = 0
    while 2 << band <= curve + 1:
        band += 1
    return band


class Prior:
    """Factors belong to a kind (root, step or gate), a form, an input, an input within a kind, and one parameter.

    Bands of curves and the root's products each have a variance of their own.
    """

    def __init__(self, tree: Tree) -> None:
        lines = tree.n_features + 1
        self.kinds, self.forms = np.ones(3), np.ones(lines)
        self.inputs, self.tied = np.ones((3, lines)), np.ones(lines)
        self.bands = np.ones((2, lines, BANDS))
        self.bind(tree)

    def bind(self, tree: Tree) -> None:
        """Makes it the prior of this tree, whose `own_variance` it then updates in place."""
        table, own = tree.parameters, tree.parameters["own_variance"]
        self.forms = np.concatenate([self.forms, np.ones(tree.n_forms - len(self.forms))])
        groups, settings = np.empty((7, len(table)), np.int64), np.empty((3, len(table)))
        _assign(table, tree.root, groups, settings)
        self._families = [
            Family(groups[0], self.kinds, 1e-3, 1e-9),
            Family(groups[1], self.forms, _FORM_WEIGHT),
            Family(groups[2], self.tied, _TIE_WEIGHT, _IDLE),
            Family(groups[3], self.inputs.reshape(-1), _INPUT_WEIGHT, _IDLE),
            Family(groups[4], self.bands.reshape(-1), 0.1, 1e-14),
            Family(groups[5], own, 0.1, 1e-14),
            Family(groups[6], own, _OWN_WEIGHT),
        ]
        self._fixed, self._floor, self._shrinkage = settings
        self.multiply_out()

    def copy_for(self, tree: Tree) -> Prior:
        other = copy.copy(self)
        other.kinds, other.inputs, other.tied, other.bands = map(
            np.copy, (self.kinds, self.inputs, self.tied, self.bands)
        )
        other.bind(tree)
        return other

    def update(self, values: Array, determined: Array) -> None:
        update_factors(self._families, values**2 / self.variances, determined * self._shrinkage)
        # Only products of factors matter, so the inputs' are kept around one.
        top = self.inputs[:, 1:].max(axis=1) if self.inputs.shape[1] > 1 else np.ones(len(self.kinds))
        self.inputs /= top[:, None]
        self.kinds *= top
        self.multiply_out()

    def soften(self, factor: float) -> None:
        """For gates that are flatter by this factor. Steps grow with its square, to keep the function's bend."""
        self.kinds[GATE] *= factor**2
        self.kinds[STEP] /= factor**4
        self.multiply_out()

    def cost(self) -> float:
        """How unlikely the factors of single splits and parameters are, as a log."""
        total = 0.0
        for family in self._families:
            if family.centre == 1:
                factors = family.factors[np.bincount(family.groups + 1, minlength=len(family.factors) + 1)[1:] > 0]
                total += family.weight / 2 * (np.log(factors) + 1 / factors - 1).sum()
        return total

    def relevance(self) -> Array:
        """(2, 1 + features): how much steps and gates use each feature, up to 1. The constant comes first."""
        both = self.inputs[STEP:] * self.tied
        both /= both[:, 1:].max(axis=1, keepdims=True, initial=1e-300)
        both[:, 0] = 1
        return both

    def multiply_out(self) -> None:
        """Sets the variances from the factors as they now are."""
        variances = self._fixed.copy()
        for family in self._families:
            family.multiply(variances)
        self.variances = np.minimum(np.maximum(variances, self._floor), 1e10)


@brief
def _assign(parameters: Any, root: int, groups: Indices, settings: Array) -> None:
    """Each parameter's group in each of `bind`'s families, and its fixed factor, least variance and shrinkage."""
    lines = root + 1
    for p in range(len(parameters)):
        form, first, curve = parameters[p].form, parameters[p].first, parameters[p].curve
        split = form > root
        kind = GATE - (form - root) % 2 if split else ROOT
        free, product = first == 0 and kind != STEP, not split and parameters[p].second > 0
        plain = curve < 0 and not product and not free
        groups[0, p] = kind if plain else -1
        groups[1, p] = form if plain and split else -1
        groups[2, p] = first if plain and first > 0 else -1
        groups[3, p] = kind * lines + first if plain else -1
        groups[4, p] = ((form == root) * lines + first) * BANDS + band_of(curve) if curve >= 0 else -1
        groups[5, p] = p if product else -1
        groups[6, p] = p if split else -1
        settings[0, p] = _CONSTANT_VARIANCE if free else 1.0
        settings[1, p] = 1e-6 if plain and kind == ROOT else 1e-24
        settings[2, p] = _SHRINKAGE if kind == STEP else 1.0
