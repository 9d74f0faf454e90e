"""From the estimates that a classic method proposes to its growth."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lmnet.errors import DataError
from lmnet.estimation.criteria import ERROR_FLOOR, aicc
from lmnet.network import Growth, Member, Stage
from lmnet.network.threads import one_ahead
from lmnet.structure.growth import grow
from lmnet.structure.learning import Estimate, Learner
from lmnet.structure.spread import with_spread
from lmnet.structure.task import Task

# Growth ends here unless `max_models` asks for more.
DEFAULT_MAX_MODELS, DEFAULT_JOINT_PARAMETERS = 200, 600
# Fitting together takes time with the cube of the parameters.
MAX_JOINT_PARAMETERS, MAX_GIVEN_MODELS = 3000, 3000


def most_models(learner: Learner) -> int:
    asked = learner.task.max_models
    joint = _most_together(learner, MAX_JOINT_PARAMETERS if asked else DEFAULT_JOINT_PARAMETERS)
    return int(min(asked or DEFAULT_MAX_MODELS, joint))


def require_fittable(count: int, learner: Learner) -> None:
    """Checks a number of regimes that the user has set."""
    if count > (learner.task.max_models or math.inf):
        raise DataError(
            f"max_models={learner.task.max_models} is below the {count:,} regimes that the network starts with."
        )
    if count > MAX_GIVEN_MODELS:
        raise DataError(f"The network would have {count:,} regimes, and the limit is {MAX_GIVEN_MODELS:,}.")
    if count > _most_together(learner, MAX_JOINT_PARAMETERS):
        raise DataError(
            f"Global learning fits at most {MAX_JOINT_PARAMETERS:,} parameters, and {count:,} local models have "
            f"{count * len(learner.terms):,}. Use learning='local', or fewer regimes or terms."
        )


def _most_together(learner: Learner, parameters: int) -> float:
    most = max(1, parameters // len(learner.terms))
    return math.inf if (learner.options.together or math.inf) <= most else most


def grow_from(
    proposals: Iterable[Estimate],
    learner: Learner,
    *,
    final: bool,
    patience: int,
    least_gain: float = 0.0,
    independent: bool = False,
) -> Growth:
    """The proposals are fitted on the search's rows. Unless that was `final`, the learner fits them again.

    A search that is `independent` of the learner goes on while that passes over all rows.

    Growth also ends once `patience` stages have together lowered AICc by less than `least_gain` each.
    """
    task = replace(learner.task, max_models=most_models(learner))
    if learner.sampled or not (final or learner.options.together):
        proposals = _thinned(proposals, most_models(learner))
    if learner.sampled and independent:
        proposals = one_ahead(iter(proposals), task.rows.threads)
    if learner.sampled or not final:
        proposals = _learned(proposals, learner)
    return grow_estimates(
        ((estimate, learner.member(estimate)) for estimate in proposals), task, patience=patience, least_gain=least_gain
    )


def grow_estimates(
    estimates: Iterable[tuple[Estimate, Member]], task: Task, *, patience: int, least_gain: float = 0.0
) -> Growth:
    recent: dict[int, Estimate] = {}
    criteria: list[float] = []

    def stages() -> Iterator[Stage]:
        rows = task.rows.total_weight
        for index, (estimate, member) in enumerate(estimates):
            recent[index] = estimate
            recent.pop(index - patience - 2, None)
            parameters, variance = estimate.parameters, estimate.squared_error / rows
            criteria.append(aicc(estimate.squared_error, rows, parameters))
            yield Stage(member, parameters, math.sqrt(variance), criteria[-1])
            gain = criteria[-patience - 1] - min(criteria[-patience:]) if index >= patience else math.inf
            if variance < ERROR_FLOOR or (task.validation is None and gain < least_gain * patience):
                return

    growth = grow(stages(), task, patience=patience, criterion_name="AICc")
    return with_spread(growth, recent[growth.chosen], task)


def _thinned(proposals: Iterable[Estimate], most: int) -> Iterator[Estimate]:
    """Every size up to ten, then steps of a tenth, since each stage costs a global fit or two passes over all rows."""
    due, skipped = 0, None
    for proposal in proposals:
        size, skipped = proposal.partition.n_regimes, proposal
        if size >= min(due, most):
            due, skipped = size + math.ceil(size / 10), None
            yield proposal
    if skipped is not None:
        yield skipped


def _learned(proposals: Iterable[Estimate], learner: Learner) -> Iterator[Estimate]:
    """Only what the search has fitted anew since the stage before is fitted again."""
    rows, noise = learner.task.rows, math.inf
    for proposal in proposals:
        noise = min(noise, proposal.squared_error / learner.rows.total_weight)
        estimate = learner.learn(proposal.partition, rows, noise, proposal.fits if proposal.groups is None else ())
        noise = estimate.squared_error / rows.total_weight
        yield estimate._replace(shape_parameters=proposal.shape_parameters)
