"""One global polynomial, whose degree grows until the criterion turns."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lmnet.errors import DataError
from lmnet.estimation.criteria import ERROR_FLOOR
from lmnet.estimation.local import design_of, ridge_for_few_rows, solve
from lmnet.estimation.rows import Block
from lmnet.network import Growth, Stage, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.terms import Terms, polynomial_terms
from lmnet.structure.growth import grow
from lmnet.structure.stages import Proposal, checked_terms, stage_of, with_spread
from lmnet.structure.task import Task

DEFAULT_MAX_DEGREE = 12
MAX_TERMS = 1000
# Multiplications for one degree's normal equations, beyond which higher degrees are not tried.
_BUDGET = 1e11
_CHUNK = 2048


def grow_polynomial(task: Task, max_degree: int | None = None) -> Growth:
    """Degrees from one up, while there are fewer terms than rows and at most `MAX_TERMS`."""
    if max_degree is not None and max_degree < 1:
        raise DataError(f"max_degree={max_degree!r} must be at least 1.")
    roots = []

    def stages() -> Iterator[Stage]:
        for terms in _term_lists(task, max_degree or DEFAULT_MAX_DEGREE):
            (gram,) = task.rows.sum(_gram, terms)
            ridge = ridge_for_few_rows(gram)
            (fit,) = solve(np.array([[gram, gram]]), ridge)
            (error,) = task.rows.sum(_squared_error, terms, fit.coefficients)
            roots.append(fit.root)
            yield stage_of(Proposal(TreePartition.whole(task.schedule[:0]), (fit,), error, ridge), task, terms)
            if error < ERROR_FLOOR * task.rows.total_weight:
                return

    growth = grow(stages(), replace(task, max_models=None), patience=2, criterion_name="AICc")
    # Every degree has one local model, and `at_size` takes the last stage of a size.
    return with_spread(replace(growth, stages=growth.stages[: growth.chosen + 1]), [roots[growth.chosen]], task)


def _term_lists(task: Task, max_degree: int) -> Iterator[Terms]:
    terms = checked_terms(task, "linear")
    yield terms
    most = min(MAX_TERMS, task.rows.total_weight - 3, math.sqrt(_BUDGET / task.rows.count))
    for degree in range(2, max_degree + 1):
        if math.comb(len(task.regressors) + degree, degree) > 20 * MAX_TERMS:
            return
        fewer, terms = terms, polynomial_terms(task.regressors, degree, task.two_level)
        if not len(fewer) < len(terms) <= most:
            return
        yield terms


def _designs(block: Block, terms: Terms) -> Iterator[tuple[Array, Array]]:
    for first in range(0, len(block.y), _CHUNK):
        part = slice(first, first + _CHUNK)
        yield design_of(block.features[:, part], block.y[part], terms), block.weights[part]


def _gram(block: Block, terms: Terms) -> tuple[Array]:
    total = np.zeros((len(terms) + 1, len(terms) + 1))
    for design, weights in _designs(block, terms):
        design *= np.sqrt(weights)
        total += design @ design.T
    return (total,)


def _squared_error(block: Block, terms: Terms, coefficients: Array) -> tuple[float]:
    signed = np.append(coefficients, -1.0)
    return (sum(float(weights @ (signed @ design) ** 2) for design, weights in _designs(block, terms)),)
