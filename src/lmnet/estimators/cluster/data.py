"""Training data that is too large to collect: checked and coded where it lies, with a sample brought home."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from lmnet.errors import DataError, import_extra
from lmnet.estimation.rows import Block, Rows
from lmnet.estimators.cluster.rows import ClusterRows, part_rows
from lmnet.estimators.coding import MAX_LEVELS, apply_coding, learn_coding
from lmnet.estimators.data import Data, checked_weights, target_table
from lmnet.network import Variable
from lmnet.network.arrays import Array
from lmnet.structure.scaling import ranges

SAMPLE_ROWS = 65536
_HEAD_ROWS = 1000
Pieces = Sequence[Any]  # Delayed arrays, Series or DataFrames that follow each other.


def data_on_dask(X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Data:
    """What `Data.of` does, for a Dask array or DataFrame. The other arguments may be on Dask or in memory."""
    if X.ndim != 2:
        raise DataError(f"X must have rows and columns, but it has {X.ndim} dimensions.")
    if y is None:
        target_table(y, "y")
    given = (X, y, None if np.isscalar(sample_weight) else sample_weight, groups)
    return data_from_pieces(*(None if values is None else pieces_of(values) for values in given))


def pieces_of(values: Any) -> Pieces:
    if hasattr(values, "rechunk"):
        return list((values.rechunk({1: -1}) if values.ndim == 2 else values).to_delayed().ravel())
    if hasattr(values, "to_delayed"):
        return values.to_delayed()
    values = values if hasattr(values, "iloc") else np.asarray(values)
    rows, step = getattr(values, "iloc", values), part_rows(1)
    return [_dask().delayed(rows[first : first + step]) for first in range(0, len(values), step)]


def data_from_pieces(X: Any, y: Any, weights: Pieces | None = None, groups: Pieces | None = None) -> Data:
    given = {"X": X, "y": y, "sample_weight": weights, "groups": groups}
    survey = _dask().delayed(_survey)
    (surveys,) = _dask().compute({name: list(map(survey, pieces)) for name, pieces in given.items() if pieces})
    lengths = {name: [length for length, _ in found] for name, found in surveys.items()}
    count = sum(lengths["X"])
    if not count:
        raise DataError("There is nothing to learn from: the table has no rows.")
    for name, own in lengths.items():
        if sum(own) != count:
            raise DataError(f"X has {count} rows, but {name} has {sum(own)}.")
    inputs = learn_coding(_joined([head for length, head in surveys["X"] if length]), "x")
    targets, output_columns = target_table(_joined([head for length, head in surveys["y"] if length]), "y")
    outputs = learn_coding(targets, "y", categories=False).variables
    n_inputs, variables = len(inputs.variables), (*inputs.variables, *outputs)
    coders = {
        "X": (n_inputs, partial(_coded, inputs.variables, inputs.named)),
        "y": (len(outputs), partial(_coded, outputs, False)),
        "groups": (1, _group_keys),
        "sample_weight": (1, _checked_weights),
    }
    columns = [_as_array(given[name], lengths[name], *coder) for name, coder in coders.items() if name in lengths]
    whole = _rows(columns, n_inputs, weights is not None)
    sample = whole.sample(SAMPLE_ROWS)
    values = np.vstack([sample.features, sample.y])
    variables = tuple(map(_measured, variables, *ranges(whole), values, strict=False))
    shares = sample.weights * (len(sample.weights) / whole.count) if weights else np.ones(len(sample.weights))
    return Data(
        np.ascontiguousarray(sample.features.T),
        np.ascontiguousarray(sample.y[: len(outputs)].T),
        shares,
        np.arange(len(shares)),
        None if groups is None else pd.factorize(sample.y[-1])[0].astype(np.int64),
        variables[:n_inputs],
        variables[n_inputs:],
        inputs.named,
        output_columns,
        len(shares),
        whole if whole.count > SAMPLE_ROWS else None,
    )


def _survey(piece: Any) -> tuple[int, Any]:
    """Its length, and enough of its rows to show the columns' types and every level of a category."""
    if not isinstance(piece, pd.DataFrame):
        return len(piece), getattr(piece, "iloc", piece)[:1].copy()
    coded = [column for _, column in piece.items() if column.dtype.kind not in "biuf"]
    rows = [np.arange(min(len(piece), _HEAD_ROWS if coded else 1))]
    rows += [np.flatnonzero(~column.duplicated())[: 2 * MAX_LEVELS] for column in coded]
    return len(piece), piece.iloc[np.unique(np.concatenate(rows))]


def _joined(heads: list[Any]) -> Any:
    if isinstance(heads[0], np.ndarray):
        return heads[0]
    joined = pd.concat(heads)
    if isinstance(joined, pd.DataFrame):
        # Pieces whose categories differ lose that type when they are joined.
        joined = joined.astype({name: "category" for name, kind in heads[0].dtypes.items() if kind == "category"})
    joined.attrs = heads[0].attrs
    return joined


def _as_array(pieces: Any, lengths: list[int], width: int, coder: Any) -> Any:
    array, code = import_extra("dask.array", "dask"), _dask().delayed(coder)
    placed = zip(pieces, accumulate(lengths, initial=0), lengths, strict=False)
    return array.concatenate(
        [array.from_delayed(code(piece, first), (length, width), float) for piece, first, length in placed if length]
    )


def _coded(variables: Sequence[Variable], named: bool, piece: Any, first: int) -> Array:
    if isinstance(piece, np.ndarray):
        piece = pd.DataFrame(piece, index=pd.RangeIndex(first, first + len(piece)), copy=False)
    return apply_coding(pd.DataFrame(piece), variables, named)


def _group_keys(piece: Any, first: int) -> Array:
    """Hashes that a float holds exactly, so that the labels can travel as one more column."""
    labels = pd.Series(np.asarray(piece))
    if labels.hasnans:
        raise DataError(f"groups has a missing value in row {first + np.argmax(labels.isna())}.")
    labels = labels.astype(float) if labels.dtype.kind in "iu" and labels.abs().max() < 2**53 else labels
    return (pd.util.hash_array(labels.to_numpy()) >> 11).astype(float)[:, None]


def _checked_weights(piece: Any, first: int) -> Array:
    return checked_weights(piece, len(piece), first)[:, None]


def _rows(columns: list[Any], n_inputs: int, weighted: bool) -> ClusterRows:
    """Cut as a fit in memory cuts them. The weights, if any, are the last column."""
    array = import_extra("dask.array", "dask")
    table, unit = array.concatenate(columns, axis=1), 1.0
    if weighted:
        weights = columns[-1][:, 0]
        total, kept, whole = _dask().compute(weights.sum(), (weights > 0).sum(), (weights == weights.round()).all())
        if not kept:
            raise DataError("Every sample weight is zero.")
        unit = 1.0 if whole else total / kept
        table = table if kept == len(table) else table[table[:, -1] > 0].compute_chunk_sizes()
    parts = table.rechunk((part_rows(table.shape[1]), -1), method="tasks").to_delayed().ravel()
    cut = _dask().delayed(_blocks)
    return ClusterRows([cut(part, n_inputs, unit if weighted else math.nan) for part in parts], *table.shape)


def _blocks(table: Array, n_inputs: int, unit_weight: float) -> list[Block]:
    table, weights = (
        (table, np.ones(len(table))) if math.isnan(unit_weight) else (table[:, :-1], table[:, -1] / unit_weight)
    )
    views = Rows.unscaled(table[:, :n_inputs], table[:, n_inputs:], weights).blocks
    # Copies let Dask count the memory, and free what they were cut from.
    return [Block(*(array.copy() for array in block)) for block in views]


def _measured(variable: Variable, low: float, high: float, sample: Array) -> Variable:
    typical = np.bincount(sample.astype(int)).argmax() if variable.levels else np.sort(sample)[len(sample) // 2]
    return replace(variable, low=float(low), high=float(high), typical=float(typical))


def _dask() -> Any:
    return import_extra("dask", "dask")
