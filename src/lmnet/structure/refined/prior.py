"""A tree's Gaussian prior. Each variance is a product of factors that the evidence sets, so nothing is left to tune."""

import copy

import numpy as np

from lmnet.network.arrays import Array
from lmnet.structure.refined import factor_kernels as kernels
from lmnet.structure.refined.factor_kernels import BANDS, GATE, STEP, Factors
from lmnet.structure.refined.tree import Tree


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
        table = tree.parameters
        # Always a new array, which `copy_for` relies on.
        self.forms = np.concatenate([self.forms, np.ones(tree.n_forms - len(self.forms))])
        groups, settings = np.empty((kernels.FAMILIES, len(table)), np.int64), np.empty((kernels.SETTINGS, len(table)))
        kernels.assign(table, tree.root, groups, settings)
        shared = self.kinds, self.forms, self.tied, self.inputs.reshape(-1), self.bands.reshape(-1)
        self._factors = Factors(shared, table["own_variance"], groups, settings)
        self._most_groups = max(len(table), *map(len, shared))
        self.multiply_out()

    def copy_for(self, tree: Tree) -> Prior:
        other = copy.copy(self)
        other.kinds, other.inputs, other.tied, other.bands = map(
            np.copy, (self.kinds, self.inputs, self.tied, self.bands)
        )
        other.bind(tree)
        return other

    def update(self, values: Array, determined: Array) -> None:
        kernels.update(self._factors, values * values / self.variances, determined, np.empty((self._most_groups, 3)))
        self.multiply_out()

    def soften(self, factor: float) -> None:
        """For gates that are flatter by this factor. Steps grow with its square, to keep the function's bend."""
        self.kinds[GATE] *= factor**2
        self.kinds[STEP] /= factor**4
        self.multiply_out()

    def cost(self) -> float:
        """How unlikely the factors of single splits and parameters are, as a log."""
        return kernels.cost(self._factors, np.zeros((kernels.FAMILIES, self._most_groups), bool))

    def relevance(self) -> Array:
        """(2, 1 + features): how much steps and gates use each feature, up to 1. The constant comes first."""
        both = self.inputs[STEP:] * self.tied
        both /= both[:, 1:].max(axis=1, keepdims=True, initial=1e-300)
        both[:, 0] = 1
        return both

    def multiply_out(self) -> None:
        """Sets the variances from the factors as they now are."""
        self.variances = np.empty(len(self._factors.own))
        kernels.multiply_out(self._factors, self.variances)
