"""The two ways to cut the operating space into soft regimes.

Both see `z = features[schedule]`, clipped to `bounds` (a row of lower and a row of upper limits) if there are any.
"""

from dataclasses import dataclass

import numpy as np

from lmnet.network.arrays import Array, Indices, freeze, require


@dataclass(frozen=True, eq=False)
class TreePartition:
    """A tree of sigmoid gates, in the order of its growth.

    Regime 0 starts with validity 1. Gate k, `g = 1 / (1 + exp(−gates[k] · [1, z]))`, then hands the share g of
    regime `splits[k]` to the new regime k + 1.
    """

    schedule: Indices
    splits: Indices
    gates: Array
    bounds: Array | None = None

    def __post_init__(self) -> None:
        _freeze_schedule(self)
        freeze(self, "splits", np.int64, (None,))
        freeze(self, "gates", float, (len(self.splits), len(self.schedule) + 1))
        exists = (self.splits >= 0) & (self.splits <= np.arange(len(self.splits)))
        require(exists.all(), "a gate splits a regime that does not exist yet")

    @classmethod
    def whole(cls, schedule: Indices) -> TreePartition:
        """One regime that is valid everywhere."""
        return cls(schedule, np.zeros(0, dtype=np.int64), np.zeros((0, len(schedule) + 1)))

    @property
    def n_regimes(self) -> int:
        return len(self.splits) + 1

    @property
    def n_nodes(self) -> int:
        """The root, and the two sides of each gate."""
        return 2 * len(self.splits) + 1

    def sides(self) -> Array:
        return tree_sides(self.splits)


@dataclass(frozen=True, eq=False)
class GaussianPartition:
    """Basis functions `exp(−½ ‖A (z − centre)‖²)`, divided by their sum if `normalised`.

    `metrics` holds each regime's A: a row of inverse widths, or a full matrix for a tilted ellipsoid.
    """

    schedule: Indices
    centres: Array
    metrics: Array
    normalised: bool = True
    bounds: Array | None = None

    def __post_init__(self) -> None:
        _freeze_schedule(self)
        size = len(self.schedule)
        freeze(self, "centres", float, (None, size))
        freeze(self, "metrics", float, self.centres.shape + ((size,) if np.ndim(self.metrics) == 3 else ()))
        require(len(self.centres), "a partition needs a regime")

    @property
    def n_regimes(self) -> int:
        return len(self.centres)

    @property
    def n_nodes(self) -> int:
        """The root, and the regimes that hang from it."""
        return len(self.centres) + 1


Partition = TreePartition | GaussianPartition


def tree_sides(splits: Indices) -> Array:
    """(gates, regimes): +1 for regimes on a gate's new side, −1 for those on its old side, 0 for the rest."""
    sides = np.zeros((len(splits), len(splits) + 1))
    for gate, regime in enumerate(splits):
        sides[:, gate + 1] = sides[:, regime]
        sides[gate, regime], sides[gate, gate + 1] = -1, 1
    return sides


def _freeze_schedule(partition: Partition) -> None:
    freeze(partition, "schedule", np.int64, (None,))
    if partition.bounds is not None:
        freeze(partition, "bounds", float, (2, len(partition.schedule)), infinite=True)
