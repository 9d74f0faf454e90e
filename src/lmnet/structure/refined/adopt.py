"""Another method's tree of gates, as the start of a refined tree."""

import numpy as np
from scipy.special import expit

from lmnet.estimation.evidence import Posterior
from lmnet.network.arrays import Array, Indices
from lmnet.structure.refined.objective import Objective
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.table import Sheet
from lmnet.structure.refined.tree import Tree, parameters

_NOISE = 0.01


def adopted(space: Space, splits: Indices, arguments: Array) -> Tree:
    """Its gates take the given arguments on the sample. Its local models are fitted to them."""
    sample, tree = space.sample, space.seedling()
    features = np.vstack([np.ones(len(sample.y)), space.standardised(sample.features)])
    lines, (first, second) = np.append(0, space.schedule + 1), space.term_lines
    slopes = np.linalg.lstsq(features[lines].T, arguments.T, rcond=None)[0].T
    masses = [sample.weights + 0.0]
    for leaf, gate, own in zip(splits.tolist(), expit(arguments), slopes, strict=True):
        mass = masses[leaf] + 1e-100
        masses[leaf], near = mass * (1 - gate), mass * (gate * (1 - gate) + 1e-9)
        masses.append(mass * gate)
        centres = np.average(features[lines], axis=1, weights=near) * (lines > 0)
        term_centres = np.average(features[first] * features[second], axis=1, weights=near) * (first > 0)
        own[0] += own @ centres
        step = parameters(0, first, second, centre=term_centres)
        # A steep gate starts under a prior that is wide enough for it.
        argument = parameters(0, lines, centre=centres, value=own, own_variance=np.maximum(1.0, own**2))
        tree = tree.split(leaf, float(np.average(gate, weights=mass)), step, argument)
    curvature, gradient, _ = Objective(tree, Sheet(sample, space), sample.weights).linearise(tree.values)
    # Without steps the data do not see the gates, so this leaves them as they are.
    root = Posterior.of(curvature, np.ones(len(gradient)), _NOISE).root
    return tree.with_values(tree.values + root @ (gradient @ root) / _NOISE)
