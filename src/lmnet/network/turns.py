"""More jobs under way than threads at work. Jobs that take turns end together, so that no core waits for the last."""

import multiprocessing
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

_own = threading.local()


class Turns:
    """So many threads work at once, and the others queue. A semaphore would let whoever leaves come straight back."""

    def __init__(self, count: int) -> None:
        self._free, self._waiting = count, 0
        self._lock, self._first_in_line = threading.Lock(), threading.Lock()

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
            self.give_up()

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
    def lent(self) -> Iterator[None]:
        """While a thread that has a turn only waits."""
        self.give_up()
        try:
            yield
        finally:
            self._take()

    def take_free(self, most: int) -> int:
        """Takes up to so many of the turns that nobody wants, and says how many."""
        with self._lock:
            count = max(min(self._free, most), 0)
            self._free -= count
        return count

    def give_up(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting -= 1
                self._calls[1].send_bytes(b"go")
            else:
                self._free += 1

    def _take(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._waiting += 1
            calls, _ = self._calls
        with self._first_in_line:
            calls.recv_bytes()

    @cached_property
    def _calls(self) -> tuple[Any, Any]:
        """Linux wakes a pipe's reader on the writer's core. Woken by a lock, it may share a busy one for 10 ms."""
        return multiprocessing.Pipe(duplex=False)


@contextmanager
def turns_for(threads: int) -> Iterator[Turns]:
    """For jobs that this thread hands out and waits for. If it is a job itself, they share its turns."""
    turns = getattr(_own, "turns", None)
    if turns is None:
        yield Turns(threads)
        return
    with turns.lent():
        yield turns


def own_turns(asked: int) -> Turns:
    """Those of which this thread holds one. Within a job they are the job's, whatever was asked for."""
    return getattr(_own, "turns", None) or Turns(asked - 1)


def let_others_work() -> None:
    """A long job calls this now and then."""
    if getattr(_own, "yielding", False):
        _own.turns.give_up()
        _own.turns._take()
