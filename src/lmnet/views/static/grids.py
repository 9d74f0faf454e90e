"""Rows along one or two free inputs, with the others at an operating point."""

from collections.abc import Sequence

import numpy as np

from lmnet.network import Variable
from lmnet.network.arrays import Array
from lmnet.views.style import padded
from lmnet.views.subject import Subject
from lmnet.views.text import joined, setting


def steps(variable: Variable, count: int, beyond: float = 0.0) -> Array:
    """Values over the training range, and that share of it further on each side. A level takes up a width of one."""
    if variable.levels:
        return (np.arange(len(variable.levels))[:, None] + [-0.499, 0.499]).ravel()
    room = beyond * (variable.high - variable.low) if variable.low < variable.high else 1.0
    return np.linspace(variable.low - room, variable.high + room, count)


def grid(inputs: Sequence[Variable], point: Array, axes: dict[int, Array]) -> Array:
    """The first axis runs fastest, as along the rows of a picture."""
    mesh = np.meshgrid(*axes.values())
    X = np.tile(point, (mesh[0].size, 1))
    for column, values in zip(axes, mesh, strict=True):
        X[:, column] = np.round(values.ravel()) if inputs[column].levels else values.ravel()
    return X


def shifted_data(subject: Subject, point: Array, free: Sequence[int]) -> tuple[Array, Array, str]:
    """Some rows as if they had been measured with the other inputs at the point: the model there, plus the residual."""
    X = subject.data.X[subject.few]
    moved = np.tile(point, (len(X), 1))
    moved[:, free] = X[:, free]
    name = "measured" if np.array_equal(moved, X) else "measured, shifted to this operating point"
    return moved, subject.predict(moved) + subject.residuals[subject.few], name


def fixed_text(subject: Subject, point: Array, free: Sequence[int] = ()) -> str:
    fixed = [setting(point[j], subject.inputs[j]) for j in sorted(subject.ranked()) if j not in free]
    if len("".join(fixed)) <= 150:
        return f"At {joined(fixed, 8)}." if fixed else ""
    moved = [
        setting(point[j], one) for j, one in enumerate(subject.inputs) if j not in free and point[j] != one.typical
    ]
    return (
        f"At {joined(moved, 4)}, and typical values otherwise." if moved else "The other inputs are at typical values."
    )


def steady_range(subject: Subject, low: float, high: float) -> list[float]:
    """The usual range, widened in coarse steps to hold these values, so that it seldom changes as a slider moves."""
    first, last = padded(*subject.usual_range)
    step = (last - first) / 4
    below, above = np.ceil(np.maximum([first - low, high - last], 0) / step).tolist()
    return [first - below * step, last + above * step]
