"""The one object that lmnet builds, inspects and ships."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lmnet.errors import DataError
from lmnet.network.arrays import Array, freeze, require
from lmnet.network.kernels import layout
from lmnet.network.kernels.jacobian import jacobian_kernel
from lmnet.network.kernels.predict import predict_kernel
from lmnet.network.member import Member
from lmnet.network.threads import map_in_threads

_ROWS_A_PART = 16384
_KEEP_NOTHING = np.zeros((0, 0))


@dataclass(frozen=True, eq=False)
class Network:
    """`offset + scale · mean of the members`, with an entry of offset and scale for each output.

    A single model has one member and a committee several. X is (rows, inputs), in the user's units, with a
    category given by its code.
    """

    members: tuple[Member, ...]
    offset: Array
    scale: Array

    def __post_init__(self) -> None:
        freeze(self, "offset", float, (None,))
        freeze(self, "scale", float, self.offset.shape)
        shapes = {(member.input_map.n_inputs, member.coefficients.shape[1]) for member in self.members}
        require(self.members and shapes == {(self.n_inputs, self.n_outputs)}, "members differ in inputs or outputs")

    @classmethod
    def of(cls, member: Member) -> Network:
        """The member alone, with its outputs as they are."""
        outputs = member.coefficients.shape[1]
        return cls((member,), np.zeros(outputs), np.ones(outputs))

    @cached_property
    def n_inputs(self) -> int:
        return self.members[0].input_map.n_inputs

    @cached_property
    def n_outputs(self) -> int:
        return len(self.offset)

    @property
    def n_local_models(self) -> int:
        return sum(member.n_local_models for member in self.members)

    @cached_property
    def has_user_code(self) -> bool:
        return any(member.user_models for member in self.members)

    @cached_property
    def packed(self) -> layout.Packed:
        return layout.pack(self.members, self.offset, self.scale)

    @cached_property
    def alone(self) -> tuple[Network, ...]:
        """Each member as a network of its own."""
        return (self,) if len(self.members) == 1 else tuple(replace(self, members=(one,)) for one in self.members)

    def predict(self, X: Array, threads: int = 1) -> Array:
        """(rows, outputs). Raises DataError if an input that the network uses is not finite."""
        out = np.empty((len(X), self.n_outputs))
        if len(X) < 2 * _ROWS_A_PART:
            finite = self._evaluate(self._checked(X), out)
        else:
            # Part by part, an array of another type is never copied whole.
            parts = (slice(first, first + _ROWS_A_PART) for first in range(0, len(X), _ROWS_A_PART))
            finite = all(map_in_threads(lambda part: self._evaluate(self._checked(X[part]), out[part]), parts, threads))
        if not finite:
            raise _not_finite(self._checked(X))
        if self.has_user_code:
            out += self._user_part(self._checked(X))
        return out

    def jacobian(self, X: Array) -> Array:
        """(rows, outputs, inputs). Exact, but for the user's own code, which is differenced."""
        X = self._checked(X)
        packed = self.packed
        out = np.zeros((len(X), self.n_outputs, self.n_inputs))
        if not jacobian_kernel()(packed.integers, packed.floats, X, out, packed.work(copies=3)):
            raise _not_finite(X)
        if self.has_user_code:
            inputs = self.members[0].input_map
            sizes = np.ones(self.n_inputs)
            sizes[inputs.sources] = 1 / np.abs(inputs.scale)
            for column, step in enumerate(np.diag(1e-6 * sizes)):
                out[:, :, column] += (self._user_part(X + step) - self._user_part(X - step)) / (2 * step[column])
        return out

    def validity(self, X: Array) -> Array:
        """(rows, local models). A committee's are its members' side by side, divided by their number."""
        parts = [one._stage(X, layout.VALIDITY_ROW, one.n_local_models) for one in self.alone]
        return parts[0].T if len(parts) == 1 else np.vstack(parts).T / len(parts)

    def features(self, X: Array, member: int = 0) -> Array:
        """(rows, features): what a member's input map makes of X."""
        return self.alone[member]._stage(X, layout.FEATURE_ROW, self.members[member].input_map.n_features).T

    def _checked(self, X: Array) -> Array:
        X = np.asarray(X, dtype=np.float64)
        if X.ndim != 2 or X.shape[1] != self.n_inputs:
            raise DataError(f"The model takes rows of {self.n_inputs} inputs, not an array of shape {X.shape}.")
        return X

    def _evaluate(self, X: Array, out: Array, stage: int = 0, kept: Array = _KEEP_NOTHING) -> bool:
        """Whether the inputs that it read were finite."""
        packed = self.packed
        return predict_kernel()(packed.integers, packed.floats, X, out, packed.work(), stage, kept)

    def _stage(self, X: Array, field: int, count: int) -> Array:
        X = self._checked(X)
        kept, stage = np.empty((count, len(X))), int(self.packed.integers[layout.NETWORK_HEADER + field])
        if not self._evaluate(X, np.empty((len(X), self.n_outputs)), stage, kept):
            raise _not_finite(X)
        return kept

    def _user_part(self, X: Array) -> Array:
        total = np.zeros(len(X))
        for one in self.alone:
            validity = one.validity(X)
            for model in one.members[0].user_models:
                weight = 1.0 if model.regime is None else validity[:, model.regime]
                total += weight * np.reshape(model.function(X, model.parameters), len(X))
        return total[:, None] / len(self.members)


def _not_finite(X: Array) -> DataError:
    row, column = np.argwhere(~np.isfinite(X))[0]
    return DataError(f"Input column {column} holds {'NaN' if np.isnan(X[row, column]) else 'infinity'} in row {row}.")
