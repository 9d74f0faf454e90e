"""Names and numbers as figures show them."""

import re
import textwrap
from typing import Any

import numpy as np

from lmnet.network import Variable

# Plotly reads tags and entities in any text, %{...} in hover templates, and $...$ as a formula.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})
# Text in three dimensions has tags but no entities.
_LOOKALIKES = str.maketrans({"<": "‹", ">": "›"})
_TRAILING_UNIT = re.compile(r"\s*(\[[^\]]{1,12}\]|\([^)]{1,12}\))$")
# Without a unit of its own, "speed [rpm]" has one. "x[3]", "y[t-1]" and "pressure (inlet)" have none.
_UNIT_IN_NAME = re.compile(r"\S\s+\[(?![\d\s-]+\])([^\[\]]{1,12})\]$")


def plain(text: str) -> str:
    """Text that Plotly shows as it is."""
    return text.translate(_ENTITIES)


def wrapped(text: str, width: int = 34, lines: int = 2) -> str:
    return "<br>".join(map(plain, _lines(text, width, lines)))


def in_scene(text: str, width: int = 24) -> str:
    return shortened(text, width).translate(_LOOKALIKES)


def shortened(text: str, width: int) -> str:
    """The middle goes first, since long names tend to differ at their ends."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail].rstrip()}…{text[-tail:].lstrip()}"


def label(variable: Variable) -> str:
    """The name, with its unit."""
    ending = _TRAILING_UNIT.search(variable.name)
    if not variable.unit or (ending and variable.unit in ending[1]):
        return variable.name
    return f"{variable.name} [{variable.unit}]"


def short_label(variable: Variable, width: int) -> str:
    """Shortened so that the end of the name and the unit both survive."""
    if len(label(variable)) <= width:
        return label(variable)
    return in_unit(name_of(variable, max(width - len(in_unit("", variable)), 9)), variable)


def unit_of(variable: Variable) -> str:
    named = _UNIT_IN_NAME.search(variable.name)
    return variable.unit or (named[1] if named else "")


def name_of(variable: Variable, width: int = 120) -> str:
    """The name without its unit, for use in a sentence."""
    holds_unit = unit_of(variable) and label(variable) == variable.name
    return shortened(_bare(variable.name) if holds_unit else variable.name, width)


def brief(variable: Variable) -> str:
    """The name for use in a title."""
    return name_of(variable, 36)


def in_unit(text: str, variable: Variable) -> str:
    return f"{text} [{unit_of(variable)}]" if unit_of(variable) else text


def number(value: Any, digits: int = 4) -> str:
    if not np.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 10 ** min(digits, 3) <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def value_text(value: float, variable: Variable, digits: int = 4) -> str:
    """A level's name, or a number with enough digits to place it in the variable's range."""
    if variable.levels:
        return variable.levels[round(value)]
    span, size = variable.high - variable.low, max(abs(variable.low), abs(variable.high))
    extra = int(np.log10(size / span)) if 0 < span < size else 0
    return f"{value:.{min(digits + extra, 15)}g}" if extra else number(value, digits)


def amount(value: float, variable: Variable, digits: int = 3) -> str:
    """A difference in the variable's unit."""
    return f"{number(value, digits)} {unit_of(variable)}".rstrip()


def setting(value: float, variable: Variable) -> str:
    return f"{name_of(variable)} = {value_text(value, variable)} {unit_of(variable)}".rstrip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(parts: list[str], most: int = 6) -> str:
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1} more"]
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def _bare(name: str) -> str:
    return _TRAILING_UNIT.sub("", name) or name


def _lines(text: str, width: int, most: int) -> list[str]:
    for room in range(width * most, width - 1, -2):
        # A space after each underscore lets names_like_this break between words.
        lines = textwrap.wrap(shortened(text, room).replace("_", "_\0 "), width + 2 * text[:width].count("_"))
        if len(lines) <= most:
            break
    return [line.replace("\0 ", "").replace("\0", "") for line in lines]
