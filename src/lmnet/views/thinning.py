"""Which rows to draw when there are too many. Chance alone would lose the very rows that matter."""

import numpy as np

from lmnet.network.arrays import Array, Indices


def sample(count: int, most: int) -> Indices:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def worst(residuals: Array, most: int) -> Indices:
    """The rows with the largest residuals, worst first."""
    sizes = np.nan_to_num(np.abs(residuals), nan=-1.0)
    rows = np.argpartition(-sizes, most)[:most] if len(sizes) > most else np.arange(len(sizes))
    return rows[np.argsort(-sizes[rows], kind="stable")]


def with_worst(residuals: Array, most: int) -> Indices:
    """A sample, and the worst rows."""
    if len(residuals) <= most:
        return np.arange(len(residuals))
    return np.union1d(sample(len(residuals), most - most // 10), worst(residuals, most // 10))


def outline(values: Array, most: int) -> Indices:
    """The lowest and the highest row of each short stretch, so that a line through them keeps every peak."""
    if len(values) <= most:
        return np.arange(len(values))
    length = -(-len(values) // (most // 2))
    blocks = np.pad(values, (0, -len(values) % length), mode="edge").reshape(-1, length)
    missing = np.isnan(blocks)
    ends = np.where(missing, np.inf, blocks).argmin(axis=1), np.where(missing, -np.inf, blocks).argmax(axis=1)
    return np.unique(np.minimum(np.array(ends) + length * np.arange(len(blocks)), len(values) - 1))


def drawn_text(drawn: int, count: int, kept: str = ", the worst among them") -> str:
    return "" if drawn == count else f" Drawn are {drawn:,} of {count:,} rows{kept}."
