"""A network flattened into one array of integers and one of floats, since each argument of a kernel call costs time.

`integers` starts with the network's header, and a header for each member follows. A member's header holds sizes,
positions in the two arrays (`*_AT`) and row numbers in the scratch array `work` (`*_ROW`), each of which is a float for
one data row, or lanes for a block of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.lanes import WIDTH
from lmnet.network.member import Member
from lmnet.network.partitions import TreePartition

N_MEMBERS, N_OUTPUTS, NETWORK_HEADER = range(3)
(
    N_SCALED, SOURCES_AT, SCALING_AT, N_WARPS, WARPS_AT, N_MIXED, MIXED_FROM_AT, MIXING_AT,
    N_PRODUCTS, PRODUCTS_AT, N_SCHEDULED, SCHEDULE_AT, BOUNDS_AT, KIND, NORMALISED, N_REGIMES, SPLITS_AT, PARTITION_AT,
    Z_AT, N_TERMS, TERMS_AT, COEFFICIENTS_AT,
    FEATURE_ROW, PRODUCT_ROW, CLIPPED_ROW, GATE_ROW, VALIDITY_ROW, END_ROW, MEMBER_HEADER,
) = range(29)  # fmt: skip
TREE, AXIS_GAUSSIANS, FULL_GAUSSIANS = range(3)
# The first scratch row stays zero while the inputs are finite.
PROBE_ROW, SPARE_ROW, SCALED_ROW = range(3)

# Scaled inputs saturate here, so that powers of them stay finite.
FEATURE_LIMIT = 1e12


class Packed(NamedTuple):
    integers: Indices
    floats: Array
    work_rows: int

    def work(self, rows: int = WIDTH, copies: int = 1) -> Array:
        """Scratch for one data row or for a block, with a spare row for alignment."""
        return np.empty((copies * self.work_rows + 1, rows))


class _Tape:
    """An array that grows at its end. `add` returns where the values went."""

    def __init__(self, dtype: type, start: int) -> None:
        self.parts: list[NDArray] = [np.zeros(start, dtype)]
        self.size = start

    def add(self, *parts: ArrayLike) -> int:
        position = self.size
        for part in parts:
            self.parts.append(np.asarray(part, self.parts[0].dtype).ravel())
            self.size += len(self.parts[-1])
        return position


def pack(members: Sequence[Member], offset: Array, scale: Array) -> Packed:
    integers, floats = _Tape(np.int64, NETWORK_HEADER + MEMBER_HEADER * len(members)), _Tape(float, 0)
    floats.add(offset, scale / len(members))
    headers = np.zeros((len(members), MEMBER_HEADER), np.int64)
    for member, header in zip(members, headers, strict=True):
        _pack_input_map(member, header, integers, floats)
        _pack_local_models(member, header, integers, floats)
        _pack_partition(member, header, integers, floats)
    integers.parts[0][:] = [len(members), len(offset), *headers.ravel()]
    return Packed(np.concatenate(integers.parts), np.concatenate(floats.parts), int(headers[:, END_ROW].max()))


def _pack_input_map(member: Member, header: NDArray, integers: _Tape, floats: _Tape) -> None:
    inputs = member.input_map
    header[N_SCALED], header[SOURCES_AT] = len(inputs.sources), integers.add(inputs.sources)
    header[SCALING_AT] = floats.add(np.column_stack([inputs.offset, inputs.scale]))
    warps = [
        (w.feature, len(w.knots), floats.add(w.knots, np.column_stack([w.origins, w.pieces]))) for w in inputs.warps
    ]
    header[N_WARPS], header[WARPS_AT] = len(warps), integers.add(warps)
    header[FEATURE_ROW] = SCALED_ROW
    if inputs.mixing is not None:
        header[N_MIXED] = len(inputs.mixing)
        header[MIXED_FROM_AT] = integers.add(SCALED_ROW + np.arange(len(inputs.sources)))
        header[MIXING_AT] = floats.add(np.pad(inputs.mixing, [(0, 0), (1, 0)]))
        header[FEATURE_ROW] += len(inputs.sources)
    header[PRODUCT_ROW] = header[FEATURE_ROW] + inputs.n_features


def _pack_local_models(member: Member, header: NDArray, integers: _Tape, floats: _Tape) -> None:
    """Each product is an earlier row times a feature. The constant term becomes the sum's starting value."""
    first_feature, first_product = int(header[FEATURE_ROW]), int(header[PRODUCT_ROW])
    products: dict[tuple[int, int], int] = {}
    rows = []
    for term in filter(None, member.terms):
        row = first_feature + term[0]
        for feature in term[1:]:
            row = products.setdefault((row, first_feature + feature), first_product + len(products))
        rows.append(row)
    constant = np.array([not term for term in member.terms], dtype=bool)
    weights = [member.coefficients[..., constant].sum(axis=2, keepdims=True), member.coefficients[..., ~constant]]
    header[N_PRODUCTS], header[PRODUCTS_AT] = len(products), integers.add(list(products))
    header[N_TERMS], header[TERMS_AT] = len(rows), integers.add(rows)
    header[COEFFICIENTS_AT] = floats.add(np.concatenate(weights, axis=2))
    header[CLIPPED_ROW] = first_product + len(products)


def _pack_partition(member: Member, header: NDArray, integers: _Tape, floats: _Tape) -> None:
    partition = member.partition
    z_rows = header[FEATURE_ROW] + partition.schedule
    header[N_SCHEDULED], header[SCHEDULE_AT] = len(z_rows), integers.add(z_rows)
    header[GATE_ROW] = header[CLIPPED_ROW]
    if partition.bounds is not None:
        header[BOUNDS_AT] = floats.add(partition.bounds.T)
        z_rows = header[CLIPPED_ROW] + np.arange(len(z_rows))
        header[GATE_ROW] += len(z_rows)
    header[Z_AT], header[N_REGIMES] = integers.add(z_rows), partition.n_regimes
    if isinstance(partition, TreePartition):
        header[KIND], header[SPLITS_AT] = TREE, integers.add(partition.splits)
        header[PARTITION_AT] = floats.add(partition.gates)
        header[VALIDITY_ROW] = header[GATE_ROW] + len(partition.splits)
    else:
        # Each component of A (z − centre) is stored as a sum like a gate's, which has one term if A is diagonal.
        if partition.metrics.ndim == 3:
            shifts = -np.einsum("mij,mj->mi", partition.metrics, partition.centres)
            header[KIND], values = FULL_GAUSSIANS, np.dstack([shifts, partition.metrics])
        else:
            shifts = -partition.metrics * partition.centres
            header[KIND], values = AXIS_GAUSSIANS, np.dstack([shifts, partition.metrics])
        header[PARTITION_AT], header[NORMALISED] = floats.add(values), partition.normalised
        header[VALIDITY_ROW] = header[GATE_ROW]
    header[END_ROW] = header[VALIDITY_ROW] + partition.n_regimes
