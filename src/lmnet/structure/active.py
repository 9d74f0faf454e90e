"""Active selection of training rows (thesis §4.3.1)."""

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network.arrays import Array, Indices


def draw(chances: Array, count: int, random: np.random.Generator) -> Indices:
    """`count` different rows, or all if there are no more, each as likely as its chance."""
    if len(chances) <= count:
        return np.arange(len(chances))
    return np.sort(np.argpartition(random.standard_exponential(len(chances)) / (chances + 1e-200), count)[:count])


def select(validity: Array, count: int, random: np.random.Generator) -> Indices:
    """An equal share of the rows from each regime, by validity, and one more share from anywhere (eq. 4.10)."""
    return draw(1 / (validity.sum(axis=1) + 1e-200) @ validity + 1 / validity.shape[1], count, random)


def taken(block: Block, rows: Indices) -> Block:
    return Block(*(array.take(rows, axis=-1) for array in block))
