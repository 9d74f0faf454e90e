"""HILOMOT: cut the worst leaf with a sigmoid gate whose direction is optimised."""

from lmnet.network import Growth
from lmnet.network.arrays import Array
from lmnet.structure.centre_kernels import Rule
from lmnet.structure.gates import STEEPNESS, GateSearch
from lmnet.structure.learning import Learner, Recipe
from lmnet.structure.leaves import grow_leaves
from lmnet.structure.task import Task
from lmnet.structure.tree import Tree

PATIENCE = 5


def grow_hilomot(task: Task, recipe: Recipe) -> Growth:
    tree = OptimisedTree(task, recipe.start(task), recipe.smoothness)
    return grow_leaves(tree, Learner(task, recipe, tree.own), patience=PATIENCE)


class OptimisedTree(Tree):
    def find_gate(self, leaf: int, search: GateSearch) -> Array | None:
        gates = search.through_centre(self.directions(leaf, search.region), Rule(STEEPNESS))
        best = search.region.best(search.losses(gates))
        if best is None:
            return None
        self.shape_parameters += len(self.schedule)
        return search.optimised(gates[best]) / self.smoothness
