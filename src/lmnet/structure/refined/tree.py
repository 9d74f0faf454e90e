"""The tree as it is fitted: `f = root + Σ_k Φ_k (g_k − share_k) δ_k` over the splits k.

Φ_k is the validity of the regime that was split and g_k the gate. A split with δ = 0 changes nothing, so a prior
on δ draws children towards their parent. The root, each δ, each gate's argument and what a warp adds to its
feature are all *forms*: sums of `value · (row − centre)` over a list of parameters.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.elementary import GATE_LIMIT
from lmnet.structure.refined.offsets import Offsets

# A parameter's row is the product of the warped features `first` and `second`, counted from 1, with 0 for none.
# If `curve` is not −1, it is that smooth function of the unwarped feature `first`.
PARAMETER = np.dtype(
    [(name, np.int64) for name in ("form", "first", "second", "curve")]
    + [(name, np.float64) for name in ("centre", "value", "own_variance")]
)


def parameters(form: int, first: Any, second: Any = 0, curve: Any = -1, **numbers: Any) -> Any:
    made = np.zeros(np.broadcast(first, second, curve).shape or 1, PARAMETER)
    fields = {"form": form, "first": first, "second": second, "curve": curve, "own_variance": 1.0, **numbers}
    for name, entries in fields.items():
        made[name] = entries
    return made


@dataclass(frozen=True, eq=False)
class Tree:
    """Forms are numbered: a warp for each feature, the root, then δ and the gate of each split."""

    n_features: int
    splits: Indices  # As in TreePartition.
    shares: Array
    parameters: Any
    offsets: tuple[Offsets, ...] = ()

    @property
    def root(self) -> int:
        return self.n_features

    @property
    def n_forms(self) -> int:
        return self.root + 1 + 2 * len(self.splits)

    @property
    def n_leaves(self) -> int:
        return len(self.splits) + 1

    @property
    def values(self) -> Array:
        return self.parameters["value"].copy()

    @cached_property
    def in_split(self) -> Any:
        return self.parameters["form"] > self.root

    @cached_property
    def in_gate(self) -> Any:
        return self.in_split & ((self.parameters["form"] - self.root) % 2 == 0)

    @cached_property
    def enters_linearly(self) -> Any:
        return ~self.in_gate & (self.parameters["form"] >= self.root)

    @property
    def determined_offsets(self) -> float:
        return sum(offsets.determined for offsets in self.offsets)

    def validities(self, features: Array) -> Array:
        """(leaves, rows), from a row of ones above the warped features."""
        gates = self.parameters[self.in_gate]
        split, weights = (gates["form"] - self.root) // 2 - 1, np.zeros((len(self.splits), len(features)))
        weights[split, gates["first"]] = gates["value"]
        weights[:, 0] -= np.bincount(split, gates["value"] * gates["centre"], len(weights))
        validity = np.ones((self.n_leaves, features.shape[1]))
        validity[1:] = 1 / (1 + np.exp((-weights @ features).clip(-GATE_LIMIT, GATE_LIMIT)))
        for k, leaf in enumerate(self.splits.tolist()):
            validity[k + 1] *= validity[leaf]
            validity[leaf] -= validity[k + 1]
        return validity

    def by_leaf(self, validity: Array) -> Indices:
        """The rows in an order that keeps those of each subtree together."""
        leaves = [0]
        for k, leaf in enumerate(self.splits.tolist()):
            leaves.insert(leaves.index(leaf) + 1, k + 1)
        return np.argsort(np.argsort(leaves).astype(np.int16)[validity.argmax(axis=0)], kind="stable")

    def with_values(self, values: Array) -> Tree:
        changed = self.parameters.copy()
        changed["value"] = values
        return replace(self, parameters=changed)

    def keeping(self, kept: Any) -> Tree:
        return replace(self, parameters=self.parameters[kept])

    def adding(self, *added: Any) -> Tree:
        # As plain numbers, since NumPy is slow to compare the fields of each part.
        joined = np.concatenate([part.view(np.int64) for part in (self.parameters, *added)]).view(PARAMETER)
        return replace(self, parameters=joined)

    def split(self, leaf: int, share: float, step: Any, gate: Any) -> Tree:
        step["form"], gate["form"] = self.n_forms, self.n_forms + 1
        grown = replace(self, splits=np.append(self.splits, leaf), shares=np.append(self.shares, share))
        return grown.adding(step, gate)

    def twigs(self) -> Indices:
        """The splits whose children are both leaves."""
        last = np.full(self.n_leaves, -1)
        last[self.splits] = order = np.arange(len(self.splits))
        return np.flatnonzero((last[self.splits] == order) & (last[1:] < 0))

    def merged(self, twigs: Indices) -> tuple[Tree, Indices]:
        """The tree without these splits, and the old number of each of its forms."""
        stays = np.ones(len(self.splits), bool)
        stays[twigs] = False
        forms = np.concatenate([np.ones(self.root + 1, bool), stays.repeat(2)])
        kept = self.parameters[forms[self.parameters["form"]]]
        kept["form"] = np.cumsum(forms)[kept["form"]] - 1
        regimes = np.append(0, np.cumsum(stays))
        splits, shares = regimes[self.splits[stays]], self.shares[stays]
        return replace(self, splits=splits, shares=shares, parameters=kept), np.flatnonzero(forms)
