"""The sums that the search for splits keeps, against those worked out from the leaves' basis functions."""

import numpy as np
import pytest

from lmnet.structure import split_kernels as at
from lmnet.structure.learning import Learner, Recipe
from lmnet.structure.leaves import NEGLIGIBLE, Leaves
from lmnet.structure.lolimot import Boxes
from lmnet.structure.task import make_task


@pytest.mark.parametrize("seed", range(3))
def test_errors_and_regions_stay_right_from_split_to_split(seed):
    random = np.random.default_rng(seed)
    X = random.random((403, 2))
    task, recipe = make_task(X, np.sin(6 * X[:, 0]) * X[:, 1], random.uniform(0.5, 2, len(X))), Recipe()
    boxes = Boxes(task, recipe.start(task), 1.0)
    leaves = Leaves(Learner(task, recipe), boxes.partition())
    for count, leaf in enumerate([0, 1, 0, 2, 1], 1):
        bases, weights = leaves.bases.copy(), leaves.weights
        parts = bases * (np.array([fit.coefficients for fit in leaves.fits]) @ leaves.design[:-1])
        validity = bases / bases.sum(axis=0)
        squares = weights * (leaves.design[-1] - parts.sum(axis=0) / bases.sum(axis=0)) ** 2
        assert leaves.squared_error == pytest.approx(squares.sum())
        np.testing.assert_allclose(leaves.local_errors(), validity @ squares)

        region, near, others = leaves.region(leaf), validity[leaf] > NEGLIGIBLE, np.arange(count) != leaf
        expected = np.array([weights, bases[leaf], bases[others].sum(axis=0), parts[others].sum(axis=0)])
        np.testing.assert_allclose(region.rows[: at.CHILDREN], expected[:, near])
        np.testing.assert_array_equal(region.design, leaves.design[:, near])
        leaves.replace([leaf, count], boxes.split(leaf, region, leaves))
