"""Shapes made of triangles. Nodes are (3, nodes) coordinates, and faces are (3, faces) positions among them."""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array, Indices
from lmnet.views.style import Spec


def trace(nodes: Array, faces: Indices, **more: Any) -> Spec:
    return {"type": "mesh3d", **dict(zip("xyzijk", [*nodes, *faces], strict=True)), **more}


def grid_faces(rows: int, columns: int) -> Indices:
    """Two for each cell of a grid whose nodes are listed row by row."""
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return np.hstack([[corner, corner + 1, corner + columns], [corner + 1, corner + columns + 1, corner + columns]])


def clipped(nodes: Array, faces: Indices, level: Array) -> tuple[Array, Indices]:
    """The part where `level` is positive. Faces are cut along its zero, so that the edge has no stairs."""
    kept = (level > 0)[faces]
    count = kept.sum(axis=0)
    cut = (count == 1) | (count == 2)
    # Each face that is cut has one corner that is alone on its side.
    lone = (kept[:, cut] == (count[cut] == 1)).argmax(axis=0)
    alone, second, third = np.take_along_axis(faces[:, cut], (lone + np.arange(3)[:, None]) % 3, axis=0)
    crossings = [
        nodes[:, alone] + level[alone] / (level[alone] - level[end]) * (nodes[:, end] - nodes[:, alone])
        for end in (second, third)
    ]
    near, far = nodes.shape[1] + np.arange(2 * len(lone)).reshape(2, -1)
    tips = np.array([alone, near, far])[:, count[cut] == 1]
    stumps = [np.array(corners)[:, count[cut] == 2] for corners in ([near, second, third], [near, third, far])]
    every = np.hstack([faces[:, count == 3], tips, *stumps])
    used, positions = np.unique(every, return_inverse=True)
    return np.hstack([nodes, *crossings])[:, used], positions.reshape(every.shape)
