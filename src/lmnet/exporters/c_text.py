"""Small pieces of C: comments, numbers, arrays, loops, and the helpers that the generated functions call."""

import re
from collections.abc import Sequence

import numpy as np

from lmnet.errors import DataError
from lmnet.exporters.text import WIDTH, decimal, indented, one_line, wrapped

_HELPERS = {
    "smaller": "static real smaller(real a, real b) { return a < b ? a : b; }",
    "larger": "static real larger(real a, real b) { return a > b ? a : b; }",
    "clip": "static real clip(real x, real low, real high) { x = x > low ? x : low; return x < high ? x : high; }",
    "square": "static real square(real x) { return x * x; }",
    "mix": "static real mix(real a, real b, real share) { return (1 - share) * a + share * b; }",
    "within": "static real within(real x, real low, real high) { return (x >= low) & (x < high); }",
    "whole": "static int whole(real x) { return x <= (int)x; } /* for codes that are within their range */",
    "find_piece": """
/* The last of the pieces from first to end - 1 that starts at or below x. The first one has no start. */
static int find_piece(real x, const real origins[], int first, int end)
{
    for (int count = end - first; count > 1; count -= count / 2)
        first += origins[first + count / 2] <= x ? count / 2 : 0;
    return first;
}""",
    "quick_exp": """
/* exp(x) as exp(x / 64) to the power 64, for x within 100 of zero. A gate or a validity that is built on it is
   right to 1e-14. Unlike a call into libm, it takes a fixed time and compiles to vector instructions. */
static inline real quick_exp(real x)
{
    const real r = x * (1.0 / 64), r2 = r * r;
    const real low = r + r2 * (1.0 / 2 + r * (1.0 / 6));
    const real high = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320));
    real e = 1 + (low + r2 * r2 * high);
    e *= e, e *= e, e *= e, e *= e, e *= e;
    return e * e;
}""",
}


def helpers_for(code: str) -> list[str]:
    bare = re.sub(r"/\*.*?\*/", "", code)
    return [text for name, text in _HELPERS.items() if re.search(rf"\b{name}\(", bare)]


def comment(text: str) -> str:
    """Nothing in the text can end the comment, open another or form a trigraph."""
    return f"/* {re.sub(r'(?<=[*])(?=/)|(?<=/)(?=[*])|(?<=[?])(?=[?])', ' ', one_line(text))} */"


def literal(number: float, single: bool) -> str:
    if not single:
        return decimal(number)
    if abs(number) > np.finfo(np.float32).max:
        raise DataError(f'The model holds the number {number:.3g}, which is too large for precision="float".')
    return f"{decimal(np.float32(number))}f"


def array(kind: str, name: str, entries: Sequence[str]) -> list[str]:
    return braced(f"static const {kind} {name}[{len(entries)}] = ", entries, ";")


def braced(start: str, entries: Sequence[str], end: str) -> list[str]:
    lines = wrapped(entries, 12)
    if len(lines) == 1 and len(start + lines[0]) < WIDTH - 8:
        return [f"{start}{{{lines[0]}}}{end}"]
    if not start:
        lines[-1] += f"}}{end}"
        return [f"{{{lines[0]}", *(f" {line}" for line in lines[1:])]
    return [f"{start}{{", *indented(lines), f"}}{end}"]


def loop(index: str, count: int, body: Sequence[str], *, block: bool = False) -> list[str]:
    """The body is one statement, unless it is a `block`. It must not use the index if the count is one."""
    if count == 1:
        return list(body)
    head = f"for (int {index} = 0; {index} < {count}; {index}++)"
    if block:
        return [f"{head} {{", *indented(body), "}"]
    return [f"{head} {body[0]}"] if len(body) == 1 and len(head + body[0]) < WIDTH - 4 else [head, *indented(body)]


def plus(index: str, offset: int) -> str:
    return str(int(index) + offset) if index.isdigit() else f"{index} + {offset}" if offset else index
