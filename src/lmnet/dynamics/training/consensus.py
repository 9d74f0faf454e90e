"""Models that all follow the records can part ways on other inputs. One that strays from the rest is likely wrong."""

from collections.abc import Sequence

import numpy as np

from lmnet.dynamics.equilibria import held
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.simulation import Runner
from lmnet.dynamics.training.series import Series
from lmnet.network.arrays import Array

_ROWS = 4000
_STRONGER = 1.3


def trial_outputs(model: DynamicModel, series: Series) -> Array:
    """Its run on the longest record's inputs played backwards, upside down, and stronger, all within their range.

    The first rows are left out, since each model starts from another state.
    """
    first, stop = series.pieces[np.diff(series.pieces).argmax()]
    u, runner = series.u[first:stop][:_ROWS], Runner(model)
    trial = np.vstack([u[::-1], -u, _STRONGER * u[::-1], _STRONGER * u]).clip(u.min(axis=0), u.max(axis=0))
    y = runner.outputs(runner.run(trial, held(model, trial[0], model.visited[0])))
    return np.nan_to_num(y[len(u) // 4 :], nan=1e6).clip(-1e6, 1e6)


def strays(runs: Sequence[Array], reference: Sequence[Array]) -> Array:
    """How far each run is from the median of the reference runs, as a root mean square."""
    return np.sqrt(np.mean((np.array(runs) - np.median(reference, axis=0)) ** 2, axis=(1, 2)))
