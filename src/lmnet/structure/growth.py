"""The one growth loop. A method supplies the stages; the loop keeps them, picks one and decides when to stop."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lmnet.estimation.rows import Block, Rows
from lmnet.network import Growth, InputMap, Member, Network, Stage
from lmnet.network.arrays import Array
from lmnet.structure.task import Task

# Errors below this share of the target's spread are rounding, and growth has nothing left to explain.
EXACT = 1e-10


def grow(stages: Iterable[Stage], task: Task, *, patience: int, criterion_name: str) -> Growth:
    """Takes stages until `patience` in a row have not beaten the best, by validation error if there is validation data.

    The stages come lazily, so none is computed in vain. Each must respect `task.max_models`.
    """
    kept: list[Stage] = []
    chosen, best = 0, math.inf
    for stage in stages:
        if task.validation is not None:
            stage = replace(stage, validation_error=error_on(task.validation, stage.member, task))
        if score_of(stage) < best:
            chosen, best = len(kept), score_of(stage)
        kept.append(stage)
        size = stage.member.n_local_models
        if task.progress is not None:
            task.progress(size)
        full = task.max_models is not None and size >= task.max_models
        if full or len(kept) - chosen > patience or stage.training_error < EXACT or time.monotonic() > task.deadline:
            break
    return Growth(tuple(kept), chosen, criterion_name)


def score_of(stage: Stage) -> float:
    return stage.criterion if stage.validation_error is None else stage.validation_error


def on_features(member: Member, task: Task) -> Network:
    """The member as a network that takes the task's features, not the user's columns. User code is left out."""
    given = {warp.feature for warp in task.input_map.warps}
    learned = tuple(warp for warp in member.input_map.warps if warp.feature not in given)
    count, sources = len(task.input_map.sources), member.input_map.sources
    # A member's further features are other warps of the task's.
    origins = np.append(np.arange(count), np.searchsorted(task.input_map.sources, sources[count:]))
    features = InputMap(count, origins, np.zeros(len(origins)), np.ones(len(origins)), learned, member.input_map.mixing)
    return Network.of(replace(member, input_map=features, user_models=()))


def residuals(block: Block, network: Network) -> Array:
    """`network` comes from `on_features`."""
    return block.y - network.predict(block.features.T)[:, 0]


def error_on(rows: Rows, member: Member, task: Task) -> float:
    (squares,) = rows.sum(_squared_error, on_features(member, task))
    return float(np.sqrt(squares / rows.total_weight))


def _squared_error(block: Block, network: Network) -> tuple[float]:
    return (float(block.weights @ residuals(block, network) ** 2),)
