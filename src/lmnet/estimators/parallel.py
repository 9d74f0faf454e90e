"""How many threads to use, and how to use them without changing the result."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from numbers import Integral
from typing import Any

import joblib

from lmnet.errors import DataError
from lmnet.estimators.process import set_up_for_fits
from lmnet.network.turns import Turns, turns_for

_cores = cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """None is every core, or OMP_NUM_THREADS, which joblib sets in its workers so that they share the machine."""
    if n_jobs is None:
        allowed = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(int(allowed), _cores())) if allowed.isdecimal() else _cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise DataError(f"n_jobs={n_jobs!r} must be a number of threads, or -1 for every core.")
    return int(n_jobs) if n_jobs > 0 else max(1, _cores() + 1 + int(n_jobs))


def in_parallel[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], threads: int, *, overlap: bool = False
) -> list[Outcome]:
    """The outcomes in the order of the items. It uses threads, unless `joblib.parallel_config` says otherwise.

    With `overlap`, the last items, one more than there are threads, take turns where they call `let_others_work`.
    """
    items, spread = list(items), on_dask_backend()
    if len(items) <= 1 or (threads == 1 and not spread):
        return [function(item) for item in items]
    if not _on_own_threads():
        backend = joblib.Parallel(n_jobs=-1 if spread else min(threads, len(items)), batch_size=1)
        return backend(joblib.delayed(_on_a_worker)(function, item) for item in items)

    def in_turn(index: int, item: Item) -> Outcome:
        with turns.taken(yielding=overlap and index >= len(items) - threads - 1), set_up_for_fits():
            return function(item)

    with turns_for(threads) as turns:
        # Not joblib's threads: it looks for their outcomes only every 10 ms, and runs deeply nested jobs serially.
        pool = ThreadPoolExecutor(threads * (1 + overlap))
        try:
            return list(pool.map(in_turn, range(len(items)), items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # A `Cancellation` ends the jobs that are under way.


def _on_own_threads() -> bool:
    return isinstance(joblib.parallel.get_active_backend(prefer="threads")[0], joblib.parallel.ThreadingBackend)


def on_dask_backend() -> bool:
    return type(joblib.parallel.get_active_backend()[0]).__name__ == "DaskDistributedBackend"


def in_this_process(wanted: bool) -> AbstractContextManager[Any]:
    """Keeps `in_parallel` here, for fits whose rows are on a cluster and which only direct the work there."""
    return joblib.parallel_config(backend="threading") if wanted else nullcontext()


def _on_a_worker[Item, Outcome](function: Callable[[Item], Outcome], item: Item) -> Outcome:
    """With one turn, since the workers share their machine's cores."""
    with Turns(1).taken(yielding=False), set_up_for_fits():
        return function(item)


class Callback:
    """A function that does nothing in other processes, so that a progress bar need not be pickled."""

    def __init__(self, function: Callable[..., None] | None = None) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> None:
        if self._function is not None:
            self._function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Callback, ()


def is_dask(*values: Any) -> bool:
    return any(hasattr(type(value), "__dask_graph__") for value in values)


class Cancellation:
    """Ends the threads of a `with` block that has failed or was interrupted, at their next `check`."""

    def __init__(self) -> None:
        self._over = False

    def __enter__(self) -> Cancellation:
        return self

    def __exit__(self, *_: object) -> None:
        self._over = True

    def check(self) -> None:
        if self._over:
            raise InterruptedError("The fit was abandoned.")
