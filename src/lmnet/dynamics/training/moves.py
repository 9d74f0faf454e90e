"""Ways to change a fit's form but hardly what it does: one more regime, one more state, or softer gates."""

from dataclasses import replace

import numpy as np

from lmnet.dynamics.training.course import Course
from lmnet.dynamics.training.fit import Fit
from lmnet.network.arrays import Array

# A new gate's argument has this spread within the regime that it splits.
_STEEPNESS = 2.0
_SWITCH = 20.0
_BENDS = 2
_SOFTER, _SOFTENING_ROWS = 0.6, 4000
_NEW_POLES = (0.0, 0.6, 0.9, 0.99)


def splits(fit: Fit, count: int, random: np.random.Generator) -> list[Fit]:
    """Regimes are drawn by their share of the error. Directions are axes, those of earlier gates, or random."""
    tree, course, problem = fit.tree, fit.course, fit.run()
    if problem is None:
        return [fit]
    rows, v, validity = problem.visited()
    z, errors = tree.schedule[1:] @ v, course.residuals() * course.seen * fit.noise.weights
    blame = validity @ (errors[rows] ** 2).sum(axis=1) + 1e-300
    relevance = 1 / np.sqrt(fit.prior.schedule[1:])
    axes = random.choice(len(z), len(z), replace=False, p=relevance / relevance.sum()).tolist()
    if not len(tree.gates):
        axes.sort(key=bool)  # The first axis is the output, on which most plants depend.
    prior, field = fit.prior.with_gate(), []
    bends = _bends(z, errors[rows], validity) if course.n_outputs > 1 else []
    for index in range(count):
        regime = int(random.choice(len(blame), p=blame / blame.sum()))
        if index < min(len(bends), _BENDS):
            _, regime, direction = bends[index]
        elif index % 3 != 2 and axes:
            direction = np.eye(len(z))[axes.pop(0)]
        elif index % 2 == 0 and len(tree.gates):
            direction = tree.gates[random.integers(len(tree.gates)), 1:]
        else:
            direction = random.standard_normal(len(z)) * relevance
        along, weights = direction @ z, validity[regime] + 1e-12
        mean = np.average(along, weights=weights)
        spread = np.sqrt(np.average((along - mean) ** 2, weights=weights)) + 1e-3 * np.linalg.norm(direction) + 1e-12
        centre = mean + spread * random.uniform(-0.7, 0.7)
        gate = _STEEPNESS / spread * np.concatenate([[-centre], direction])
        if index == count - 1 and not len(tree.gates):  # A switch in the middle of the first axis, as in friction.
            gate = _SWITCH * np.eye(1 + len(z))[1]
        field.append(replace(fit, tree=tree.split(regime, gate), prior=prior, damping=1e-3))
    return field


def _bends(z: Array, errors: Array, validity: Array) -> list[tuple[float, int, Array]]:
    """For each output the regime and direction along which its errors bend most clearly, the clearest first.

    With several outputs there are too many directions to hit by chance the one that a single output needs.
    """
    errors, found = errors - errors.mean(axis=0), []
    for own in (errors / (errors.std(axis=0) + 1e-300)).T:
        sizes, axes = np.linalg.eigh(np.array([(z * (weights * own)) @ z.T for weights in validity]))
        clarity = np.abs(sizes) / np.sqrt((validity**2).sum(axis=1) + 1)[:, None]
        regime, axis = np.unravel_index(clarity.argmax(), clarity.shape)
        found.append((float(clarity.max()), int(regime), axes[regime, :, axis]))
    return sorted(found, key=lambda bend: -bend[0])


def softened(fit: Fit) -> Fit:
    """With flatter gates, and the local models that then come nearest to each step of the present run.

    A smooth curve is met best by flat gates and large differences, along a valley that is too bent for descent.
    """
    tree, problem = fit.tree, fit.run()
    if problem is None:
        return fit
    _, v, validity = problem.visited(_SOFTENING_ROWS)
    free, differences = len(tree.regress) - fit.prior.fixed, tree.differences.copy()
    flatter, terms = replace(tree, gates=_SOFTER * tree.gates), tree.regress[:free] @ v
    before, after = (
        ((tree.shares @ one)[:, None] * terms).reshape(-1, v.shape[1])
        for one in (validity, flatter.validities(flatter.gates @ tree.schedule @ v)[1])
    )
    wanted = differences[:, :, :free].reshape(len(differences), -1) @ before
    solved = np.linalg.lstsq(after @ after.T, after @ wanted.T, rcond=1e-11)[0]
    differences[:, :, :free] = solved.T.reshape(len(differences), -1, free)
    old, new = ((one[:, 1:] ** 2).sum(axis=(1, 2)) + 1e-300 for one in (tree.differences, differences))
    prior = replace(fit.prior, outputs=fit.prior.outputs * np.minimum(old / new, 1), gates=fit.prior.gates / _SOFTER**2)
    return replace(fit, tree=replace(flatter, differences=differences), prior=prior)


def new_states(fit: Fit, random: np.random.Generator) -> list[Fit]:
    """The new state starts as a low-pass filter of a random mix of the present states and the inputs."""
    tree, series, order = fit.tree, fit.course.series, fit.course.width - fit.course.n_outputs
    starts, prior, field = np.pad(fit.starts, [(0, 0), (0, 1)]), fit.prior.with_state(), []
    wider = tree.with_state(order, np.zeros(len(tree.taps) + 2))
    course = Course(series, wider.taps, len(wider.linear), fit.course.segments)
    for pole in _NEW_POLES:
        mix = random.standard_normal(len(tree.regress) - 1)
        update = np.insert((1 - pole) * mix @ tree.regress[1:] / np.linalg.norm(mix), 1 + order, pole)
        field.append(Fit(tree.with_state(order, update), prior, course, starts, fit.noise))
    return field
