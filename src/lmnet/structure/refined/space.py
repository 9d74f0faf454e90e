"""The standardised features that a tree is fitted on, and the way back from a tree to a network's member."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network import InputMap, Member, TreePartition, Warp
from lmnet.network.arrays import Array, Indices
from lmnet.network.partitions import tree_sides
from lmnet.network.terms import Terms
from lmnet.structure.refined.curves import Curves
from lmnet.structure.refined.tree import Tree, parameters
from lmnet.structure.task import Task


@dataclass(frozen=True, eq=False)
class Space:
    input_map: InputMap
    schedule: Indices
    terms: Terms  # Those of the local models, apart from the curves and products that all of them share.
    sample: Block
    mean: Array
    spread: Array
    bendable: frozenset[int]  # Features with more than two levels.
    warpable: frozenset[int]
    additive: frozenset[int]  # Those that may enter the shared curves and products.
    _curves: dict[int, Curves] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task, local: str, sample: Block, monotone: frozenset[int] = frozenset()) -> Space:
        share = sample.weights / sample.weights.sum()
        mean = sample.features @ share
        # A rare level or a lone extreme would otherwise be given a huge unit.
        spread = np.sqrt((sample.features - mean[:, None]) ** 2 @ share).clip(0.02)
        terms, bendable = task.terms(local), frozenset(range(len(mean))) - task.two_level
        # With regressors apart from the schedule, the user wants a model that is linear in them.
        additive = frozenset(j for term in terms for j in term) & frozenset(task.schedule.tolist())
        warpable = frozenset(task.schedule.tolist()) - monotone
        return cls(task.input_map, task.schedule, terms, sample, mean, spread, bendable, warpable, additive)

    @cached_property
    def term_lines(self) -> Indices:
        """(2, terms): each term's factors, counted from 1."""
        return np.array([[*(j + 1 for j in term), 0, 0][:2] for term in self.terms]).T

    def seedling(self) -> Tree:
        """One local model, at zero."""
        return Tree(len(self.mean), np.zeros(0, np.int64), np.zeros(0), parameters(len(self.mean), *self.term_lines))

    def standardised(self, features: Array) -> Array:
        return (features - self.mean[:, None]) / self.spread[:, None]

    def curves(self, feature: int) -> Curves:
        if feature not in self._curves:
            values = (self.sample.features[feature] - self.mean[feature]) / self.spread[feature]
            self._curves[feature] = Curves.of(values, self.sample.weights)
        return self._curves[feature]

    def for_workers(self, tree: Tree) -> Space:
        """Without the sample, and with no more than this tree needs."""
        none = np.zeros(0, np.int64)
        curves = {
            line - 1: replace(self.curves(line - 1), columns=none, heights=np.zeros(0)) for _, line in _curved(tree)
        }
        return replace(self, sample=Block(*np.zeros((3, 0))), _curves=curves)

    def member(self, tree: Tree) -> Member:
        """The same function with one local model for each leaf."""
        terms, coefficients, gates, pieces = self._arrays(tree, tree.values[:, None])
        given, warps = self.input_map, []
        origins = list(range(given.n_features))
        # A warp replaces its feature, and each additive curve or set of offsets is a further feature.
        for (form, first), own in zip(_curved(tree), pieces, strict=True):
            knots = self.mean[first - 1] + self.spread[first - 1] * self.curves(first - 1).knots
            if form == tree.root:
                origins.append(first - 1)
            else:
                own[0, :, 0] += np.append(knots[0], knots)
                own[0, :, 1] += 1
            warps.append(Warp(len(origins) - 1 if form == tree.root else form, knots, own[0]))
        for feature, edges, heights, *_ in tree.offsets:
            origins.append(feature)
            knots = self.mean[feature] + self.spread[feature] * edges
            warps.append(Warp(len(origins) - 1, knots, np.outer(heights, [1.0, 0, 0, 0])))
        scaling = given.sources[origins], given.offset[origins], given.scale[origins]
        input_map = InputMap(given.n_inputs, *scaling, (*given.warps, *warps))
        coefficients[:, :, coefficients.shape[2] - len(origins) + given.n_features :] = 1
        return Member(input_map, TreePartition(self.schedule, tree.splits, gates[0]), terms, coefficients[0, :, None])

    def changes(self, tree: Tree, changes: Array) -> Array:
        """For each column of changes to the tree's values, a row of changes to its member's `parameters()`."""
        _, coefficients, gates, pieces = self._arrays(tree, changes)
        fixed = np.zeros((changes.shape[1], sum(warp.pieces.size for warp in self.input_map.warps)))
        pieces += [np.zeros((changes.shape[1], len(offsets.heights), 4)) for offsets in tree.offsets]
        return np.hstack([part.reshape(len(part), part[0].size) for part in (coefficients, gates, fixed, *pieces)])

    def _arrays(self, tree: Tree, values: Array) -> tuple[Terms, Array, Array, list[Array]]:
        """Terms, coefficients, gates and pieces. The arrays are linear in the columns of `values`, their first axis."""
        table, count = tree.parameters, tree.n_features
        plain = table["curve"] < 0
        form, first, second, centre = (table[name][plain] for name in ("form", "first", "second", "centre"))
        # Standardised features are slope · feature + shift, and entry 0 stands for the constant 1.
        slope, shift = np.append(0.0, 1 / self.spread), np.append(1.0, -self.mean / self.spread)
        pairs, pair = np.unique(np.where(second > 0, first * (count + 1) + second, 0), return_inverse=True)
        columns = np.array([0 * first, first, second, np.where(pair > 0, count + pair, 0)])
        weights = np.array([a[first] * b[second] for b in (shift, slope) for a in (shift, slope)])
        weights[0] -= centre
        forms = np.zeros((tree.n_forms, count + len(pairs), values.shape[1]))
        np.add.at(forms, (form, columns), weights[:, :, None] * values[plain])
        forms = forms.transpose(2, 0, 1)

        pieces = []
        for owner, line in _curved(tree):
            own, spread = ~plain & (table["form"] == owner) & (table["first"] == line), self.spread[line - 1]
            units = spread ** ((owner != tree.root) - np.arange(4.0))
            pieces.append(np.tensordot(values[own].T, self.curves(line - 1).pieces[table["curve"][own]], 1) * units)
        added = sum(owner == tree.root for owner, _ in _curved(tree)) + len(tree.offsets)
        linear = [0, *(term[0] + 1 for term in self.terms if len(term) == 1)]
        terms = (
            *(() if j == 0 else (j - 1,) for j in linear),
            *((code // (count + 1) - 1, code % (count + 1) - 1) for code in pairs[1:].tolist()),
            *((j,) for j in range(count, count + added)),
        )
        sides = tree_sides(tree.splits).T
        local = forms[:, [tree.root]] + ((sides > 0) - np.abs(sides) * tree.shares) @ forms[:, tree.root + 1 :: 2]
        parts = [local[:, :, linear], local[:, :, count + 1 :], np.zeros((len(local), tree.n_leaves, added))]
        return terms, np.concatenate(parts, axis=2), forms[:, tree.root + 2 :: 2, [0, *self.schedule + 1]], pieces


def _curved(tree: Tree) -> list[tuple[int, int]]:
    """The form and the feature, counted from 1, of each warp and then of each additive curve."""
    curved = tree.parameters[tree.parameters["curve"] >= 0]
    return sorted(set(zip(curved["form"].tolist(), curved["first"].tolist(), strict=True)))
