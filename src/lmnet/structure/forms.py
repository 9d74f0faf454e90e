"""What a user may say beforehand: the forms that local models take, and the regimes to start from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lmnet.errors import UnsuitableError
from lmnet.estimation.regression import Mask
from lmnet.network import GaussianPartition
from lmnet.network.arrays import Array
from lmnet.network.terms import Term, Terms
from lmnet.structure.task import Task

MAX_REGRESSORS, MAX_QUADRATIC_REGRESSORS = 2000, 30
# A Gaussian's standard deviation, as a share of its box's width.
WIDTH = 0.4


@dataclass(frozen=True)
class Form:
    """A type of local model: the terms to fit, and those whose coefficients are known."""

    free: Terms
    held: Mapping[Term, float] = field(default_factory=dict)

    def over(self, terms: Terms) -> tuple[Mask, Array]:
        free = set(self.free)
        return np.array([term in free for term in terms]), np.array([self.held.get(term, 0.0) for term in terms])


# The name of a form, or a pool of forms from which each regime takes the best.
Local = str | Sequence[str | Form]


@dataclass(frozen=True, eq=False)
class Prior:
    """Regimes as boxes, (regimes, lower and upper, scheduling variables). One with its `own` form is never split."""

    boxes: Array
    own: Mapping[int, Form] = field(default_factory=dict)

    def bounds(self, task: Task) -> Array:
        """The training range, widened to hold regimes that lie outside it."""
        edges = np.concatenate([task.bounds(), *self.boxes])
        return np.array([edges.min(axis=0), edges.max(axis=0)])

    def gaussians(self, task: Task, smoothness: float) -> GaussianPartition:
        metrics = 1 / (WIDTH * smoothness * (self.boxes[:, 1] - self.boxes[:, 0]))
        return GaussianPartition(task.schedule, self.boxes.mean(axis=1), metrics, bounds=self.bounds(task))


def form_of(task: Task, local: str | Form) -> Form:
    if isinstance(local, Form):
        return local
    limit = MAX_QUADRATIC_REGRESSORS if local == "quadratic" else MAX_REGRESSORS
    if local != "constant" and len(task.regressors) > limit:
        raise UnsuitableError(
            f"local={local!r} takes at most {limit} regressors, and there are {len(task.regressors)}."
        )
    return Form(task.terms(local))


def terms_of(forms: Iterable[Form]) -> Terms:
    """Every term that one of the forms uses, with the constant first."""
    return tuple(dict.fromkeys([(), *(term for form in forms for term in (*form.free, *form.held))]))
