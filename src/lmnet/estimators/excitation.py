"""`suggest` for a dynamic test: from options in seconds to a table of input signals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from lmnet.analysis import design, expressions
from lmnet.analysis.excitation import MAX_SAMPLES, Excitation
from lmnet.analysis.space import Space, count, named_values, number
from lmnet.dynamics import DynamicModel, equilibria
from lmnet.errors import DataError
from lmnet.estimators.records import check_sample_time, operating_point
from lmnet.network.arrays import Array


def excitation_signal(
    model: DynamicModel | None,
    space: Space,
    samples: int,
    texts: list[Any],
    rules: list[design.Rule],
    dt: Any,
    rates: Any,
    hold: Any,
    seed: int,
) -> pd.DataFrame:
    """`texts` are constraints that may name the model's outputs, and `rules` are those on the inputs alone."""
    samples, inputs = count(samples, "n", 2, MAX_SAMPLES), len(space.inputs)
    if dt is not None and number(dt, "dt") <= 0:
        raise DataError(f"The sample time must be a positive number of seconds, not {dt}.")
    if model is not None:
        check_sample_time(dt, model.dt, "The signal", "the model")
    dt = float(dt or (model and model.dt) or 1.0)
    if space.codes:
        raise DataError(f"A test signal's inputs are numbers, but {space.inputs[min(space.codes)].name!r} has levels.")
    if not len(space.free):
        raise DataError("No input is free to move, so there is no signal to design.")
    if any(variable.name == "time" for variable in space.inputs):
        raise DataError("An input cannot be called 'time', which is the name of the signal's first column.")
    limits = expressions.limits(texts, [*space.inputs, *(model.outputs if model else ())])
    checks = [design.rule_of(limit, None) for limit in limits]
    checks += [(name, _on_inputs(allows, inputs)) for name, allows in rules]
    plan = Excitation(space, _rates(space, rates) * dt, _holds(model, hold, dt, samples), checks, model)
    signal = plan.signal(samples, seed)
    if checks and not np.ptp(signal, axis=0).any():
        raise DataError("The constraints leave the inputs no room to move. Narrow the bounds, or ease a limit.")
    frame = space.frame(signal)
    frame.insert(0, "time", np.round(np.arange(samples) * dt, 12))
    return frame


def _on_inputs(allows: Callable[[Array], Array], inputs: int) -> Callable[[Array], Array]:
    return lambda rows: allows(rows[:, :inputs])


def _rates(space: Space, rates: Any) -> Array:
    limits = np.full(len(space.inputs), np.inf)
    for name, value in named_values(rates, "rates").items():
        limits[expressions.position_in(space.inputs, name, "rates")] = rate = number(value, f"rates: {name!r}")
        if rate <= 0:
            raise DataError(f"rates: {name!r} must be above zero. To keep an input still, fix it.")
    return limits


def _holds(model: DynamicModel | None, hold: Any, dt: float, samples: int) -> tuple[int, int]:
    if hold is None:
        longest = max(4.0, min(samples / 25, np.inf if model is None else _settling(model)))
        return max(1, round(longest / 20)), round(longest)
    if np.ndim(hold) and np.shape(hold) != (2,):
        raise DataError(f"hold needs seconds, or a pair (shortest, longest) of them, and not {hold!r}.")
    shortest, longest = (number(end, "hold") / dt for end in (hold if np.ndim(hold) else (hold, hold)))
    if not (0 < shortest <= longest and 1 - 1e-9 <= longest <= samples):
        raise DataError(
            f"hold={hold!r} must rise, and lie between a sample, {dt:.6g} s, and all of them, {samples * dt:.6g} s."
        )
    return max(1, round(shortest)), round(longest)


def _settling(model: DynamicModel) -> float:
    """In samples: the dead time and four of the slowest time constants, at the typical inputs."""
    u = operating_point(model, None)
    slowest = np.abs(equilibria.poles(model, equilibria.resting_state(model, u), u)).max(initial=0.1)
    return model.memory - 4 / np.log(slowest) if slowest < 1 else np.inf
