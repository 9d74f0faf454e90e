"""A course's table as the kernels run it: one segment after the other or, if there are many, side by side in lanes."""

import math
import threading

import numpy as np

from lmnet.dynamics.training import kernels
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.lanes import NARROW
from lmnet.structure.refined.table import aligned

# A step in all lanes takes about as long as so many single steps.
LANE_COST = 1.6
_RUNAWAY = 1e12
NO_SLOPE = np.zeros(0)
# One work array for each thread, not for each of the many tracks that a search keeps.
_scratch = threading.local()


class Track:
    def __init__(self, table: Array, layout: Indices, spans: Indices, start_cells: tuple[Indices, Indices]) -> None:
        (height, inputs, width, _, _, memory), lengths = layout[: kernels.BACK], np.diff(spans)[:, 0]
        self._table, self._layout, self._outputs = table, layout, slice(inputs, inputs + width)
        order = np.argsort(-lengths, kind="stable")
        longest = lengths[order[::NARROW]]
        self.side_by_side = LANE_COST * longest.sum() < lengths.sum()
        self.steps = LANE_COST * longest.sum() if self.side_by_side else lengths.sum()  # The cost of a run.
        self._longest = int(longest[0])
        if self.side_by_side:
            stops, place = np.cumsum(longest + memory), np.argsort(order)
            self._spans = np.column_stack([stops - longest, stops])
            step = np.arange(len(table)) + np.repeat(self._spans[place // NARROW, 0] - spans[:, 0], lengths + memory)
            lane = np.repeat(place % NARROW, lengths + memory)
            self._cells = aligned(stops[-1] * height, NARROW)
            self._cells[:] = 0
            self._cells.reshape(-1, height, NARROW)[step, :, lane] = table
            self._rows = step * height * NARROW + lane
            self._starts, self._stride = self._rows[start_cells[0]] + start_cells[1] * NARROW, NARROW
        else:
            self._spans, self._cells = spans, table.reshape(-1)
            self._starts, self._stride = start_cells[0] * height + start_cells[1], 1
        self._starts = self._starts.ravel()
        self._by_starts = self._starts + width * self._stride

    def run(self, matrix: Array, splits: Indices, starts: Array, noise: Array, slope: Array = NO_SLOPE) -> float:
        """The loss, which is infinite for a runaway. `slope` gets Jᵀe by the transposed matrix."""
        each_step = len(splits) + len(matrix) + matrix.shape[1]
        stride = each_step if len(slope) else 0
        needed = (len(slope) + each_step + stride * self._longest) * self._stride
        if len(getattr(_scratch, "work", ())) < needed:
            _scratch.work = aligned(needed // NARROW + 1, NARROW)
        self._cells[self._starts] = starts
        sweep = kernels.sweep_lanes if self.side_by_side else kernels.sweep_one
        loss, size = sweep(
            self._layout, matrix.T.copy(), splits, self._spans, noise, self._cells, _scratch.work, stride, slope
        )
        return float(loss) if size < _RUNAWAY and loss < math.inf else math.inf

    def slope_by_starts(self) -> Array:
        return self._cells[self._by_starts]

    def write_back(self) -> None:
        """Brings the last run to the table."""
        if self.side_by_side:
            columns = NARROW * np.arange(self._outputs.start, self._outputs.stop)
            self._table[:, self._outputs] = self._cells[self._rows[:, None] + columns]
