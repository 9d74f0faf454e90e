"""Coordinates in which parameters are well conditioned, and in which a prior for each axis makes sense."""

import numpy as np

from lmnet.network.arrays import Array


def whitening(v: Array, used: Array) -> Array:
    """The matrix from v = [1, taps], a column a step, to 1 and `used @ taps` made white one after the other."""
    mixed = used @ v[1:]
    mean = mixed.mean(axis=1)
    centred = np.vstack([(mixed.T - mean) / np.sqrt(v.shape[1]), 1e-5 * np.eye(len(used))])
    R = np.asarray(np.linalg.qr(centred, mode="r"))
    white = np.linalg.inv(R.T * np.sign(R.diagonal()))
    matrix = np.zeros((1 + len(used), len(v)))
    matrix[0, 0], matrix[1:, 0], matrix[1:, 1:] = 1, -white @ mean, white @ used
    return matrix


def observed_basis(linear: Array, states: Array, n_outputs: int) -> Array:
    """The matrix to white states along the outputs, then their rates, and so on. `states` has a column a step."""
    order = len(states)
    colour = square_root(np.cov(states))
    white = np.linalg.inv(colour)
    rate = white @ linear[n_outputs:, 1 : 1 + order] @ colour - np.eye(order)
    seen = [linear[:n_outputs, 1 : 1 + order] @ colour]
    while len(seen) * n_outputs < order:
        seen.append(seen[-1] @ rate)
    Q, R = np.linalg.qr(np.vstack(seen)[:order].T)
    return (Q * np.where(R.diagonal() < 0, -1, 1)).T @ white


def square_root(matrix: Array) -> Array:
    """R with R Rᵀ = matrix, kept invertible."""
    values, vectors = np.linalg.eigh(np.atleast_2d(matrix))
    return vectors * np.sqrt(np.maximum(values, 1e-14 * values.max() + 1e-30))


def in_basis(linear: Array, forth: Array, back: Array) -> Array:
    """A linear state-space model for the states `forth @ x`, from which `back` leads to x."""
    order = len(back)
    linear = np.vstack([linear[:-order], forth @ linear[-order:]])
    return np.hstack([linear[:, :1], linear[:, 1 : 1 + order] @ back, linear[:, 1 + order :]])
