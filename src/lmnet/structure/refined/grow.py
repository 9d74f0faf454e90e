"""Growing a refined tree through the shared growth loop, and refining one whose structure is given."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lmnet.network import Growth, Stage
from lmnet.network.arrays import Array, Indices
from lmnet.network.threads import map_in_threads
from lmnet.structure.growth import error_on, grow, score_of
from lmnet.structure.refined.adopt import adopted
from lmnet.structure.refined.fit import Fit, Weighed
from lmnet.structure.refined.monotone import Guard
from lmnet.structure.refined.offers import Bar, offered
from lmnet.structure.refined.polish import polished
from lmnet.structure.refined.rescue import slabs_across_misfit
from lmnet.structure.refined.reshape import extend, prune
from lmnet.structure.refined.sample import sample_of
from lmnet.structure.refined.settling import LastRounds, settled
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.tree import Tree
from lmnet.structure.spread import SPREAD_ROWS
from lmnet.structure.task import Task

_ROUNDS, _GIVEN_ROUNDS, _MOST_STAGES = 2, 15, 40
_USUAL_MOST_MODELS, _MOST_PARAMETERS = 50, 4000
# Gates start soft, so that they can still turn. Once a stage gains less evidence than this a row, sharp ones are tried.
_SOFT, _SHARP, _STALL = 1.5, 4.0, 0.05


class Criterion(NamedTuple):
    share: float  # Of the evidence. The rest is generalised cross-validation, which asks less of a new part.
    price: float  # In evidence a row, for a tree e times as large. Among stages that fit alike, the smaller wins.

    def of(self, weighed: Weighed) -> float:
        fit = self.share * weighed.evidence + (1 - self.share) * weighed.cross_validation
        return fit + self.price * weighed.rows * math.log(weighed.tree.n_leaves)


class Role(NamedTuple):
    criterion: Criterion
    patience: int
    last_rounds: LastRounds


# Averaging takes out the noise that a committee's member fits, so a member asks less of a new part.
_ALONE = Role(Criterion(0.9, 0.012), 3, LastRounds(8, 6))
_MEMBER = Role(Criterion(0.7, 0.006), 2, LastRounds(18, 0))


class Start(NamedTuple):
    sharpness: float
    warps_from: int  # In local models.
    shared_parts_first: bool
    bar: Bar
    softening: float = 1.0  # A factor on all gates at each stage.


# Early warps suit skewed inputs, but can fold an input that oblique gates would have needed, and no split undoes that.
_STARTS = (Start(_SOFT, 2, True, Bar(4.0, 0.4)), Start(3.0, 7, False, Bar(4.0, 1.0)))
# While splits gain much, a shared part may only mimic one. Once they stall, weak effects are let in.
_STALLED_BAR = Bar(2.0, 0.05)
# Both starts run for so many stages. The favourite goes on unless the other leads by this much evidence a row.
_HEAT, _LEAD = 6, 0.15
# On few rows, members whose gates are held soft average better. On more, that costs them detail.
_FEW_ROWS, _SOFTENING = 300, 0.7
_SPOILT = 2.0  # A factor on the error variance.


def grow_refined(task: Task, local: str, seed: int, *, signs: Mapping[int, float], member: bool = False) -> Growth:
    """`signs` are those of the slopes along monotone features. A committee's `member` may grow further."""
    sample, distinct = sample_of(task.rows, task.input_map.n_features)
    space = Space.of(task, local, sample, frozenset(signs))
    criterion, patience, last_rounds = _MEMBER if member else _ALONE
    starts = _STARTS[:: -1 if member and seed % 2 else 1]
    if len(distinct) < task.rows.count:  # The other rows will support a larger tree than the sample alone does.
        criterion = criterion._replace(price=_MEMBER.criterion.price)
    if member and len(sample.y) < _FEW_ROWS:
        starts = tuple(start._replace(softening=_SOFTENING) for start in starts)
    randoms = np.random.default_rng(seed).spawn(len(starts) + 1)

    def grown(course: Iterable[tuple[Weighed, Fit]]) -> tuple[Growth, Weighed, Fit]:
        kept = []

        def stages() -> Iterator[Stage]:
            for weighed, fit in course:
                kept.append((weighed, fit))
                yield _stage(weighed, space, criterion)

        growth = grow(stages(), task, patience=patience, criterion_name="evidence")
        return growth, *kept[growth.chosen]

    courses = [_course(task, space, signs, *own, space.seedling()) for own in zip(starts, randoms, strict=False)]
    heats = list(map_in_threads(lambda course: list(islice(course, _HEAT)), courses, task.rows.threads))
    favourite, other = (min(one.evidence for one, _ in heat) for heat in heats)
    winner = int(other < favourite - _LEAD * len(sample.y))
    growth, chosen, fit = grown(chain(heats[winner], courses[winner]))
    if time.monotonic() < task.deadline and (
        slabs := slabs_across_misfit(chosen, space, task.max_models or _USUAL_MOST_MODELS)
    ):
        again = grown(chain(heats[0][:1], _course(task, space, signs, _STARTS[1], randoms[-1], slabs)))
        growth, chosen, fit = min((growth, chosen, fit), again, key=lambda one: score_of(one[0].stage))
    if time.monotonic() < task.deadline:
        chosen = settled(fit, chosen, last_rounds, criterion.of)
        growth = _with_chosen(growth, _stage(chosen, space, criterion), task)
    return _finished(growth, chosen, task, space, fit.guard, distinct, with_spread=not member)


def _course(
    task: Task, space: Space, signs: Mapping[int, float], start: Start, random: np.random.Generator, first: Tree
) -> Iterator[tuple[Weighed, Fit]]:
    guard = Guard(task, space, signs, random) if signs else None
    fit = Fit(space, first, guard, task.rows.threads, task.deadline)
    before, most, softening = math.inf, task.max_models or _USUAL_MOST_MODELS, start.softening
    for index in range(_MOST_STAGES):
        if softening < 1 and fit.tree.n_leaves > 1 and fit.is_noisy:
            fit.refine(1)
            unsoftened = fit.fork()
            fit.soften(softening)
            fit.refine(_ROUNDS)
            if fit.noise > _SPOILT * unsoftened.noise:  # So what was left was no noise, but detail still to come.
                fit, softening = unsoftened, 1.0
                fit.refine(_ROUNDS)
        else:
            fit.refine(_ROUNDS)
        weighed, offers = fit.weigh(offered(fit.tree, space, fit.misfit, warps=fit.tree.n_leaves >= start.warps_from))
        yield weighed, fit.fork()
        full = fit.tree.n_leaves >= (task.max_models or 0.85 * most) or len(fit.tree.parameters) > _MOST_PARAMETERS
        if full or time.monotonic() > task.deadline:
            return
        prune(fit, weighed.posterior.determined)
        stalled, before = index > 1 and before - weighed.evidence < _STALL * weighed.rows, weighed.evidence
        fit.has_stalled |= stalled
        sharpness = _SHARP if stalled else start.sharpness if index < _HEAT else _SOFT
        bar = _STALLED_BAR if fit.has_stalled else start.bar
        if not extend(fit, offers, most, random, sharpness, bar, offers_first=start.shared_parts_first and not index):
            return


def refine_given(task: Task, local: str, splits: Indices, arguments: Callable[[Array], Array]) -> Growth:
    """Keeps the splits. `arguments` gives those of their gates, (gates, rows), from the task's features."""
    sample, distinct = sample_of(task.rows, task.input_map.n_features)
    space = Space.of(task, local, sample)
    fit = Fit(space, adopted(space, splits, arguments(sample.features)), None, task.rows.threads, task.deadline)
    weighed = fit.refined(_GIVEN_ROUNDS)
    growth = grow([_stage(weighed, space, _ALONE.criterion)], task, patience=0, criterion_name="evidence")
    return _finished(growth, weighed, task, space, None, distinct, with_spread=True)


def _stage(weighed: Weighed, space: Space, criterion: Criterion) -> Stage:
    error = math.sqrt(weighed.loss / weighed.rows)
    return Stage(space.member(weighed.tree), weighed.effective_parameters, error, criterion.of(weighed))


def _finished(
    growth: Growth,
    chosen: Weighed,
    task: Task,
    space: Space,
    guard: Guard | None,
    distinct: Indices,
    *,
    with_spread: bool,
) -> Growth:
    discounted = np.flatnonzero(np.isin(distinct, chosen.discounted))
    if len(distinct) < task.rows.count:
        chosen = polished(chosen, task, space)
        if guard:
            guard.tighten(chosen.tree)
            guard.lift(chosen.tree)
        growth, discounted = _with_chosen(growth, _stage(chosen, space, _ALONE.criterion), task), chosen.discounted
    return replace(growth, spread=_spread(chosen, space) if with_spread else None, discounted=discounted)


def _with_chosen(growth: Growth, stage: Stage, task: Task) -> Growth:
    """It keeps the criterion by which it was chosen."""
    validation = None if task.validation is None else error_on(task.validation, stage.member, task)
    stage = replace(stage, criterion=growth.stage.criterion, validation_error=validation)
    return replace(growth, stages=(*growth.stages[: growth.chosen], stage, *growth.stages[growth.chosen + 1 :]))


def _spread(weighed: Weighed, space: Space) -> Array:
    root = weighed.posterior.root
    if len(root) > SPREAD_ROWS:
        root = root @ np.random.default_rng(0).choice([-1, 1], (len(root), SPREAD_ROWS)) / math.sqrt(SPREAD_ROWS)
    return space.changes(weighed.tree, root)
