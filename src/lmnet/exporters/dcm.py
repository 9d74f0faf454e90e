"""Lookup tables as DCM 2.0, the text format in which calibration tools exchange curves and maps."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from lmnet.errors import DataError
from lmnet.exporters.lookup import LookupTable
from lmnet.exporters.text import SIGNATURE, SPELLED, VERSION, decimal, distinct, identifier, one_line
from lmnet.files.atomic import atomic_path
from lmnet.files.names import without_unit
from lmnet.network import Variable
from lmnet.network.arrays import Array

# Lines stay below the 132 characters that older tools read.
_TEXT_LENGTH, _PER_LINE = 100, 4
_SIGNS = str.maketrans({"°": "deg", "µ": "u", "μ": "u", "Ω": "Ohm", "λ": "lambda", "·": "*", '"': "'", "\\": "/"})


def write_dcm(table: LookupTable, path: Path) -> None:
    if (count := len(table.axes)) > 2:
        raise DataError(f"DCM holds curves and maps, and this table has {count} axes. Fix some inputs, or write .csv.")
    notes = [f"{SIGNATURE} {VERSION}", *table.notes()]
    lines = [f"* {line}" for note in notes for line in textwrap.wrap(_ascii(note), _TEXT_LENGTH)]
    lines += ["", "KONSERVIERUNG_FORMAT 2.0"]
    names = distinct(identifier(without_unit(variable.name), "table") for variable in table.outputs)
    for k, (name, variable) in enumerate(zip(names, table.outputs, strict=True)):
        lines += ["", *_block(table, name, variable, table.values[..., k])]
    with atomic_path(path) as temporary:
        temporary.write_text("\n".join([*lines, ""]), encoding="ascii", newline="\r\n")


def _block(table: LookupTable, name: str, variable: Variable, values: Array) -> list[str]:
    axes, breakpoints = table.axes, table.breakpoints
    lines = [f"LANGNAME {_quoted(variable.name + ' over ' + ' and '.join(axis.name for axis in axes))}"]
    lines += [f"EINHEIT_{letter} {_quoted(axis.unit)}" for letter, axis in zip("XY", axes, strict=False)]
    lines += [f"EINHEIT_W {_quoted(variable.unit)}", *_axis("X", axes[0], breakpoints[0])]
    if len(axes) == 1:
        lines += _numbers("WERT", values)
    else:
        for point, row in zip(breakpoints[1], values.T, strict=True):
            lines += [*_axis("Y", axes[1], [point]), *_numbers("WERT", row)]
    head = f"{'KENNLINIE' if len(axes) == 1 else 'KENNFELD'} {name} {' '.join(map(str, values.shape))}"
    return [head, *(f"   {line}" for line in lines), "END"]


def _axis(letter: str, variable: Variable, points: Iterable[float]) -> list[str]:
    if variable.levels:
        return [f"ST_TX/{letter} {_quoted(variable.levels[int(code)])}" for code in points]
    return _numbers(f"ST/{letter}", points)


def _numbers(keyword: str, values: Iterable[float]) -> list[str]:
    texts = [decimal(value) for value in values]
    return [f"{keyword}   {'   '.join(texts[k : k + _PER_LINE])}" for k in range(0, len(texts), _PER_LINE)]


def _quoted(text: str) -> str:
    return f'"{_ascii(text)[:_TEXT_LENGTH]}"'


def _ascii(text: str) -> str:
    """The format names no encoding, and tools differ in the one that they assume."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFC", text).translate(SPELLED)).translate(_SIGNS)
    return re.sub(r"[^ -~]", "?", one_line("".join(one for one in plain if not unicodedata.combining(one))))
