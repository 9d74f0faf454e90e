"""The refined tree's kernels against the formula, finite differences and the network that a tree becomes."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit

from lmnet.estimation.evidence import Posterior, gain_of_group
from lmnet.estimation.levenberg import minimise
from lmnet.estimation.quasi_newton import follow
from lmnet.structure.growth import on_features
from lmnet.structure.refined.objective import Objective
from lmnet.structure.refined.offers import offered
from lmnet.structure.refined.prior import Prior
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.splits import Misfit
from lmnet.structure.refined.table import Sheet
from lmnet.structure.refined.tree import parameters
from lmnet.structure.task import make_task


def random_tree(seed, rows=301):
    """With a warp, an additive curve, products and four splits."""
    random = np.random.default_rng(seed)
    X = random.lognormal(sigma=0.5, size=(rows, 3))
    task = make_task(X, random.standard_normal(rows), random.uniform(0.5, 2, rows))
    space = Space.of(task, "sparse_quadratic", task.rows.sample(rows))
    tree = space.seedling().adding(parameters(0, 1, 0, [0, 2]), parameters(3, 2, 0, [0, 1, 9]), parameters(3, 1, 3))
    for leaf in (0, 1, 0, 2):
        step = parameters(0, *space.term_lines, centre=random.standard_normal(7) * (np.arange(7) > 0))
        tree = tree.split(leaf, random.random(), step, parameters(0, [0, 1, 3], centre=[0, *random.standard_normal(2)]))
    return task, space, tree.with_values(0.4 * random.standard_normal(len(tree.parameters)))


def naive_output(tree, space):
    raw = space.standardised(space.sample.features)
    lines = np.vstack([np.ones(raw.shape[1]), raw])

    def form(number):
        total = 0.0
        for _, first, second, curve, centre, value, _ in tree.parameters[tree.parameters["form"] == number].tolist():
            if curve >= 0:
                total += value * space.curves(first - 1).at(raw[first - 1], np.array([curve]))[0]
            else:
                total += value * (lines[first] * lines[second] - centre)
        return total

    for j in range(tree.n_features):
        lines[1 + j] += form(j)
    output, validity = form(tree.root), [1.0]
    for k, leaf in enumerate(tree.splits):
        gate = expit(form(tree.root + 2 + 2 * k))
        output = output + validity[leaf] * (gate - tree.shares[k]) * form(tree.root + 1 + 2 * k)
        validity.append(validity[leaf] * gate)
        validity[leaf] = validity[leaf] * (1 - gate)
    return output


def test_the_compiled_descent_takes_the_steps_of_the_python_loop():
    _, space, tree = random_tree(0)
    objective = Objective(tree, Sheet(space.sample, space), space.sample.weights)
    plain, python, compiled = (
        minimise(objective, tree.values, steps=3, prior=np.ones(len(tree.values)), follow=one, reuse=6)
        for one in (None, partial(follow, objective.slope), objective.follow)
    )
    np.testing.assert_allclose(compiled.parameters, python.parameters, atol=1e-10)
    assert compiled.loss == objective.loss(compiled.parameters) < plain.loss


@pytest.mark.parametrize("seed", range(3))
def test_sums_match_the_formula_and_its_finite_differences(seed):
    _, space, tree = random_tree(seed)
    values, weights = tree.values, space.sample.weights
    order = np.random.default_rng(seed).permutation(len(weights))
    objective = Objective(tree, Sheet(space.sample, space), weights, order)
    residuals = space.sample.y - naive_output(tree, space)
    above, below = (
        np.array([naive_output(tree.with_values(values + step), space) for step in sign * np.eye(len(values))])
        for sign in (1e-6, -1e-6)
    )
    jacobian = (above - below) / 2e-6
    curvature, gradient, loss = objective.linearise(values)
    assert loss == pytest.approx(weights @ residuals**2)
    np.testing.assert_allclose(objective.state(values)[0], residuals, atol=1e-11)
    np.testing.assert_allclose(objective.jacobian(values), (jacobian * np.sqrt(weights))[:, order], 1e-5, 1e-6)
    np.testing.assert_allclose(gradient, jacobian @ (weights * residuals), 1e-5, 1e-5)
    np.testing.assert_allclose(np.tril(curvature), np.tril(jacobian * weights @ jacobian.T), 1e-5, 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_member_is_the_same_function(seed):
    task, space, tree = random_tree(seed)
    predictions = on_features(space.member(tree), task).predict(space.sample.features.T)[:, 0]
    np.testing.assert_allclose(predictions, naive_output(tree, space), atol=1e-9)


def test_changes_to_a_tree_carry_over_to_its_member():
    _, space, tree = random_tree(0)
    changes = np.random.default_rng(1).standard_normal((len(tree.values), 2))
    moved = [space.member(tree.with_values(tree.values + change)).parameters() for change in changes.T]
    np.testing.assert_allclose(space.changes(tree, changes), moved - space.member(tree).parameters(), 1e-7, 1e-7)


def test_merging_a_split_without_a_step_changes_nothing():
    _, space, tree = random_tree(0)
    twig = tree.twigs()[:1]
    tree = tree.with_values(tree.values * (tree.parameters["form"] != tree.root + 1 + 2 * twig))
    merged, _ = tree.merged(twig)
    assert merged.n_leaves == tree.n_leaves - 1
    np.testing.assert_allclose(naive_output(merged, space), naive_output(tree, space), atol=1e-12)


def test_threads_change_no_bit():
    _, space, tree = random_tree(0, rows=17000)
    sheet, weights = Sheet(space.sample, space), space.sample.weights
    one, two = (Objective(tree, sheet, weights, threads=count).linearise(tree.values) for count in (1, 2))
    assert all(np.array_equal(a, b) for a, b in zip(one, two, strict=True))


def test_curves_are_orthonormal_and_free_of_straight_lines():
    _, space, _ = random_tree(0)
    curves, feature, weights = space.curves(0), space.standardised(space.sample.features)[0], space.sample.weights
    values = curves.at(feature, np.arange(curves.count))
    lines = np.vstack([np.ones(len(feature)), feature, values])
    np.testing.assert_allclose(lines * weights @ lines.T / weights.sum(), np.eye(len(lines)), atol=1e-6)
    np.testing.assert_allclose(curves.sums(weights * feature**2), values @ (weights * feature**2), atol=1e-8)


def test_the_evidence_is_that_of_a_gaussian_model():
    random = np.random.default_rng(0)
    design, y, variances, noise = (
        random.standard_normal((20, 3)),
        random.standard_normal(20),
        np.array([1, 2, 0.1]),
        0.5,
    )
    posterior = Posterior.of(design.T @ design, variances, noise)
    covariance = np.linalg.inv(design.T @ design / noise + np.diag(1 / variances))
    np.testing.assert_allclose(posterior.root @ posterior.root.T, covariance)
    np.testing.assert_allclose(posterior.determined, 1 - covariance.diagonal() / variances)
    assert posterior.occam == pytest.approx(
        np.linalg.slogdet(np.eye(20) + design * variances @ design.T / noise)[1] / 2
    )

    y += design.sum(axis=1)
    gain, variance = gain_of_group(design.T @ design / noise, design.T @ y / noise)
    spread = noise * np.eye(20) + variance * design @ design.T
    expected = y @ y / noise - y @ np.linalg.solve(spread, y) - np.linalg.slogdet(spread / noise)[1]
    assert gain == pytest.approx(expected / 2)


def test_a_singular_curvature_has_a_posterior_and_a_broken_one_has_none():
    assert Posterior.of(np.ones((3, 3)), np.ones(3), 1e-22).determined.sum() > 0
    with pytest.raises(FloatingPointError):
        Posterior.of(-np.eye(3), np.ones(3), 1e-3)


def naive_families(tree):
    """For each family its belief, and for each parameter the name of the factor that it takes from it, if any."""
    beliefs = [(1e-3, 1e-9), (2, 1), (1.5, 0.1), (1.5, 0.1), (0.1, 1e-14), (0.1, 1e-14), (3, 1)]
    rows = []
    for p, (form, first, second, curve, *_) in enumerate(tree.parameters.tolist()):
        kind = "gate" if tree.in_gate[p] else "step" if tree.in_split[p] else "root"
        split, product = kind != "root", kind == "root" and second > 0
        plain = curve < 0 and not product and (first > 0 or kind == "step")
        band = form == tree.root, first, (curve + 1).bit_length()
        shared = [kind, split and f"form {form}", first and f"input {first}", (kind, first)]
        own = [curve >= 0 and band, product and f"product {p}", split and f"own {p}"]
        rows.append([plain and name for name in shared] + own)
    return list(zip(beliefs, zip(*rows, strict=True), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_prior_follows_mackays_rule_family_by_family(seed):
    _, _, tree = random_tree(seed)
    prior, determined = Prior(tree), np.random.default_rng(seed).random(len(tree.values))
    steps = tree.in_split & ~tree.in_gate
    variances, cost = np.where((tree.parameters["first"] == 0) & ~steps, 4.0, 1.0), 0.0
    np.testing.assert_array_equal(prior.variances, variances)
    for (weight, centre), names in naive_families(tree):
        for name in set(filter(None, names)):
            group = np.array([one == name for one in names])
            energy, count = (tree.values**2 / variances)[group].sum(), (determined * (1 + steps))[group].sum()
            factor = (energy + weight * centre) / (count + weight)
            variances[group] *= factor
            cost += (centre == 1) * weight / 2 * (np.log(factor) + 1 / factor - 1)
    prior.update(tree.values, determined)
    np.testing.assert_allclose(prior.variances, variances)
    assert prior.cost() == pytest.approx(cost)
    np.testing.assert_array_equal(prior.inputs[:, 1:].max(axis=1), 1)


def test_a_copied_prior_learns_alone():
    _, _, tree = random_tree(0)
    prior = Prior(tree)
    before = prior.variances
    prior.copy_for(tree.with_values(tree.values)).update(tree.values, np.full(len(before), 0.5))
    prior.multiply_out()
    np.testing.assert_array_equal(prior.variances, before)


def test_products_are_offered_by_what_each_would_explain():
    random = np.random.default_rng(0)
    task = make_task(random.normal(size=(200, 6)), random.normal(size=200), random.uniform(0.5, 2, 200))
    space = Space.of(task, "linear", task.rows.sample(200))
    (_, y, weights), tree = space.sample, space.seedling().adding(parameters(6, 1, 2))
    lines = np.vstack([np.ones(200), space.standardised(space.sample.features)])
    products = {(a, b): lines[a] * lines[b] for a in range(1, 7) for b in range(a, 7) if (a, b) != (1, 2)}
    explained = {pair: (weights * row @ y) ** 2 / (weights @ row**2) for pair, row in products.items()}
    groups = offered(tree, space, Misfit(lines, y, y, weights, 1.0), warps=False)
    pairs = [(group["first"][0], group["second"][0]) for group in groups if group["curve"][0] < 0]
    assert pairs == sorted(explained, key=explained.get, reverse=True)[:12]
