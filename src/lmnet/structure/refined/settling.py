"""The last changes to the chosen tree, which add nothing to it: softer gates, and no idle inputs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lmnet.estimation.evidence import without_idle_groups
from lmnet.network.arrays import Indices
from lmnet.structure.refined.fit import Fit, Weighed

_ROUNDS = 2
_SMALL = 10
_SOFTENINGS, _SOFTER = 2, 0.6
# The log evidence that a softer tree, and one with fewer inputs, may lose.
_SOFTER_LOSES, _LEANER_LOSES = 5.0, 2.0


class LastRounds(NamedTuple):
    """A small tree gains from being refined to the end. A large one would fit the noise, unless rows abound."""

    small: int
    large: int


def settled(fit: Fit, weighed: Weighed, last_rounds: LastRounds, criterion: Callable[[Weighed], float]) -> Weighed:
    """`weighed` is the fit as it stands."""
    small = weighed.tree.n_leaves <= _SMALL
    for _ in range(_SOFTENINGS if small and weighed.tree.n_leaves > 1 else 0):
        softer = fit.fork()
        softer.soften(_SOFTER)
        if not criterion(again := softer.refined(_ROUNDS + 1)) < criterion(weighed) + _SOFTER_LOSES:
            break
        fit, weighed = softer, again
    if (leaner := _without_idle_inputs(fit, weighed)) is not None:
        again = leaner.refined(_ROUNDS)
        if again.cross_validation < weighed.cross_validation and again.evidence < weighed.evidence + _LEANER_LOSES:
            fit, weighed = leaner, again
    rounds = last_rounds.small if small else last_rounds.large * fit.rows_abound
    return fit.refined(rounds) if rounds else weighed


def _without_idle_inputs(fit: Fit, weighed: Weighed) -> Fit | None:
    """An idle input's prior variances only become small, which leaves each of its parameters to fit a little noise."""
    tree = weighed.tree
    kept, values = without_idle_groups(weighed.posterior, tree.values, weighed.variances, list(_uses(fit)))
    turning = tree.parameters["form"][kept & tree.in_gate & (tree.parameters["first"] > 0)]
    if kept.all() or len(np.unique(turning)) < len(tree.splits):
        return None
    leaner = fit.fork()
    leaner.tree = tree.with_values(values).keeping(kept)
    leaner.prior.bind(leaner.tree)
    return leaner


def _uses(fit: Fit) -> Iterator[Indices]:
    """For each input all its parameters, and those in splits. A guard needs the root's slopes to lift the model."""
    table, in_split = fit.tree.parameters, fit.tree.in_split
    for line in range(1, fit.tree.n_features + 1):
        uses = (table["first"] == line) | (table["second"] == line)
        if fit.guard is None:
            yield np.flatnonzero(uses)
        yield np.flatnonzero(uses & in_split)
