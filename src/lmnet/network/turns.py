"""More jobs under way than threads at work. Jobs that take turns end together, so that no core waits for the last."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_own = threading.local()


class Turns:
    """So many threads work at once, and the others queue. A semaphore would let whoever leaves come straight back."""

    def __init__(self, count: int) -> None:
        self._free, self._lock = count, threading.Lock()
        self._queue: deque[threading.Event] = deque()

    @property
    def any_free(self) -> bool:
        return self._free > 0

    @contextmanager
    def taken(self, *, yielding: bool) -> Iterator[None]:
        """For one job. Unless it is `yielding`, it keeps its turn until it ends or hands out jobs of its own."""
        self._take()
        try:
            with self.held(yielding=yielding):
                yield
        finally:
            self._give_up()

    @contextmanager
    def held(self, *, yielding: bool = False) -> Iterator[None]:
        """For a thread that has one of these turns already, so that what it calls shares them."""
        before = getattr(_own, "turns", None), getattr(_own, "yielding", False)
        _own.turns, _own.yielding = self, yielding
        try:
            yield
        finally:
            _own.turns, _own.yielding = before

    @contextmanager
    def borrowed(self, most: int) -> Iterator[int]:
        """Takes up to so many of the turns that nobody wants, and says how many."""
        with self._lock:
            spare = min(self._free, most)
            self._free -= spare
        try:
            yield spare
        finally:
            for _ in range(spare):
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
    turns = getattr(_own, "turns", None)
    if turns is None:
        yield Turns(threads)
        return
    turns._give_up()
    try:
        yield turns
    finally:
        turns._take()


def own_turns(asked: int) -> Turns:
    """Those of which this thread holds one. Within a job they are the job's, whatever was asked for."""
    return getattr(_own, "turns", None) or Turns(asked - 1)


def let_others_work() -> None:
    """A long job calls this now and then."""
    if getattr(_own, "yielding", False):
        _own.turns._give_up()
        _own.turns._take()
