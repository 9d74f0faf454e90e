"""From the user's columns to the features that partitions and local models see."""

from dataclasses import dataclass

import numpy as np

from lmnet.network.arrays import Array, Indices, freeze, require, within


@dataclass(frozen=True, eq=False)
class Warp:
    """A piecewise cubic of one scaled feature s.

    Piece i holds where exactly i knots are at or below s. It is `Σ_p pieces[i, p] · (s − origins[i])^p`.
    """

    feature: int
    knots: Array
    pieces: Array

    def __post_init__(self) -> None:
        freeze(self, "knots", float, (None,))
        freeze(self, "pieces", float, (len(self.knots) + 1, 4))
        require(len(self.knots) and np.all(np.diff(self.knots) > 0), "a warp's knots must increase")

    @property
    def origins(self) -> Array:
        return np.concatenate([self.knots[:1], self.knots])

    @classmethod
    def indicator(cls, feature: int, code: int) -> Warp:
        """One for a category's code and zero for the other codes."""
        return cls(feature, np.array([code - 0.5, code + 0.5]), np.outer([0.0, 1, 0], [1.0, 0, 0, 0]))


@dataclass(frozen=True, eq=False)
class InputMap:
    """Feature j is `(x[sources[j]] − offset[j]) · scale[j]`, then its warp if it has one.

    `mixing`, if given, then replaces the features by `mixing @ features`, as whitening does.
    A column may feed no feature (a constant) or several (a category).
    """

    n_inputs: int
    sources: Indices
    offset: Array
    scale: Array
    warps: tuple[Warp, ...] = ()
    mixing: Array | None = None

    def __post_init__(self) -> None:
        freeze(self, "sources", np.int64, (None,))
        count = len(self.sources)
        freeze(self, "offset", float, (count,))
        freeze(self, "scale", float, (count,))
        if self.mixing is not None:
            freeze(self, "mixing", float, (None, count))
        warped = np.array([warp.feature for warp in self.warps], dtype=np.int64)
        require(within(self.sources, self.n_inputs), "a feature's source is not an input")
        require(within(warped, count) and len(set(warped)) == len(warped), "each warp needs a feature of its own")

    @classmethod
    def identity(cls, n_inputs: int) -> InputMap:
        return cls(n_inputs, np.arange(n_inputs), np.zeros(n_inputs), np.ones(n_inputs))

    @property
    def n_features(self) -> int:
        return len(self.sources if self.mixing is None else self.mixing)
