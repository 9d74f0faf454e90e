"""Prior knowledge for one task.

What the user's functions return becomes further features while the network grows, so that every method and every
kind of learning treats them as ordinary terms. `finished` turns those terms back into calls.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lmnet.errors import DataError
from lmnet.estimation.rows import Rows
from lmnet.estimators.coding import position_of
from lmnet.estimators.data import Data
from lmnet.estimators.job import Job
from lmnet.estimators.prior.boxes import boxes_of, features_of, inside
from lmnet.estimators.prior.kinds import (
    BasisModel,
    Coded,
    FixedModel,
    LinearModel,
    NonlinearModel,
    Regime,
    pool_option,
)
from lmnet.estimators.prior.saving import name_of, named_models, with_members
from lmnet.estimators.prior.user_code import UserCode
from lmnet.network import Growth, Member, UserModel
from lmnet.network.arrays import Array
from lmnet.network.terms import LOCAL_MODELS, Term
from lmnet.structure.forms import Form, Prior, form_of
from lmnet.structure.task import Task


def without_known(job: Job, options: Mapping[str, Any]) -> Job:
    """The job of learning what the known global model leaves."""
    if options["known"] is None:
        return job
    code = _code(FixedModel(options["known"]), named_models(options), job)

    def left(data: Data, rows: str) -> Data:
        return replace(data, Y=data.Y - code.finite(code.columns(data.X), rows))

    validation = None if job.validation is None else left(job.validation, "validation")
    return replace(job, data=left(job.data, "training"), validation=validation)


class _Extra(NamedTuple):
    """The features that one of the user's models adds, and what they were divided by."""

    code: UserCode
    parameters: Array | None  # None if they are the features' coefficients.
    terms: list[Term]
    sizes: Array
    values: Array

    def on(self, X: Array, rows: str) -> Array:
        values = self.code.columns(X) if self.parameters is None else self.code(X, self.parameters)[:, None]
        return self.code.finite(values, rows)


class Knowledge:
    """`task`, `pool` and `prior` are what a method grows from."""

    def __init__(self, task: Task, job: Job, options: Mapping[str, Any], regimes: list[Regime]) -> None:
        self._plain, self._job, self._models = task, job, named_models(options)
        self._known = None if options["known"] is None else _code(FixedModel(options["known"]), self._models, job)
        self._extras: list[_Extra] = []
        self.pool = [self._form(model, "local", None) for model in pool_option(options["local"])]
        self.prior = None
        if regimes:
            boxes = boxes_of(regimes, task, job.data.inputs)
            own = {at: one.model for at, one in enumerate(regimes) if one.model is not None}
            self.prior = Prior(boxes, {at: self._form(one, f"Regime {at}", boxes[at]) for at, one in own.items()})
        self.task = self._extended() if self._extras else task

    def finished(self, growth: Growth) -> Growth:
        if not (self._extras or self._known):
            return growth
        member, spread = growth.stage.member, growth.spread
        if spread is not None:
            kept = np.ones(spread.shape[1], dtype=bool)
            kept[: member.coefficients.size] = np.tile(self._ordinary(member), member.n_local_models)
            spread = spread[:, kept]
        return with_members(growth, self._with_calls, spread)

    def _ordinary(self, member: Member) -> list[bool]:
        return [all(feature < self._plain.input_map.n_features for feature in term) for term in member.terms]

    def _with_calls(self, member: Member) -> Member:
        calls = [] if self._known is None else [UserModel(self._known.name, self._known, np.zeros(0))]
        for code, parameters, terms, sizes, _ in self._extras:
            coefficients = member.coefficients[:, 0, [member.terms.index(term) for term in terms]]
            for regime in np.flatnonzero(coefficients.any(axis=1)).tolist():
                fitted = coefficients[regime] * self._plain.scale / sizes if parameters is None else parameters
                calls.append(UserModel(code.name, code, fitted, regime))
        ordinary = self._ordinary(member)
        kept = tuple(term for term, keep in zip(member.terms, ordinary, strict=True) if keep)
        return Member(self._plain.input_map, member.partition, kept, member.coefficients[..., ordinary], tuple(calls))

    def _form(self, model: Any, place: str, box: Array | None) -> Form:
        task, data = self._plain, self._job.data
        if isinstance(model, LinearModel):
            return self._linear(model, place)
        if isinstance(model, str):
            return form_of(task, model)
        if not isinstance(model, Coded):
            raise DataError(
                f"{place}: {model!r} must be one of {', '.join(LOCAL_MODELS)}, "
                "or a LinearModel, FixedModel, BasisModel or NonlinearModel."
            )
        code = _code(model, self._models, self._job)
        parameters = None if isinstance(model, BasisModel) else np.zeros(0)
        if isinstance(model, NonlinearModel):
            if box is None:
                raise DataError(
                    "A NonlinearModel is fitted to one given regime: write Regime(where, NonlinearModel(...))."
                )
            rows = inside(box, features_of(data.X, task)[:, task.schedule])
            parameters = code.fitted(data.X[rows], self._job.y[rows], data.weights[rows])
        extra = _Extra(code, parameters, [], np.zeros(0), np.zeros(0))
        values = extra.on(data.X, "training")
        first = task.input_map.n_features + sum(len(other.terms) for other in self._extras)
        terms: list[Term] = [(first + column,) for column in range(values.shape[1])]
        sizes = np.abs(values).max(axis=0)
        sizes[sizes == 0] = 1.0
        self._extras.append(extra._replace(terms=terms, sizes=sizes, values=values))
        # The user's model gives the whole output, so the network's own offset is taken back.
        held: dict[Term, float] = {(): -task.offset / task.scale}
        return Form(tuple(terms), held) if parameters is None else Form((), held | {terms[0]: sizes[0] / task.scale})

    def _linear(self, model: LinearModel, place: str) -> Form:
        task, inputs = self._plain, self._job.data.inputs
        numbers = [*model.slopes.values(), model.intercept] if isinstance(model.slopes, Mapping) else [math.nan]
        if not all(number is None or (isinstance(number, Real) and math.isfinite(number)) for number in numbers):
            raise DataError(f"{place}: {model} must map columns to finite numbers, or to None for what is fitted.")
        if any(number is not None for number in numbers):
            _require_one_output(self._job)
        free: list[Term] = []
        held: dict[Term, float] = {}
        at_middle = 0.0
        for key, slope in model.slopes.items():
            column = position_of(key, inputs, place)
            features = np.flatnonzero(task.input_map.sources == column).tolist()
            if slope is None:
                free += [(feature,) for feature in features]
                continue
            if not features or inputs[column].levels:
                raise DataError(
                    f"{place}: the slope of {inputs[column].name!r} cannot be fixed, because that column is a "
                    "category, is constant, or is in neither schedule nor regressors. A FixedModel can use it."
                )
            held[features[0],] = slope / task.input_map.scale[features[0]] / task.scale
            at_middle += slope * task.input_map.offset[features[0]]
        if model.intercept is None:
            return Form(((), *free), held)
        if free:
            raise DataError(
                f"{place}: a fixed intercept needs every slope fixed. A BasisModel fits slopes without one."
            )
        return Form((), held | {(): (model.intercept + at_middle - task.offset) / task.scale})

    def _extended(self) -> Task:
        task, job, mapping = self._plain, self._job, self._plain.input_map
        sizes = np.concatenate([extra.sizes for extra in self._extras])
        mapping = replace(
            mapping,
            n_inputs=mapping.n_inputs + len(sizes),
            sources=np.append(mapping.sources, mapping.n_inputs + np.arange(len(sizes))),
            offset=np.append(mapping.offset, np.zeros(len(sizes))),
            scale=np.append(mapping.scale, 1 / sizes),
        )
        X = np.hstack([job.data.X, *(extra.values for extra in self._extras)])
        rows = Rows.of(mapping, X, (job.y - task.offset) / task.scale, job.data.weights, job.threads)
        task, held_out = replace(task, input_map=mapping, rows=rows), job.validation
        if held_out is None:
            return task
        X = np.hstack([held_out.X, *(extra.on(held_out.X, "validation") for extra in self._extras)])
        return task.validated_on(X, held_out.Y[:, job.output], held_out.weights)


def _code(model: Coded, models: Mapping[str, Coded], job: Job) -> UserCode:
    if not isinstance(model, BasisModel):
        _require_one_output(job)
    if job.data.whole is not None:
        raise DataError("Your own functions need the training rows in memory, and not in a Dask collection.")
    return UserCode(str(name_of(model, models)), model, job.data.inputs, job.data.named_inputs)


def _require_one_output(job: Job) -> None:
    if len(job.data.outputs) > 1:
        raise DataError(f"A given model describes one output, and y has {len(job.data.outputs)}. Fit each by itself.")
