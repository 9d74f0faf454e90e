"""A course's table as the kernels run it: one segment after the other, or several side by side in lanes."""

import threading

import numpy as np

from lmnet.dynamics.training import kernels
from lmnet.dynamics.training.kernels import TrackPlan
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.lanes import NARROW
from lmnet.structure.refined.table import aligned

FEW_LANES = 4
# A step in so many lanes takes about as long as so many single steps.
LANE_COSTS = {1: 1.0, FEW_LANES: 1.15, NARROW: 1.6}
# One work array for each thread, not for each of the many tracks that a search keeps.
_scratch = threading.local()


class Track:
    def __init__(self, table: Array, layout: Indices, spans: Indices, start_cells: tuple[Indices, Indices]) -> None:
        (height, inputs, width, _, _, memory), lengths = layout[: kernels.BACK], np.diff(spans)[:, 0]
        self._table, self._layout, self._outputs = table, layout, slice(inputs, inputs + width)
        order = np.argsort(-lengths, kind="stable")
        self.steps, self.lanes = min((cost * lengths[order[::one]].sum(), one) for one, cost in LANE_COSTS.items())
        lanes, longest = self.lanes, lengths[order[:: self.lanes]]
        self._longest = int(longest[0])
        if lanes > 1:
            stops, place = np.cumsum(longest + memory), np.argsort(order)
            self._spans = np.column_stack([stops - longest, stops])
            step = np.arange(len(table)) + np.repeat(self._spans[place // lanes, 0] - spans[:, 0], lengths + memory)
            lane = np.repeat(place % lanes, lengths + memory)
            self._cells = aligned(stops[-1] * height, lanes)
            self._cells[:] = 0
            self._cells.reshape(-1, height, lanes)[step, :, lane] = table
            self._rows = step * height * lanes + lane
            self._starts = (self._rows[start_cells[0]] + start_cells[1] * lanes).ravel()
        else:
            self._spans, self._cells = spans, table.reshape(-1)
            self._starts = (start_cells[0] * height + start_cells[1]).ravel()

    def plan(self, splits: Indices, matrix: Array, noise: Array, given: Array | None) -> TrackPlan:
        """For `kernels.sweep` in this thread, which works in the `matrix`."""
        needed = (matrix.size + (len(splits) + sum(matrix.shape)) * (1 + self._longest)) * self.lanes
        if len(getattr(_scratch, "work", ())) < needed:
            _scratch.work = aligned(needed // NARROW + 1, NARROW)
        own = (0,) * self.lanes, self._layout, self._spans, self._cells, self._starts
        return TrackPlan(*own, np.zeros(0) if given is None else given, splits, noise, matrix, _scratch.work)

    def write_back(self) -> None:
        """Brings the last run to the table."""
        if self.lanes > 1:
            columns = self.lanes * np.arange(self._outputs.start, self._outputs.stop)
            self._table[:, self._outputs] = self._cells[self._rows[:, None] + columns]
