"""The poles of a linear model of delayed signals."""

import numpy as np

from lmnet.dynamics.model import depths_of, slots_of
from lmnet.network.arrays import Array, Indices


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


def damped(taps: Indices, linear: Array, n_inputs: int, limit: float = 1.0) -> Array:
    """The linear model, with all poles drawn in until none lies beyond the limit."""
    shrink = limit / max(pole_radius(taps, linear[:, 1:], n_inputs), limit)
    return linear * np.concatenate([[1.0], np.where(taps[:, 0] >= n_inputs, shrink ** taps[:, 1], 1.0)])
