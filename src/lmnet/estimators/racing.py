"""Spending time only on the methods that can still win."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lmnet.estimators.candidate import Candidate
from lmnet.estimators.data import FOLDS, Data
from lmnet.estimators.methods import METHODS, width_of
from lmnet.estimators.parallel import in_parallel
from lmnet.estimators.runner import Runner
from lmnet.estimators.scores import CONSIDERABLE, Judge
from lmnet.network.arrays import Array, Indices

_ENOUGH_HELD_OUT = 4000
_FOLDS_A_ROUND = 2
_TELLING_FOLD = 200  # One fold of so many rows is enough to drop most methods.
_ROWS_A_PARAMETER = 50
_CLOSE_IN_A_HEAT = 1.2
# Up to here a first round takes a moment, and gives every method a figure in the table.
_CHEAP = 2e5
_COSTLY = 1e7


def _effort(data: Data) -> int:
    return len(data) * max(width_of(data), 10) ** 2


def is_costly(data: Data) -> bool:
    """Whether fitting a method many times over would keep the user waiting for minutes."""
    return data.whole is not None or _effort(data) > _COSTLY


def holding_out_adds_nothing(candidates: Sequence[Candidate], data: Data) -> bool:
    """Whether holding rows out would only repeat, at twice the cost, what the training errors say."""
    if data.groups is not None or not is_costly(data) or any(one.is_committee for one in candidates):
        return False
    return all(_ROWS_A_PARAMETER * max(one.parameters) < data.all_rows for one in candidates)


def heat_rows(data: Data) -> int:
    """How many rows to try all methods on."""
    return int(np.clip(1e6 / max(width_of(data), 1) ** 2, 1500, 8000))


def finalists(names: Sequence[str], judge: Judge, runner: Runner) -> list[str]:
    """The single methods that a sample of the rows would recommend, and their committees."""
    data, random = judge.data, np.random.default_rng(runner.seed)
    rows = random.permutation(len(data))
    aside = np.arange(len(data)) % FOLDS == 0 if data.groups is None else data.folds(FOLDS, runner.seed)[rows] == 0
    sample, unseen = data.take(rows[~aside][: heat_rows(data)]), data.take(rows[aside][:_ENOUGH_HELD_OUT])
    singles = [name for name in names if METHODS[name].members_like is None]
    deadline = runner.deadline
    runner.deadline = (deadline + 2 * time.monotonic()) / 3
    entrants = runner.candidates(singles, sample, None, f"Trying {len(sample):,} rows with")
    runner.deadline = deadline
    if not entrants:
        return []
    heat = replace(judge, data=unseen)
    losses = {one.name: heat.losses(one.estimator.model_.predict(unseen.X)) for one in entrants}
    gross = heat.gross_rows(losses)
    losses = {name: np.where(gross, np.nan, own) for name, own in losses.items()}
    best, leader = heat.recommend(losses, {one.name: sum(one.parameters) for one in entrants})
    # A tree that is refined as a whole gains most from the remaining rows, so a near miss is no defeat.
    favoured = {METHODS[name].members_like for name in METHODS}
    ratios = {name: heat.compare(own, losses[leader])[0] for name, own in losses.items()}
    kept = {best, leader, *(name for name in ratios if name in favoured and ratios[name] < _CLOSE_IN_A_HEAT)}
    for name in ratios.keys() - kept:
        behind = f"{math.sqrt(max(ratios[name], 1)):.3g} times that of {leader}"
        runner.skipped[name] = f"On a sample of {len(sample):,} rows its error was {behind}."
    for name in names:
        if METHODS[name].members_like not in (None, *kept):
            runner.skipped[name] = f"Its members' method lost on a sample of {len(sample):,} rows."
    return [name for name in names if name not in runner.skipped]


def cross_validate(candidates: Sequence[Candidate], judge: Judge, folds: Indices, runner: Runner) -> None:
    """Fills in `held_out`, on the same folds for all, until each single model is either measured or beaten."""
    data, count = judge.data, int(folds.max()) + 1
    singles = {one.name: one for one in candidates if not one.is_committee}
    for one in singles.values():
        one.credit_all_rows(data, count)
    for committee in (one for one in candidates if one.is_committee and not one.cut_short):
        committee.hold_out_members(data, folds)
        if (twin := singles.get(str(METHODS[committee.name].members_like))) is not None:
            twin.held_out, twin.shrinkage = committee.held_out, np.maximum(twin.shrinkage, committee.shrinkage)
    if is_costly(data):
        count = 1
    elif data.groups is None:
        count = min(count, math.ceil(count * _ENOUGH_HELD_OUT / len(data)))

    waiting = sorted((one for one in singles.values() if one.held_out is None), key=lambda one: _hope(one, judge))
    while waiting and not any(one.held_out is not None and not one.beaten for one in singles.values()):
        _hold_out(waiting.pop(0), range(count), data, folds, runner)
    if not waiting:
        return
    reference = next(judge.losses(o.held_out) for o in singles.values() if o.held_out is not None and not o.beaten)
    ends = {0, *range(_FOLDS_A_ROUND, count, _FOLDS_A_ROUND), count}
    if np.count_nonzero(folds == 0) >= _TELLING_FOLD:
        ends.add(1)

    def race(entrant: Candidate) -> tuple[Array | None, bool]:
        one = replace(entrant)
        for first, last in pairwise(sorted(ends)):
            one.beaten = one.beaten or _is_beaten(one, reference, judge)
            if not one.beaten:
                _hold_out(one, range(first, last), data, folds, runner)
        return one.held_out, one.beaten

    if runner.deadline == math.inf:
        waiting.sort(key=lambda one: -one.seconds)  # So that no core waits for a slow method at the end.
    for one, outcome in zip(waiting, in_parallel(race, waiting, runner.at_once(data)), strict=True):
        one.held_out, one.beaten = outcome


def _hold_out(candidate: Candidate, some: Sequence[int], data: Data, folds: Indices, runner: Runner) -> None:
    for fold, predictions in zip(some, runner.held_out(candidate.name, some, data, folds), strict=True):
        if predictions is None:
            candidate.beaten = True
            continue
        if candidate.held_out is None:
            candidate.held_out = np.full_like(data.Y, np.nan)
        candidate.held_out[folds == fold] = predictions


def _hope(candidate: Candidate, judge: Judge) -> float:
    """The held-out loss to expect if choosing the structure had cost nothing: generalised cross-validation."""
    freedom = 1 - np.minimum(np.array(candidate.parameters) / judge.data.weights.sum(), 0.9)
    return float(f"{judge.mean(judge.losses(candidate.fitted, freedom**-2)):.6g}")


def _is_beaten(candidate: Candidate, reference: Array, judge: Judge) -> bool:
    if candidate.held_out is None:
        hopeless = _hope(candidate, judge) > CONSIDERABLE * judge.mean(reference) + 1e-14
        return hopeless and _effort(judge.data) > _CHEAP
    ratio, error = judge.compare(judge.losses(candidate.held_out), reference)
    return ratio - 2 * error > 1.01 or (ratio > 4 and ratio - error > 1)
