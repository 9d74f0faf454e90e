"""From what training found to a `DynamicModel`: first of the standardised signals, and at last in the user's units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmnet.dynamics.model import DynamicModel, depths_of, slots_of
from lmnet.dynamics.record import runs
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.tree import Tree
from lmnet.network import InputMap, Member, Network, TreePartition, Variable
from lmnet.network.arrays import Array, Indices

_VISITED = 200
_MOST_ROWS = 100_000


class Draft(NamedTuple):
    """A network with its wiring, and what it put out along the series: (rows, network outputs), NaN where unknown."""

    network: Network
    taps: Indices
    signals: Array
    integrating: bool = False


def network_of(tree: Tree) -> Network:
    gates, local = tree.plain(tree.parameters())
    schedule, regressors = (
        np.flatnonzero(matrix[:, 1:].any(axis=0)) for matrix in (tree.schedule, np.vstack(list(local)))
    )
    partition = TreePartition(schedule, tree.splits, gates[:, np.append(0, 1 + schedule)])
    terms = ((), *((int(tap),) for tap in regressors))
    coefficients = local[:, :, np.append(0, 1 + regressors)]
    return Network.of(Member(InputMap.identity(len(tree.taps)), partition, terms, coefficients))


def side_by_side(drafts: Sequence[Draft], series: Series) -> Draft:
    """One model whose outputs are the mean of the drafts' free runs. What each feeds back becomes hidden state."""
    inputs, outputs = series.n_inputs, series.n_outputs
    fed = [np.unique(draft.taps[draft.taps[:, 0] >= inputs, 0]) - inputs for draft in drafts]
    firsts = outputs + np.cumsum([0, *map(len, fed)])
    own_taps = []
    for draft, signals, first in zip(drafts, fed, firsts, strict=False):
        signal, lag = draft.taps.T
        moved = np.where(signal < inputs, signal, inputs + first + np.searchsorted(signals, signal - inputs))
        own_taps.append(np.column_stack([moved, lag]))
    taps, positions = np.unique(np.vstack(own_taps), axis=0, return_inverse=True)
    members, reads = [], np.split(positions.ravel(), np.cumsum([len(own) for own in own_taps]))
    for draft, signals, first, sources in zip(drafts, fed, firsts, reads, strict=False):
        (member,) = draft.network.members
        coefficients = np.zeros((member.n_local_models, firsts[-1], len(member.terms)))
        coefficients[:, :outputs] = member.coefficients[:, :outputs]
        coefficients[:, first : first + len(signals)] = len(drafts) * member.coefficients[:, signals]
        input_map = replace(member.input_map, n_inputs=len(taps), sources=sources[member.input_map.sources])
        members.append(replace(member, input_map=input_map, coefficients=coefficients))
    mean = np.mean([draft.signals[:, :outputs] for draft in drafts], axis=0)
    hidden = [draft.signals[:, signals] for draft, signals in zip(drafts, fed, strict=True)]
    network = Network(tuple(members), np.zeros(firsts[-1]), np.ones(firsts[-1]))
    return Draft(network, taps, np.hstack([mean, *hidden]), any(draft.integrating for draft in drafts))


def standardised_model(draft: Draft, series: Series) -> tuple[DynamicModel, Array]:
    """The model with no limits and no gain yet, and its delayed signals over the series."""
    inputs, outputs, width = series.n_inputs, series.n_outputs, draft.network.n_outputs
    tape = np.hstack([series.u, draft.signals, np.zeros((len(series.values), outputs))])
    slots = slots_of(depths_of(draft.taps, tape.shape[1]))
    memory = int(draft.taps[:, 1].max())
    whole = runs(np.isfinite(tape).all(axis=1))
    # A signal that is not measured is known from one step before its piece, so its inputs there may not be.
    rows = np.concatenate([np.arange(first + memory, stop) for first, stop in whole])
    rows = rows[:: -(-len(rows) // _MOST_ROWS)]
    some = rows[np.linspace(0, len(rows) - 1, min(_VISITED, len(rows))).astype(np.int64)]
    visited = tape[some[:, None] - slots[:, 1], slots[:, 0]]
    variables = tuple(
        Variable(f"s{index}", np.nanmin(column), np.nanmax(column), np.nanmedian(column))
        for index, column in enumerate(series.values.T)
    )
    model = DynamicModel(
        draft.network,
        draft.taps,
        variables[:inputs],
        variables[inputs:],
        None,
        visited[0],
        visited,
        np.zeros((width, outputs)),
        fits_start=True,
        integrating=draft.integrating,
    )
    return model, tape[rows[:, None] - draft.taps[:, 1], draft.taps[:, 0]]


def in_user_units(model: DynamicModel, series: Series, variables: Sequence[Variable]) -> DynamicModel:
    inputs, outputs = series.n_inputs, series.n_outputs
    hidden = model.network.n_outputs - outputs
    offset = np.concatenate([series.offset, np.zeros(hidden + outputs)])
    scale = np.concatenate([series.scale, np.ones(hidden), series.scale[inputs:]])
    taps, slots, out = model.taps[:, 0], model.slots[:, 0], slice(inputs, inputs + outputs + hidden)

    def converted(member: Member) -> Member:
        old = member.input_map
        signal = taps[old.sources]
        input_map = replace(old, offset=offset[signal] + scale[signal] * old.offset, scale=old.scale / scale[signal])
        return replace(member, input_map=input_map)

    network = model.network
    return replace(
        model,
        network=Network(
            tuple(map(converted, network.members)),
            offset[out] + scale[out] * network.offset,
            scale[out] * network.scale,
        ),
        inputs=tuple(variables[:inputs]),
        outputs=tuple(variables[inputs:]),
        initial_state=offset[slots] + scale[slots] * model.initial_state,
        visited=offset[slots] + scale[slots] * model.visited,
        gain=model.gain * scale[out, None] / series.scale[inputs:],
        limits=None if model.limits is None else offset[taps] + scale[taps] * model.limits,
        outside=None if model.outside is None else model.outside * scale[out, None] / scale[taps],
    )
