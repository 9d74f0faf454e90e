"""lmnet export"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import lmnet
from lmnet.cli import settings
from lmnet.cli.arguments import ModelFile
from lmnet.cli.console import note, say
from lmnet.cli.outputs import check_output
from lmnet.cli.settings import Texts
from lmnet.errors import DataError


def export(
    model: ModelFile,
    output: Annotated[Path, Argument(metavar="OUT", help="The file to write. Its extension chooses the format.")],
    precision: Annotated[str, Option(metavar="double|float", help="For .c and .onnx.")] = "double",
    extrapolation: Annotated[
        bool | None, Option("--extrapolation/--no-extrapolation", help="Include the score. Default: all but .onnx.")
    ] = None,
    breakpoints: Annotated[
        Texts, Option(metavar="NAME[=POINTS]", help="An axis of a table: NAME=12, NAME=1,2,4 or NAME=LOW:HIGH:12.")
    ] = None,
    fixed: settings.Fixed = None,
    rest_at: Annotated[
        Texts, Option(metavar="NAME=VALUE", help="A dynamic model starts at rest with this input.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file that lmnet did not export.")] = False,
) -> None:
    """Write a model as code or as a lookup table.

    Code: .c (with a header), .onnx, .fmu, or .m for MATLAB. Lookup tables: .csv, .tsv, .xlsx or .dcm.
    """
    from lmnet.exporters.ownership import check_replaceable
    from lmnet.files.names import match_names

    check_output(output, model)
    if not overwrite:
        check_replaceable(output)
    estimator = lmnet.load(model)
    inputs = {variable.name: variable for variable in estimator.model_.inputs}

    def by_input(given: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(match_names(given, inputs), given.values(), strict=True))

    axes: dict[str, Any] = {}
    for name, text in by_input(settings.by_name(breakpoints, "--breakpoints", bare="")).items():
        read = _levels if inputs[name].levels else settings.breakpoints
        axes[name] = settings.by_name([f"{name}={text}"], "--breakpoints", read)[name] if text else None
    state = None
    if rest_at:
        if not hasattr(estimator, "simulate"):
            raise DataError(f"--rest-at is for dynamic models, and {model} is static.")
        state = estimator.state(u0=by_input(settings.by_name(rest_at, "--rest-at")))
    written = lmnet.export(
        estimator,
        output,
        precision=precision,
        extrapolation=extrapolation,
        state=state,
        breakpoints=axes or None,
        fixed=settings.by_name(fixed, "--fix"),
    )
    for line in written.notes:
        say(line)
    note(f"Wrote {' and '.join(map(str, written.files))}.")


def _levels(text: str) -> list[str]:
    return [level.strip() for level in text.split(",")]
