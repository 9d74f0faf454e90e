"""The last steps of every fit: limits, the gain and the initial state."""

from dataclasses import replace

import numpy as np

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.stability import NARROW, WIDE, guarded
from lmnet.dynamics.starting import state_before
from lmnet.dynamics.training.assembly import Draft, standardised_model
from lmnet.dynamics.training.gain import with_gain
from lmnet.dynamics.training.series import Series

# A model that errs by less than this share of the outputs' spread has found the plant's form, and may extrapolate it.
_TRUSTED = 0.03


def secured(draft: Draft, series: Series, error: float, stable: bool) -> DynamicModel | None:
    """The standardised model, within limits that let it survive the probes. None if there are no such limits."""
    model, v = standardised_model(draft, series)
    return guarded(model, v, WIDE if error < _TRUSTED else NARROW, stable)


def finished(model: DynamicModel, draft: Draft, series: Series) -> DynamicModel:
    if model.fits_start:
        model = with_gain(model, series, draft.signals)
    first, stop = next((piece for piece in series.pieces if np.diff(piece) > model.memory), series.pieces[0])
    return replace(model, initial_state=state_before(model, series.u[first:stop], series.y[first:stop]))
