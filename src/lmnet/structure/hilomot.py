"""HILOMOT: cut the worst leaf with a sigmoid gate whose direction is optimised."""

from lmnet.network import Growth
from lmnet.network.arrays import Array
from lmnet.structure.forms import Local, Prior, checked_smoothness, or_one_regime
from lmnet.structure.gates import GateSearch
from lmnet.structure.learning import LOCAL_LEARNING, Learner, Learning
from lmnet.structure.leaves import grow_leaves
from lmnet.structure.task import Task
from lmnet.structure.tree import Tree

PATIENCE = 5


def grow_hilomot(
    task: Task,
    local: Local = "linear",
    smoothness: float = 1.0,
    learning: Learning = LOCAL_LEARNING,
    prior: Prior | None = None,
) -> Growth:
    tree = OptimisedTree(task, or_one_regime(prior, task), checked_smoothness(smoothness))
    return grow_leaves(tree, Learner(task, local, learning, tree.own), patience=PATIENCE)


class OptimisedTree(Tree):
    def find_gate(self, leaf: int, search: GateSearch) -> Array | None:
        gates = search.through_centre(self.directions(leaf, search.region))
        best = search.region.best(search.losses(gates))
        if best is None:
            return None
        self.shape_parameters += len(self.schedule)
        return search.optimised(gates[best]) / self.smoothness
