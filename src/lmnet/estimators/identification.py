"""`identify`: linear, NARX and state-space models and their committee, compared by free run."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lmnet.dynamics import Record, forecasts
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.training.fit import overall
from lmnet.dynamics.training.search import Settings
from lmnet.dynamics.training.selection import Found, Selection
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.starts import NARX as NARX_FAMILY
from lmnet.dynamics.training.starts import STATE_SPACE
from lmnet.errors import DivergenceError, UnsuitableError
from lmnet.estimators.dynamic import DynamicEstimator
from lmnet.estimators.narx import NARX
from lmnet.estimators.records import as_records, like, training_records
from lmnet.estimators.result import Result
from lmnet.estimators.state_space import DynamicCommittee, StateSpace
from lmnet.network.arrays import Array

# How much lower its validation error must be for a model to be recommended over a simpler one.
_PRICES = {"linear": 1.0, NARX_FAMILY: 1.02, STATE_SPACE: 1.02, "committee": 1.04}


def identify(
    records: Record | Sequence[Record],
    validation: Record | Sequence[Record] | None = None,
    test: Record | Sequence[Record] | None = None,
    *,
    dead_time: Any = None,
    max_models: int | None = None,
    stable: bool = False,
    time_limit: float | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Finds dead times, lags or order, and size, and recommends the model that runs free best as `result.best`.

    Args:
        records: One recording or several, of the same signals.
        validation: Records whose free-run error chooses the recommendation, in place of held-out stretches.
        test: Records whose error is reported. They affect no choice.
        dead_time: In samples, for all inputs or as a dict by name. It is estimated where left out.
        max_models: The most local models in a model, or in each member of the committee.
        stable: Whether each model must come with a proof of stability, which its `guarantee_` then states.
        time_limit: Seconds, after which the search ends with the best models so far.
        random_state: The seed. It fixes the result whatever `n_jobs` is, unless time runs out.
        n_jobs: The number of threads. Every core if left out.
        progress: Called with what is being done, from any thread.
    """
    options: dict[str, Any] = {"dead_time": dead_time, "max_models": max_models, "stable": stable}
    options |= {"time_limit": time_limit, "random_state": random_state, "n_jobs": n_jobs}
    committee = DynamicCommittee(**options)
    with committee._searching(progress) as settings:
        training, variables = training_records(records)
        data = {"training": training}
        for role, given in (("validation", validation), ("test", test)):
            if given is not None:
                label, first = f"A {role} record", training[0]
                data[role] = [like(one, first, first.dt, label, "the training data") for one in as_records(given, role)]
        series = Series.of(training)
        selection = committee._selection(series, variables, settings)
        found, skipped = _finish_each(selection)
        models: dict[str, DynamicEstimator] = {}
        for name, one in found.items():
            hidden = one.model.network.n_outputs > series.n_outputs
            kind = DynamicCommittee if name == "committee" else StateSpace if hidden else NARX
            estimator = kind(**options).set_params(max_models=1 if name == "linear" else max_models)
            models[name] = estimator._adopt(one, series, training, variables)
        scale, offset = series.scale[series.n_inputs :], series.offset[series.n_inputs :]
        held_out = {name: forecasts.root_mean_square(one.held_out - series.y) * scale for name, one in found.items()}
        fitted = {name: model.model_ for name, model in models.items()}
        columns = {
            "one_step_training_error": _errors(fitted, training, settings, horizon=1),
            "free_run_training_error": _errors(fitted, training, settings),
            "free_run_held_out_error": held_out,
        }
        columns |= {f"free_run_{role}_error": _errors(fitted, data[role], settings) for role in list(data)[1:]}
        errors = {name: {key: column[name] for key, column in columns.items()} for name in models}
        cut_short = settings.out_of_time

    deciding = "free_run_validation_error" if "validation" in data else "free_run_held_out_error"
    prices = _PRICES if "validation" in data else {name: one.price for name, one in found.items()}
    scores = {name: prices[name] * overall(np.nan_to_num(errors[name][deciding] / scale, nan=1e9)) for name in models}
    best = min(scores, key=scores.__getitem__)
    single = min((name for name in scores if name != "committee"), key=scores.__getitem__)
    several = series.n_outputs > 1
    rows = {
        name: {"local_models": model.n_local_models_, "states": len(model.model_.fed_back)}
        | {key: overall(error / scale) if several else float(error[0]) for key, error in errors[name].items()}
        | {"seconds": found[name].seconds}
        for name, model in models.items()
    }
    ends = np.cumsum([len(record) + 1 for record in training]) - 1
    return Result(
        models,
        pd.DataFrame.from_dict(rows, orient="index").rename_axis("model"),
        best,
        single,
        _notes(models[best], series, cut_short),
        skipped,
        data,
        {name: np.delete(offset + scale * one.held_out, ends, axis=0) for name, one in found.items()},
        pd.DataFrame(errors[best], pd.Index(training[0].outputs, name="output")) if several else None,
    )


def _finish_each(selection: Selection) -> tuple[dict[str, Found], dict[str, str]]:
    found, skipped = {}, {}
    for name in _PRICES:
        try:
            if name != "committee":
                found[name] = selection.single(linear=True) if name == "linear" else selection.single(name)
            elif committee := selection.committee():
                found[name] = committee
            else:
                skipped[name] = "No second model came near the best, or there was no time for one."
        except UnsuitableError as error:
            skipped[name] = str(error)
    if not found.keys() - {"committee"}:
        raise UnsuitableError(f"No model could be fitted. {skipped['linear']}")
    return found, skipped


def _errors(
    models: dict[str, DynamicModel], records: list[Record], settings: Settings, horizon: int | None = None
) -> dict[str, Array]:
    """Each model's error for each output, in its units. The records are spread over threads or workers."""
    by_record = list(settings.spread(partial(_residuals, models, horizon), records, settings.threads))
    errors = {}
    for name, model in models.items():
        parts = [residuals[name] for residuals in by_record if name in residuals]
        diverged = np.full(len(model.outputs), math.inf)
        errors[name] = forecasts.root_mean_square(np.vstack(parts)) if len(parts) == len(records) else diverged
    return errors


def _residuals(models: dict[str, DynamicModel], horizon: int | None, record: Record) -> dict[str, Array]:
    """Of those models that do not diverge. With no horizon they run free."""
    residuals = {}
    for name, model in models.items():
        with suppress(DivergenceError):
            if horizon is None:
                residuals[name] = forecasts.free_run(model, record.u, record.y) - record.y
            else:
                residuals[name] = forecasts.predictions(model, record.u, record.y, [horizon])[0] - record.y
    return residuals


def _notes(best: DynamicEstimator, series: Series, cut_short: bool) -> list[str]:
    model = best.model_
    notes = ["Errors are root mean squares. Held-out stretches are those that a fit ran through but did not see."]
    if series.n_outputs > 1:
        notes.append("With several outputs, the first table's errors are relative to their spreads (geometric mean).")
    if not series.n_inputs:
        notes.append("With no input a free run drifts out of step, so held-out errors are those of short runs.")
    if missing := int(np.isnan(series.values).any(axis=1).sum() - np.isnan(series.values).all(axis=1).sum()):
        notes.append(f"{missing:,} samples have missing values. No lag reaches across a gap in the inputs.")
    for index, variable in enumerate(model.inputs):
        if (delay := int(model.taps[model.taps[:, 0] == index, 1].min())) > 1:
            seconds = f" ({delay * model.dt:.4g} s)" if model.dt else ""
            notes.append(f"{variable.name!r} acts after a dead time of {delay} samples{seconds}.")
    if model.integrating:
        notes.append("The plant integrates, or nearly: a constant input can make the output ramp.")
    notes.append(f"The recommended model survived steps and noise beyond the inputs' range. {model.guarantee}".strip())
    return [*notes, "The time limit ended the search early."] if cut_short else notes
