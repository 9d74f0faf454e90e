"""Error statistics of each regime, at any level of a tree, and their blend by validity (thesis eq. 3.28-3.32).

A member's nodes are its root and then, for a tree, the old and the new side of each gate in turn. Gaussian regimes all
hang from the root.
"""

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.network import Member, Model, Network, Output, TreePartition
from lmnet.network.arrays import Array, Indices, Mask

STATISTICS = ("rows", "bias", "mean_absolute", "rms", "weighted_worst", "worst")
# A row counts toward a regime's worst error if its validity is this share of the regime's highest.
_CUTOFF = 0.3


def node_statistics(network: Network, X: Array, errors: Array, weights: Array) -> Array:
    """(nodes, statistics). `errors` are held-out ones, measured minus predicted, in units of the network's scale."""
    tables, sizes = [], np.abs(errors)
    for one in network.alone:
        validity = _nodes(one.members[0])[0] @ one.validity(X).T
        mass = validity * weights + 1e-100
        rows = mass.sum(axis=1)
        bias, absolute, squares = np.array([errors, sizes, sizes**2]) @ mass.T / rows
        worst = ((validity >= _CUTOFF * validity.max(axis=1, keepdims=True)) * sizes).max(axis=1)
        tables.append(np.column_stack([rows, bias, absolute, np.sqrt(squares), (validity * sizes).max(axis=1), worst]))
    return np.minimum(np.vstack(tables), 1e30)


def local_error(model: Model, X: Array, statistic: str = "rms", depth: int | None = None) -> Array:
    """(rows, outputs): the regimes' statistic, blended by their validities."""
    if statistic not in STATISTICS[1:]:
        raise DataError(f"statistic={statistic!r} is not one of {', '.join(STATISTICS[1:])}.")
    blends = np.zeros((len(X), len(model.outputs)))
    for blend, output in zip(blends.T, model.outputs, strict=True):
        for one, (leaves, table) in zip(output.network.alone, _at_depth(output, depth), strict=True):
            validity = one.validity(X) @ leaves.T + 1e-100
            blend += validity @ table[:, STATISTICS.index(statistic)] / validity.sum(axis=1)
        blend /= len(output.network.members)
    return blends


def local_error_table(model: Model, depth: int | None = None) -> pd.DataFrame:
    """A row for each regime, in the order of `local_models()`, or for each node at a depth, with its regimes."""
    tables = {}
    for output in model.outputs:
        for member, (leaves, table) in enumerate(_at_depth(output, depth)):
            frame = pd.DataFrame(table, columns=STATISTICS).rename_axis("regime" if depth is None else "node")
            if depth is not None:
                frame.insert(0, "regimes", [tuple(np.flatnonzero(row).tolist()) for row in leaves])
            tables[output.variable.name, member] = frame
    stacked = pd.concat(tables, names=["output", "member"])
    single = [name for name in ("output", "member") if stacked.index.unique(name).size == 1]
    return stacked.droplevel(single) if single else stacked


def _at_depth(output: Output, depth: int | None) -> list[tuple[Array, Array]]:
    """For each member, the regimes below each node at that depth, and the nodes' statistics in the output's units."""
    if depth is not None and not (isinstance(depth, int | np.integer) and depth >= 0):
        raise DataError(f"depth={depth!r} must be a whole number from 0, or None for the regimes themselves.")
    if output.accuracy is None:
        raise DataError(
            "Local errors are known at the fitted size only. Ask that model, with depth= for fewer regimes."
        )
    units = np.array([1, *[output.network.scale[0]] * (len(STATISTICS) - 1)])
    found, first = [], 0
    for member in output.network.members:
        leaves, depths, is_leaf = _nodes(member)
        level = depths.max() if depth is None else depth
        chosen = np.flatnonzero((depths == level) | (is_leaf & (depths < level)))
        chosen = chosen[np.argsort(leaves[chosen].argmax(axis=1))]
        found.append((leaves[chosen], output.accuracy.by_node[first + chosen] * units))
        first += len(depths)
    return found


def _nodes(member: Member) -> tuple[Array, Indices, Mask]:
    """(nodes, regimes) with ones for the regimes below each node, the nodes' depths, and which are regimes."""
    count, partition = member.n_local_models, member.partition
    if not isinstance(partition, TreePartition):
        depths = np.minimum(np.arange(count + 1), 1)
        return np.vstack([np.ones(count), np.eye(count)]), depths, depths == 1
    sides = partition.sides()
    leaves = np.vstack([np.ones(count), np.stack([sides < 0, sides > 0], axis=1).reshape(-1, count)], dtype=float)
    depth_of_regime, depths = np.zeros(count, np.int64), np.zeros(len(leaves), np.int64)
    for gate, regime in enumerate(partition.splits):
        depths[2 * gate + 1 : 2 * gate + 3] = depth_of_regime[[regime, gate + 1]] = depth_of_regime[regime] + 1
    return leaves, depths, leaves.sum(axis=1) == 1
