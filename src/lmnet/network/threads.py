"""Threads around the serial kernels, which release the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice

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
    outcomes: deque[Future[Result]] = deque(Future() for _ in items)
    unclaimed = deque(zip(items, outcomes, strict=True))

    def work_on_next() -> bool:
        try:
            item, outcome = unclaimed.popleft()
        except IndexError:
            return False
        try:
            with turns.held():
                outcome.set_result(function(item))
        except BaseException as error:
            unclaimed.clear()
            outcome.set_exception(error)
        return True

    def help_out() -> None:
        while work_on_next():
            pass
        turns.give_up()

    with ThreadPoolExecutor(helpers) as pool:
        try:
            for _ in range(helpers):
                pool.submit(help_out)
            while outcomes:
                if outcomes[0].done():
                    yield outcomes.popleft().result()
                elif not work_on_next():
                    with turns.lent():
                        wait([outcomes[0]])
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
