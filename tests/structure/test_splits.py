"""The kernels that try splits, against the formulas, and the gate's derivatives against finite differences."""

import naive
import numpy as np
import pytest
from scipy.special import expit

from lmnet.structure import split_kernels as at
from lmnet.structure.centre_kernels import Rule
from lmnet.structure.gates import GateSearch
from lmnet.structure.leaves import Region

ROWS = 150


def random_region(seed, inputs=3, sums_to_one=True):
    rng = np.random.default_rng(seed)
    z = np.vstack([np.ones(ROWS), rng.uniform(-1, 1, (inputs, ROWS))])
    design = np.vstack([z, np.tanh(3 * z[1] + 2 * z[-1]) + 0.05 * rng.normal(size=ROWS)])
    rows = np.zeros((at.REGION_ROWS, ROWS))
    rows[at.WEIGHT], rows[at.BASIS] = rng.uniform(0.5, 2, ROWS), rng.uniform(0.2, 1, ROWS)
    rows[at.OTHERS] = 1 - rows[at.BASIS] if sums_to_one else rng.random(ROWS)
    rows[at.OTHERS_OUTPUT] = rows[at.OTHERS] * rng.normal(size=ROWS)
    return Region(design, z, rows, 0.01, np.empty((2, len(design), len(design))))


def output_after(region, children):
    """The network's output with each child fitted by its own weighted least squares."""
    A, y, rows = region.design[:-1].T, region.design[-1], region.rows
    total = rows[at.OTHERS] + sum(children)
    output = rows[at.OTHERS_OUTPUT] / total
    for child in children:
        weighted = A.T * rows[at.WEIGHT] * child / total
        ridge = region.ridge * np.diag(np.arange(A.shape[1]) > 0)
        output = output + child / total * (A @ np.linalg.solve(weighted @ A + ridge, weighted @ y))
    return output


def gated_output(region, gate):
    share, basis = expit(gate @ region.z), region.rows[at.BASIS]
    return output_after(region, [basis * (1 - share), basis * share])


def loss_of(region, output):
    return region.rows[at.WEIGHT] @ (region.design[-1] - output) ** 2


@pytest.mark.parametrize("seed", range(3))
def test_halving_a_box(seed):
    region, spread = random_region(seed, sums_to_one=False), 0.8
    boxes, losses = np.array([[0.0, 0.1, -0.2], [1.0, 0.9, 1.2]]), np.empty(3)
    at.try_halves(region.design, region.z[1:].copy(), *region[2:], boxes, 0.5 / spread**2, losses)

    def gaussian(z, centre, half):
        return np.exp(-0.5 * ((z - centre) / (spread * half)) ** 2)

    for z, (centre, half), loss in zip(region.z[1:], boxes.T, losses, strict=True):
        other_axes = region.rows[at.BASIS] / gaussian(z, centre, half)
        children = [other_axes * gaussian(z, centre + side * half / 2, half / 2) for side in (-1, 1)]
        assert loss == pytest.approx(loss_of(region, output_after(region, children)), rel=1e-10)


@pytest.mark.parametrize("inputs", [1, 2, 5])
def test_trying_gates(inputs):
    search = GateSearch(random_region(inputs, inputs))
    gates = np.random.default_rng(0).normal(size=(4, inputs + 1))
    expected = [loss_of(search.region, gated_output(search.region, gate)) for gate in gates]
    np.testing.assert_allclose(search.losses(gates), expected, rtol=1e-10)


def naive_through_centre(region, direction, rule):
    masses, distances = region.masses() / region.masses().sum(), direction @ region.z[1:]
    ahead, behind = (np.average(distances[side], weights=masses[side]) for side in (distances > 0, distances < 0))
    gate = np.append(0, direction * rule.steepness / (ahead - behind))
    share = expit(gate @ region.z) @ masses
    return gate if ahead - behind > rule.least_gap and min(share, 1 - share) >= rule.least_share else None


@pytest.mark.parametrize(("rule", "count"), [(Rule(6.0), 3), (Rule(5.0, 0.1), 2), (Rule(5.0, 1e-5, 0.4), 2)])
def test_gates_through_the_centre_keep_to_the_rule(rule, count):
    region = random_region(0)
    region.z[1] *= 0.01
    region.z[2] = 4 * region.z[2] ** 10
    search = GateSearch(region)
    expected = [gate for axis in np.eye(3) if (gate := naive_through_centre(search.region, axis, rule)) is not None]
    assert len(expected) == count
    np.testing.assert_allclose(search.through_centre(np.eye(3), rule), expected, rtol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_annealing_keeps_the_best_turn_of_each_step(seed):
    search, rule = GateSearch(random_region(seed)), Rule(5.0)
    turns = np.random.default_rng(seed).normal(0, 0.4, (6, 4, 3))
    gate = start = np.array([0.0, 0.0, 2.0, 0.0])
    for step in turns:
        directions = gate[1:] / np.linalg.norm(gate[1:]) + np.vstack([np.zeros(3), step])
        gates = [naive_through_centre(search.region, one / np.linalg.norm(one), rule) for one in directions]
        gate = min(gates, key=lambda one: loss_of(search.region, gated_output(search.region, one)))
    np.testing.assert_allclose(search.annealed(start, turns, rule), gate, rtol=1e-9)


def test_a_child_with_too_few_rows_is_refused():
    assert GateSearch(random_region(0)).losses(np.array([[30.0, 1.0, 0.0, 0.0]]))[0] == np.inf


@pytest.mark.parametrize("inputs", [1, 2, 5])
def test_a_gates_derivatives_include_how_the_children_move(inputs):
    search = GateSearch(random_region(inputs, inputs))
    region, gate = search.region, np.random.default_rng(1).normal(size=inputs + 1)
    slopes = naive.finite_differences(lambda trial: gated_output(region, trial), gate)
    weighted = slopes.T * region.rows[at.WEIGHT]
    curvature, gradient, _ = search.linearise(gate)
    np.testing.assert_allclose(curvature, weighted @ slopes, rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(-2 * gradient, naive.finite_differences(search.loss, gate), rtol=1e-6, atol=1e-7)


def test_optimising_turns_a_gate_toward_the_bend():
    region = random_region(0)
    region.design[-1] = np.abs(region.z[1] + region.z[2])
    region.rows[at.BASIS], region.rows[at.OTHERS], region.rows[at.OTHERS_OUTPUT] = 1.0, 0.0, 0.0
    search = GateSearch(region)
    direction = search.optimised(search.through_centre(np.eye(3), Rule(6.0))[0])[1:]
    assert direction @ [1, 1, 0] / np.sqrt(2) / np.linalg.norm(direction) > 0.995
