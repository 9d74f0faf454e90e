"""Threads around the serial kernels, which release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from lmnet.network.turns import has_spare_thread, helpers


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in the order of the items, whatever the number of threads. Nested calls share the threads."""
    items = list(items)
    with helpers(threads, len(items)) as pool:
        yield from map(function, items) if pool is None else pool.map(function, items)


def one_ahead[Item](items: Iterator[Item], threads: int) -> Iterator[Item]:
    """The same items. With a thread to spare, the next one is made while the caller works on this one."""
    if not has_spare_thread(threads):
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(items, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(items, 1))
            yield from made
