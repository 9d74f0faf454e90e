"""Growing a refined tree through the shared growth loop."""

import math
from dataclasses import replace

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network import Growth
from lmnet.structure.growth import grow
from lmnet.structure.refined.fit import Fit
from lmnet.structure.refined.style import Style
from lmnet.structure.task import Task


def grow_refined(task: Task, *, local: str, seed: int) -> Growth:
    block = task.rows.sample(20000)
    fit = Fit(task, Block(block.features, block.y, block.weights / block.weights.mean()), local, seed, Style())
    kept = []

    def stages():
        for stage in fit.stages():
            kept.append((fit.tree.with_values(fit.tree.values), fit.root))
            yield stage

    growth = grow(stages(), task, patience=3, criterion_name="evidence")
    tree, root = kept[growth.chosen]
    if len(root) > 64:
        root = root @ np.random.default_rng(0).choice([-1, 1], (len(root), 64)) / math.sqrt(64)
    at = growth.stage.member.parameters()
    spread = [fit.space.member(tree.with_values(tree.values + change)).parameters() - at for change in root.T]
    return replace(growth, spread=np.array(spread))
