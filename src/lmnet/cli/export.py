"""lmnet export"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import lmnet
from lmnet.cli.arguments import ModelFile
from lmnet.cli.console import note, say
from lmnet.cli.outputs import check_output
from lmnet.errors import DataError

Settings = list[str] | None


def export(
    model: ModelFile,
    output: Annotated[Path, Argument(metavar="OUT", help="The file to write. Its extension chooses the format.")],
    precision: Annotated[str, Option(metavar="double|float", help="For .c and .onnx.")] = "double",
    extrapolation: Annotated[
        bool | None, Option("--extrapolation/--no-extrapolation", help="Include the score. Default: all but .onnx.")
    ] = None,
    breakpoints: Annotated[
        Settings, Option(metavar="NAME=1,2,3", help="A table's axis. NAME=9 spreads 9 over the training range.")
    ] = None,
    fix: Annotated[Settings, Option(metavar="NAME=VALUE", help="In a table, hold this input at a value.")] = None,
    rest_at: Annotated[
        Settings, Option(metavar="NAME=VALUE", help="A dynamic model starts at rest with this input.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file that lmnet did not export.")] = False,
) -> None:
    """Write a model as code or as a lookup table.

    Code: .c (with a header), .onnx, .fmu, or .m for MATLAB. Lookup tables: .csv, .tsv, .xlsx or .dcm.
    """
    from lmnet.exporters.ownership import check_replaceable
    from lmnet.files.names import match_name

    check_output(output, model)
    if not overwrite:
        check_replaceable(output)
    estimator = lmnet.load(model)
    inputs = {variable.name: variable for variable in estimator.model_.inputs}

    def by_name(entries: Settings, option: str, bare: bool = False) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for entry in entries or ():
            name, sign, value = (entry, "", "") if entry in inputs else entry.rpartition("=")
            if not sign and not bare:
                raise DataError(f"{option} takes NAME=VALUE, not {entry!r}.")
            name = match_name(name.strip() if sign else entry, inputs)
            if name in found:
                raise DataError(f"{option} names {name!r} twice.")
            found[name] = value.strip() if sign else None
        return found

    axes = by_name(breakpoints, "--breakpoints", bare=True)
    for name, text in axes.items():
        if text is not None:
            counted = text.isdecimal() and not inputs[name].levels
            axes[name] = int(text) if counted else [part.strip() for part in text.split(",")]
    state = None
    if rest_at:
        if not hasattr(estimator, "simulate"):
            raise DataError(f"--rest-at is for dynamic models, and {model} is static.")
        state = estimator.state(u0=by_name(rest_at, "--rest-at"))
    written = lmnet.export(
        estimator,
        output,
        precision=precision,
        extrapolation=extrapolation,
        state=state,
        breakpoints=axes or None,
        fixed=by_name(fix, "--fix"),
    )
    for line in written.notes:
        say(line)
    note(f"Wrote {' and '.join(map(str, written.files))}.")
