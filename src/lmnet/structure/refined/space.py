"""The standardised features that a tree is fitted on, and the way back from a tree to a network's member."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network import InputMap, Member, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.partitions import tree_sides
from lmnet.network.terms import Terms
from lmnet.structure.refined.curves import Curves
from lmnet.structure.refined.tree import Tree
from lmnet.structure.task import Task


@dataclass(frozen=True, eq=False)
class Space:
    input_map: InputMap
    schedule: Any
    terms: Terms  # Those of the local models, apart from the curves and products that all of them share.
    sample: Block
    mean: Array
    spread: Array
    most_knots: int
    _curves: dict[int, Curves] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task, terms: Terms, sample: Block, most_knots: int) -> "Space":
        share = sample.weights / sample.weights.sum()
        mean = sample.features @ share
        spread = np.sqrt((sample.features - mean[:, None]) ** 2 @ share)
        # A rare level or a lone extreme would otherwise be given a huge unit.
        return cls(task.input_map, task.schedule, terms, sample, mean, spread.clip(0.02), most_knots)

    def standardised(self, features: Array) -> Array:
        return (features - self.mean[:, None]) / self.spread[:, None]

    def curves(self, feature: int) -> Curves:
        if feature not in self._curves:
            values = (self.sample.features[feature] - self.mean[feature]) / self.spread[feature]
            self._curves[feature] = Curves.of(values, self.sample.weights, self.most_knots)
        return self._curves[feature]

    def member(self, tree: Tree) -> Member:
        """The same function with one local model for each leaf."""
        table, count = tree.parameters, tree.n_features
        curved = table["curve"] >= 0
        form, first, second, _, centre, value, _ = (table[name][~curved] for name in table.dtype.names)
        # Standardised features are slope · feature + shift, and entry 0 stands for the constant 1.
        slope, shift = np.append(0.0, 1 / self.spread), np.append(1.0, -self.mean / self.spread)
        paired = second > 0
        pairs, pair = np.unique(first[paired] * (count + 1) + second[paired], return_inverse=True)
        forms = np.zeros((tree.n_forms, count + 1 + len(pairs)))
        np.add.at(forms, (form, 0), value * (shift[first] * shift[second] - centre))
        np.add.at(forms, (form, first), value * slope[first] * shift[second])
        np.add.at(forms, (form, second), value * shift[first] * slope[second])
        np.add.at(forms, (form[paired], count + 1 + pair), (value * slope[first] * slope[second])[paired])

        sides = tree_sides(tree.splits).T
        coefficients = forms[tree.root] + ((sides > 0) - np.abs(sides) * tree.shares) @ forms[tree.root + 1 :: 2]
        linear = [0, *(term[0] + 1 for term in self.terms if len(term) == 1)]
        input_map = self._input_map(table[curved], tree.root)
        terms = (
            *(() if j == 0 else (j - 1,) for j in linear),
            *((int(code) // (count + 1) - 1, int(code) % (count + 1) - 1) for code in pairs),
            *((j,) for j in range(count, input_map.n_features)),
        )
        additive = np.ones((tree.n_leaves, input_map.n_features - count))
        coefficients = np.hstack([coefficients[:, linear], coefficients[:, count + 1 :], additive])
        gates = forms[tree.root + 2 :: 2][:, np.append(0, self.schedule + 1)]
        return Member(input_map, TreePartition(self.schedule, tree.splits, gates), terms, coefficients[:, None])

    def _input_map(self, curved: Any, root: int) -> InputMap:
        """Warps replace their features, and each additive curve is a further feature."""
        given = self.input_map
        origins, warps = list(range(given.n_features)), list(given.warps)
        for form, first in sorted(set(zip(curved["form"].tolist(), curved["first"].tolist(), strict=True))):
            j, own = first - 1, curved[(curved["form"] == form) & (curved["first"] == first)]
            amounts = np.bincount(own["curve"], own["value"], self.curves(j).count)
            if form == root:
                origins.append(j)
                warps.append(self.curves(j).warp(len(origins) - 1, amounts, self.mean[j], self.spread[j], identity=False))
            else:
                warps.append(self.curves(j).warp(j, amounts * self.spread[j], self.mean[j], self.spread[j], identity=True))
        sources, offset, scale = given.sources[origins], given.offset[origins], given.scale[origins]
        return replace(given, sources=sources, offset=offset, scale=scale, warps=tuple(warps))
