"""What normalising does to each Gaussian (thesis §3.3.1)."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtri

from lmnet.network import GaussianPartition, InputMap, Member, Network
from lmnet.network.arrays import Array

_RAYS, _STEPS, _ROWS = 128, 48, 4096
# A Gaussian's own ground is the ellipsoid that holds this much of it.
_OWN_GROUND = 0.99


def normalisation_effects(network: Network, X: Array) -> pd.DataFrame:
    """A row for each regime, found on the rows of X and along straight lines from its centre to them."""
    (member,) = network.members
    partition = member.partition
    assert isinstance(partition, GaussianPartition)
    if len(X) > _ROWS:
        X = X[np.random.default_rng(0).choice(len(X), _ROWS, replace=False)]
    # One spare column lets a network without scheduling variables through.
    z = np.column_stack([network.features(X)[:, partition.schedule], np.zeros(len(X))])
    size = len(partition.schedule)
    if partition.bounds is not None:
        z[:, :size] = np.clip(z[:, :size], *partition.bounds)
    direct = replace(partition, schedule=np.arange(size))
    validity_at = Network.of(
        Member(InputMap.identity(size + 1), direct, (), np.zeros((direct.n_regimes, 1, 0)))
    ).validity
    steps, reach = np.linspace(0, 1, _STEPS)[:, None, None], chdtri(max(size, 1), 1 - _OWN_GROUND)
    rows = []
    for regime, validity in enumerate(validity_at(z).T):
        centre, metric = np.append(partition.centres[regime], 0.0), partition.metrics[regime]
        offsets = (z - centre)[:, :size]
        squares = ((offsets @ metric.T if metric.ndim == 2 else offsets * metric) ** 2).sum(axis=1)
        # Lines to the rows where the regime counts most, of all and of those far away.
        far = np.argsort(-validity * (squares > reach), kind="stable")[: _RAYS // 2]
        ends = np.union1d(far, np.argsort(-validity, kind="stable")[: _RAYS // 2])
        ends = np.union1d(ends, np.argsort(-validity * squares, kind="stable")[: _RAYS // 2])
        lines = validity_at((centre + steps * (z[ends] - centre)).reshape(-1, size + 1))[:, regime].reshape(_STEPS, -1)
        before, after = np.maximum.accumulate(lines), np.maximum.accumulate(lines[::-1])[::-1]
        step, line = np.unravel_index(np.argmax(lines.round(12)), lines.shape)
        rows.append(
            {
                "at_centre": lines[0, 0],
                "peak": lines[step, line],
                "shift": steps[step, 0, 0] * np.sqrt(squares[ends[line]]),
                "reactivation": (np.minimum(before, after) - lines).max(),
                "lost_locality": validity @ (squares > reach) / (validity.sum() + 1e-300),
            }
        )
    return pd.DataFrame(rows).rename_axis("regime")
