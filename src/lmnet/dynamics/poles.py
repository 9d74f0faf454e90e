"""The poles of a linear model of delayed signals."""

import numpy as np
from scipy.linalg import eig

from lmnet.dynamics.model import depths_of, slots_of
from lmnet.network.arrays import Array, Indices

# A mode shows if it carries this share of some output's largest step response.
_SHOWS = 0.05
_EARLY_STEPS = 100


def feedback_matrix(taps: Indices, slopes: Array, n_inputs: int) -> Array:
    """The matrix that advances the fed-back values, for slopes of shape (network outputs, taps)."""
    fed = (taps[:, 0] >= n_inputs) & (taps[:, 0] < n_inputs + len(slopes))
    depths = depths_of(taps[fed] - np.array([n_inputs, 0]), len(slopes))
    slots, firsts = slots_of(depths), np.cumsum(depths) - depths
    matrix = np.eye(len(slots), k=-1) * (slots[:, 1:] > 1)
    matrix[np.ix_(firsts[depths > 0], firsts[taps[fed, 0] - n_inputs] + taps[fed, 1] - 1)] = slopes[depths > 0][:, fed]
    return matrix


def pole_radius(taps: Indices, slopes: Array, n_inputs: int) -> float:
    return float(np.abs(np.linalg.eigvals(feedback_matrix(taps, slopes, n_inputs))).max(initial=0))


def slowest_that_shows(A: Array, B: Array, C: Array, D: Array) -> complex:
    """The largest pole that is unstable or shows in a step response, or zero. B and D are for comparable steps.

    A fitted model, and a committee above all, can have slow modes that hardly reach its outputs.
    """
    if not len(A):
        return 0j
    state, peak = B, np.abs(C @ np.linalg.solve(np.eye(len(A)) - A, B) + D)
    poles, left, right = eig(A, left=True)
    if not B.size or np.abs(poles).max() >= 1:
        return complex(max(poles, key=abs))
    for _ in range(_EARLY_STEPS):
        state, peak = A @ state + B, np.maximum(peak, np.abs(C @ state + D))
    overlaps = (1 - poles) * (left.conj() * right).sum(axis=0)
    parts = np.einsum("ik,kj->kij", C @ right / np.where(np.abs(overlaps) > 1e-12, overlaps, np.inf), left.conj().T @ B)
    # A committee's members share one mode among them, so poles that lie close together count as one.
    close = np.abs(poles - poles[:, None]) < (1 - np.abs(poles[:, None])) / 2
    shows = np.abs(np.tensordot(close, parts, 1)).max(axis=2) > _SHOWS * peak.max(axis=1)
    return complex(max(poles[shows.any(axis=1)] if shows.any() else poles, key=abs))


def damped(taps: Indices, linear: Array, n_inputs: int, limit: float = 1.0) -> Array:
    """The linear model, with all poles drawn in until none lies beyond the limit."""
    shrink = limit / max(pole_radius(taps, linear[:, 1:], n_inputs), limit)
    return linear * np.concatenate([[1.0], np.where(taps[:, 0] >= n_inputs, shrink ** taps[:, 1], 1.0)])
