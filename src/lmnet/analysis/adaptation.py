"""On-line updates of a dynamic model.

Fitting one step ahead to noisy outputs would undo the training through the simulation, and could make the model
unstable. So the feedback stays as it is, and the local models learn a correction to the outputs of its free run.
"""

from dataclasses import replace

import numpy as np

from lmnet.analysis.bands import drifts, trust_in
from lmnet.analysis.learning import Learner, start_learning
from lmnet.analysis.situations import visited_taps
from lmnet.dynamics import DynamicModel, forecasts
from lmnet.dynamics.simulation import Runner, check_bounded, ranges, reach
from lmnet.dynamics.statistics import Adaptation
from lmnet.errors import UnsuitableError
from lmnet.network import Network
from lmnet.network.arrays import Array, Indices
from lmnet.network.statistics import Learning


def updated(model: DynamicModel, u: Array, y: Array, forgetting: float, continues: bool) -> DynamicModel:
    """`continues` says that the samples follow straight on those of the last update."""
    if drifts(model):
        cause = "integrates" if model.integrating else "has no input"
        raise UnsuitableError(f"update learns from the free run, which drifts in a model that {cause}. Fit it anew.")
    # Neighbouring errors are alike, and all of them together would pass for proof of a drift.
    every = max(band.alike for band in trust_in(model).bands)
    before = model.adaptation
    if before is None:
        model = _unhooked(model)
        before = Adaptation(_start(model), None, 0)
    runner, learner, last = Runner(model), Learner(_readout(model.network, y.shape[1]), before.learning), None
    waiting = before.waiting
    for rows, state in forecasts.pieces(model, u, y, before.state if continues else None):
        tape = runner.run(u[rows], state)
        check_bounded(model, runner.outputs(tape), reach(model, u[rows], state), rows.start)
        last = runner.states(tape, rows.stop - rows.start) if rows.stop == len(u) else None
        steps, waiting = _turns(y[rows], every, waiting if rows.start == 0 else 0)
        v, targets = tape[model.memory + steps[:, None] - model.taps[:, 1], model.taps[:, 0]], y[rows][steps]
        if model.limits is not None and model.outside is not None:
            clipped = np.clip(v, *model.limits)
            v, targets = clipped, targets - (v - clipped) @ model.outside[: y.shape[1]].T
        learner.learn(v, targets, forgetting**every)
    readout, learning = learner.result()
    members = tuple(
        replace(old, coefficients=np.hstack([new.coefficients, old.coefficients[:, y.shape[1] :]]))
        for old, new in zip(model.network.members, readout.members, strict=True)
    )
    adaptation = Adaptation(learning, last, waiting)
    return replace(model, network=replace(model.network, members=members), adaptation=adaptation)


def _turns(y: Array, every: int, waiting: int) -> tuple[Indices, int]:
    """The measured samples that are learned from, at least `every` apart, and the wait that is left after them."""
    steps = []
    for step in np.flatnonzero(np.isfinite(y).all(axis=1)).tolist():
        if step >= waiting:
            steps.append(step)
            waiting = step + every
    return np.array(steps, np.int64), max(waiting - len(y), 0)


def _unhooked(model: DynamicModel) -> DynamicModel:
    """The same model, with hidden copies of its outputs fed back in place of the outputs themselves."""
    network, inputs, outputs = model.network, len(model.inputs), len(model.outputs)
    width, fed = network.n_outputs, np.flatnonzero(model.depths[inputs : inputs + outputs])
    if not len(fed):
        return model
    rows, renumbered = np.append(np.arange(width), fed), np.arange(model.n_signals)
    renumbered[inputs + width :] += len(fed)
    renumbered[inputs + fed] = inputs + width + np.arange(len(fed))
    taps = np.column_stack([renumbered[model.taps[:, 0]], model.taps[:, 1]])
    order = np.argsort(renumbered[model.slots[:, 0]], kind="stable")
    members = tuple(replace(member, coefficients=member.coefficients[:, rows]) for member in network.members)
    return replace(
        model,
        network=Network(members, network.offset[rows], network.scale[rows]),
        taps=taps,
        initial_state=model.initial_state[order],
        visited=model.visited[:, order],
        gain=model.gain[rows],
        outside=None if model.outside is None else model.outside[rows],
        fits_start=True,
    )


def _readout(network: Network, outputs: int) -> Network:
    members = tuple(replace(member, coefficients=member.coefficients[:, :outputs]) for member in network.members)
    return Network(members, network.offset[:outputs], network.scale[:outputs])


def _start(model: DynamicModel) -> Learning:
    errors = ranges(model.outputs)[1] * [band.typical for band in trust_in(model).bands]
    return start_learning(_readout(model.network, len(errors)), visited_taps(model), errors)
