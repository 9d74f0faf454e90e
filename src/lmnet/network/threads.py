"""Threads around the serial kernels, which release the interpreter lock."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

_own = threading.local()


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in the order of the items, whatever the number of threads. Nested calls share the threads."""
    items, threads = list(items), _allowed(threads)
    if threads <= 1 or len(items) <= 1:
        yield from map(function, items)
        return
    count = min(threads, len(items))
    pool = ThreadPoolExecutor(count, initializer=setattr, initargs=(_own, "share", threads // count))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead[Item](items: Iterator[Item], threads: int) -> Iterator[Item]:
    """The same items. With a thread to spare, the next one is made while the caller works on this one."""
    if _allowed(threads) <= 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(items, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(items, 1))
            yield from made


def _allowed(threads: int) -> int:
    return min(threads, getattr(_own, "share", threads))
