"""Threads around the serial kernels, which release the interpreter lock."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

_own = threading.local()


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in the order of the items, whatever the number of threads. Nested calls share the threads."""
    items, threads = list(items), min(threads, getattr(_own, "share", threads))
    if threads <= 1 or len(items) <= 1:
        yield from map(function, items)
        return
    count = min(threads, len(items))
    pool = ThreadPoolExecutor(count, initializer=setattr, initargs=(_own, "share", threads // count))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
