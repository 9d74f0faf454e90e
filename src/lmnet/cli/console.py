"""Text out. Results go to standard output; notes and progress go to standard error."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_SECONDS = 10


def printable(text: str) -> str:
    """Text from a user's file must not steer the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cell_text(value: object, digits: int = 4) -> str:
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        number = float(value)
        if math.isnan(number):
            return ""
        return f"{number:.0f}" if 10**digits <= abs(number) < 1e9 else f"{number:.{digits}g}"
    return "" if value is None else str(value)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 4) -> None:
    """Numbers to the right and text to the left. Nothing is cut off, however narrow the terminal."""
    from rich.cells import cell_len

    rows = list(rows)
    lines = [[printable(cell_text(cell, digits)) for cell in row] for row in [headings, *rows]]
    columns = range(len(headings))
    widths = [max(cell_len(line[column]) for line in lines) for column in columns]
    numeric = [any(isinstance(row[column], Real) for row in rows) for column in columns]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        padding = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
        cells = [pad + text if right else text + pad for text, pad, right in zip(line, padding, numeric, strict=True)]
        print("  ".join(cells).rstrip())


@contextmanager
def progress(activity: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that says what is being done: a spinner on a terminal, an occasional line in a log."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(text: str) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_SECONDS:
                last = time.monotonic()
                note(f"{activity}: {text}")

        yield log
        return

    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    parts = (SpinnerColumn("line"), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*parts, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(activity)
        yield lambda text: display.update(task, description=printable(f"{activity}: {text}"))
