"""One compiled version of a kernel for every kind of array that users bring."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types

# Strided, column-major and read-only arrays are all read in place. Numba would compile a version for each.
_TABLE = types.Array(types.float64, 2, "A", readonly=True)
_PACKED = [types.Array(kind, 1, "C", readonly=True) for kind in (types.int64, types.float64)]
_lock = threading.Lock()


def on_any_table(kernel: Any, *others: Any) -> Callable[[], Any]:
    """A function that gives the kernel, compiled for (integers, floats, X, *others) when it is first asked for."""

    @cache
    def compiled() -> Any:
        with _lock:
            if not kernel.signatures:
                kernel.compile((*_PACKED, _TABLE, *others))
                kernel.disable_compile()
        return kernel

    return compiled
