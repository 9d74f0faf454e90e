"""Training rows in fixed blocks. Fitting sees them only through sums, which are added in a fixed order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmnet.network import InputMap, Member, Network, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.threads import map_in_threads

BLOCK_ROWS = 16384


class Block(NamedTuple):
    features: Array  # (features, rows), so that loops over rows are contiguous
    y: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Rows:
    blocks: Sequence[Block]
    threads: int = 1

    @classmethod
    def of(cls, input_map: InputMap, X: Array, y: Array, weights: Array, threads: int = 1) -> "Rows":
        mapping = Network.of(Member(input_map, TreePartition.whole(np.zeros(0, np.int64)), (), np.zeros((1, 1, 0))))

        def block(first: int) -> Block:
            part = slice(first, first + BLOCK_ROWS)
            return Block(mapping.features(X[part]).T, y[part].copy(), weights[part].copy())

        return cls(list(map_in_threads(block, range(0, len(X), BLOCK_ROWS), threads)), threads)

    @cached_property
    def count(self) -> int:
        return sum(len(block.y) for block in self.blocks)

    @cached_property
    def total_weight(self) -> float:
        """The number of rows, each counted by its weight as if repeated."""
        return float(self.sum(lambda block: (block.weights.sum(),))[0])

    def sum(self, function: Callable[..., tuple[Any, ...]], *arguments: Any) -> tuple[Any, ...]:
        """Adds up, entry by entry, the tuples that `function(block, *arguments)` returns."""
        if len(self.blocks) == 1:
            return function(self.blocks[0], *arguments)
        results = map_in_threads(lambda block: function(block, *arguments), self.blocks, self.threads)
        total = next(results)
        for result in results:
            total = tuple(a + b for a, b in zip(total, result, strict=True))
        return total

    def map(self, function: Callable[..., Block], *arguments: Any) -> "Rows":
        """The rows whose blocks are `function(block, *arguments)`."""
        blocks = map_in_threads(lambda block: function(block, *arguments), self.blocks, self.threads)
        return replace(self, blocks=list(blocks))

    def sample(self, most: int) -> Block:
        """All rows in one block or, if there are more than `most`, a fixed random choice with their weight kept."""
        if len(self.blocks) == 1 and self.count <= most:
            return self.blocks[0]
        share = min(1.0, most / self.count)
        random = np.random.default_rng(0)
        parts = []
        for block in self.blocks:
            rows = np.sort(random.choice(len(block.y), int(np.ceil(share * len(block.y))), replace=False))
            parts.append((block.features[:, rows], block.y[rows], block.weights[rows] * len(block.y) / len(rows)))
        return Block(*(np.ascontiguousarray(np.concatenate(arrays, axis=-1)) for arrays in zip(*parts, strict=True)))
