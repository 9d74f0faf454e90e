"""The recursions of training through the simulation: the run, and its gradient backwards.

An entry of the table is a float for one segment, or lanes for many that run side by side. `course.py` has its columns.
"""

import math
from typing import Any, NamedTuple

from lmnet.dynamics.training.expansion import contract, expand
from lmnet.estimation.quasi_newton import advance
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels import lanes, stages
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.elementary import GATE_LIMIT

# Keeps decaying derivatives clear of the slow subnormal numbers.
TINY = 1e-100
_RUNAWAY, _STEEPEST = 1e12, 1e40
_RUN = 16
# The entries of `layout`. For each tap there follows where it stands, from the start of the present row.
HEIGHT, INPUTS, WIDTH, OUTPUTS, TAPS, MEMORY, BACK = range(7)


class TrackPlan(NamedTuple):
    lanes: tuple[int, ...]  # Only its length counts, which a kernel knows when it is compiled.
    layout: Indices
    spans: Indices
    cells: Array
    starts: Indices  # The cells of the initial states.
    given: Array  # Their values. If it is empty they are the last parameters.
    splits: Indices
    noise: Array
    matrix: Array
    work: Array


@inner
def _evaluate(layout: Any, matrix: Any, splits: Any, table: Any, row: int, work: Any, at: int) -> None:
    """From `at` on, `work` gets the validities, the gates' values, each output's local models and the taps."""
    gates, taps = len(splits), layout[TAPS]
    columns = gates + layout[WIDTH] * (gates + 1)
    sums = at + gates + 1
    v = sums + columns
    for j in range(taps):
        work[v + j] = table[row + layout[BACK + j]]
    # Four sums at a time, which do not wait for each other. Those past the last repeat it.
    for c in range(0, columns, 4):
        d, e, f = min(c + 1, columns - 1), min(c + 2, columns - 1), min(c + 3, columns - 1)
        first, second, third, fourth = matrix[c], matrix[d], matrix[e], matrix[f]
        for j in range(taps):
            value, weights = work[v + j], (j + 1) * columns
            first += matrix[weights + c] * value
            second += matrix[weights + d] * value
            third += matrix[weights + e] * value
            fourth += matrix[weights + f] * value
        work[sums + c], work[sums + d], work[sums + e], work[sums + f] = first, second, third, fourth
    work[at] = 1.0
    for k in range(gates):
        gate = 1.0 / (1.0 + stages._exp(stages._clip(0.0 - work[sums + k], -GATE_LIMIT, GATE_LIMIT)))
        work[sums + k], work[at + k + 1] = gate, work[at + splits[k]] * gate
        work[at + splits[k]] -= work[at + k + 1]


@stages.spliced
def _forwards(layout: Any, matrix: Any, splits: Any, first: int, stop: int, table: Any, work: Any, stride: int) -> Any:
    """Fills in the network's outputs, and returns the sum of the first one's squares.

    Each step's `work` lies `stride` after the one before.
    """
    regimes, width, size = len(splits) + 1, layout[WIDTH], 0.0
    for t in range(first, stop):
        at, out = (t - first) * stride, t * layout[HEIGHT] + layout[INPUTS]
        _evaluate(layout, matrix, splits, table, t * layout[HEIGHT], work, at)
        for i in range(width):
            total = 0.0
            for m in range(regimes):
                total += work[at + m] * work[at + (i + 2) * regimes - 1 + m]
            table[out + i] = total * table[out + 2 * width + 2 * layout[OUTPUTS]]
            table[out + width + i] = 0.0
        size += table[out] * table[out]
    return size


@stages.spliced
def _errors(layout: Any, noise: Any, first: int, stop: int, table: Any) -> Any:
    """The loss under `Noise.table`. Each output also gets its direct part of Jᵀe."""
    height, width, outputs, loss = layout[HEIGHT], layout[WIDTH], layout[OUTPUTS], 0.0
    for row in range(first - layout[MEMORY], first):
        for i in range(width):
            table[row * height + layout[INPUTS] + width + i] = 0.0
    for i in range(outputs):
        weight, pole, opening = noise[i], noise[outputs + i], noise[2 * outputs + i]
        before, had, last = 0.0, 0.0, first * height + layout[INPUTS] + width + i
        for t in range(first, stop):
            out = t * height + layout[INPUTS] + i
            error, seen = table[out + 2 * width] - table[out], table[out + 2 * width + outputs]
            own = weight * seen * (opening + (1.0 - opening) * had)
            carried = weight * pole * seen * had
            news = own * error - carried * before
            loss += news * news
            table[last] -= carried * news
            table[out + width] += own * news
            before, had, last = error, seen, out + width
    return loss


@stages.spliced
def _backwards(
    layout: Any, matrix: Any, splits: Any, first: int, stop: int, table: Any, work: Any, stride: int
) -> None:
    """Jᵀe of the run in the table, by each network output and each sum at each step."""
    gates, width, taps = len(splits), layout[WIDTH], layout[TAPS]
    columns = gates + width * (gates + 1)
    for t in range(stop - 1, first - 1, -1):
        row, at = t * layout[HEIGHT], (t - first) * stride
        wanted, sums = row + layout[INPUTS] + width, at + gates + 1
        # Each sum gives way to the derivative by it, and each validity to its regime's blend.
        for m in range(gates + 1):
            total = 0.0
            for i in range(width):
                own, share = sums + gates + i * (gates + 1) + m, table[wanted + i] * work[at + m]
                total += share * work[own]
                work[own] = share
            work[at + m] = total
        for k in range(gates - 1, -1, -1):
            work[at + splits[k]] += work[at + k + 1]
            work[sums + k] = work[at + k + 1] - work[sums + k] * work[at + splits[k]]
        for j in range(0, taps, 2):
            k = min(j + 1, taps - 1)
            if layout[BACK + taps + j] or layout[BACK + taps + k]:
                one, other = TINY, TINY
                for c in range(columns):
                    one += matrix[(j + 1) * columns + c] * work[sums + c]
                    other += matrix[(k + 1) * columns + c] * work[sums + c]
                if layout[BACK + taps + j]:
                    table[row + layout[BACK + j] + width] += one
                if layout[BACK + taps + k] and k > j:
                    table[row + layout[BACK + k] + width] += other


@stages.spliced
def _by_matrix(layout: Any, gates: int, steps: int, work: Any, stride: int, by_matrix: Any) -> None:
    """Adds up the derivatives by the sums times the taps, over runs of steps that stay in the cache."""
    taps, columns = layout[TAPS], gates + layout[WIDTH] * (gates + 1)
    for begin in range(0, steps, _RUN):
        first, stop = begin * stride + gates + 1, min(begin + _RUN, steps) * stride
        for c in range(0, columns, 4):
            d, e, f = min(c + 1, columns - 1), min(c + 2, columns - 1), min(c + 3, columns - 1)
            for j in range(taps + 1):
                own = j * columns
                one, two, three, four = by_matrix[own + c], by_matrix[own + d], by_matrix[own + e], by_matrix[own + f]
                at = first
                while at < stop:
                    value = work[at + columns + j - 1] if j else 1.0
                    one += work[at + c] * value
                    two += work[at + d] * value
                    three += work[at + e] * value
                    four += work[at + f] * value
                    at += stride
                by_matrix[own + c], by_matrix[own + d], by_matrix[own + e], by_matrix[own + f] = one, two, three, four


@kernel
def sweep(plan: Any, expansion: Any, parameters: Array, slope: Array) -> float:
    """Runs each span of rows, and returns the loss, which is infinite for a runaway. A `slope` gets Jᵀe."""
    expand(expansion, parameters, plan.matrix)
    first_start, entries = len(parameters) - len(plan.starts), plan.matrix.size
    for i in range(len(plan.starts)):
        plan.cells[plan.starts[i]] = plan.given[i] if len(plan.given) else parameters[first_start + i]
    layout, noise, matrix = lanes.pointer(plan.layout, 0), lanes.pointer(plan.noise, 0), lanes.pointer(plan.matrix, 0)
    table, by_matrix = lanes.entries_in(plan.cells, 0, plan.lanes), lanes.entries_in(plan.work, 0, plan.lanes)
    work, splits = lanes.entries_in(plan.work, entries, plan.lanes), plan.splits
    stride = len(splits) + plan.matrix.shape[0] + plan.matrix.shape[1] if len(slope) else 0
    for entry in range(entries):
        by_matrix[entry] = 0.0
    losses, size = 0.0, 0.0
    for span in range(len(plan.spans)):
        first, stop = plan.spans[span, 0], plan.spans[span, 1]
        size += _forwards(layout, matrix, splits, first, stop, table, work, stride)
        losses += _errors(layout, noise, first, stop, table)
        if stride:
            _backwards(layout, matrix, splits, first, stop, table, work, stride)
            _by_matrix(layout, len(splits), stop - first, work, stride, by_matrix)
    loss = lanes.total(losses)
    bounded = lanes.total(size) < _RUNAWAY and loss < math.inf
    if stride:
        for entry in range(entries):
            matrix[entry] = lanes.total(by_matrix[entry])
            # A chaotic run can be bounded while its derivatives are not.
            bounded &= abs(matrix[entry]) < _STEEPEST
        contract(expansion, plan.matrix, slope)
        for i in range(len(plan.starts)):
            wanted = plan.starts[i] + layout[WIDTH] * len(plan.lanes)
            slope[first_start + i] = 0.0 if len(plan.given) else plan.cells[wanted]
    return loss if bounded else math.inf


@kernel
def follow(search: Any, plan: Any, expansion: Any, slope: Array) -> int:
    """As `quasi_newton.follow`. It returns the number of sweeps."""
    sweeps = 1
    while advance(search, slope, sweep(plan, expansion, search.trial, slope)):
        sweeps += 1
    return sweeps
