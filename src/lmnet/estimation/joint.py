"""Global learning: several local models by one least squares problem (thesis §2.5.1).

That problem is ill-conditioned wherever regimes overlap (§3.1.1). So each local model is also pulled toward its own
rows, as local learning would fit it, and the evidence (MacKay) says how hard.
"""

from typing import NamedTuple

import numpy as np

from lmnet.estimation.criteria import ERROR_FLOOR
from lmnet.estimation.local import Fit, solve
from lmnet.estimation.regression import Mask, regress
from lmnet.network.arrays import Array

# The pull is counted in rows: each local model's own mean squared error weighs as much as that many.
FIRST_PULL, _WEAKEST, _STRONGEST, _STRONGEST_GUESS = 1e-2, 1e-9, 1e3, 10.0
_ROUNDS, _SETTLED = 6, 1.5
# The local fits come from the same rows, so the evidence finds them closer to the truth than they are.
_DISCOUNT = 0.3


class JointProblem(NamedTuple):
    gram: Array
    squares: Array  # As `gram`, but under the squared weights of a sub-tree's root.
    free: Mask
    held: Array
    ridges: Array
    truncation: float
    rows: float

    def fit(self) -> Fit:
        return self._counted(*regress(self.gram, self.free, self.held, self.ridges, self.truncation), None)

    def pulled(self, local: Array, pull: float, toward_rows: bool) -> tuple[Fit, float]:
        """From a guess at the pull, the fit and a guess for the next. `local` holds each regime's `grams_of`.

        Gaussians that are not normalised have no meaning apart, and are pulled toward zero.
        """
        masses, count = local[:, 0, 0, 0] + 1e-200, len(local)
        means = local[:, 0] / masses[:, None, None]
        penalty, targets = np.zeros(self.gram.shape), np.zeros((count, len(self.free) // count))
        blocks = np.arange(targets.size).reshape(targets.shape)
        penalty[blocks[:, :, None], blocks[:, None]] = means[:, :-1, :-1]
        if toward_rows:
            penalty[:-1, -1] = means[:, :-1, -1].ravel()
            targets = np.array([fit.coefficients for fit in solve(local, 0.0)])
        fitted = self.free.reshape(count, -1).any(axis=1)
        for _ in range(_ROUNDS):
            coefficients, root = regress(self.gram + pull * penalty, self.free, self.held, self.ridges, self.truncation)
            # How many coefficients the joint problem determines, and not the pull.
            roots = root.reshape(count, targets.shape[1], -1)
            determined = max(root.shape[1] - pull * np.vdot(means[:, :-1, :-1] @ roots, roots), 1e-3)
            signed, gaps = np.append(coefficients, -1.0), coefficients.reshape(count, -1) - targets
            noise = max(signed @ self.gram @ signed / max(self.rows - determined, 1.0), ERROR_FLOOR)
            distance = np.einsum("mi,mij,mj->m", gaps, means[:, :-1, :-1], gaps) @ fitted + 1e-100
            used, pull = pull, min(max(_DISCOUNT * noise * determined / distance, _WEAKEST), _STRONGEST)
            if max(pull / used, used / pull) < _SETTLED:
                break
        # Toward its rows, a model hears the target twice, which its count of parameters and its spread must know.
        gains = np.repeat(1 + used / (masses + 1e-9), targets.shape[1]) if toward_rows else None
        return self._counted(coefficients, root, gains), min(pull, _STRONGEST_GUESS)

    def _counted(self, coefficients: Array, root: Array, gains: Array | None) -> Fit:
        parameters = np.vdot(self.squares[:-1, :-1] @ root, root if gains is None else gains[:, None] * root)
        return Fit(coefficients, root, float(parameters), gains)
