"""Array types, and the checks that keep a model's arrays safe for kernels that do not check bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


def freeze(owner: Any, field: str, dtype: type, shape: tuple[int | None, ...], *, infinite: bool = False) -> None:
    """Replace a dataclass field by a read-only copy of the given type, after checking its shape (None: any size)."""
    array: NDArray = np.array(getattr(owner, field), dtype=dtype, order="C")
    if array.ndim != len(shape) or any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True)):
        raise ValueError(f"{type(owner).__name__}.{field} has shape {array.shape}, not {shape}")
    if array.dtype.kind == "f" and (np.isnan(array).any() if infinite else not np.isfinite(array).all()):
        raise ValueError(f"{type(owner).__name__}.{field} is not finite")
    array.flags.writeable = False
    object.__setattr__(owner, field, array)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def within(indices: Indices, count: int) -> bool:
    return indices.size == 0 or bool(indices.min() >= 0 and indices.max() < count)
