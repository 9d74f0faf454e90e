"""A model and its descendants, each scored by a free run through the whole records."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lmnet.dynamics.forecasts import root_mean_square
from lmnet.dynamics.training import moves
from lmnet.dynamics.training.course import Course, lead_of, sample_segments, whole_segments
from lmnet.dynamics.training.doubts import doubt_of
from lmnet.dynamics.training.fit import Effort, Fit, overall, race
from lmnet.dynamics.training.linear import Start
from lmnet.dynamics.training.series import FOLDS, Series, correlation_time
from lmnet.dynamics.training.track import FEW_LANES
from lmnet.dynamics.training.tree import SimulationError
from lmnet.errors import UnsuitableError
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.lanes import NARROW

# Short segments, each from its own initial state, make a smoother error surface than one long run (multiple shooting).
_SEGMENT_ROWS, _LEAST_SEGMENT_ROWS = 500, 120
SHORT_SERIES = 3 * _SEGMENT_ROWS
_MOST_SEGMENTS = 32
_LONGEST_SEGMENT = 50_000
# With no input to keep it in step, a run is only comparable with the record for a short while.
UNDRIVEN_SEGMENT_ROWS = 20
_MOST_INITIAL_VALUES = 600
# A run through whole records that is so much worse than its segments shows that the segments are too short.
_DRIFT = 1.4
# However long the records, a model of twice the size must lower the held-out error by 3%.
_LEAST_CAUTION, _MOST_CAUTION = 0.04, 0.1
_TRAINING_SHARE = 0.3
# An integrator is recorded under feedback, which ties its inputs to its outputs. Regimes that change how the inputs act
# can then fit the controller's habits, and must do this much better than those that do not.
_FAVOUR = 2.0
# A softer fit is polished if its error is within the first factor, and kept if it ends within the second.
_SOFTENINGS, _HOPEFUL, _AS_WELL = 2, 1.1, 1.005


@dataclass(frozen=True, eq=False)
class Scored:
    """A fit with its free run through the whole records. Errors are for each standardised output."""

    fit: Fit
    piece_starts: Array
    signals: Array  # (rows of the series, network outputs), NaN where the run did not pass.
    training: Array
    held_out: Array
    drift: float = math.inf
    doubt: float = 1.0  # A factor on the error, for behaviour that the training rows do not show.

    @classmethod
    def of(cls, fit: Fit, piece_starts: Array) -> Scored:
        """`piece_starts` are the initial states of those pieces that no segment of the fit begins."""
        series, tree, course, starts = fit.course.series, fit.tree, fit.course, fit.starts
        signals, lost = np.full((len(series.values), course.width), np.nan), np.full(series.n_outputs, math.inf)
        if series.n_inputs:
            course = Course(series, tree.taps, course.width, whole_segments(series, lead_of(series, tree.taps)))
            padding = [(0, 0), (0, starts.shape[1] - piece_starts.shape[1])]
            starts = piece_starts = _inherited(fit, course.segments, np.pad(piece_starts, padding))
        problem = SimulationError(tree, course)
        if not problem.run(np.concatenate([tree.parameters(), starts.ravel()])):
            return cls(fit, piece_starts, signals, lost, lost)
        signals[course.rows] = course.tape[:, series.n_inputs :]
        covered = np.zeros(len(series.values))
        covered[fit.course.rows[fit.course.running]] = 1
        drift = overall(course.errors(covered[course.rows, None] * course.seen)) / fit.error
        training = course.errors(course.seen)
        held_out = np.where(course.unseen.any(axis=0), course.errors(course.unseen), training)
        doubt = doubt_of(problem, starts, overall(held_out)) if series.n_inputs else 1.0
        return cls(fit, piece_starts, signals, training, held_out, drift, doubt)

    @cached_property
    def price(self) -> float:
        """A factor on the error. The best of many large models is partly lucky, the more so the fewer the rows.

        A model that is e times as large must be better by one standard error of the held-out error's logarithm.
        An integrator's error is a random walk, so each of its records counts once.
        """
        tree, series = self.fit.tree, self.fit.course.series
        residuals = np.nan_to_num(self.signals[:16384, : series.n_outputs] - series.y[:16384])
        count = len(series.pieces) if tree.integrates else (series.count / correlation_time(residuals)).sum() / FOLDS
        most = math.inf if tree.integrates else _MOST_CAUTION
        fixed = self.fit.prior.fixed * len(tree.gates) * len(tree.linear)
        caution = float(np.clip((2 * count) ** -0.5, _LEAST_CAUTION, most))
        return self.doubt * (tree.size - fixed) ** caution / (_FAVOUR if fixed else 1)

    @property
    def score(self) -> float:
        """A short record's held-out stretches may hold what no fit could know, so the training error counts too."""
        return overall(self.held_out) ** (1 - _TRAINING_SHARE) * overall(self.training) ** _TRAINING_SHARE * self.price

    @property
    def whole_error(self) -> float:
        """Over all rows, whether held out or not."""
        series = self.fit.course.series
        errors = root_mean_square(self.signals[:, : series.n_outputs] - series.y)
        return overall(errors) if np.isfinite(errors).all() else math.inf

    @property
    def misled(self) -> bool:
        """Whether the rows that it was fitted to are too few to stand for the others."""
        return not overall(self.training) < _DRIFT * self.fit.error

    def moved(self, series: Series, rows: int, length: int) -> Fit:
        """The fit on other segments, which start where this run passed."""
        fit = self.fit
        course = _course(series, fit.tree.taps, fit.course.width, rows, length)
        passed = np.nan_to_num(self.signals[course.segments[:, :1] - course.slots[:, 1], course.slots[:, 0]])
        return replace(fit, course=course, starts=_inherited(fit, course.segments, passed))

    def lengthened(self, rows: int, effort: Effort, drift: float = _DRIFT) -> Scored:
        """Fitted on ever longer segments, for as long as whole records drift away from what the segments show."""
        scored, series = self, self.fit.course.series
        length, longest = (
            int(np.diff(self.fit.course.segments).max()),
            min(np.diff(series.pieces).max(), _LONGEST_SEGMENT),
        )
        while series.n_inputs and drift < scored.drift < math.inf and length < 0.9 * longest:
            length *= 5
            scored = Scored.of(scored.moved(series, rows, length).polish(18, effort), scored.piece_starts)
        return scored if scored.drift < math.inf else self


@dataclass(frozen=True, eq=False)
class Lineage:
    """Growth goes on from `latest`, on short segments. Each stage is the same fit once it has been lengthened."""

    latest: Scored
    stages: tuple[Scored, ...]
    rows: int  # About so many are trained on.

    @classmethod
    def of(cls, series: Series, start: Start, rows: int, effort: Effort) -> Lineage:
        """The linear model."""
        taps, width, series = start.taps, len(start.linear), series.for_integrator() if start.integrating else series
        used = start.used or (np.eye(len(taps)), np.eye(len(taps)))
        used, segments = (used[0], used[1][: start.varying]), whole_segments(series, lead_of(series, taps))
        if not len(segments):
            raise UnsuitableError(f"No record is longer than its lags of up to {lead_of(series, taps)} samples.")
        course, whole = _course(series, taps, width, rows, _first_length(series)), Course(series, taps, width, segments)
        starts, piece_starts = (
            one.tape[one.start_cells] if start.states is None else start.states[one.segments[:, 0]]
            for one in (course, whole)
        )
        linear = start.linear
        for steps in (12, 6):  # The coordinates are chosen anew once the model is near its optimum.
            fit, basis = Fit.of(taps, linear, course, starts, used, start.integrating)
            if start.varying:
                fit = replace(fit, prior=replace(fit.prior, fixed=len(used[0]) - start.varying))
            fit, piece_starts = fit.polish(steps, effort), piece_starts @ basis.T
            linear, starts = fit.tree.plain(fit.parameters())[1][0], fit.starts
        latest = Scored.of(fit, piece_starts)
        return cls(latest, (latest.lengthened(rows, effort),), rows)

    @property
    def best(self) -> Scored:
        return min(self.stages, key=lambda stage: stage.score)

    def split(self, random: np.random.Generator, effort: Effort, candidates: int, steps: int) -> Lineage:
        return self._after(race(moves.splits(self.latest.fit, candidates, random), effort), effort, steps)

    def with_state(self, random: np.random.Generator, effort: Effort, steps: int) -> Lineage:
        wider = self._after(race(moves.new_states(self.latest.fit, random), effort), effort, steps)
        return wider if wider.latest.doubt < 1.1 * self.latest.doubt else replace(wider, latest=self.latest)

    def on(self, rows: int, effort: Effort, steps: int) -> Lineage:
        """The latest fit again, on more rows."""
        series = self.latest.fit.course.series
        if self.rows >= min(rows, series.count):
            return self
        return replace(self, rows=rows)._after(self.latest.moved(series, rows, _first_length(series)), effort, steps)

    def _after(self, fit: Fit, effort: Effort, steps: int) -> Lineage:
        scored = Scored.of(_smoothest(fit.polish(steps, effort), effort, steps), self.latest.piece_starts)
        effort.spent += 3e-7 * len(scored.signals)
        # A fit that runs away on the whole records is a dead end, so the next move starts from the one before.
        latest = scored if scored.drift < math.inf and scored.fit.error < math.inf else self.latest
        return replace(self, latest=latest, stages=(*self.stages, scored.lengthened(self.rows, effort)))


def _smoothest(fit: Fit, effort: Effort, steps: int) -> Fit:
    """The gates as soft as they can be at next to no cost, since a smooth model extrapolates best."""
    for _ in range(_SOFTENINGS if len(fit.tree.gates) else 0):
        softer = moves.softened(fit).polish(3, effort)
        if softer.error < _HOPEFUL * fit.error:
            softer = softer.polish(steps // 2, effort)
        if not softer.error < _AS_WELL * fit.error:
            break
        fit = softer
    return fit


def _first_length(series: Series) -> int:
    """A short series is cut so that it fills a few lanes."""
    return _SEGMENT_ROWS if series.count > SHORT_SERIES else max(series.count // FEW_LANES, _LEAST_SEGMENT_ROWS)


def _course(series: Series, taps: Indices, width: int, rows: int, length: int) -> Course:
    if not series.n_inputs:
        length = UNDRIVEN_SEGMENT_ROWS
    elif series.count > SHORT_SERIES:
        # Whole sets of lanes.
        rows = min(rows, series.count)
        count = int(np.clip(NARROW * round(rows / length / NARROW), NARROW, _MOST_SEGMENTS))
        length = rows // count if rows > 3 * length and rows // count > 0.7 * length else length
    most = _MOST_INITIAL_VALUES // max(1, int((taps[:, 0] >= series.n_inputs).sum()))
    return Course(series, taps, width, sample_segments(series, lead_of(series, taps), length, rows, most))


def _inherited(fit: Fit, segments: Indices, starts: Array) -> Array:
    """The given initial states, but for those that the fit has found for the same rows."""
    _, theirs, ours = np.intersect1d(segments[:, 0], fit.course.segments[:, 0], return_indices=True)
    starts = starts.copy()
    starts[theirs] = fit.starts[ours]
    return starts
