"""Threads around the serial kernels, which release the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

from lmnet.network.turns import Turns, own_turns


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results in the order of the items, whatever the number of threads. Nested calls share the threads."""
    items, turns = list(items), own_turns(threads)
    helpers = turns.take_free(len(items) - 1)
    yield from _shared(function, items, turns, helpers) if helpers else map(function, items)


def _shared[Item, Result](
    function: Callable[[Item], Result], items: list[Item], turns: Turns, helpers: int
) -> Iterator[Result]:
    """The caller works too. Whoever finds no item left passes its turn on, to the maps within the last items."""
    unclaimed = deque(enumerate(items))
    # Not a future for each item, since making and settling one holds the interpreter lock.
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    ended: SimpleQueue[None] = SimpleQueue()

    def work_on_next() -> bool:
        try:
            index, item = unclaimed.popleft()
        except IndexError:
            return False
        try:
            results[index] = function(item)
        except BaseException as error:
            unclaimed.clear()
            errors[index] = error
        ended.put(None)
        return True

    def help_out() -> None:
        with turns.held():
            while work_on_next():
                pass
        turns.give_up()

    def is_due(index: int) -> bool:
        return index not in results and index not in errors

    with ThreadPoolExecutor(helpers) as pool:
        try:
            for _ in range(helpers):
                pool.submit(help_out)
            for index in range(len(items)):
                if is_due(index):
                    with turns.held():
                        while is_due(index) and work_on_next():
                            pass
                if is_due(index):
                    with turns.lent():
                        while is_due(index):
                            ended.get()
                if index in errors:
                    raise errors.pop(index)
                yield results.pop(index)
        finally:
            unclaimed.clear()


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
