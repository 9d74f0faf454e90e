"""The decorators for every compiled function in lmnet.

Kernels are serial, release the interpreter lock and allocate nothing: the caller hands them their scratch arrays.
That lets Numba leave out reference counting, which shortens both compiling and short calls.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.extending import is_jitted

# "contract" only fuses multiplies with adds, so NaN and infinity keep their meaning.
_FUSED = {"contract"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
    "fastmath": _FUSED,
}


def kernel(function: Callable[..., Any]) -> Any:
    """A kernel that Python calls. It compiles on first use and is cached on disk."""
    return _cached(function, _OPTIONS)


def brief(function: Callable[..., Any]) -> Any:
    """A kernel that keeps the interpreter lock, since it is done sooner than another thread would give that back."""
    return _cached(function, _OPTIONS | {"nogil": False})


def unfused(function: Callable[..., Any]) -> Any:
    """A kernel that rounds every product, as NumPy does, so that either gives a fit the same bits."""
    return _cached(function, _OPTIONS | {"fastmath": False})


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    # Numba names the cache file after the function, and by itself notices edits to the function's own file only.
    function.__qualname__ += "_" + _digest(function.__module__)
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # No folder can be written to, so each process compiles for itself.
        return numba.njit(function, **options)


def inner(function: Callable[..., Any]) -> Any:
    """A part that only kernels call. It is inlined, so a constant row count of one removes its row loops."""
    return numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def reduction(function: Callable[..., Any]) -> Any:
    """A part whose sums over rows may be reordered, so that they vectorise. The order is fixed for a machine."""
    return numba.njit(function, no_cpython_wrapper=True, **(_OPTIONS | {"fastmath": _FUSED | {"reassoc"}}))


@cache
def _digest(module_name: str) -> str:
    """A hash of a module's source and of the lmnet modules and compiled functions that it imports."""
    module = sys.modules[module_name]
    imported = {value.__name__ for value in vars(module).values() if isinstance(value, ModuleType)}
    imported |= {value.py_func.__module__ for value in vars(module).values() if is_jitted(value)}
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes() + Path(__file__).read_bytes())
    for name in sorted(name for name in imported - {module_name} if name.startswith("lmnet.")):
        digest.update(_digest(name).encode())
    return digest.hexdigest()[:12]
