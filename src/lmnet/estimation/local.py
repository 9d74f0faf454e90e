"""Local learning: each local model by least squares, weighted with its validity (thesis §3.1.2)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lmnet.estimation.criteria import aicc, first_lowest
from lmnet.estimation.kernels import REDUNDANT, local_grams, multiply_out, solve_grams
from lmnet.estimation.rows import Block
from lmnet.network.arrays import Array, Indices
from lmnet.network.terms import Terms

# A row is light below this share of its regime's top validity. With fewer terms, picking rows costs more than it saves.
_LIGHT, _THINNED_TERMS = 3e-3, 20


@dataclass(eq=False, slots=True)
class Fit:
    """One local model, or several that were fitted together. `root @ root.T` inverts the normal equations."""

    coefficients: Array
    root: Array
    parameters: float  # The effective number: the trace of this model's part of the smoother matrix.
    gains: Array | None = None  # What each entry of the equations' right-hand side was multiplied by.


def chunks(block: Block, rows: int = 2048) -> Iterator[Block]:
    """Parts of a block that are small enough for a wide design."""
    for first in range(0, len(block.y), rows):
        yield Block(*(array[..., first : first + rows] for array in block))


def design_of(features: Array, y: Array, terms: Terms) -> Array:
    """A row for each term, then one for the target."""
    design = np.empty((len(terms) + 1, len(y)))
    multiply_out(np.require(features, float, ["C", "W"]), _factors(terms), design)
    design[-1] = y
    return design


@lru_cache(64)
def _factors(terms: Terms) -> Indices:
    """For each term, the number of its features and then their positions."""
    return np.array([entry for term in terms for entry in (len(term), *term)], np.int64)


def grams_of(design: Array, weights: Array, validity: Array, thin: bool = False) -> Array:
    """(regimes, 2, terms + 1, terms + 1): Gram matrices weighted with each validity, and with its square.

    Where rows abound, `thin` lets a few of those far from a regime stand for all of them.
    """
    grams, thin = np.empty((len(validity), 2, len(design), len(design))), thin and len(design) >= _THINNED_TERMS
    scratch = np.empty(len(weights), np.int64), np.empty((1 + thin * len(design), len(weights)))
    # By the lightest weight, or one heavy row would make all others light.
    local_grams(design, weights, validity, _LIGHT * weights.min() if thin else 0.0, *scratch, grams)
    return grams


def solve(grams: Array, ridge: float) -> list[Fit]:
    """The ridge spares the constant. A term that only repeats earlier ones gets the coefficient zero."""
    models, size = len(grams), grams.shape[2] - 1
    coefficients, roots, counts = np.empty((models, size)), np.empty((models, size, size)), np.empty(models)
    solve_grams(np.ascontiguousarray(grams), ridge, np.empty((size + 1, size + 1)), coefficients, roots, counts)
    return list(map(Fit, coefficients, roots, counts.tolist(), strict=True))


def ridge_for_few_rows(gram: Array) -> float:
    """Zero if one global model leaves rows to spare. Otherwise the ridge with the best AICc."""
    rows = gram[0, 0]
    if rows > 1.25 * len(gram) + 2 + 1e-6:
        return 0.0
    centred = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / rows
    values, vectors = np.linalg.eigh(centred[:-1, :-1])
    seen = values > REDUNDANT * rows
    values, explained = values[seen], (centred[-1, :-1] @ vectors[:, seen]) ** 2 / values[seen]
    ridges = rows * np.append(0.0, np.logspace(-4, 4, 33))
    shares = values / (values + ridges[:, None])
    errors = centred[-1, -1] - (shares * (2 - shares)) @ explained
    scores = np.array([aicc(error, rows, 1 + share.sum()) for error, share in zip(errors, shares, strict=True)])
    # With too few rows for any criterion, a mild ridge still follows them.
    return float(ridges[first_lowest(scores, 0.0)]) if np.isfinite(scores).any() else 1e-3 * rows


def joint_design(design: Array, validity: Array) -> Array:
    """Each regime's terms times its validity, one regime after the other, then the target (thesis eq. 2.24)."""
    joint = np.empty((len(validity) * (len(design) - 1) + 1, design.shape[1]))
    np.multiply(validity[:, None], design[:-1], out=joint[:-1].reshape(len(validity), len(design) - 1, -1))
    joint[-1] = design[-1]
    return joint
