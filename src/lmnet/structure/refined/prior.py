"""A tree's prior. Each variance is a product of factors that the evidence sets, so nothing is left to tune."""

import numpy as np

from lmnet.estimation.evidence import Family, update_factors
from lmnet.network.arrays import Array, Indices
from lmnet.structure.refined.tree import Tree

ROOT, STEP, GATE, WARP, CURVE, PRODUCT = range(6)
BANDS = 8


def band_of(curve: Indices) -> Indices:
    """Functions 0, 1-2, 3-6 and so on share a variance: each band has twice the detail of the one before."""
    return np.frexp(curve + 1)[1] - 1


class Prior:
    def __init__(self, n_features: int, style) -> None:
        self.style = style
        self.kinds = np.ones(3)
        self.inputs = np.ones((3, n_features + 1))
        self.tied = np.ones(n_features + 1)
        self.bands = np.ones((2, n_features + 1, BANDS))
        self.forms = np.ones(n_features + 1)

    def bind(self, tree: Tree) -> None:
        s = self.style
        table = tree.parameters
        form, first, curve = table["form"], table["first"], table["curve"]
        self.forms = np.append(self.forms, np.ones(tree.n_forms - len(self.forms)))
        gate, split = tree.in_gate, tree.in_split
        kind = split.astype(int) + gate
        constant = first == 0
        product = ~split & (table["second"] > 0)
        plain = (curve < 0) & ~product & ~(constant & (kind != STEP))
        self.fixed = np.where(constant & (kind != STEP), s.bias, 1.0)
        index = np.arange(len(table))
        band = ((form == tree.root) * (tree.root + 1) + first) * BANDS + band_of(curve)
        own = table["own_variance"]
        self.families = [
            Family(np.where(plain, kind, -1), self.kinds, 1e-3, 1e-9),
            Family(np.where(plain & split, form, -1), self.forms, s.nu_form),
            Family(np.where(plain, kind * (tree.root + 1) + first, -1), self.inputs.reshape(-1), s.nu_input, s.a_input),
            Family(np.where(curve >= 0, band, -1), self.bands.reshape(-1), 0.1, 1e-14),
            Family(np.where(product, index, -1), own, 0.1, 1e-14),
            Family(np.where(plain & split | gate, index, -1), own, s.nu_own),
        ]
        if s.nu_tie:
            self.families.insert(2, Family(np.where(plain & ~constant, first, -1), self.tied, s.nu_tie, s.a_tie))
        self.floor = np.where((kind == ROOT) & plain, 1e-6, 1e-24)

    def variances(self) -> Array:
        variances = self.fixed.copy()
        for family in self.families:
            variances *= family.of_parameters()
        return variances.clip(self.floor, 1e10)

    def update(self, values: Array, determined: Array) -> None:
        update_factors(self.families, values**2 / self.variances(), determined)
        # Only products of factors matter, so the inputs' are kept around one.
        for kind in range(3):
            top = self.inputs[kind, 1:].max(initial=1e-12)
            self.inputs[kind] /= top
            self.kinds[kind] *= top

    def cost(self) -> float:
        """How unlikely the factors of single splits and parameters are, as a log."""
        total = 0.0
        for family in self.families:
            if family.centre == 1:
                used = np.bincount(family.groups + 1, minlength=len(family.factors) + 1)[1:] > 0
                factors = family.factors[used]
                total += family.weight / 2 * (np.log(factors) + 1 / factors - 1).sum()
        return total

    def relevance(self) -> Array:
        both = self.inputs[STEP:, 1:] * self.tied[1:]
        return both / both.max(axis=1, keepdims=True)
