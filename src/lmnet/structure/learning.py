"""The coefficients for a given partition: local, sub-tree or global learning (thesis §3.1 and §5.2.1)."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmnet.errors import DataError
from lmnet.estimation.joint import FIRST_PULL, JointProblem
from lmnet.estimation.local import Fit, chunks, design_of, grams_of, joint_design, ridge_for_few_rows, solve
from lmnet.estimation.regression import Mask, best_form
from lmnet.estimation.rows import Block, Rows
from lmnet.network import Member, Network, Partition, TreePartition
from lmnet.network.arrays import Array
from lmnet.structure.active import select, taken
from lmnet.structure.forms import Form, Local, Prior, form_of, terms_of
from lmnet.structure.growth import error_on, on_features
from lmnet.structure.task import Task

# Structure is searched on at most this many rows. Coefficients and errors come from all of them.
SEARCH_ROWS = 32768
# The automatic ridge, per unit of the error variance. It only holds slopes that a regime's rows leave open.
RIDGE = 1e-2
_PART_VALUES = 2**18


@dataclass(frozen=True)
class Learning:
    """`together` is how many local models may be fitted at once: one for local learning, None for global."""

    together: int | None = 1
    ridge: float | None = None
    truncation: float = 0.0
    select_terms: bool = False
    active_rows: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    """What every classic method is told, beside its own options."""

    local: Local = "linear"
    learning: Learning = Learning()
    smoothness: float = 1.0
    prior: Prior | None = None

    def start(self, task: Task) -> Prior:
        return self.prior or Prior(task.bounds()[None])


class Estimate(NamedTuple):
    """A partition with its local models. Each fit is for one regime, or for those of its entry in `groups`."""

    partition: Partition
    fits: tuple[Fit, ...]
    squared_error: float
    shape_parameters: int = 0  # Those of the partition that were fitted to the data.
    groups: Sequence[Sequence[int]] | None = None

    @property
    def parameters(self) -> float:
        return sum(fit.parameters for fit in self.fits) + self.shape_parameters


class Learner:
    def __init__(
        self,
        task: Task,
        recipe: Recipe,
        own: Mapping[int, Form] | None = None,
        search_rows: int = SEARCH_ROWS,
    ) -> None:
        local, options = recipe.local, recipe.learning
        pool = [
            form_of(task, one)
            for one in (local if not isinstance(local, str | Form) and np.iterable(local) else [local])
        ]
        if not pool:
            raise DataError("local must name at least one type of local model.")
        self.task, self.options, self.own = task, options, own or {}
        self.search_terms, self.terms = terms_of(pool), terms_of([*pool, *self.own.values()])
        self._pool = [form.over(self.terms) for form in pool]
        self.holds_coefficients = any(form.held for form in (*pool, *self.own.values()))
        self._chooses = len(pool) > 1 or options.select_terms
        self._simple = (
            not (self._chooses or self.own or self.holds_coefficients or options.truncation)
            and pool[0].free == self.terms
        )
        self._simple &= options.ridge is None
        # Whether local learning of all terms, as the search for splits does it, is what was asked for.
        self.plain = self._simple and options.together == 1 and options.active_rows is None
        self._random = np.random.default_rng(options.seed)
        self._pull = FIRST_PULL
        self._known: dict[Hashable, Fit] = {}
        block = task.rows.sample(SEARCH_ROWS if options.active_rows else search_rows)
        # A sample's rows keep their own weights, so that they count as no more evidence than they are.
        self.block = block._replace(weights=block.weights * (len(block.y) / task.rows.count))
        self.rows = Rows([self.block])
        self.sampled = len(block.y) < task.rows.count

    def member(self, estimate: Estimate) -> Member:
        coefficients = np.concatenate([fit.coefficients for fit in estimate.fits]).reshape(-1, 1, len(self.terms))
        if estimate.groups is not None:
            coefficients = coefficients[np.argsort(np.concatenate(estimate.groups))]
        return Member(self.task.input_map, estimate.partition, self.terms, coefficients)

    def network(self, partition: Partition) -> Network:
        """A network on the task's features that only serves to evaluate the partition."""
        return on_features(Member(self.task.input_map, partition, (), np.zeros((partition.n_regimes, 1, 0))), self.task)

    def validity(self, partition: Partition) -> Array:
        """(regimes, rows) on the search's rows."""
        return _validity(self.block, self.network(partition))

    def settle(self, partition: Partition, rows: Rows) -> Estimate:
        """`learn`, with the error variance found along the way."""
        noise = 1.0
        for _ in range(3):
            estimate = self.learn(partition, rows, noise)
            noise = estimate.squared_error / rows.total_weight
        return estimate

    def learn(self, partition: Partition, rows: Rows, noise: float, keys: Sequence[Hashable] = ()) -> Estimate:
        """`noise` is the expected error variance. Regimes whose keys are those of the last call keep their fits."""
        network, source = self.network(partition), rows
        if self.options.active_rows is not None and rows.count > self.options.active_rows:
            chosen = select(_validity(self.block, network), self.options.active_rows, self._random)
            source = Rows([taken(self.block, chosen)])
        groups = _groups(partition, self.options.together)
        names = [tuple(keys[regime] if keys else object() for regime in group) for group in groups]
        new = [(name, group) for name, group in zip(names, groups, strict=True) if name not in self._known]
        fits = self._fits([group for _, group in new], network, source, noise)
        known = self._known | {name: fit for (name, _), fit in zip(new, fits, strict=True)}
        self._known = {name: known[name] for name in names}
        estimate = Estimate(partition, tuple(self._known.values()), math.nan, groups=groups)
        return estimate._replace(
            squared_error=error_on(rows, self.member(estimate), self.task) ** 2 * rows.total_weight
        )

    def _fits(self, groups: list[list[int]], network: Network, rows: Rows, noise: float) -> list[Fit]:
        partition = network.members[0].partition
        normalised = getattr(partition, "normalised", True)
        joint = [group for group in groups if len(group) > 1 or not normalised]
        regimes = [regime for group in groups for regime in group]
        grams, *joint_grams = rows.sum(_grams, network, self.terms, regimes, joint, self.sampled)
        ridge = ridge_for_few_rows(grams[0, 0]) if partition.n_regimes == 1 else RIDGE * noise
        if self._simple and not joint:
            return solve(grams, ridge)
        ridges = np.full(len(self.terms), ridge if self.options.ridge is None else self.options.ridge)
        if self.options.ridge is None:
            # The user's own basis functions are not centred, so that even a slight ridge would bias them.
            ridges *= [not term or term[0] in self.task.regressors for term in self.terms]
        if len(ridges) > 1 or self.options.ridge is None:
            ridges[0] = 0.0
        local, fits = dict(zip(regimes, grams, strict=True)), []
        for group in groups:
            forms = [self._form(regime, local[regime], ridges) for regime in group]
            free, held = (np.concatenate(part) for part in zip(*forms, strict=True))
            own = np.array([local[regime] for regime in group])
            gram, squares = joint_grams[joint.index(group)] if group in joint else own[0]
            weight = own[:, 0, 0, 0].sum() if normalised else rows.total_weight
            problem = JointProblem(
                gram, squares, free, held, np.tile(ridges, len(group)), self.options.truncation, weight
            )
            if len(group) > 1 and self.options.ridge is None:
                fit, self._pull = problem.pulled(own, self._pull, normalised)
            else:
                fit = problem.fit()
            fits.append(fit)
        return fits

    def _form(self, regime: int, grams: Array, ridges: Array) -> tuple[Mask, Array]:
        if regime in self.own:
            return self.own[regime].over(self.terms)
        return best_form(grams, self._pool, ridges, self.options.select_terms) if self._chooses else self._pool[0]


def _groups(partition: Partition, together: int | None) -> list[list[int]]:
    """The regimes of each largest sub-tree that has at most `together` of them."""
    count = partition.n_regimes
    if together is None or together >= count:
        return [list(range(count))]
    if together == 1 or not isinstance(partition, TreePartition):
        return [[regime] for regime in range(count)]
    groups, sizes = {regime: [regime] for regime in range(count)}, [1] * count
    for gate, old in reversed(list(enumerate(partition.splits.tolist()))):
        sizes[old] += sizes[gate + 1]
        if sizes[old] <= together:
            groups[old] += groups.pop(gate + 1)
    return list(groups.values())


def _validity(block: Block, network: Network) -> Array:
    return np.ascontiguousarray(network.validity(block.features.T).T)


def _grams(
    block: Block, network: Network, terms: tuple, regimes: list[int], joint: list[list[int]], thin: bool
) -> tuple[Array, ...]:
    """The regimes' `grams_of`, then a like pair for each group that is fitted jointly."""
    totals: list = [0.0] * (1 + len(joint))
    # Long parts leave threads the most time outside Python.
    for part in chunks(block, max(2048, _PART_VALUES // (len(terms) * (1 + sum(map(len, joint)))))):
        design, validity = design_of(part.features, part.y, terms), _validity(part, network)
        totals[0] += grams_of(design, part.weights, validity[regimes], thin)
        for index, group in enumerate(joint, 1):
            rows = joint_design(design * np.sqrt(part.weights), validity[group])
            gram = squares = rows @ rows.T
            if len(group) < len(validity):
                # A sub-tree is weighted with the validity of its root, and its leaves share that among them.
                root = np.sqrt(validity[group].sum(axis=0) + 1e-100)
                rows[:-1] /= root
                rows[-1] *= root
                gram = rows @ rows.T
            totals[index] += np.array([gram, squares])
    return tuple(totals)
