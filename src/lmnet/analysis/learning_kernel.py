"""Recursive least squares on a network's residual, a row at a time.

Each regime learns a correction to its local model from the error of the whole network, so a joint fit stays one.
The correction stays pending until it has predicted better than the network alone, by a sequential test. Noise
therefore changes nothing. Forgetting moves a covariance toward its prior and never past it, so it cannot wind up.
"""

import math
from typing import Any

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels import lanes
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner, kernel, reduction
from lmnet.network.kernels.stages import blend, coefficients_at, make_features, make_validities, scale_inputs

# The monitor: the error's variance in training and of late, the pending correction's log-likelihood ratio,
# the limit on an error in standard deviations, and the number of rows remembered.
TRAINED, RECENT, EVIDENCE, CLIP, ROWS = range(5)
LEAST_CLIP = 4.0
_PROVEN, _MOST_EVIDENCE = 9.0, 14.0
# A regime is visited if its validity is this share of the highest one's.
_VISITED = 0.2
# Forgetting counts all rows, but a regime that gets less than this share of them keeps a longer memory.
_LEAST_SHARE = 0.15
_MOST_HURRY = 100.0
_TRANSFER = 0.3


@reduction
def _dot(first: Any, second: Any, count: int) -> float:
    total = 0.0
    for j in range(count):
        total += first[j] * second[j]
    return total


@inner
def _judge(monitor: Array, error: float, pending: float, forgetting: float) -> float:
    """Weighs the evidence by Student's likelihood, and returns the error to learn from."""
    left, spread = error - pending, 4 * monitor[RECENT]
    gain = 2.5 * math.log((spread + error * error) / (spread + left * left))
    monitor[EVIDENCE] = min(max(0.998 * monitor[EVIDENCE] + min(max(gain, -3.0), 3.0), 0.0), _MOST_EVIDENCE)
    # One wild error counts for little, but a run of them soon counts in full.
    limit = monitor[CLIP] * math.sqrt(monitor[RECENT])
    monitor[CLIP] = min(2 * monitor[CLIP], 1e6) if abs(left) > limit else max(monitor[CLIP] / 2, LEAST_CLIP)
    left = min(max(left, -limit), limit)
    monitor[RECENT] = max(0.97 * monitor[RECENT] + 0.03 * left * left, 1e-24)
    monitor[ROWS] = forgetting * monitor[ROWS] + 1
    return left


@kernel
def learn_rows(
    packed: Indices,
    values: Array,
    X: Array,
    Y: Array,
    forgetting: float,
    prior: Array,
    covariances: Array,
    all_pending: Array,
    all_visits: Array,
    monitors: Array,
    scratch: Array,
    by_member: Array,
    by_regime: Array,
) -> bool:
    """Changes the packed coefficients and the state in place. If a value is not finite, it changes nothing."""
    for row in range(len(X)):
        probe = 0.0
        for j in range(X.shape[1]):
            probe += 0.0 * X[row, j]
        for j in range(Y.shape[1]):
            probe += 0.0 * Y[row, j]
        if probe != 0.0:
            return False
    integers, floats, work = lanes.pointer(packed, 0), lanes.pointer(values, 0), lanes.pointer(scratch, 0)
    members, outputs, width = integers[at.N_MEMBERS], integers[at.N_OUTPUTS], prior.shape[1]
    for step in range(len(X) * outputs):
        row, output = step // outputs, step % outputs
        pending, visits, monitor = all_pending[output], all_visits[output], monitors[output]
        predicted, correction, first = 0.0, 0.0, 0
        for member in range(members):
            header, terms = lanes.pointer(packed, at.NETWORK_HEADER + member * at.MEMBER_HEADER), by_member[member]
            scale_inputs(integers, floats, header, X, row, 1, work)
            make_features(integers, floats, header, work)
            make_validities(integers, floats, header, work)
            predicted += blend(integers, floats, header, output, work)
            terms[0], highest = 1.0, 0.0
            for j in range(min(width - 1, header[at.N_TERMS])):
                terms[1 + j] = work[integers[header[at.TERMS_AT] + j]]
            for m in range(header[at.N_REGIMES]):
                highest = max(highest, work[header[at.VALIDITY_ROW] + m])
            for m in range(header[at.N_REGIMES]):
                validity = work[header[at.VALIDITY_ROW] + m]
                by_regime[first + m, width] = validity if validity >= _VISITED * highest else 0.0
                if validity > 1e-5:
                    correction += validity * _dot(pending[first + m], terms, width)
            first += header[at.N_REGIMES]
        error = ((Y[row, output] - floats[output]) / floats[outputs + output] - predicted) / members
        left = _judge(monitor, min(max(error, -1e100), 1e100), correction / members, forgetting)
        proven = monitor[EVIDENCE] > _PROVEN
        hurry = min(max(monitor[RECENT] / monitor[TRAINED], 1.0) ** 2, _MOST_HURRY) if proven else 1.0
        first = 0
        for member in range(members):
            header, terms = lanes.pointer(packed, at.NETWORK_HEADER + member * at.MEMBER_HEADER), by_member[member]
            damping = 1.0
            for m in range(first, first + header[at.N_REGIMES]):
                gain, validity = by_regime[m], by_regime[m, width]
                visits[m] += (validity - visits[m]) / monitor[ROWS]
                if validity > 0:
                    for j in range(width):
                        gain[j] = _dot(covariances[output, m, j], terms, width)
                    gain[width + 1] = max(validity * _dot(gain, terms, width), 0.0)
                    damping += validity * gain[width + 1]
            for m in range(first, first + header[at.N_REGIMES]):
                gain, validity = by_regime[m], by_regime[m, width]
                if validity > 0:
                    lapse = min(2 * hurry * validity * ((1 - forgetting) / max(visits[m], _LEAST_SHARE)) ** 2, 0.5)
                    covariance, goal = covariances[output, m], prior[m]
                    for j in range(width):
                        pending[m, j] += gain[j] * validity * left / damping
                        shrink = (1 - lapse) * validity * gain[j] / (1 + gain[width + 1])
                        for k in range(width):
                            covariance[j, k] = (1 - lapse) * covariance[j, k] + lapse * goal[j, k] - shrink * gain[k]
                    if proven:
                        position = coefficients_at(integers, header, m - first, output)
                        for j in range(min(width, header[at.N_TERMS] + 1)):
                            moved = _TRANSFER * validity * pending[m, j]
                            values[position + j] += moved
                            pending[m, j] -= moved
            first += header[at.N_REGIMES]
    return True
