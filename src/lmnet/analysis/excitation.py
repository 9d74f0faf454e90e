"""Test signals for a dynamic plant: each input ramps to a level, stays for a while, and moves on.

Of several levels, the one is taken that leads furthest from where the test has been. With a model that counts the
outputs too, and the training data.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from lmnet.analysis.bands import trust_in
from lmnet.analysis.design import Rule
from lmnet.analysis.space import Space
from lmnet.dynamics import DynamicModel
from lmnet.dynamics.equilibria import resting_state
from lmnet.dynamics.simulation import Runner, ranges
from lmnet.errors import InfeasibleError
from lmnet.network.arrays import Array

MAX_SAMPLES = 200_000
_CHOICES = 8
_STARTS = 512
_REMEMBERED = 600


@dataclass(frozen=True, eq=False)
class Excitation:
    space: Space
    rates: Array  # The largest change of each input from one sample to the next.
    holds: tuple[int, int]  # The shortest and the longest stay at a level, in samples.
    rules: Sequence[Rule]  # Of rows of the inputs, followed by the model's outputs.
    model: DynamicModel | None

    def signal(self, count: int, seed: int) -> Array:
        """(count, inputs). The first row is where the plant should have settled."""
        random, free = np.random.default_rng(seed), self.space.free
        runner = None if self.model is None else Runner(self.model)
        now, state = self._start(runner, random)
        signal, targets, due = np.tile(now, (count, 1)), now, np.zeros(len(now), np.int64)
        visited, at = self._scaled(now[None] if self.model is None else trust_in(self.model).samples), 1
        shortest, longest = np.log(self.holds)
        while at < count:
            moving = free[due[free] <= at]
            stays = np.round(np.exp(random.uniform(shortest, longest, len(moving)))).astype(np.int64)
            choices = np.tile(targets, (_CHOICES + 1, 1))
            # The last choice changes nothing, and was found to keep the limits when it was made.
            choices[:-1, moving] = self._levels(random, _CHOICES)[:, moving]
            ramps = np.ceil(np.abs(choices - now) / self.rates).astype(np.int64).clip(1, count)
            ends = np.tile(due - at, (len(choices), 1))
            ends[:, moving] = ramps[:, moving] + stays - 1
            lengths = ends[:, free].min(axis=1)
            spans = np.maximum(ramps.max(axis=1) + self.holds[1], lengths) if self.rules else lengths
            paths = [self._path(runner, now, state, *one) for one in zip(choices, spans, lengths, strict=True)]
            points = self._scaled(np.array([rows[k - 1] for (rows, _), k in zip(paths, lengths, strict=True)]))
            room = cdist(points, visited).min(axis=1)
            allowed = (k for k in np.argsort(-room[:-1], kind="stable") if not self._broken(paths[k][0]))
            best = next(allowed, _CHOICES)
            (rows, state), length = paths[best], min(lengths[best], count - at)
            signal[at : at + length] = rows[:length, : len(now)]
            targets, due, at = choices[best], at + ends[best], at + length
            now, visited = signal[at - 1], np.vstack([visited[-_REMEMBERED:], points[best]])
        return signal

    def _levels(self, random: np.random.Generator, count: int) -> Array:
        """Some lie on the bounds themselves, so that the whole range is covered."""
        return self.space.place(random.uniform(-0.03, 1.03, (count, len(self.space.free))))

    def _path(
        self, runner: Runner | None, now: Array, state: Array, target: Array, span: int, length: int
    ) -> tuple[Array, Array]:
        """The inputs and outputs on the way to the target, and the state after `length` samples of it."""
        most = self.rates * np.arange(1, span + 1)[:, None]
        u = np.clip(target, now - most, now + most)
        if runner is None:
            return u, state
        tape = runner.run(u, state)
        return np.hstack([u, runner.outputs(tape)]), runner.states(tape, length)

    def _start(self, runner: Runner | None, random: np.random.Generator) -> tuple[Array, Array]:
        """The allowed point that is nearest to the middle of the bounds."""
        middle = self.space.low / 2 + self.space.high / 2
        points = np.vstack([middle, self._levels(random, _STARTS)])
        always = [name for name, _ in self.rules]
        for point in points[np.argsort(cdist(*map(self.space.coordinates, (points, middle[None])))[:, 0])]:
            state = np.zeros(0) if self.model is None else resting_state(self.model, point)
            if not (broken := self._broken(self._path(runner, point, state, point, self.holds[1], 0)[0])):
                return point, state
            always = [name for name in always if name in broken]
        names = always[:1] or [name for name, _ in self.rules]
        raise InfeasibleError(f"No steady point within the bounds meets {' together with '.join(names)}.", names)

    def _broken(self, rows: Array) -> list[str]:
        return [name for name, allows in self.rules if not np.all(allows(rows))]

    def _scaled(self, rows: Array) -> Array:
        inputs = len(self.space.inputs)
        middle, half = ranges(() if self.model is None else self.model.outputs)
        # Outputs beyond their training range are new, but no better for being far beyond it.
        outputs = np.nan_to_num((rows[:, inputs:] - middle) / half).clip(-1.2, 1.2) / 2
        return np.hstack([self.space.coordinates(rows[:, :inputs]), outputs])
