"""Networks evaluated as their formulas read, and random networks of every kind to try kernels on."""

import numpy as np
from scipy.special import expit, softmax

from lmnet.network import GaussianPartition, InputMap, Member, Network, TreePartition, Warp
from lmnet.network.terms import local_terms

KINDS = ("tree", "axis", "full", "unnormalised")


def features(input_map, X):
    scaled = (X[:, input_map.sources] - input_map.offset) * input_map.scale
    for warp in input_map.warps:
        piece = np.searchsorted(warp.knots, scaled[:, warp.feature], side="right")
        t = scaled[:, warp.feature] - warp.origins[piece]
        scaled[:, warp.feature] = sum(warp.pieces[piece, power] * t**power for power in range(4))
    return scaled if input_map.mixing is None else scaled @ input_map.mixing.T


def validity(partition, features):
    z = features[:, partition.schedule]
    if partition.bounds is not None:
        z = np.clip(z, *partition.bounds)
    if isinstance(partition, TreePartition):
        regimes = [np.ones(len(z))]
        for split, gate in zip(partition.splits, partition.gates, strict=True):
            share = expit(gate[0] + z @ gate[1:])
            regimes.append(regimes[split] * share)
            regimes[split] = regimes[split] * (1 - share)
        return np.column_stack(regimes)
    metrics = [metric if metric.ndim == 2 else np.diag(metric) for metric in partition.metrics]
    distances = [(((z - c) @ A.T) ** 2).sum(axis=1) for c, A in zip(partition.centres, metrics, strict=True)]
    exponents = -0.5 * np.column_stack(distances)
    return softmax(exponents, axis=1) if partition.normalised else np.exp(exponents)


def predict(network, X):
    total = 0
    for member in network.members:
        x = features(member.input_map, X)
        terms = np.column_stack([x[:, list(term)].prod(axis=1) for term in member.terms])
        total += np.einsum("rm,mot,rt->ro", validity(member.partition, x), member.coefficients, terms)
    return network.offset + network.scale * total / len(network.members)


def finite_differences(function, x, step=1e-6):
    """The derivatives by the last axis of x, on a new last axis."""
    return np.stack([(function(x + h) - function(x - h)) / (2 * step) for h in step * np.eye(x.shape[-1])], axis=-1)


def random_member(rng, kind="tree", local="linear", inputs=3, regimes=5, outputs=1, plain=False):
    """Unless plain, it has a warp, mixing, clipping and a schedule that differs from its regressors."""
    pieces = rng.normal(size=(4, 4)) * [[1, 1, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 0, 0]]
    warps = () if plain else (Warp(inputs - 1, np.array([-0.5, 0.1, 0.6]), pieces),)
    mixing = None if plain else rng.normal(size=(inputs, inputs)) / 2
    input_map = InputMap(inputs, rng.permutation(inputs), rng.random(inputs), 1 + rng.random(inputs), warps, mixing)
    schedule = np.arange(inputs) if plain or inputs == 1 else np.arange(1, inputs)
    size = len(schedule)
    bounds = None if plain else np.outer([-0.7, 0.9], np.ones(size))
    if kind == "tree":
        splits = rng.integers(np.arange(1, regimes))
        partition = TreePartition(schedule, splits, 2 * rng.normal(size=(regimes - 1, size + 1)), bounds)
    else:
        metrics = rng.normal(size=(regimes, size, size)) if kind == "full" else 1 + 2 * rng.random((regimes, size))
        partition = GaussianPartition(
            schedule, rng.normal(size=(regimes, size)) / 2, metrics, kind != "unnormalised", bounds
        )
    terms = local_terms(local, range(inputs))
    return Member(input_map, partition, terms, rng.normal(size=(regimes, outputs, len(terms))))


def random_network(rng, members=1, outputs=1, **options):
    parts = tuple(random_member(rng, outputs=outputs, **options) for _ in range(members))
    return Network(parts, rng.normal(size=outputs), 1 + rng.random(outputs))
