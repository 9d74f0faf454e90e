"""Least squares on a Gram matrix with some coefficients held, and the choice of a local model's terms."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from lmnet.estimation.criteria import aicc, first_lowest
from lmnet.estimation.factors import cholesky, inverted
from lmnet.network.arrays import Array

Mask = NDArray[np.bool_]
# Sums of squares that come from a Gram matrix are rounding below this share of its largest entry.
_ROUNDING = 1e-12


def regress(gram: Array, free: Mask, held: Array, ridge: Array, truncation: float = 0.0) -> tuple[Array, Array]:
    """The coefficients, and R with R Rᵀ the inverse that gave them. Those that are not `free` keep their `held` value.

    Singular values of the weighted design below `truncation` times the largest count as zero (thesis eq. 2.30).
    """
    rows = gram[:-1][free]
    matrix, right = rows[:, :-1][:, free], rows[:, -1] - rows[:, :-1] @ held
    if not len(matrix):
        return held, np.zeros((len(held), 0))
    least = _ROUNDING * matrix.diagonal().max() + 1e-200
    factor = None if truncation else cholesky(matrix, ridge[free] + least)
    if factor is None:
        values, vectors = np.linalg.eigh(matrix + np.diag(ridge[free]))
        kept = values > max(truncation**2 * values[-1], least)
        part = vectors[:, kept] / np.sqrt(values[kept])
    else:
        part = inverted(factor)
    coefficients, root = held.copy(), np.zeros((len(held), part.shape[1]))
    coefficients[free], root[free] = part @ (right @ part), part
    return coefficients, root


def best_form(grams: Array, forms: Iterable[tuple[Mask, Array]], ridge: Array, eliminate: bool) -> tuple[Mask, Array]:
    """Of the pairs (free, held), the one with the best AICc on a regime's own rows (thesis §4.2.5).

    With `eliminate`, each also competes with ever fewer of its terms. `grams` is one entry of `grams_of`.
    """
    gram, rows = grams[0], grams[0, 0, 0]
    # A regime shares its rows with its neighbours, so a term costs less than one parameter.
    cost = grams[1, 0, 0] / (rows + 1e-300)
    tried = []
    for free, held in forms:
        for subset, coefficients in _backward(gram, free, held, ridge):
            signed = np.append(coefficients, -1.0)
            error = max(signed @ gram @ signed, 100 * _ROUNDING * rows)
            tried.append((subset, held, aicc(error, rows, cost * subset.sum())))
            if not eliminate:
                break
    tried.sort(key=lambda entry: entry[0].sum())
    return tried[first_lowest(np.array([score for *_, score in tried]), 0.0)][:2]


def _backward(gram: Array, free: Mask, held: Array, ridge: Array) -> Iterator[tuple[Mask, Array]]:
    """All free terms, then one fewer each time: the one whose loss raises the error least. The constant stays."""
    coefficients, root = regress(gram, free, held, ridge)
    inverse = root @ root.T
    while True:
        yield free, coefficients
        candidates = np.flatnonzero(free[1:])[::-1] + 1
        if not len(candidates):
            return
        variances = np.maximum(inverse.diagonal()[candidates], 1e-300)
        position = first_lowest(coefficients[candidates] ** 2 / variances, _ROUNDING * gram[0, 0])
        term, free = candidates[position], free.copy()
        free[term] = False
        if variances[position] * _ROUNDING * gram[0, 0] > 1e-6:
            # The term repeated others, and taking it out of the inverse would leave only rounding.
            coefficients, root = regress(gram, free, held, ridge)
            inverse = root @ root.T
        else:
            direction = inverse[term] / variances[position]
            coefficients, inverse = (
                coefficients - direction * coefficients[term],
                inverse - np.outer(direction, inverse[term]),
            )
