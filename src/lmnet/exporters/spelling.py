"""What the targets that write text share: variable names, and arithmetic with no more brackets than it needs."""

from collections.abc import Callable, Iterable

from lmnet.exporters.expressions import Routine, Value, in_order
from lmnet.exporters.text import distinct

_RANKS = {"add": 1, "subtract": 1, "multiply": 2, "divide": 2}


def variable_names(values: Iterable[Value]) -> dict[Value, str]:
    named = [value for value in values if value.name]
    return dict(zip(named, distinct(value.name for value in named), strict=True))


def routines_of(results: Iterable[Value]) -> list[Routine]:
    return [value.data for value in in_order(results) if value.operation == "call"]


def arithmetic(value: Value, sign: str, spell: Callable[[Value], str]) -> str:
    """The brackets keep the order of operations, on which rounding depends."""
    left, right = value.arguments
    rank = _RANKS[value.operation]
    first = f"({spell(left)})" if _rank(left) < rank else spell(left)
    second = f"({spell(right)})" if _rank(right) <= rank else spell(right)
    return f"{first} {sign} {second}"


def factor(value: Value, text: str) -> str:
    return text if _rank(value) == 3 else f"({text})"


def _rank(value: Value) -> int:
    if value.name:
        return 3
    if value.operation in ("slice", "reshape"):
        return _rank(value.arguments[0])
    return _RANKS.get(value.operation, 3)
