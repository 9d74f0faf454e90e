"""The kernel that judges many gates at once, against one ridge regression for each."""

import numpy as np
import pytest
from scipy.special import expit

from lmnet.structure.refined.judging import judged


@pytest.mark.parametrize(("terms", "directions", "rows"), [(1, 1, 5), (3, 2, 37), (6, 5, 100)])
def test_steps_and_gains_are_those_of_a_joint_ridge_regression(terms, directions, rows):
    rng, leaves, each = np.random.default_rng(rows), 2, 4
    along, design = rng.normal(size=(leaves, directions, rows)), rng.normal(size=(leaves, terms, rows))
    cuts, steepness = rng.normal(size=(leaves, directions, each)), rng.uniform(1, 30, (leaves, directions, each))
    share, target = rng.dirichlet(np.ones(rows), leaves), rng.normal(size=(leaves, rows))
    ridge = rng.uniform(0.01, 0.1, (leaves, terms))
    steps, gains = judged(along, cuts, steepness, design, share, share * target, ridge)

    def fitted(leaf, *blocks):
        X = np.vstack(blocks)
        pull = X @ (share[leaf] * target[leaf])
        solved = np.linalg.solve(X * share[leaf] @ X.T + np.diag(np.tile(ridge[leaf], len(blocks))), pull)
        return solved[terms:], solved @ pull

    for leaf, direction, cut in np.ndindex(cuts.shape):
        gate = expit(steepness[leaf, direction, cut] * (along[leaf, direction] - cuts[leaf, direction, cut]))
        step, explained = fitted(leaf, design[leaf], design[leaf] * (gate - gate @ share[leaf]))
        np.testing.assert_allclose(steps[leaf, direction * each + cut], step, atol=1e-10)
        assert gains[leaf, direction * each + cut] == pytest.approx(
            explained - fitted(leaf, design[leaf])[1], abs=1e-10
        )
