"""`lmnet.export`: the file's extension chooses the target."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from lmnet.analysis.calibration import CalibrationMap
from lmnet.errors import DataError
from lmnet.exporters.c import write_c
from lmnet.exporters.dcm import write_dcm
from lmnet.exporters.fmu import write_fmu
from lmnet.exporters.lookup import LookupTable
from lmnet.exporters.matlab import write_matlab
from lmnet.exporters.onnx_graph import write_onnx
from lmnet.exporters.program import Program, describe, plain_model
from lmnet.exporters.rounding import rounding_notes
from lmnet.exporters.tabulation import lookup_table
from lmnet.exporters.text import one_line
from lmnet.files.output import write_table

CODE = (".c", ".onnx", ".fmu", ".m")
TABLES = (".csv", ".tsv", ".xlsx", ".dcm")
_PRECISIONS = {"double": False, "float64": False, "float": True, "float32": True, "single": True}


@dataclass(frozen=True)
class Export:
    """The files that were written, what to know about them and, for a lookup table, that table with its errors."""

    files: tuple[Path, ...]
    notes: tuple[str, ...] = ()
    table: LookupTable | None = None

    def __repr__(self) -> str:
        return "\n".join([f"Wrote {' and '.join(map(str, self.files))}.", *self.notes])


def export(
    model: Any,
    path: str | os.PathLike[str],
    *,
    precision: str = "double",
    extrapolation: bool | None = None,
    past: Any = None,
    state: ArrayLike | None = None,
    breakpoints: Any = None,
    fixed: Mapping[Any, Any] | None = None,
) -> Export:
    """Writes a model for use without Python.

    Args:
        model: A fitted model, static or dynamic. For a lookup table, also a map from `lmnet.optimize`.
        path: Ends in .c (with a header beside it), .onnx, .fmu or .m; or in .csv, .tsv, .xlsx or .dcm for a table.
        precision: "double", or "float" for C and ONNX.
        extrapolation: Whether code holds that score. By default it does, but for ONNX, which would always compute it.
        past: A record, after whose end a dynamic model starts.
        state: Or the state that it starts from. By default `model.state()`: at rest with typical inputs.
        breakpoints: A table's axes, as {input: rising values, or how many to spread over the training range}.
        fixed: {input: value} for inputs that are no axes. Those left out stay at their typical values.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in CODE + TABLES:
        raise DataError(
            f"{path}: The extension chooses the format. "
            f"Use {', '.join(CODE)} for code, or {', '.join(TABLES)} for a lookup table."
        )
    if not isinstance(precision, str) or precision not in _PRECISIONS:
        raise DataError(f'precision is "double" or "float", not {precision!r}.')
    single = _PRECISIONS[precision]
    if single and suffix not in (".c", ".onnx"):
        raise DataError(f"Single precision is for .c and .onnx. A {suffix} file holds doubles.")
    if past is not None:
        if state is not None or not hasattr(model, "state"):
            raise DataError("past sets where a dynamic model starts. It goes with neither state nor a static model.")
        state = model.state(past)
    if suffix in TABLES:
        if state is not None:
            raise DataError("A lookup table has no state to start from.")
        return _export_table(lookup_table(model, breakpoints, fixed), path)
    if breakpoints is not None or fixed:
        raise DataError(f"Breakpoints and fixed inputs are for lookup tables ({', '.join(TABLES)}), not for {suffix}.")

    if isinstance(model, CalibrationMap):
        raise DataError(f"An optimised map is a lookup table. Write it as one of {', '.join(TABLES)}.")
    plain = plain_model(model)
    scored = False if extrapolation is None and suffix == ".onnx" else extrapolation
    program = describe(plain, scored=scored, single=single, state=state, centred=single and suffix == ".c")
    notes = rounding_notes(plain, program) if single else []
    if program.dynamics is not None and state is None:
        notes.append(_default_start(program))
    match suffix:
        case ".c":
            return Export(write_c(program, path, notes), tuple(notes))
        case ".onnx":
            write_onnx(program, path)
        case ".fmu":
            notes += write_fmu(program, path)
        case ".m":
            write_matlab(program, path)
    return Export((path,), tuple(notes))


def _default_start(program: Program) -> str:
    """`simulate` rests at the first inputs that it is given, which an export cannot know."""
    inputs = ", ".join(f"{variable.name} = {variable.typical:.6g}" for variable in program.inputs)
    return one_line(
        f"It starts where simulate does {f'if the first inputs are {inputs}' if inputs else 'without a past'}."
    )


def _export_table(table: LookupTable, path: Path) -> Export:
    if path.suffix.lower() == ".dcm":
        write_dcm(table, path)
    else:
        write_table(table.frame(), path)
    return Export((path,), tuple(table.notes()), table)
