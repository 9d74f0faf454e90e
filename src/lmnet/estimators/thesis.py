"""The methods of Murray-Smith's thesis: basis function networks, MRC and LHM."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from lmnet.errors import DataError
from lmnet.estimators.coding import position_of
from lmnet.estimators.job import Job
from lmnet.estimators.local_learning import ClassicRegressor, GaussianRegimes, choice_option, flag_option, number_option
from lmnet.estimators.options import count_option
from lmnet.estimators.prior.centres import given_centres
from lmnet.estimators.prior.kinds import Regime, regimes_option
from lmnet.network import Growth
from lmnet.structure.basis import BasisFunctions
from lmnet.structure.learning import Learner, Recipe
from lmnet.structure.lhm import LHMOptions, grow_lhm
from lmnet.structure.mrc import MRCOptions, grow_mrc
from lmnet.structure.overlap import METRICS
from lmnet.structure.task import Task

MAX_LOOK_AHEAD, MAX_ANNEALING_STEPS, MAX_RESOLUTIONS = 2, 1000, 20


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkRegressor(GaussianRegimes):
    """Local models on Gaussians that are placed without regard to the target.

    `partition` is "kmeans", "lattice", a table of centres or a list of regimes. With `local="constant"` this is a
    radial basis function network. docs/thesis.md describes the options.
    """

    partition: Any = "kmeans"
    size: Any = None
    widths: Any = None
    metric: str = "axis"
    normalised: bool = True
    learning: str | int = "auto"

    def _regimes(self) -> list[Regime]:
        first = self.partition[0] if isinstance(self.partition, list | tuple) and self.partition else self.partition
        given = isinstance(first, Regime) or (first is not self.partition and isinstance(first, Mapping))
        return regimes_option(self.partition) if given else []

    def _together(self) -> int | None:
        learning = choice_option("learning", self.learning, ("auto", "local", "global"))
        # Constants have no slopes to read, and Gaussians that do not sum to one only work as a team.
        readable = self.normalised and self.local != "constant"
        return 1 if learning == "local" or (learning == "auto" and readable) else None

    def _grow_from(self, task: Task, recipe: Recipe, job: Job) -> Growth:
        metric, normalised = choice_option("metric", self.metric, METRICS), flag_option("normalised", self.normalised)
        placed, prior = isinstance(self.partition, str), recipe.prior
        if self.size is not None and not placed:
            raise DataError("size is for partition='kmeans' or 'lattice'. Given centres or regimes have their own.")
        if self.widths is not None and (placed or prior is not None):
            raise DataError("widths is for given centres. smoothness scales the widths of any partition.")

        def functions(task: Task) -> BasisFunctions:
            learner = Learner(task, recipe, prior.own if prior else None)
            if not normalised and learner.holds_coefficients:
                raise DataError("Fixed coefficients and your own local models need normalised=True.")
            return BasisFunctions(learner, metric, normalised, recipe.smoothness)

        if prior is not None:
            given = prior.gaussians(task, 1.0)
            return functions(task).given(given.centres, given.metrics, given.bounds)
        if not placed:
            schedule, centres, metrics = given_centres(
                self.partition, self.widths, self.schedule, task, job.data.inputs
            )
            return functions(replace(task, schedule=schedule)).given(centres, metrics)
        also = ", or a table of centres or a list of regimes"
        if choice_option("partition", self.partition, ("kmeans", "lattice"), also) == "kmeans":
            return functions(task).kmeans(count_option("size", self.size))
        return functions(task).lattice(None if self.size is None else self._lattice_counts(task, job))

    def _lattice_counts(self, task: Task, job: Job) -> list[int]:
        columns = task.input_map.sources[task.schedule].tolist()
        if np.ndim(self.size):
            raise DataError(f"size={self.size!r} must be a number of points per axis, or map each column to one.")
        given = self.size if isinstance(self.size, Mapping) else dict.fromkeys(columns, self.size)
        counts = {position_of(key, job.data.inputs, "size"): count_option("size", n) for key, n in given.items()}
        return [counts.get(column) or 1 for column in columns]


@dataclass(eq=False, repr=False, kw_only=True)
class MRCRegressor(GaussianRegimes):
    """The multi-resolution constructive algorithm: a new Gaussian wherever an ever finer window finds most error.

    It suits up to about four scheduling variables. docs/thesis.md describes the options.
    """

    learning: str | int = "global"
    regimes: Any = None
    metric: str = "axis"
    resolutions: int = 7
    min_rows: float | None = None
    tolerance: float = 0.0
    prune: bool = True

    def _grow_from(self, task: Task, recipe: Recipe, job: Job) -> Growth:
        options = MRCOptions(
            choice_option("metric", self.metric, METRICS),
            _count("resolutions", self.resolutions, 1, MAX_RESOLUTIONS),
            None if self.min_rows is None else number_option("min_rows", self.min_rows),
            number_option("tolerance", self.tolerance) / task.scale,
            flag_option("prune", self.prune),
        )
        return grow_mrc(task, recipe, options)


@dataclass(eq=False, repr=False, kw_only=True)
class LHMRegressor(ClassicRegressor):
    """The learning hierarchy of models: a tree that splits its neediest leaf through the middle, at an annealed angle.

    docs/thesis.md describes the options.
    """

    learning: str | int = "global"
    regimes: Any = None
    oblique: bool = True
    look_ahead: int = 0
    annealing_steps: int = 12
    breadth: float = 100.0
    min_rows: float | None = None
    min_distance: float = 0.0
    tolerance: float = 0.0

    _has_sub_trees: ClassVar[bool] = True

    def _grow_from(self, task: Task, recipe: Recipe, job: Job) -> Growth:
        options = LHMOptions(
            flag_option("oblique", self.oblique),
            _count("look_ahead", self.look_ahead, 0, MAX_LOOK_AHEAD),
            _count("annealing_steps", self.annealing_steps, 0, MAX_ANNEALING_STEPS),
            number_option("breadth", self.breadth),
            None if self.min_rows is None else number_option("min_rows", self.min_rows),
            number_option("min_distance", self.min_distance, high=1),
            number_option("tolerance", self.tolerance) / task.scale,
        )
        return grow_lhm(task, recipe, options)


def _count(name: str, value: Any, least: int, most: int) -> int:
    count_option(name, value, least)
    return int(number_option(name, value, least, most))
