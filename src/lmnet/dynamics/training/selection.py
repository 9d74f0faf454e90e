"""From searches on one or more folds to finished models: linear, NARX, state space, and a committee."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from lmnet.dynamics.forecasts import root_mean_square
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.training.assembly import Draft, network_of, side_by_side
from lmnet.dynamics.training.consensus import strays, trial_outputs
from lmnet.dynamics.training.finishing import finished, secured
from lmnet.dynamics.training.fit import Effort, overall
from lmnet.dynamics.training.lineage import Scored
from lmnet.dynamics.training.search import MOST_ROWS, Contender, Settings, budget_of, on_all_rows, search
from lmnet.dynamics.training.series import FOLDS, Series
from lmnet.dynamics.training.starts import Plan
from lmnet.errors import UnsuitableError
from lmnet.network.arrays import Array

# With fewer rows than this, one held-out fifth says too little, and every fold takes its turn.
_FEW_ROWS = 2500
_MOST_MEMBERS = 10
_TRIED, _STAND_INS = 5, 3
_CARRIED = (5, 2)
# A member may stray this many times as far as the typical one.
_STRAY = 1.8
# A model whose score is within this factor of the best may stand in for it.
_NEAR = 1.15
# A committee's price, over its cheapest member's. With several folds a row is held out by two members of ten, so its
# error shows little of what averaging gains.
_COMMITTEE, _FOLDED_COMMITTEE = 1.02, 0.85
# An integrator's error is a random walk, so a narrow lead on one record is luck.
_INTEGRATING_COMMITTEE = 1.2


@dataclass(frozen=True, eq=False)
class Found:
    model: DynamicModel  # Of the standardised signals.
    held_out: Array  # Like the series' outputs: free runs over rows that training did not see, and NaN elsewhere.
    seconds: float
    price: float = 1.0  # A factor on its error, when it is compared with the others.

    def error(self, series: Series) -> float:
        return overall(np.nan_to_num(root_mean_square(self.held_out - series.y), nan=1.0))


class Selection:
    def __init__(self, series: Series, plans: Sequence[Plan], settings: Settings) -> None:
        self.series, self.settings = series, settings
        self.folds: list[list[Contender]] = []
        count = FOLDS if series.count < _FEW_ROWS else 1
        for fold in range(count):
            if fold and settings.out_of_time:
                break
            self.folds.append(search(series.holding_out(fold), plans, settings, budget_of(series) / count, fold))
            # Later folds try only the plans that did well so far.
            leading = {id(one.plan) for field in self.folds for one in field[: _CARRIED[min(fold, 1)]]}
            leading |= {id(one.plan) for one in {one.plan.family: one for one in reversed(self.folds[0])}.values()}
            plans = [plan for plan in plans if id(plan) in leading]
        self._survivors: dict[int, tuple[DynamicModel, Draft] | None] = {}

    def single(self, family: str | None = None, linear: bool = False) -> Found:
        """The best model of a family that survives the probes, or the best linear one of all."""
        began = time.monotonic()
        fields = [self._ranked(field, family, linear) for field in self.folds]
        if not fields[0]:
            raise UnsuitableError("The time limit was reached." if self.settings.out_of_time else "No fit succeeded.")
        winners = self._winners(fields)
        # Folds differ in difficulty, so their stages are compared by the error over all rows.
        ranked = sorted(winners, key=lambda entry: entry[0].whole_error * entry[0].price ** 2)
        if len(ranked) > 1 and not linear:
            ranked.sort(key=lambda entry: self._stray(*entry))
        elif not linear:
            ranked = [entry for entry in fields[0][:_STAND_INS] if entry[0].score < _NEAR * ranked[0][0].score]
            ranked = list(islice((entry for entry in ranked if not self._is_outvoted(*entry)), 1))
        smaller = sorted(fields[0], key=lambda entry: (entry[0].fit.tree.n_local_models, entry[0].score))
        for stage, contender in [*ranked, *fields[0][:_TRIED], *smaller[:_TRIED]]:
            if survivor := self._survivor(stage, contender):
                stages = [one for one, _ in winners] if (stage, contender) in winners else [stage]
                spent = sum(one.seconds for field in self.folds for one in field if one.plan.family == family)
                model = finished(*survivor, self.series)
                outvoted = not linear and len(self.folds) == 1 and self._is_outvoted(stage, contender)
                price = stage.price * (_NEAR if outvoted else 1.0)
                return Found(model, self._held_out(stages), spent + time.monotonic() - began, price)
        raise UnsuitableError("Each of its models ran away under steps or noise over the inputs' range.")

    def committee(self) -> Found | None:
        """The leading models of each fold, but for those that stray from the others on new inputs."""
        began, members = time.monotonic(), self._leading
        if (runs := self._trial_runs) is not None:
            distances = strays(runs, runs)
            members = [one for one, far in zip(members, distances, strict=True) if far <= _STRAY * np.median(distances)]
        if len(members) < 2:
            return None
        draft = side_by_side([draft for _, _, draft in members], self.series)
        held_out = self._held_out([stage for stage, _, _ in members])
        error = overall(np.nan_to_num(root_mean_square(held_out - self.series.y), nan=1.0))
        if (model := secured(draft, self.series, error, self.settings.stable)) is None:
            return None
        factor = _INTEGRATING_COMMITTEE if draft.integrating else _COMMITTEE
        price = min(stage.price for stage, _, _ in members) * (_FOLDED_COMMITTEE if len(self.folds) > 1 else factor)
        return Found(finished(model, draft, self.series), held_out, time.monotonic() - began, price)

    @cached_property
    def _leading(self) -> list[tuple[Scored, DynamicModel, Draft]]:
        """Survivors from each fold, for as long as they are not far behind its best."""
        members = []
        for field in self.folds:
            chosen: list[tuple[Scored, DynamicModel, Draft]] = []
            for contender in field[: 2 * _MOST_MEMBERS // len(self.folds)]:
                stage = contender.lineage.best
                wanted = len(chosen) < min(5, _MOST_MEMBERS // len(self.folds))
                near = not chosen or stage.score < 1.4 * chosen[0][0].score
                if wanted and near and (survivor := self._survivor(stage, contender)):
                    chosen.append((stage, *survivor))
            members += chosen
        return members

    @cached_property
    def _trial_runs(self) -> list[Array] | None:
        """None where there can be no majority, or no two runs stay in step."""
        if len(self._leading) < 3 or not self.series.n_inputs or self._leading[0][1].integrating:
            return None
        return [trial_outputs(model, self.series) for _, model, _ in self._leading]

    def _stray(self, stage: Scored, contender: Contender) -> float:
        survivor, runs = self._survivor(stage, contender), self._trial_runs
        if survivor is None or runs is None:
            return math.inf
        return float(strays([trial_outputs(survivor[0], self.series)], runs)[0])

    def _is_outvoted(self, stage: Scored, contender: Contender) -> bool:
        """Whether, on new inputs, it strays from the leading models by far more than they do and than it errs."""
        if (runs := self._trial_runs) is None:
            return False
        return self._stray(stage, contender) > max(_STRAY * np.median(strays(runs, runs)), overall(stage.held_out))

    def _ranked(self, field: list[Contender], family: str | None, linear: bool) -> list[tuple[Scored, Contender]]:
        entries = [
            (stage, contender)
            for contender in field
            for stage in contender.lineage.stages
            if family in (None, contender.plan.family) and np.isfinite(stage.score)
            if not linear or stage.fit.tree.n_local_models == 1
        ]
        return sorted(entries, key=lambda entry: entry[0].score)

    @staticmethod
    def _winners(fields: list[list[tuple[Scored, Contender]]]) -> list[tuple[Scored, Contender]]:
        """Each fold's best stage of the plan that did best over all folds."""
        by_plan: dict[int, list[tuple[Scored, Contender]]] = {}
        for field in fields:
            for plan, entry in {id(entry[1].plan): entry for entry in reversed(field)}.items():
                by_plan.setdefault(plan, []).append(entry)
        return min(by_plan.values(), key=lambda entries: (-len(entries), sum(stage.score**2 for stage, _ in entries)))

    def _survivor(self, stage: Scored, contender: Contender) -> tuple[DynamicModel, Draft] | None:
        """The stage refitted to all rows or, if only that survives the probes, as it is."""
        if id(stage) not in self._survivors:
            self._survivors[id(stage)] = self._refitted(stage, contender) if np.isfinite(stage.score) else None
        return self._survivors[id(stage)]

    def _refitted(self, stage: Scored, contender: Contender) -> tuple[DynamicModel, Draft] | None:
        leads = stage.score < 1.3 * min(field[0].score for field in self.folds if contender in field)
        rows, steps = (
            (MOST_ROWS, 30 if self.series.count < MOST_ROWS / 3 else 12) if leads else (contender.lineage.rows, 6)
        )
        self.settings.progress("fitting to all rows")
        refit = stage if self.settings.out_of_time else on_all_rows(stage, Effort(self.settings.deadline), rows, steps)
        for one in dict.fromkeys([refit, stage]):
            draft = Draft(network_of(one.fit.tree), one.fit.tree.taps, one.signals, one.fit.tree.integrates)
            if model := secured(draft, self.series, overall(stage.held_out), self.settings.stable):
                return model, draft
        return None

    def _held_out(self, stages: Sequence[Scored]) -> Array:
        """For each row, the mean of the runs of those stages that did not see it."""
        total, count = np.zeros(self.series.y.shape), np.zeros(self.series.y.shape)
        for stage in stages:
            y = stage.signals[:, : self.series.n_outputs]
            unseen = stage.fit.course.series.held_out[:, None] & np.isfinite(y)
            total, count = total + np.where(unseen, y, 0), count + unseen
        return total / np.where(count, count, np.nan)
