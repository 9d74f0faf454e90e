"""Threads around the serial kernels, which release the interpreter lock."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from lmnet.network.turns import threads_allowed

_own = threading.local()


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in the order of the items, whatever the number of threads. Nested calls share the threads."""
    items = list(items)
    with threads_allowed(_share_of(threads), len(items)) as allowed:
        if allowed <= 1 or len(items) <= 1:
            yield from map(function, items)
            return
        count = min(allowed, len(items))
        pool = ThreadPoolExecutor(count, initializer=setattr, initargs=(_own, "share", allowed // count))
        try:
            yield from pool.map(function, items)
        finally:
            pool.shutdown(cancel_futures=True)


def one_ahead[Item](items: Iterator[Item], threads: int) -> Iterator[Item]:
    """The same items. With a thread to spare, the next one is made while the caller works on this one."""
    if _share_of(threads) <= 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(items, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(items, 1))
            yield from made


def _share_of(threads: int) -> int:
    return min(threads, getattr(_own, "share", threads))
