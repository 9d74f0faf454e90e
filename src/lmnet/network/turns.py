"""More jobs under way than threads at work. Jobs that take turns end together, so that no core waits for the last."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

_own = threading.local()


class Turns:
    """So many threads work at once, and the others queue. A semaphore would let whoever leaves come straight back."""

    def __init__(self, count: int) -> None:
        self._free, self._lock = count, threading.Lock()
        self._queue: deque[threading.Event] = deque()

    @contextmanager
    def taken(self, *, yielding: bool) -> Iterator[None]:
        """For one job. Unless it is `yielding`, it keeps its turn until it ends or hands out jobs of its own."""
        self._take()
        _own.turns, _own.yielding = self, yielding
        try:
            yield
        finally:
            _own.turns, _own.yielding = None, False
            self._give_up()

    def _take(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._queue.append(called := threading.Event())
        called.wait()

    def _give_up(self) -> None:
        with self._lock:
            if self._queue:
                self._queue.popleft().set()
            else:
                self._free += 1


@contextmanager
def turns_for(threads: int) -> Iterator[Turns]:
    """For jobs that this thread hands out and waits for. If it is a job itself, they share its turns."""
    turns, yielding = getattr(_own, "turns", None), getattr(_own, "yielding", False)
    if turns is None:
        yield Turns(threads)
        return
    turns._give_up()
    try:
        yield turns
    finally:
        turns._take()
        _own.turns, _own.yielding = turns, yielding


@contextmanager
def helpers(asked: int, useful: int) -> Iterator[Executor | None]:
    """Threads that work in this one's place, if it can have more than one.

    Within a job they get its turn and any that no other job wants, whatever was asked for.
    """
    turns = getattr(_own, "turns", None) or Turns(asked - 1)
    with turns._lock:
        spare = min(turns._free, max(useful - 1, 0))
        turns._free -= spare
    if not spare:
        yield None
        return
    pool = ThreadPoolExecutor(1 + spare, initializer=setattr, initargs=(_own, "turns", turns))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        for _ in range(spare):
            turns._give_up()


def has_spare_thread(asked: int) -> bool:
    turns = getattr(_own, "turns", None)
    return asked > 1 if turns is None else turns._free > 0


def let_others_work() -> None:
    """A long job calls this now and then."""
    if getattr(_own, "yielding", False):
        _own.turns._give_up()
        _own.turns._take()
