"""The one description of a model that every target spells: its signals, and how each result follows from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lmnet.dynamics.equilibria import resting_state
from lmnet.dynamics.model import DynamicModel
from lmnet.errors import DataError
from lmnet.exporters import expressions as ex
from lmnet.exporters.expressions import Value
from lmnet.exporters.networks import clipped, network_output
from lmnet.exporters.score import extrapolation
from lmnet.network import Model, Variable
from lmnet.network.arrays import Array
from lmnet.network.statistics import Domain


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The state that the program carries is the model's state minus `origin`, and then what the score remembers."""

    state: Value
    next_state: Value
    names: list[str]
    initial: Array
    origin: Array
    dt: float | None
    feedthrough: bool  # Whether the network reads an input without delay.
    remembered: list[str]  # The names of the score's entries, which start at zero.

    @property
    def whole_initial(self) -> Array:
        return np.pad(self.initial, (0, len(self.remembered)))


@dataclass(frozen=True, eq=False)
class Program:
    """`y` and `score` follow from `x` and, in a dynamic model, the state. They count only where all `checks` are 1."""

    method: str
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    single: bool
    x: Value
    checks: tuple[Value, ...]
    y: Value
    score: Value | None
    dynamics: Dynamics | None = None


def plain_model(model: Any) -> Model | DynamicModel:
    plain = model.model_ if hasattr(model, "from_model") else model
    if not isinstance(plain, Model | DynamicModel):
        raise DataError(f"This takes a fitted lmnet model, such as result.best, and not a {type(model).__name__}.")
    return plain


def describe(
    model: Model | DynamicModel,
    *,
    scored: bool | None,
    single: bool = False,
    state: ArrayLike | None = None,
    centred: bool = False,
) -> Program:
    """`scored` asks for the extrapolation score, and None takes it if there is one. `single` prepares for floats.

    `centred` keeps the state as deviations, which a float holds more finely.
    """
    domain = model.domain if isinstance(model, Model) else None if model.trust is None else model.trust.domain
    if scored and domain is None:
        raise DataError("This model keeps no extrapolation score.")
    domain = domain if scored is None or scored else None
    if isinstance(model, DynamicModel):
        return _dynamic(model, domain, single, starting_state(model, state), centred)
    if state is not None:
        raise DataError("A static model has no state to start from.")
    return _static(model, domain, single)


def starting_state(model: DynamicModel, state: ArrayLike | None) -> Array:
    if state is None:
        return resting_state(model, np.array([variable.typical for variable in model.inputs]))
    try:
        values = np.asarray(state, dtype=float)
    except TypeError, ValueError:
        values = np.full(1, np.nan)
    if values.shape != (model.n_states,) or not np.isfinite(values).all():
        raise DataError(f"state must be {model.n_states} finite numbers, as model.state(past) gives them.")
    return values


def _static(model: Model, domain: Domain | None, single: bool) -> Program:
    x, parts = ex.argument("x", len(model.inputs)), []
    for k, output in enumerate(model.outputs, 1):
        if output.network.has_user_code:
            name = next(code.name for member in output.network.members for code in member.user_models)
            raise DataError(
                f"The model of {output.variable.name!r} calls your own Python function {name!r}, which cannot be "
                "translated. Export a lookup table (.csv or .dcm), or fit another model to this one's predictions."
            )
        name = "network" if len(model.outputs) == 1 else f"network_{k}"
        parts.append(network_output(output.network, x, name, output.variable.name, single))
    outputs = tuple(output.variable for output in model.outputs)
    y = ex.join("outputs", parts, "Back to the user's units")
    score = None if domain is None else extrapolation(domain, x, single)
    return Program(model.method, model.inputs, outputs, single, x, _checks(x, model.inputs), y, score)


def _dynamic(model: DynamicModel, domain: Domain | None, single: bool, initial: Array, centred: bool) -> Program:
    centres = _centres(model) if centred else np.zeros(model.n_signals)
    first, count, size = len(model.inputs), len(model.outputs), model.n_states
    remembered = [] if domain is None else [*(f"last {one.name}" for one in model.outputs), "1 after the first step"]
    u, state = ex.argument("u", first), ex.argument("state", size + len(remembered))
    now = u - ex.table("input_centres", centres[:first]) if centred else u
    now = now.named("now")
    known = ex.join("known", [ex.take("past", state, np.arange(size)), now], "The past and the present inputs")
    taps = ex.take("taps", known, model.reads, "The delayed signals that the network reads").named("taps")
    out = _network_step(_shifted(model, centres) if centred else model, taps, single)
    y = fresh = ex.take("outputs", out, np.arange(count))
    if centred:
        y = y + ex.table("output_centres", centres[first : first + count])
    signals = [known, out]
    if np.any(model.shifts >= len(known) + len(out)):
        signals.append(ex.table("no_errors", np.zeros(count)))
    following = ex.take("older", ex.join("signals", signals), model.shifts, "Every signal grows one step older")
    score = None
    if domain is not None:
        # As `analysis.situations`, with the inputs that wait out their dead time taken from the state.
        delayed = model.positions(np.arange(first), model.dead_times)
        last, started = ex.take("last", state, size + np.arange(count)), ex.take("started", state, [size + count])
        parts = [ex.take("acting", known, delayed), fresh, (fresh - last) * started]
        situation = ex.join("situation", parts, "The inputs that act now, the outputs, and their changes")
        middle = domain.middle - np.pad(centres[: first + count], (0, count))
        score = extrapolation(replace(domain, middle=middle), situation, single)
        following = ex.join("following", [following, fresh, ex.number(1)])
    origin, feedthrough = centres[model.slots[:, 0]], bool(np.any(model.taps[:, 1] == 0))
    dynamics = Dynamics(state, following, model.state_names(), initial, origin, model.dt, feedthrough, remembered)
    checks = _checks(u, model.inputs) + _checks(state, ())
    return Program(model.method, model.inputs, model.outputs, single, u, checks, y, score, dynamics)


def _network_step(model: DynamicModel, taps: Value, single: bool) -> Value:
    if model.limits is None or model.outside is None:
        return network_output(model.network, taps, "network", "One step", single).named("out")
    inside = clipped(taps, model.limits).named("inside", "The network sees only the range that it knows")
    out = network_output(model.network, inside, "network", "One step", single)
    beyond = (taps - inside).named("beyond")
    return ex.affine("out", ex.table("outside", model.outside), beyond, out, "A linear model takes over beyond it")


def _centres(model: DynamicModel) -> Array:
    """A value amid each signal's range that a float holds exactly."""
    centres = np.zeros(model.n_signals)
    centres[len(model.inputs) : len(model.inputs) + model.network.n_outputs] = model.network.offset
    for k, variable in enumerate(model.inputs + model.outputs):
        centres[k] = variable.low / 2 + variable.high / 2
    return centres.astype(np.float32).astype(float)


def _shifted(model: DynamicModel, centres: Array) -> DynamicModel:
    """The model whose network takes and gives deviations from the centres."""
    network, of_taps = model.network, centres[model.taps[:, 0]]
    members = tuple(
        replace(one, input_map=replace(one.input_map, offset=one.input_map.offset - of_taps[one.input_map.sources]))
        for one in network.members
    )
    offset = network.offset - centres[len(model.inputs) :][: network.n_outputs]
    limits = None if model.limits is None else model.limits - of_taps
    return replace(model, network=replace(network, members=members, offset=offset), limits=limits)


def _checks(column: Value, variables: tuple[Variable, ...]) -> tuple[Value, ...]:
    """What `predict` refuses: a value that is not finite, and a code that no level has."""
    checks = [ex.elementwise("finite", column)] if len(column) else []
    if categories := [k for k, variable in enumerate(variables) if variable.levels]:
        codes = ex.take("codes", column, categories)
        counts = ex.table("level_counts", [len(variables[k].levels) for k in categories])
        checks += [ex.elementwise("within", codes, 0, counts), ex.elementwise("whole", codes)]
    return tuple(checks)
