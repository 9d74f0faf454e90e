"""The covariance of the coefficients, as the few rows that a `Growth` keeps."""

import math
from dataclasses import replace

import numpy as np

from lmnet.estimation.local import chunks, design_of, joint_design
from lmnet.network import Growth
from lmnet.network.arrays import Array
from lmnet.structure.growth import on_features
from lmnet.structure.learning import Estimate
from lmnet.structure.task import Task

SPREAD_ROWS = 64
_SAMPLE_ROWS = 8192


def with_spread(growth: Growth, estimate: Estimate, task: Task) -> Growth:
    """Thesis eq. 3.38, with the covariances between local models, which share rows where they overlap."""
    stage, rows = growth.stage, task.rows.total_weight
    noise = stage.training_error * math.sqrt(rows / max(rows - stage.effective_parameters, min(rows, 1.0)))
    regimes, _, terms = stage.member.coefficients.shape
    pushes = _pushes(growth, task).reshape(regimes, terms, -1)
    spread = np.zeros((len(stage.member.parameters()), pushes.shape[2]))
    changes = spread[: regimes * terms].reshape(pushes.shape)
    for group, fit in zip(estimate.groups or np.arange(regimes)[:, None], estimate.fits, strict=True):
        push = pushes[group].reshape(len(fit.root), -1)
        change = fit.root @ (fit.root.T @ (push if fit.gains is None else fit.gains[:, None] * push))
        changes[group] = change.reshape(len(group), terms, -1)
    return replace(growth, spread=noise * spread.T)


def _pushes(growth: Growth, task: Task) -> Array:
    """Columns with the covariance of the normal equations' right-hand side, under noise of variance one."""
    member, random = growth.stage.member, np.random.default_rng(0)
    network, exact = on_features(member, task), member.coefficients.size <= SPREAD_ROWS
    total = np.zeros((member.coefficients.size, min(member.coefficients.size, SPREAD_ROWS)))
    for part in chunks(task.rows.sample(_SAMPLE_ROWS), 512):
        design = design_of(part.features, part.y, member.terms) * np.sqrt(part.weights)
        rows = joint_design(design, network.validity(part.features.T).T)[:-1]
        if exact:
            total += rows @ rows.T
        else:
            signs = random.integers(0, 2, (len(part.y), SPREAD_ROWS), dtype=np.int8) - 0.5
            total += rows @ signs * (2 / math.sqrt(SPREAD_ROWS))
    if not exact:
        return total
    values, vectors = np.linalg.eigh(total)
    # The inverse would blow up the rounding in directions that the rows do not span.
    return vectors * np.sqrt(np.where(values > 1e-14 * values[-1], values, 0.0))
