"""Training rows in fixed blocks. Fitting sees them only through sums, which are added in a fixed order."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lmnet.network import InputMap, Member, Network, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.threads import map_in_threads

BLOCK_ROWS = 16384
Sums = tuple[Any, ...]


class Block(NamedTuple):
    features: Array  # (features, rows), so that loops over rows are contiguous
    y: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Rows:
    """The function given to `sum` may run in other processes, and more than once."""

    blocks: Sequence[Block]
    threads: int = 1

    @classmethod
    def unscaled(cls, X: Array, Y: Array, weights: Array, threads: int = 1) -> Rows:
        """Views of the user's columns. A block's `y` has a row for each output."""
        parts = (slice(first, first + BLOCK_ROWS) for first in range(0, len(X), BLOCK_ROWS))
        return cls([Block(X[part].T, Y[part].T, weights[part]) for part in parts], threads)

    @classmethod
    def of(cls, input_map: InputMap, X: Array, y: Array, weights: Array, threads: int = 1) -> Rows:
        return cls.unscaled(X, y[:, None], weights, threads).scaled(input_map)

    def scaled(self, input_map: InputMap, output: int = 0, offset: float = 0.0, scale: float = 1.0) -> Rows:
        """From unscaled rows to features and one target."""
        mapping = Network.of(Member(input_map, TreePartition.whole(np.zeros(0, np.int64)), (), np.zeros((1, 1, 0))))
        # One allocation gets huge pages, and first touching small ones costs more than the scaling does.
        height, sizes = input_map.n_features + 2, [len(block.weights) for block in self.blocks]
        rooms = np.split(np.empty(height * self.count), height * np.cumsum(sizes[:-1], dtype=int))

        def filled(number: int) -> Block:
            block, lines = self.blocks[number], rooms[number].reshape(height, -1)
            lines[:-2], lines[-1] = mapping.features(block.features.T).T, block.weights
            lines[-2] = (block.y[output] - offset) / scale
            return Block(lines[:-2], lines[-2], lines[-1])

        return replace(self, blocks=list(map_in_threads(filled, range(len(sizes)), self.threads)))

    @cached_property
    def count(self) -> int:
        return sum(len(block.weights) for block in self.blocks)

    @cached_property
    def total_weight(self) -> float:
        """The number of rows, each counted by its weight as if repeated."""
        return float(self.sum(lambda block: (block.weights.sum(),))[0])

    def sum(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        """Adds up, entry by entry, the tuples that `function(block, *arguments)` returns. Lists are joined."""
        if len(self.blocks) == 1:
            return function(self.blocks[0], *arguments)
        numbers = range(len(self.blocks))
        return add_pairwise(map_in_threads(lambda at: function(self.blocks[at], *arguments), numbers, self.threads))

    def where(self, kept: NDArray[np.bool_]) -> Rows:
        """These of the rows, on one thread. Each block is picked anew when it is read, so no second copy is held."""
        masks = np.split(kept, np.cumsum([len(block.weights) for block in self.blocks[:-1]], dtype=int))
        return Rows(_Picked([(block, mask) for block, mask in zip(self.blocks, masks, strict=True) if mask.any()]))

    def sample(self, most: int) -> Block:
        """All rows in one block or, if there are more than `most`, a fixed random choice with their weight kept."""
        if len(self.blocks) == 1 and self.count <= most:
            return self.blocks[0]
        parts = self.drawn(min(1.0, most / self.count), 0)
        return Block(*(np.ascontiguousarray(np.concatenate(arrays, axis=-1)) for arrays in zip(*parts, strict=True)))

    def drawn(self, share: float, first_number: int) -> list[Block]:
        """A share of each block. The block's number among all seeds the choice, so it is the same wherever it lies."""

        def part(number: int) -> Block:
            features, y, weights = self.blocks[number]
            count, random = len(weights), np.random.default_rng(first_number + number)
            rows = np.sort(random.choice(count, math.ceil(share * count), replace=False))
            return Block(features.take(rows, axis=1), y.take(rows, axis=-1), weights[rows] * count / len(rows))

        return list(map_in_threads(part, range(len(self.blocks)), self.threads))


@dataclass(frozen=True, eq=False)
class _Picked(Sequence[Block]):
    masked: list[tuple[Block, NDArray[np.bool_]]]

    def __len__(self) -> int:
        return len(self.masked)

    def __getitem__(self, number: Any) -> Any:
        block, mask = self.masked[number]
        return Block(*(np.compress(mask, array, axis=-1) for array in block))


def add_pairwise(terms: Iterable[Sums]) -> Sums:
    """Adds along a binary tree. Runs of 2ⁿ terms may therefore be added elsewhere first, and no bit changes."""
    pending: list[Sums] = []
    for count, term in enumerate(terms, 1):
        for _ in range((count & -count).bit_length() - 1):
            term = _added(pending.pop(), term)
        pending.append(term)
    total = pending.pop()
    while pending:
        total = _added(pending.pop(), total)
    return total


def _added(first: Sums, second: Sums) -> Sums:
    return tuple(a + b for a, b in zip(first, second, strict=True))
