"""`train` on checked data: fit the methods, compare them, and recommend one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.estimators.candidate import Candidate
from lmnet.estimators.data import Data
from lmnet.estimators.methods import METHODS, method_names
from lmnet.estimators.options import count_option, seed_of
from lmnet.estimators.parallel import Cancellation, thread_count
from lmnet.estimators.process import set_up_for_fits
from lmnet.estimators.racing import cross_validate, finalists, heat_rows, holding_out_adds_nothing, is_costly
from lmnet.estimators.result import Result
from lmnet.estimators.runner import OUT_OF_TIME, Progress, Runner
from lmnet.estimators.scores import CONSIDERABLE, Judge, spreads_of
from lmnet.network.arrays import Array

CRITERIA = ("held_out", "aicc")
_ROWS_NAMED = 8
_SURE = 2.0  # Standard errors.


def compare_methods(
    data: Data,
    validation: Data | None,
    test: Data | None,
    *,
    methods: str | Iterable[str] | None,
    criterion: str,
    max_models: int | None,
    deadline: float,
    random_state: Any,
    n_jobs: int | None,
    progress: Progress | None,
) -> Result:
    if str(criterion).lower() not in CRITERIA:
        raise DataError(f"criterion={criterion!r} is not one of {', '.join(CRITERIA)}.")
    by_aicc = criterion.lower() == "aicc"
    options = (count_option("max_models", max_models), seed_of(random_state), n_jobs, thread_count(n_jobs))
    judge = Judge(data, spreads_of(data))
    notes: list[str] = []
    with set_up_for_fits(), Cancellation() as cancellation:
        runner = Runner(*options, deadline, progress, cancellation)
        folds = data.folds(data.usual_folds, runner.seed) if validation is None and not by_aicc else None
        names = _default_methods(judge, by_aicc, runner) if methods is None else method_names(methods)
        candidates = _fitted(names, data, validation, runner, notes)
        if folds is not None and holding_out_adds_nothing(candidates, data):
            folds = None
            for one in candidates:
                one.leave_one_out(data)
            notes.append("With this many rows, validation errors are training errors corrected for the parameters.")
        elif folds is not None and folds.any():
            cross_validate(candidates, judge, folds, runner)
            notes += _cross_validation_notes(candidates, data, int(folds.max()) + 1)

    if data.whole is not None:
        notes.append(f"The models are fitted to all {data.all_rows:,} rows, and compared on {len(data):,} of them.")
    criteria = {one.name: one.aicc(data, judge.spreads) for one in candidates}
    examiner = judge if validation is None else replace(judge, data=validation)
    unseen = {one.name: one.held_out if validation is None else _predict(one, validation) for one in candidates}
    losses = {
        one.name: examiner.losses(predictions, one.shrinkage)
        for one in candidates
        if (predictions := unseen[one.name]) is not None
    }
    contenders = [one for one in candidates if one.name in losses and not one.beaten]
    singles = [one.name for one in candidates if not one.is_committee]
    best_single = min(singles, key=lambda name: round(criteria[name], 6), default=None)
    best = best_single or candidates[0].name
    if by_aicc or not contenders:
        why = "" if by_aicc else ", as there was no time or too few rows to hold any out"
        notes.append(f"The recommendation has the lowest AICc{why}.")
    else:
        best, judged_single = _recommend(contenders, losses, examiner, notes)
        best_single = judged_single or best_single
    notes += _discount_notes(candidates, best, data)

    errors = {"training_error": {one.name: judge.mean(judge.losses(one.fitted)) for one in candidates}}
    errors["validation_error"] = _on_equal_terms(losses, examiner)
    tester = None if test is None else replace(judge, data=test)
    if tester is not None:
        errors["test_error"] = {one.name: tester.mean(tester.losses(_predict(one, tester.data))) for one in candidates}
    by_output = None
    if len(data.outputs) > 1:
        notes.append("With several outputs, the methods' errors are relative to each output's standard deviation.")
        chosen = next(one for one in candidates if one.name == best)
        by_output = _by_output(chosen, judge, examiner, unseen[best], tester)
    return Result(
        {one.name: one.estimator for one in candidates},
        _table(candidates, errors, criteria, judge.spreads[0] if len(data.outputs) == 1 else 1.0),
        best,
        best_single,
        notes,
        {name: runner.skipped[name] for name in METHODS if name in runner.skipped},
        held_out={one.name: one.held_out for one in candidates if one.held_out is not None},
        by_output=by_output,
        folds=folds,
    )


def _predict(candidate: Candidate, data: Data) -> Array:
    return candidate.estimator.model_.predict(data.X)


def _default_methods(judge: Judge, by_aicc: bool, runner: Runner) -> list[str]:
    data = judge.data
    defaults = {name: method for name, method in METHODS.items() if method.by_default}
    for name, method in defaults.items():
        objection = method.objection(data)
        if method.members_like is not None and by_aicc:
            objection = "A committee has no AICc."
        elif method.members_like is not None and data.whole is not None:
            objection = "A committee needs its rows in memory."
        elif method.members_like is not None and is_costly(data):
            objection = "On this much data it takes many times as long as one tree. Name it as a method to run it."
        if objection is not None:
            runner.skipped[name] = objection
    names = [name for name in defaults if name not in runner.skipped]
    return finalists(names, judge, runner) if len(data) > 2 * heat_rows(data) else names


def _fitted(
    names: Sequence[str], data: Data, validation: Data | None, runner: Runner, notes: list[str]
) -> list[Candidate]:
    candidates = runner.candidates(names, data, validation, "Fitting")
    if not candidates:
        reasons = " ".join(f"{name}: {reason}" for name, reason in runner.skipped.items())
        raise DataError(f"No method suits this data. {reasons}")
    if validation is None and any(not one.is_committee for one in candidates):
        # Half-grown members say nothing about the single tree, and the committee cannot be judged without it.
        runner.skipped |= {one.name: OUT_OF_TIME for one in candidates if one.is_committee and one.cut_short}
        candidates = [one for one in candidates if one.name not in runner.skipped]
    if stopped := [one.name for one in candidates if one.cut_short]:
        notes.append(f"The time limit stopped {', '.join(stopped)} at the best size so far.")
    return candidates


def _cross_validation_notes(candidates: Sequence[Candidate], data: Data, count: int) -> list[str]:
    if all(one.held_out is None for one in candidates):
        return []
    note = f"Validation errors are on held-out {'rows' if data.groups is None else 'groups'}, in up to {count} folds."
    if any(one.held_out is None for one in candidates):
        note += " Methods without one could no longer win, or ran out of time."
    return [note]


def _discount_notes(candidates: Sequence[Candidate], best: str, data: Data) -> list[str]:
    """About the recommended model if it is one that discounts rows, and otherwise about the first that is."""
    robust = {one.name: one.estimator for one in candidates if hasattr(one.estimator, "discounted_rows_")}
    name = best if best in robust else next(iter(robust), "")
    rows = getattr(robust.get(name), "discounted_rows_", ())
    if not len(rows):
        return []
    some = ", ".join(str(row + 1) for row in rows[:_ROWS_NAMED]) + (", ..." if len(rows) > _ROWS_NAMED else "")
    return [
        f"The method {name} discounted {len(rows):,} of {data.all_rows:,} rows as faulty measurements "
        f"(data row{'s' * (len(rows) > 1)} {some}). Its discounted_rows_ lists them, counted from 0."
    ]


def _recommend(
    contenders: Sequence[Candidate], losses: dict[str, Array], judge: Judge, notes: list[str]
) -> tuple[str, str | None]:
    gross = judge.gross_rows({one.name: losses[one.name] for one in contenders})
    fair = {one.name: np.where(gross, np.nan, losses[one.name]) for one in contenders}
    sizes = {one.name: sum(one.parameters) for one in contenders}
    if lucky := _lucky(fair, sizes, judge):
        if (lowest := judge.leader(fair)) in lucky:
            notes.append(f"{lowest} has the lowest error, but by no more than luck among this many methods gives.")
        fair = {name: own for name, own in fair.items() if name not in lucky}
    singles = {one.name: fair[one.name] for one in contenders if not one.is_committee and one.name in fair}
    best, leader = judge.recommend(fair, sizes)
    if leader != judge.leader({name: losses[name] for name in fair}):
        notes.append(f"The choice ignores {gross.sum():,} of {len(gross):,} rows, which every method misses by far.")
    if best != leader:
        notes.append(f"The errors of {best} and {leader} cannot be told apart, and {best} is smaller.")
    if best in singles:
        return best, best
    return best, judge.recommend(singles, sizes)[0] if singles else None


def _lucky(losses: dict[str, Array], sizes: dict[str, float], judge: Judge) -> set[str]:
    """The methods that are larger than the refined tree, and not clearly better. Of many, one is bound to look so."""
    if "refined" not in losses:
        return set()

    def unproven(name: str) -> bool:
        ratio, error = judge.compare(losses[name], losses["refined"])
        return ratio > max(1 - _SURE * error, 1 / CONSIDERABLE**2)

    others = (name for name in losses if name != "refined" and METHODS[name].members_like is None)
    return {name for name in others if sizes[name] > sizes["refined"] and unproven(name)}


def _on_equal_terms(losses: dict[str, Array], judge: Judge) -> dict[str, float]:
    """Mean losses. One measured on some of the folds is scaled by how hard the leader found those folds."""
    if not losses:
        return {}
    known = {name: np.count_nonzero(~np.isnan(own)) for name, own in losses.items()}
    complete = {name: own for name, own in losses.items() if known[name] == max(known.values())}
    reference = complete[judge.leader(complete)]

    def scaled(own: Array) -> float:
        there = judge.mean(np.where(np.isnan(own), np.nan, reference))
        return judge.mean(own) * (judge.mean(reference) / there if there > 0 else 1.0)

    return {name: scaled(own) for name, own in losses.items()}


def _table(
    candidates: Sequence[Candidate], losses: dict[str, dict[str, float]], criteria: dict[str, float], unit: float
) -> pd.DataFrame:
    rows = {
        one.name: {
            "local_models": one.estimator.n_local_models_,
            "parameters": sum(one.parameters),
            **{column: unit * math.sqrt(means.get(one.name, math.nan)) for column, means in losses.items()},
            "aicc": criteria[one.name],
            "seconds": one.seconds,
        }
        for one in candidates
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def _by_output(
    chosen: Candidate, judge: Judge, examiner: Judge, unseen: Array | None, tester: Judge | None
) -> pd.DataFrame:
    def errors(by: Judge, predictions: Array) -> Array:
        squares = ((predictions - by.data.Y) / by.spreads) ** 2
        return by.spreads * np.sqrt([by.mean(column) for column in squares.T])

    outputs = chosen.estimator.model_.outputs
    columns: dict[str, Any] = {"local_models": [output.network.n_local_models for output in outputs]}
    columns["training_error"] = errors(judge, chosen.fitted)
    columns["validation_error"] = math.nan if unseen is None else errors(examiner, unseen) * np.sqrt(chosen.shrinkage)
    if tester is not None:
        columns["test_error"] = errors(tester, _predict(chosen, tester.data))
    return pd.DataFrame(columns, index=pd.Index([output.variable.name for output in outputs], name="output"))
