"""From the partitions that a classic method proposes to the stages of its growth."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmnet.errors import UnsuitableError
from lmnet.estimation.criteria import ERROR_FLOOR, aicc
from lmnet.estimation.local import Fit, design_of, grams_of, solve
from lmnet.estimation.rows import Block
from lmnet.network import Growth, Member, Network, Partition, Stage, TreePartition
from lmnet.network.arrays import Array
from lmnet.network.terms import Terms
from lmnet.structure.growth import error_on, grow, on_features
from lmnet.structure.task import Task

# Structure is searched on at most this many rows. Coefficients and errors come from all of them.
SEARCH_ROWS = 32768
# Growth ends here unless `max_models` asks for more.
DEFAULT_MAX_MODELS = 200
MAX_REGRESSORS, MAX_QUADRATIC_REGRESSORS = 2000, 30
SPREAD_ROWS = 64


class Proposal(NamedTuple):
    """A partition with the local models that the search fitted on its own rows."""

    partition: Partition
    fits: tuple[Fit, ...]
    squared_error: float
    ridge: float
    shape_parameters: int = 0  # Those of the partition that were fitted to the data.


def checked_terms(task: Task, local: str) -> Terms:
    limit = MAX_QUADRATIC_REGRESSORS if local == "quadratic" else MAX_REGRESSORS
    if local != "constant" and len(task.regressors) > limit:
        raise UnsuitableError(
            f"{local.replace('_', ' ').capitalize()} local models take at most {limit} regressors, "
            f"and there are {len(task.regressors)}."
        )
    return task.terms(local)


def search_rows(task: Task, most: int = SEARCH_ROWS) -> Block:
    """A sample's rows keep their own weights, so that they count as no more evidence than they are."""
    block = task.rows.sample(most)
    return block._replace(weights=block.weights * (len(block.y) / task.rows.count))


def grow_from(proposals: Iterable[Proposal], task: Task, terms: Terms, *, patience: int) -> Growth:
    task = replace(task, max_models=task.max_models or DEFAULT_MAX_MODELS)
    sampled = task.rows.count > SEARCH_ROWS
    if sampled:
        proposals, patience = _on_all_rows(_thinned(proposals, task.max_models or 0), task, terms), (patience + 1) // 2
    roots: list[list[Array]] = []

    def stages() -> Iterator[Stage]:
        for proposal in proposals:
            roots.append([fit.root for fit in proposal.fits])
            stage = stage_of(proposal, task, terms)
            yield stage
            if stage.training_error**2 < ERROR_FLOOR:
                return

    growth = grow(stages(), task, patience=patience, criterion_name="AICc")
    return with_spread(growth, roots[growth.chosen], task)


def stage_of(proposal: Proposal, task: Task, terms: Terms) -> Stage:
    rows = task.rows.total_weight
    parameters = sum(fit.parameters for fit in proposal.fits) + proposal.shape_parameters
    member = _member(proposal.partition, proposal.fits, task, terms)
    error = math.sqrt(proposal.squared_error / rows)
    return Stage(member, parameters, error, aicc(proposal.squared_error, rows, parameters))


def with_spread(growth: Growth, roots: list[Array], task: Task) -> Growth:
    """Adds the covariance of thesis eq. 3.38, whose blocks along the diagonal have the given roots."""
    stage, rows = growth.stage, task.rows.total_weight
    noise = stage.training_error * math.sqrt(rows / max(rows - stage.effective_parameters, min(rows, 1.0)))
    size = sum(root.shape[1] for root in roots)
    if size <= SPREAD_ROWS:
        mixing = np.eye(size)
    else:
        mixing = (np.random.default_rng(0).integers(0, 2, (size, SPREAD_ROWS)) - 0.5) * (2 / math.sqrt(SPREAD_ROWS))
    spread = np.zeros((len(stage.member.parameters()), mixing.shape[1]))
    row = column = 0
    for root in roots:
        spread[row : row + len(root)] = root @ mixing[column : column + root.shape[1]]
        row, column = row + len(root), column + root.shape[1]
    return replace(growth, spread=noise * spread.T)


def whole(task: Task) -> TreePartition:
    return TreePartition.whole(task.schedule)


def _member(partition: Partition, fits: Iterable[Fit], task: Task, terms: Terms) -> Member:
    return Member(task.input_map, partition, terms, np.array([fit.coefficients for fit in fits])[:, None])


def _thinned(proposals: Iterable[Proposal], most: int) -> Iterator[Proposal]:
    """Every size up to ten, then steps of a tenth, since each stage costs two passes over all rows."""
    due, skipped = 0, None
    for proposal in proposals:
        size, skipped = proposal.partition.n_regimes, proposal
        if size >= min(due, most):
            due, skipped = size + math.ceil(size / 10), None
            yield proposal
    if skipped is not None:
        yield skipped


def _on_all_rows(proposals: Iterable[Proposal], task: Task, terms: Terms) -> Iterator[Proposal]:
    """Fits again, on all rows, each local model that the search has fitted since the stage before."""
    known: dict[Fit, Fit] = {}
    for proposal in proposals:
        new = [regime for regime, fit in enumerate(proposal.fits) if fit not in known]
        network = on_features(_member(proposal.partition, proposal.fits, task, terms), task)
        (grams,) = task.rows.sum(_local_grams, network, new)
        known.update(zip((proposal.fits[regime] for regime in new), solve(grams, proposal.ridge), strict=True))
        fits = tuple(known[fit] for fit in proposal.fits)
        error = error_on(task.rows, _member(proposal.partition, fits, task, terms), task)
        yield proposal._replace(fits=fits, squared_error=error**2 * task.rows.total_weight)


def _local_grams(block: Block, network: Network, regimes: list[int]) -> tuple[Array]:
    validity = np.ascontiguousarray(network.validity(block.features.T).T[regimes])
    return (grams_of(design_of(block.features, block.y, network.members[0].terms), block.weights, validity),)
