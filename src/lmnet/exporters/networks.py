"""What a network computes, in the language of `expressions`."""

from functools import reduce
from operator import add

import numpy as np

from lmnet.exporters import expressions as ex
from lmnet.exporters.expressions import Value
from lmnet.network import GaussianPartition, InputMap, Member, Network, Partition, TreePartition, Warp
from lmnet.network.arrays import Array
from lmnet.network.kernels.elementary import GATE_LIMIT
from lmnet.network.kernels.layout import FEATURE_LIMIT

_INDICATOR = Warp.indicator(0, 0).pieces
# Stands for an open bound, and fits a float.
HUGE = 1e38
# A basis function below exp(−80) of the largest counts as that much, which a float still holds.
_FAINTEST = 80.0


def network_output(network: Network, x: Value, name: str, title: str, single: bool) -> Value:
    """`name` starts the names of the members' routines, and `title` says in their notes what they predict."""
    parts = []
    for k, member in enumerate(network.members, 1):
        several = len(network.members) > 1
        own, parameter = f"{name}_member_{k}" if several else name, ex.argument("x", len(x))
        note = f"{title}, scaled{f', member {k}' if several else ''}: {member.n_local_models} local model(s)"
        routine = ex.Routine(own, note, parameter, _member_output(member, parameter, single))
        parts.append(ex.call(routine, x, f"from_{own}"))
    scale = ex.table(f"{name}_scale", network.scale / len(parts))
    return ex.table(f"{name}_offset", network.offset) + scale * reduce(add, parts)


def scaled(x: Value, offset: Array, scale: Array, single: bool) -> Value:
    """`(x − offset) · scale`. A float cannot hold a large offset, so what rounding drops is subtracted afterwards."""
    rounded = offset.astype(np.float32).astype(float) if single else offset
    centred = x - ex.table("offset", rounded)
    if np.any(np.abs((offset - rounded) * scale) > np.finfo(np.float32).eps):
        centred = centred - ex.table("offset_rest", offset - rounded)
    return ex.elementwise("clip", centred * ex.table("scale", scale), -FEATURE_LIMIT, FEATURE_LIMIT)


def clipped(column: Value, bounds: Array) -> Value:
    low, high = np.clip(bounds, -HUGE, HUGE)
    return ex.elementwise("clip", column, ex.table("low", low), ex.table("high", high))


def squared_distances(z: Value, centres: Array, metrics: Array) -> Value:
    """`‖A (z − centre)‖²` for each centre. A is a row of inverse widths, or a matrix."""
    if metrics.ndim == 2:
        offsets = (z.row - ex.table("centres", centres)) * ex.table("inverse_widths", metrics)
    else:
        weights = ex.table("metrics", metrics.transpose(1, 0, 2).reshape(-1, len(z)))
        shifts = ex.table("shifts", -np.einsum("mij,mj->im", metrics, centres).ravel())
        offsets = ex.affine("offsets", weights, z, shifts).reshaped(*metrics.shape[:2])
    return ex.fold("sum", "distances", ex.elementwise("square", offsets), "Squared distances from the centres")


def features_of(input_map: InputMap, x: Value, single: bool) -> Value:
    features = scaled(
        ex.take("used", x, input_map.sources, "The input behind each feature"),
        input_map.offset,
        input_map.scale,
        single,
    )
    features = features.named("scaled", "Scale the inputs")
    if input_map.warps:
        features = _warped(features, input_map.warps)
    if input_map.mixing is None or not input_map.mixing.size:
        return features
    return ex.affine("mixed", ex.table("mixing", input_map.mixing), features, ex.number(0), "Mix the features")


def _warped(features: Value, warps: tuple[Warp, ...]) -> Value:
    indicators = [warp for warp in warps if np.array_equal(warp.pieces, _INDICATOR)]
    cubics = [warp for warp in warps if warp not in indicators]
    plain = sorted(set(range(len(features))) - {warp.feature for warp in warps})
    parts = [ex.take("unwarped", features, plain)]
    if indicators:
        low, high = np.array([warp.knots for warp in indicators]).T
        codes = ex.take("codes", features, [warp.feature for warp in indicators])
        found = ex.elementwise("within", codes, ex.table("code_low", low), ex.table("code_high", high))
        parts.append(found.named("indicators", "One for the level that a category has, zero for the others"))
    if cubics:
        s = ex.take("to_warp", features, [warp.feature for warp in cubics])
        pieces = ex.piece("piece", s, [warp.knots for warp in cubics], "Warp features by piecewise cubics")
        t = (s - ex.lookup(pieces.arguments[1], pieces)).named("t")
        columns = np.vstack([warp.pieces for warp in cubics]).T
        a, b, c, d = (ex.lookup(ex.table(f"power_{p}", column), pieces) for p, column in enumerate(columns))
        parts.append((a + t * (b + t * (c + t * d))).named("warped"))
    order = np.argsort([*plain, *(warp.feature for warp in indicators + cubics)])
    joined = ex.join("by_kind" if np.any(np.diff(order) < 0) else "features", parts, "All features")
    return ex.take("features", joined, order).named("features")


def _member_output(member: Member, x: Value, single: bool) -> Value:
    features = features_of(member.input_map, x, single)
    regimes, outputs, _ = member.coefficients.shape
    coefficients = member.coefficients.reshape(regimes * outputs, -1)
    constant = np.array([not term for term in member.terms], dtype=bool)
    used = ~constant & coefficients.any(axis=0)
    local = ex.table("intercepts", coefficients[:, constant].sum(axis=1))
    if used.any():
        factors = [term for term, kept in zip(member.terms, used, strict=True) if kept]
        terms = ex.products("terms", features, factors, "The terms of the local models")
        slopes = ex.table("coefficients", coefficients[:, used])
        local = ex.affine("local", slopes, terms, local, "The local models")
    partition, local = member.partition, local.reshaped(outputs, regimes)
    if isinstance(partition, GaussianPartition):
        return _gaussian_blend(partition, _scheduled(partition, features), local)
    if regimes == 1:
        return local
    gates = _gates(partition, _scheduled(partition, features))
    return ex.merge("blend", gates, local, partition.splits, "Blend them, from the leaves of the tree to its root")


def _scheduled(partition: Partition, features: Value) -> Value:
    z = ex.take("scheduled", features, partition.schedule)
    if partition.bounds is not None and len(z):
        z = clipped(z, partition.bounds)
    return z.named("z", "The scheduling variables")


def _gates(partition: TreePartition, z: Value) -> Value:
    # The signs are turned here, so that the exponential takes the sums as they are.
    exponents = ex.table("gate_offsets", -partition.gates[:, 0])
    if len(z):
        weights = ex.table("gate_weights", -partition.gates[:, 1:])
        exponents = ex.affine("exponents", weights, z, exponents, "The sigmoid gates")
    limited = ex.elementwise("clip", exponents, -GATE_LIMIT, GATE_LIMIT).named("limited")
    return (1 / (1 + ex.elementwise("share", limited))).named("gates")


def _gaussian_blend(partition: GaussianPartition, z: Value, local: Value) -> Value:
    distances = ex.table("distances", np.zeros(partition.n_regimes))
    if len(z):
        distances = squared_distances(z, partition.centres, partition.metrics)
    if not partition.normalised:
        basis = ex.elementwise("exp", -0.5 * distances).named("basis")
        return ex.fold("sum", "blend", local * basis.row, "Blend the local models")
    nearest = ex.fold("min", "nearest", distances.row, "Counting from the nearest keeps the total at least one")
    limited = ex.elementwise("larger", 0.5 * (nearest - distances), -_FAINTEST).named("limited")
    basis = ex.elementwise("share", limited).named("basis")
    blend = ex.fold("sum", "blend", basis.row * local, "Blend the local models")
    return blend / ex.fold("sum", "total", basis.row)
