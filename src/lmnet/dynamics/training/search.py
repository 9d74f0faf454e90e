"""A race between lineages: many set out on few rows, and the best go on with more rows and more local models."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmnet.dynamics.training.fit import Effort
from lmnet.dynamics.training.lineage import SHORT_SERIES, Lineage, Scored
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.starts import Plan
from lmnet.errors import UnsuitableError
from lmnet.network.threads import map_in_threads

_SCOUTING_ROWS, _MIDDLE_ROWS, MOST_ROWS = 5000, 15_000, 100_000
_CANDIDATES = 5
# A stage of so many estimated seconds that gains nothing uses up twice the patience.
_DEAR_STAGE = 1.5
_MOST_MODELS, MOST_STATES, _MOST_PARAMETERS = 24, 12, 900


@dataclass(frozen=True)
class Settings:
    max_models: int | None = None
    stable: bool = False
    seed: int = 0
    threads: int = 1
    deadline: float = math.inf  # On time.monotonic.
    progress: Callable[[str], None] = lambda text: None
    spread: Callable[..., Iterable[Any]] = map_in_threads  # Its outcomes may be copies, made in other processes.

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline


@dataclass(eq=False)
class Contender:
    plan: Plan
    lineage: Lineage
    random: np.random.Generator
    effort: Effort
    settings: Settings
    seconds: float = 0.0
    _stalled: bool = False  # The last split gained little, so a state is tried next.
    _idle: int = 0

    @property
    def score(self) -> float:
        return self.lineage.best.score

    def grow(self, budget: float, stages: int, patience: int, steps: int, rows: int) -> None:
        """Up to so many stages, while they gain and the budget of estimated seconds lasts.

        It turns to more of the data, up to `rows`, whenever its sample proves not to stand for the rest.
        """
        limit, last = self.effort.spent + budget, 0.0
        for _ in range(stages):
            if self._idle >= patience:
                return
            fit, before, spent = self.lineage.latest.fit, self.score, self.effort.spent
            full = fit.tree.n_local_models >= (self.settings.max_models or _MOST_MODELS)
            widens = self.plan.adds_states and fit.starts.shape[1] < MOST_STATES and (self._stalled or full)
            too_large = fit.tree.size > min(_MOST_PARAMETERS, fit.course.seen.sum() / 3)
            if spent + 0.7 * last > limit or self.settings.out_of_time or too_large or (full and not widens):
                return
            self.settings.progress(f"{self.plan.family.replace('_', ' ')}, {fit.tree.n_local_models} local models")
            if widens:
                self.lineage = self.lineage.with_state(self.random, self.effort, steps)
            else:
                self.lineage = self.lineage.split(self.random, self.effort, _CANDIDATES, steps)
            last = self.effort.spent - spent
            if self.lineage.stages[-1].misled and 3 * self.lineage.rows <= rows:
                self.on(3 * self.lineage.rows, 12)
            self._stalled = not widens and self.score > 0.93 * before
            self._idle = 0 if self.score < 0.985 * before else self._idle + 1 + (last > _DEAR_STAGE)

    def on(self, rows: int, steps: int) -> None:
        if not self.settings.out_of_time:
            before, self.lineage = self.score, self.lineage.on(rows, self.effort, steps)
            self._idle = 0 if self.score < 0.97 * before else self._idle


def budget_of(series: Series) -> float:
    """Estimated seconds. More data supports, and earns, a longer search."""
    return min(60.0, 0.11 * (series.count * series.n_outputs) ** 0.53)


def search(series: Series, plans: Sequence[Plan], settings: Settings, budget: float, fold: int = 0) -> list[Contender]:
    """The contenders, best first. Raises UnsuitableError if no plan suits the series."""

    def scout(index: int, regardless: bool = False) -> Contender | str:
        if settings.out_of_time and not regardless:
            return "The time limit was reached."
        effort, random = Effort(settings.deadline), np.random.default_rng([settings.seed, fold, index])
        began = time.monotonic()
        try:
            start = plans[index].start(series)
            # An integrator adds up the small bias of a fit to a sample.
            lineage = Lineage.of(series, start, _SCOUTING_ROWS * (5 if start.integrating else 1), effort)
        except UnsuitableError as error:
            return str(error)
        contender = Contender(plans[index], lineage, random, effort, settings)
        contender.grow(math.inf, 1, 2, 18, _SCOUTING_ROWS)
        contender.seconds = time.monotonic() - began
        return contender

    def each(field: list[Contender], work: Callable[[Contender], None]) -> None:
        def timed(contender: Contender) -> Contender:
            began = time.monotonic()
            work(contender)
            contender.seconds += time.monotonic() - began
            return contender

        for contender, done in zip(field, settings.spread(timed, field, settings.threads), strict=True):
            vars(contender).update(vars(done), plan=contender.plan, settings=settings)

    def second(contender: Contender) -> None:
        if contender.effort.spent < 0.35 * budget / len(plans):
            contender.grow(math.inf, 1, 2, 18, _SCOUTING_ROWS)

    def middle(contender: Contender) -> None:
        contender.grow(0.05 * budget, 3, 2, 24, _MIDDLE_ROWS)

    def final(contender: Contender) -> None:
        contender.on(_MIDDLE_ROWS, 24)
        contender.grow(0.4 * budget / places, 16, 3, 36, MOST_ROWS)

    outcomes = list(settings.spread(scout, range(len(plans)), settings.threads))
    for index in range(len(plans) if settings.out_of_time else 0):
        if all(isinstance(outcome, str) for outcome in outcomes):
            outcomes[index] = scout(index, regardless=True)
    for plan, outcome in zip(plans, outcomes, strict=True):
        if isinstance(outcome, Contender):
            outcome.plan, outcome.settings = plan, settings
    everyone = [outcome for outcome in outcomes if isinstance(outcome, Contender)]
    if not everyone:
        raise UnsuitableError(str(outcomes[0]))
    each(_leaders(everyone, len(everyone), 5.0), second)
    each(_leaders(everyone, 4, 3.0), middle)
    finalists = _leaders(everyone, 2, 1.2)
    places = len(finalists)
    each(finalists, final)
    return sorted(everyone, key=lambda contender: contender.score)


def _leaders(everyone: list[Contender], places: int, behind: float) -> list[Contender]:
    ranked = sorted(everyone, key=lambda contender: contender.score)[:places]
    return [contender for contender in ranked if contender.score <= behind * ranked[0].score]


def on_all_rows(stage: Scored, effort: Effort, rows: int, steps: int) -> Scored:
    """The stage again, with the rows that were held out. It stays as it is if that makes its free run worse."""
    series = stage.fit.course.series.with_all_rows()
    length = series.count if series.count <= SHORT_SERIES else int(np.diff(stage.fit.course.segments).max())
    fit = stage.moved(series, rows, length).polish(steps, effort)
    again = Scored.of(fit, stage.piece_starts).lengthened(rows, effort)
    return again if again.whole_error * again.doubt < stage.whole_error * stage.doubt else stage
