"""Bands about a simulation, from the errors of free runs that training did not see."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy import stats
from scipy.signal import correlate, lfilter

from lmnet.analysis.domain import extrapolation
from lmnet.analysis.intervals import QUANTILE_STEP, check_coverage, quantile
from lmnet.analysis.noise import fit_noise, noise_at
from lmnet.analysis.situations import domain_over, situations
from lmnet.dynamics import DynamicModel, Record, forecasts
from lmnet.dynamics.record import runs
from lmnet.dynamics.simulation import Runner, ranges
from lmnet.dynamics.starting import WINDOW, lead_in, state_after
from lmnet.dynamics.statistics import Band, Trust
from lmnet.errors import DataError, DivergenceError
from lmnet.network.arrays import Array
from lmnet.network.statistics import Noise

_PROBABILITIES = -np.expm1(-QUANTILE_STEP * np.arange(57))
_MOST_ERRORS = 2000
_RESTARTS = 24
_SAMPLES = 100
_LONGEST_RUN = 20_000
_TINY = 1e-12


def trust_of(model: DynamicModel, records: Sequence[Record], held_out: Array) -> Trust:
    """`held_out` has the free runs over unseen samples, for the records end to end with an empty row after each."""
    u, y = (
        np.vstack([np.pad(getattr(one, part), [(0, 1), (0, 0)], constant_values=np.nan) for one in records])
        for part in "uy"
    )
    half = ranges(model.outputs)[1]
    followed = free = y
    with suppress(DivergenceError):
        followed = free = forecasts.predictions(model, u, y, [1])[0]
        free = followed if drifts(model) else forecasts.free_run(model, u, y)
    X = situations(model, u, free)
    domain = domain_over([situations(model, u, followed), X])
    if drifts(model):
        bands = [_growing(errors.T, model.integrating) for errors in (_restarted(model, u, y) / half).T]
    else:
        pairs = zip(((held_out - y) / half).T, ((free - y) / half).T, strict=True)
        bands = [_steady(_described(model, X), unseen, seen) for unseen, seen in pairs]
    known = X[np.isfinite(X).all(axis=1), : -len(half)]
    return Trust(domain, tuple(bands), known[:: -(-len(known) // _SAMPLES)])


def drifts(model: DynamicModel) -> bool:
    """Whether a free run's error grows, because nothing pulls it back to the plant's course."""
    return model.integrating or not model.inputs


def scores(model: DynamicModel, u: Array, y: Array) -> Array:
    """(steps,): above 1 where the run with these inputs and outputs is outside the training data."""
    return extrapolation(trust_in(model).domain, situations(model, u, y))


def interval(model: DynamicModel, u: Array, y: Array, coverage: float) -> tuple[Array, Array]:
    """The ends of the band about the free run y."""
    check_coverage(coverage)
    X, beyond = _described(model, situations(model, u, y)), np.maximum(scores(model, u, y) - 1, 0)
    steps, reach = np.arange(1, len(y) + 1), np.empty(y.shape)
    for k, (band, half) in enumerate(zip(trust_in(model).bands, ranges(model.outputs)[1], strict=True)):
        growth = np.exp(np.interp(np.log(steps), np.log(band.steps), np.log(band.growth)))
        growth *= np.maximum(steps / band.steps[-1], 1) ** band.last_power
        size = noise_at(band.noise, X, np.zeros(len(X)), X[:, :0]) * growth
        # An error that is made outside the data stays in the state for a while.
        far = np.maximum(beyond, lfilter([1 / band.alike], [1, 1 / band.alike - 1], beyond))
        size = np.hypot(size * (1 + far), np.sqrt(size) * far)
        reach[:, k] = quantile(band.quantiles, coverage) * half * size
    return y - reach, y + reach


def trust_in(model: DynamicModel) -> Trust:
    if model.trust is None:
        raise DataError("This model keeps no statistics of its training data. Fit it with one of lmnet's estimators.")
    return model.trust


def _described(model: DynamicModel, X: Array) -> Array:
    """An error's size depends on how fast an output moves, more than on its direction."""
    return np.hstack([X[:, : -len(model.outputs)], np.abs(X[:, -len(model.outputs) :])])


def _steady(X: Array, unseen: Array, seen: Array) -> Band:
    known = np.isfinite(X).all(axis=1)
    errors = unseen if (known & np.isfinite(unseen)).sum() >= 10 else seen
    rows = np.flatnonzero(known & np.isfinite(errors))
    if not len(rows):
        return _growing(np.ones((1, 1)), False)
    alike = _alike(np.nan_to_num(errors))
    some = rows[:: max(min(alike, len(rows) // 100), -(-len(rows) // _MOST_ERRORS))]
    noise, _ = fit_noise(
        X[some], np.zeros(len(some)), X[some, :0], errors[some], np.ones(len(some)), [*range(len(X.T))]
    )
    sizes = np.ones(len(X))
    sizes[known] = noise_at(noise, X[known], np.zeros(known.sum()), X[known, :0])
    # Held-out stretches may happen to be easy ones, but unseen data is never easier than what training saw.
    candidates = [(one / sizes)[known & np.isfinite(one)] for one in (errors, seen)]
    quantiles = np.array([_quantiles(one, len(rows) / alike) for one in candidates if len(one)], float).max(axis=0)
    return Band(noise, np.ones(1), np.ones(1), 0.0, quantiles, float(np.sqrt(np.mean(errors[rows] ** 2))), alike)


def _restarted(model: DynamicModel, u: Array, y: Array) -> Array:
    """(runs, steps, outputs): the errors of free runs that start from the measured past all over the records."""
    pieces = runs(np.isfinite(u if u.shape[1] else y).all(axis=1))
    longest = max(stop - first for first, stop in pieces)
    length = min(longest // 2, _LONGEST_RUN)
    starts = [(first, at) for first, stop in pieces for at in _starts(model, first, stop, length)]
    starts = starts[:: -(-len(starts) // _RESTARTS)]
    runner, errors = Runner(model), []
    for first, at in starts:
        past, ahead = slice(max(first, at - WINDOW), at), slice(at, at + length)
        errors.append(runner.outputs(runner.run(u[ahead], state_after(model, u[past], y[past]))) - y[ahead])
    return np.clip(errors, -1e100, 1e100)


def _starts(model: DynamicModel, first: int, stop: int, length: int) -> list[int]:
    earliest = first + max(lead_in(model, stop - first), 1)
    return list(range(earliest, stop - length + 1, max(1, length // _RESTARTS)))


def _growing(errors: Array, endless: bool) -> Band:
    """From the errors of several runs, (runs, steps). Sizes are pooled over stretches that double in length."""
    errors = errors if np.isfinite(errors).any() else np.ones((1, 1))
    steps = np.arange(1, errors.shape[1] + 1)
    stretch = np.log2(steps).astype(int)
    parts = [(steps[stretch == k], errors[:, stretch == k]) for k in np.unique(stretch)]
    known = [(at.mean(), np.sqrt(np.nanmean(part**2)) + _TINY) for at, part in parts if np.isfinite(part).any()]
    middles, sizes = np.array(known).T
    sizes = np.maximum.accumulate(sizes)
    relative = errors / np.exp(np.interp(np.log(steps), np.log(middles), np.log(sizes)))
    # The runs overlap, and an integrator's drift is one slow error, so there are few independent ones.
    quantiles = _quantiles(relative[np.isfinite(relative)], 4 if endless else 30)
    even = Noise((), np.zeros((0, 1)), np.zeros((0, 1)), np.zeros(1))
    return Band(even, middles, sizes, float(endless), quantiles, float(sizes[-1]), 1)


def _alike(errors: Array) -> int:
    """The integrated autocorrelation time, summed until the correlation has faded."""
    correlations = correlate(errors, errors)[len(errors) :] / max(errors @ errors, _TINY**2)
    faded = np.argmax(np.append(correlations, 0) < 0.05)
    return round(1 + 2 * correlations[:faded].sum())


def _quantiles(errors: Array, independent: float) -> Array:
    """Widened as Student's distribution is, for a size that is known from only so many independent errors."""
    ends = (1 + _PROBABILITIES[1:]) / 2
    widening = stats.t.ppf(ends, max(independent, 3)) / stats.norm.ppf(ends)
    return np.append(0, widening * np.quantile(np.abs(errors), _PROBABILITIES[1:]))
