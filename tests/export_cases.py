"""Models of every kind and shape to export, with awkward names, and what they should give."""

from dataclasses import replace

import naive
import naive_dynamics
import numpy as np

from lmnet.analysis.domain import extrapolation
from lmnet.dynamics.model import DynamicModel
from lmnet.network import Growth, InputMap, Member, Model, Network, Output, Stage, TreePartition, Variable, Warp
from lmnet.network.statistics import Domain, View

NAMES = ["*/ int x; /* ??/", "Drehzahl ü\n#error\n%}", "time", 'a"b<&>\\', "1.st 温度", "A_B", "a b", "=1+1", "%s %n"]


def model_of(*networks, levels=(), domain=True):
    size = networks[0].n_inputs
    inputs = [Variable(NAMES[k] if k < len(NAMES) else f"x{k}", 0.0, 1.0, 0.5, "°C" * (k % 2)) for k in range(size)]
    if levels:
        inputs[-1] = Variable("fuel", 0, len(levels) - 1, 1, levels=levels)
    outputs = []
    for name, network in zip(["y */ \\", "extrapolation"], networks, strict=False):
        growths = tuple(Growth((Stage(member, 1, 1, 1),), 0, "AICc") for member in network.members)
        outputs.append(Output(Variable(name, -3.0, 3.0, 0.0, "N m"), network, growths, np.ones(size)))
    return Model(tuple(inputs), tuple(outputs), "HilomotRegressor", domain=random_domain(size) if domain else None)


def random_domain(size):
    rng = np.random.default_rng(size)
    views = tuple(
        View(rng.normal(size=(axes, size)), rng.normal(size=(balls, axes)), 0.3 + rng.random(balls))
        for axes, balls in ((size, 41), (1, 3), (2, 1))
    )
    return Domain(np.full(size, 0.5), np.full(size, 0.6), rng.normal(size=(size - 1, size + 1)) / 2, views)


def static_cases():
    rng = np.random.default_rng(0)

    def network(**options):
        return naive.random_network(rng, **options)

    nothing = InputMap(2, np.zeros(0, int), np.zeros(0), np.zeros(0))
    constant = Member(nothing, TreePartition.whole(np.zeros(0, int)), ((),), np.full((1, 1, 1), 2.5))
    bent = Warp(0, np.array([0.2, 0.7]), np.outer([1, 2, 3], [0.1, 1, 0, 0]))
    warps = (
        Warp.indicator(1, 1),
        bent,
        Warp.indicator(4, 2),
        replace(bent, feature=3, knots=[0.1], pieces=bent.pieces[:2]),
    )
    coding = InputMap(3, np.array([0, 2, 0, 1, 2]), np.zeros(5), np.ones(5), warps)
    categorical = replace(naive.random_member(rng, inputs=5, plain=True), input_map=coding)
    return {
        "committee": model_of(network(members=2, regimes=8, local="quadratic"), network(kind="axis", regimes=7)),
        "ellipsoids": model_of(network(kind="full", local="sparse_quadratic"), network(kind="unnormalised")),
        "wide": model_of(network(inputs=35, regimes=27, kind="axis", plain=True), network(inputs=35, regimes=2)),
        "narrow": model_of(network(inputs=1, regimes=2), network(inputs=1, regimes=1, kind="full", local="constant")),
        "polynomial": model_of(network(regimes=1, local="quadratic", plain=True), domain=False),
        "constant": model_of(Network.of(constant)),
        "category": model_of(Network.of(categorical), levels=("diesel", "*/ E10", 'it\'s "gas"')),
    }


def dynamic_cases():
    rng = np.random.default_rng(1)
    cases = {
        wiring: naive_dynamics.random_dynamic_model(rng, wiring, limited=k % 2 == 0, kind=naive.KINDS[k % 3])
        for k, wiring in enumerate(naive_dynamics.WIRINGS)
    }
    narx = cases["narx"]
    cases["narx"] = replace(narx, inputs=tuple(replace(one, name=NAMES[k]) for k, one in enumerate(narx.inputs)))
    one = replace(naive.random_network(rng, inputs=1, plain=True), scale=[0.2])
    cases["no_inputs"] = DynamicModel(one, [(0, 1)], (), narx.outputs[:1], None, [0.3], [[0.1]], [[1.0]])
    two = replace(naive.random_network(rng, inputs=2, members=2), scale=[0.05])
    start = rng.normal(size=41)
    cases["dead_time"] = DynamicModel(
        two, [(0, 40), (1, 1)], narx.inputs[:1], narx.outputs[:1], 2.5, start, [start], [[1.0]]
    )
    return cases


def points(model, rows=60, far=True):
    """Inside the data and, unless `far` is false, up to a million ranges outside it."""
    rng = np.random.default_rng(2)
    low, high = np.array([(one.low, one.high) for one in model.inputs]).reshape(-1, 2).T
    X = rng.uniform(low, high, (rows, len(low)))
    if far:
        X[rows // 2 :] += (high - low) * rng.normal(size=X[rows // 2 :].shape) * np.logspace(0, 6, rows // 2)[:, None]
    for j, one in enumerate(model.inputs):
        if one.levels:
            X[:, j] = rng.integers(len(one.levels), size=rows)
    return X


def scores(model, X):
    return None if model.domain is None else extrapolation(model.domain, X)


def inputs_and_run(model, steps=60):
    """Inputs that leave the training range for a while, and the free run on them."""
    u = points(model, steps, far=False)
    u[steps // 2 : -10] *= 30
    return u, naive_dynamics.simulate(model, u, model.initial_state)


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)
