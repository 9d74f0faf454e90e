"""Threads around the serial kernels, which release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from lmnet.network.turns import own_turns


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in the order of the items, whatever the number of threads. Nested calls share the threads."""
    items, turns = list(items), own_turns(threads)

    def in_turn(item: Item) -> Result:
        with turns.held():
            return function(item)

    with turns.borrowed(max(len(items) - 1, 0)) as spare:
        yield from _with_helpers(in_turn, items, spare) if spare else map(function, items)


def _with_helpers[Item, Result](function: Callable[[Item], Result], items: list[Item], count: int) -> Iterator[Result]:
    """Rather than wait for a result, this thread takes back an item that no helper has begun."""
    pool = ThreadPoolExecutor(count)
    try:
        futures = {index: pool.submit(function, items[index]) for index in range(1, len(items))}
        own, unclaimed = {0: function(items[0])}, iter(list(futures))
        for index in range(len(items)):
            while index in futures and not futures[index].done() and (later := next(unclaimed, None)):
                if later in futures and futures[later].cancel():
                    del futures[later]
                    own[later] = function(items[later])
            yield own.pop(index) if index in own else futures.pop(index).result()
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead[Item](items: Iterator[Item], threads: int) -> Iterator[Item]:
    """The same items. With a thread to spare, the next one is made while the caller works on this one."""
    if not own_turns(threads).any_free:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(items, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(items, 1))
            yield from made
