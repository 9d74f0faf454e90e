"""Timing jobs against each other on a shared host, whose speed can change by a third from one second to the next.

Each job has processes of its own. The jobs take turns of a fraction of a second, so all meet the same conditions.
"""

import multiprocessing.connection
import os
import signal
import time
from contextlib import ExitStack


class Contestant:
    """`turn` is how long it runs at a time. That should make all end together. Its `copies` run side by side."""

    def __init__(self, job, turn, copies=1):
        self._job, self._turn, self._copies = job, turn, copies
        self._running = {}
        self.seconds = self.processor_seconds = 0.0  # For each copy, on average.
        self.outcome = None

    def start(self, stack):
        context = multiprocessing.get_context("fork")
        for _ in range(self._copies):
            ours, theirs = context.Pipe()
            process = context.Process(target=self._serve, args=(theirs,))
            process.start()
            stack.callback(process.kill)
            theirs.close()
            os.waitpid(process.pid, os.WUNTRACED)
            self._running[ours] = process.pid

    def take_turn(self):
        """False once it has ended."""
        start = time.perf_counter()
        self._signal(signal.SIGCONT)
        ended = multiprocessing.connection.wait(list(self._running), self._turn)
        self.seconds += (time.perf_counter() - start) * len(self._running) / self._copies
        for connection in ended:
            del self._running[connection]
        self._signal(signal.SIGSTOP)
        for connection in ended:
            self.processor_seconds += connection.recv() / self._copies
            self.outcome = connection.recv()
        return bool(self._running)

    def _signal(self, number):
        for process in self._running.values():
            os.kill(process, number)

    def _serve(self, connection):
        os.kill(os.getpid(), signal.SIGSTOP)
        start = time.process_time()
        outcome = self._job()
        connection.send(time.process_time() - start)
        connection.send(outcome)


def alternate(*contestants):
    with ExitStack() as stack:
        for one in contestants:
            one.start(stack)
        while contestants:
            contestants = [one for one in contestants if one.take_turn()]
