"""Values, ranges and breakpoints as they are typed: NAME=VALUE, NAME=LOW:HIGH and NAME=A,B,C."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from lmnet.errors import DataError

Texts = list[str] | None
Bounds = Annotated[Texts, Option("--bound", metavar="NAME=LOW:HIGH", help="An input's range, or NAME=A,B for levels.")]
Fixed = Annotated[Texts, Option("--fix", metavar="NAME=VALUE", help="Hold an input at a value.")]
Constraints = Annotated[Texts, Option("--constraint", metavar="TEXT", help='A limit, such as "nox <= 200".')]


def by_name(entries: Texts, option: str, read: Callable[[str], Any] = str, bare: Any = None) -> dict[str, Any]:
    """`bare` is the value of a name that stands alone, if that is allowed."""
    found: dict[str, Any] = {}
    for entry in entries or ():
        name, sign, text = (part.strip() for part in entry.rpartition("="))
        if not sign and bare is not None:
            name = text
        elif not (name and text):
            raise DataError(f"{option} takes a name, '=' and a value, and not {entry!r}.")
        if name in found:
            raise DataError(f"{option} names {name!r} twice.")
        try:
            found[name] = read(text) if sign else bare
        except ValueError as error:
            raise DataError(f"{option} {entry!r}: {error}") from None
    return found


def bounds(text: str) -> Any:
    """A pair of numbers, with None for an end that is left out, or a list of levels."""
    if ":" not in text:
        if re.fullmatch(r"[-+−–\d.,;\s]+", re.sub(r"(?<=\d)[eE]", "", text)):
            raise ValueError("Write a range as LOW:HIGH.")
        return [level.strip() for level in text.split(",")]
    low, high, *more = (_number(end) if end.strip() else None for end in text.split(":"))
    if more:
        raise ValueError("Write a range as LOW:HIGH.")
    return low, high


def breakpoints(text: str) -> Any:
    """Their number, a list of them, or LOW:HIGH:NUMBER."""
    import numpy as np

    if text.isdecimal():
        return int(text)
    if ":" not in text:
        return [_number(point) for point in text.split(",")]
    *ends, count = text.split(":")
    if len(ends) != 2 or not count.strip().isdecimal() or not 2 <= int(count) <= 1000:
        raise ValueError("Write evenly spaced breakpoints as LOW:HIGH:NUMBER, with a number from 2 to 1,000.")
    return np.linspace(_number(ends[0]), _number(ends[1]), int(count))


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise ValueError(f"{text.strip()!r} is not a number. Write it with a decimal point and no unit.") from None
