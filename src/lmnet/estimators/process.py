"""Settings of the whole process that a fit needs. They last until the last of any overlapping fits has ended."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded when the controller looks)
from threadpoolctl import ThreadpoolController

# A thread between two kernels needs the interpreter for microseconds, and would by default wait up to 5 ms for it.
_SWITCH_SECONDS = 5e-5

_lock = threading.Lock()
_settings = ExitStack()
_fits = 0


@contextmanager
def set_up_for_fits() -> Iterator[None]:
    """Holds BLAS to one thread, because its rounding depends on their number, and lets threads take turns sooner."""
    global _fits
    with _lock:
        if not _fits:
            _hold_blas()
            _switch_sooner()
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _settings.close()


def _switch_sooner() -> None:
    if sys.platform == "linux":  # Windows waits for whole milliseconds, and would spin.
        _settings.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_SECONDS)


def _hold_blas() -> None:
    _settings.callback(_free_for_other_threads)
    _settings.callback(_blas().limit(limits=1).restore_original_limits)
    _free_for_other_threads()


def _free_for_other_threads() -> None:
    """threadpoolctl lets only the thread that set OpenBLAS's limit lift it, and that fit may not be the last to end."""
    for library in _blas().lib_controllers:
        if library.internal_api == "openblas":
            library.clear_controlling_thread()


@cache
def _blas() -> ThreadpoolController:
    # Finding the libraries takes longer than a small fit.
    return ThreadpoolController().select(user_api="blas")
