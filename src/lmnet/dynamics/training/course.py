"""Stretches of a series laid out for free runs, each from an initial state of its own, and the sums over them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lmnet.dynamics.model import depths_of, slots_of
from lmnet.dynamics.training.noise import Noise
from lmnet.dynamics.training.sensitivities import Derivatives, add_curvature
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.track import Track
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.lanes import NARROW, WIDTH
from lmnet.structure.refined.table import aligned

_BLOCK, _PRODUCT_ROWS = 1500, 256
# The curvature only shapes the step, so a sample of so many rows for each parameter will do. The gradient is exact.
_CURVATURE_ROWS = 6
_LEAST_CURVATURE_ROWS, _THINNEST = 400, 16
_TRANSIENT_ROWS, _TIME_CONSTANTS = 20, 10


class Course:
    """The table has, for each segment, rows for its past and then for its run.

    Its columns are the inputs, the network's outputs, the derivatives by those, the measured outputs, which of them
    are seen, and whether the run passes there. The tape is the first two of these groups.
    """

    def __init__(self, series: Series, taps: Indices, width: int, segments: Indices) -> None:
        inputs, self.n_outputs = series.n_inputs, series.n_outputs
        self.series, self.width, self.segments, self.memory = series, width, segments, int(taps[:, 1].max())
        self._arguments = series, taps, width, segments
        self.rows = np.concatenate([np.arange(first - self.memory, stop) for first, stop in segments])
        stops = np.cumsum(np.diff(segments)[:, 0] + self.memory)
        self.spans = np.column_stack([stops - np.diff(segments)[:, 0], stops])
        self.fed_taps = np.flatnonzero(taps[:, 0] >= inputs)
        self.feedback = taps[self.fed_taps] - np.array([inputs, 0])
        self.slots = slots_of(depths_of(self.feedback, width))
        self.start_cells = self.spans[:, :1] - self.slots[:, 1], inputs + self.slots[:, 0]

        self.running = np.ones(len(self.rows), bool)
        self.running[self.spans[:, :1] - 1 - np.arange(self.memory)] = False
        values = series.values[self.rows]
        measured = np.isfinite(values[:, inputs:]) & self.running[:, None]
        readable = series.reads_starts and width == self.n_outputs and np.isfinite(values[self.start_cells]).all()
        self.given_starts = values[self.start_cells].ravel() if readable else None
        values[np.isnan(values)] = 0
        self.target, self.seen = values[:, inputs:], (measured & ~series.held_out[self.rows, None]).astype(float)
        self.unseen = measured - self.seen
        self.noise = Noise(np.ones(self.n_outputs), np.zeros(self.n_outputs))

        empty = np.zeros((len(values), 2 * width - self.n_outputs))
        table = np.hstack([values, empty, self.target, self.seen, self.running[:, None]])
        self.tape, self._table = table[:, : inputs + width], table
        self._back = taps[:, 0] - taps[:, 1] * table.shape[1]
        header = [table.shape[1], inputs, width, self.n_outputs, len(taps), self.memory]
        self.track = Track(table, np.r_[header, self._back, taps[:, 0] >= inputs], self.spans, self.start_cells)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy would lose the table's alignment and its views."""
        return Course, self._arguments

    def residuals(self) -> Array:
        """Of the last run."""
        return self.target - self.tape[:, self.series.n_inputs :][:, : self.n_outputs]

    def errors(self, rows: Array) -> Array:
        """The last run's root mean square error for each output, over the rows marked with ones."""
        return np.sqrt(np.einsum("ti,ti->i", rows, self.residuals() ** 2) / np.maximum(rows.sum(axis=0), 1))

    def taps_at(self, rows: Indices) -> Array:
        """v = [1, taps] of the last run, with a column for each of these rows of the tape."""
        v = np.ones((1 + len(self._back), len(rows)))
        self._table.take(rows * self._table.shape[1] + self._back[:, None], out=v[1:], mode="clip")
        return v

    def curvature(self, derivatives: Callable[[Indices], Derivatives], size: int, radius: Callable[[], float]) -> Array:
        """The lower triangle of JᵀJ about the last run, by `size` parameters and then each segment's initial state.

        `radius` gives the run's slowest pole.
        """
        spans, sample = self._sample(size, radius)
        states, kept = len(self.slots), self.noise.filters(self.seen) * sample[:, None]
        depth, chunks = 1 << int(self.slots[:, 1].max(initial=1)).bit_length(), -(-(size + states) // WIDTH)
        ring = aligned(depth * self.width * chunks).reshape(depth, self.width, -1)
        J = aligned((_PRODUCT_ROWS + self.n_outputs) * chunks).reshape(-1, chunks * WIDTH)
        block, curvature = np.zeros((size + states,) * 2), np.zeros((size + states * len(self.spans),) * 2)
        origin = end = 0
        for index, (first, stop) in enumerate(spans.tolist()):
            ring[:] = 0
            if self.given_starts is None:
                ring[(first - self.slots[:, 1]) % depth, self.slots[:, 0], size + np.arange(states)] = 1
            while first < stop:
                if first >= end:
                    origin, end = first, min(first + _BLOCK, len(self.rows) if spans is self.spans else stop)
                    found = derivatives(np.arange(origin, end))
                add_curvature(ring, first, min(end, stop), origin, self.feedback, found, kept, J, block)
                first = end
            own = slice(size + index * states, size + (index + 1) * states)
            curvature[own, :size], curvature[own, own] = block[size:, :size], block[size:, size:]
            block[size:] = 0
        curvature[:size, :size] = block[:size, :size]
        return curvature

    def _sample(self, size: int, radius: Callable[[], float]) -> tuple[Indices, Array]:
        """The spans to pass through, and each row's factor. Where the past is soon forgotten, their first parts do."""
        rows, spans, lengths = len(self.rows), self.spans, np.diff(self.spans)[:, 0]
        share = max(max(_LEAST_CURVATURE_ROWS, _CURVATURE_ROWS * size) / self.n_outputs, rows // _THINNEST) / rows
        share /= np.clip(2 * self.seen.mean(), 1e-9, 1)  # Outputs that are seldom measured need more of the rows.
        if share > 0.7:
            return spans, np.ones((1, 1))
        passed = 1.0
        if len(spans) > NARROW and share < 0.25:
            passed = min(max(2 * share, _TIME_CONSTANTS / max(1 - radius(), 1e-9) / lengths.mean()), 1.0)
            spans = np.column_stack([spans[:, 0], spans[:, 0] + np.ceil(passed * lengths).astype(np.int64)])
        sample = (np.random.default_rng(0).random((rows, 1)) < share / passed) / np.sqrt(share)
        sample[np.minimum(spans[:, :1] + np.arange(_TRANSIENT_ROWS), spans[:, 1:] - 1)] = 1.0
        return spans, sample


def lead_of(series: Series, taps: Indices) -> int:
    """How many rows of a record go by before all measured signals can be read at their lags."""
    return int(taps[taps[:, 0] < series.values.shape[1], 1].max(initial=0))


def whole_segments(series: Series, lead: int) -> Indices:
    """Each piece that is long enough, less the rows that the first lags take."""
    segments = series.pieces + np.array([lead, 0])
    return segments[np.diff(segments)[:, 0] >= 2]


def sample_segments(series: Series, lead: int, length: int, rows: int, most: int) -> Indices:
    """At most `most` segments of about the given length, spread over the series, with about so many training rows."""
    tiles = []
    for first, stop in whole_segments(series, lead):
        edges = np.linspace(first, stop, max(1, round((stop - first) / length)) + 1).astype(np.int64)
        tiles.append(np.column_stack([edges[:-1], edges[1:]]))
    segments = np.vstack(tiles)
    seen = np.concatenate([[0], np.cumsum(~series.held_out & np.isfinite(series.y).any(axis=1))])
    counts = np.diff(seen[segments])[:, 0]
    if counts.sum() <= rows and len(segments) <= most:
        return segments
    useful = counts >= 0.7 * np.quantile(counts, 0.7)
    wanted = int(np.clip(round(rows / max(counts[useful].mean(), 1)), 1, min(most, useful.sum())))
    if wanted > NARROW and wanted % NARROW < NARROW / 2:  # A few more would take another set of lanes.
        wanted -= wanted % NARROW
    chosen = np.flatnonzero(useful)[np.arange(wanted) * useful.sum() // wanted]
    # A run through a whole piece needs its initial state, so its first segment takes the place of the nearest one.
    firsts = np.flatnonzero(np.append(True, segments[1:, 0] != segments[:-1, 1]))
    if 2 * len(firsts) <= wanted:
        chosen[np.abs(chosen - firsts[:, None]).argmin(axis=1)] = firsts
    return segments[np.unique(chosen)]
