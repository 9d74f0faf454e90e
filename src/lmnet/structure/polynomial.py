"""One global polynomial, whose degree grows until the criterion turns."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lmnet.estimation.local import chunks, design_of, ridge_for_few_rows, solve
from lmnet.estimation.rows import Block
from lmnet.network import Growth, Member, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.terms import Terms, polynomial_terms
from lmnet.structure.forms import form_of
from lmnet.structure.learning import Estimate
from lmnet.structure.stages import grow_estimates
from lmnet.structure.task import Task

DEFAULT_MAX_DEGREE = 12
MAX_TERMS = 1000
# Multiplications for one degree's normal equations, beyond which higher degrees are not tried.
_BUDGET = 1e11


def grow_polynomial(task: Task, max_degree: int | None = None) -> Growth:
    """Degrees from one up, while there are fewer terms than rows and at most `MAX_TERMS`."""
    max_degree = DEFAULT_MAX_DEGREE if max_degree is None else max_degree
    estimates = (_estimate(task, terms) for terms in _term_lists(task, max_degree))
    growth = grow_estimates(estimates, replace(task, max_models=None), patience=2)
    # Every degree has one local model, and `at_size` takes the last stage of a size.
    return replace(growth, stages=growth.stages[: growth.chosen + 1])


def _estimate(task: Task, terms: Terms) -> tuple[Estimate, Member]:
    (gram,) = task.rows.sum(_gram, terms)
    (fit,) = solve(np.array([[gram, gram]]), ridge_for_few_rows(gram))
    (error,) = task.rows.sum(_squared_error, terms, fit.coefficients)
    whole = TreePartition.whole(task.schedule[:0])
    return Estimate(whole, (fit,), error), Member(task.input_map, whole, terms, fit.coefficients[None, None])


def _term_lists(task: Task, max_degree: int) -> Iterator[Terms]:
    terms = form_of(task, "linear" if max_degree else "constant").free
    yield terms
    most = min(MAX_TERMS, task.rows.total_weight - 3, math.sqrt(_BUDGET / task.rows.count))
    for degree in range(2, max_degree + 1):
        if math.comb(len(task.regressors) + degree, degree) > 20 * MAX_TERMS:
            return
        fewer, terms = terms, polynomial_terms(task.regressors, degree, task.two_level)
        if not len(fewer) < len(terms) <= most:
            return
        yield terms


def _gram(block: Block, terms: Terms) -> tuple[Array]:
    total = np.zeros((len(terms) + 1, len(terms) + 1))
    for features, y, weights in chunks(block):
        design = design_of(features, y, terms)
        design *= np.sqrt(weights)
        total += design @ design.T
    return (total,)


def _squared_error(block: Block, terms: Terms, coefficients: Array) -> tuple[float]:
    signed = np.append(coefficients, -1.0)
    return (sum(weights @ (signed @ design_of(features, y, terms)) ** 2 for features, y, weights in chunks(block)),)
