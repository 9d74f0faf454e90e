"""lmnet optimize"""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import lmnet
from lmnet.cli import settings
from lmnet.cli.arguments import ModelFile, Seed
from lmnet.cli.console import counted, note, progress, say
from lmnet.cli.outputs import check_output, check_table_output
from lmnet.cli.settings import Texts
from lmnet.errors import DataError, InfeasibleWarning


def optimize(
    model: ModelFile,
    minimize: Annotated[Texts, Option("--minimize", "--minimise", metavar="NAME", help="An output or formula.")] = None,
    maximize: Annotated[Texts, Option("--maximize", "--maximise", metavar="NAME", help="An output or formula.")] = None,
    constraints: settings.Constraints = None,
    fixed: settings.Fixed = None,
    bounds: settings.Bounds = None,
    over: Annotated[
        Texts, Option(metavar="NAME[=POINTS]", help="An axis of a map: NAME=12, NAME=1,2,4 or NAME=LOW:HIGH:12.")
    ] = None,
    max_change: Annotated[Texts, Option(metavar="NAME=VALUE", help="The most between a map's neighbours.")] = None,
    points: Annotated[int, Option(metavar="N", min=2, help="Points of the trade-off between two objectives.")] = 11,
    extrapolate: Annotated[bool, Option("--extrapolate", help="Allow settings outside the training data.")] = False,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet; .dcm for a map.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")] = False,
    seed: Seed = 0,
) -> None:
    """Find the best settings, a calibration map, or the trade-off between two objectives."""
    from lmnet.analysis.calibration import BREAKPOINTS, CalibrationMap
    from lmnet.analysis.optimum import Optimum
    from lmnet.files.output import write_table

    for_controller = output is not None and output.suffix.lower() == ".dcm"
    (check_output if for_controller else check_table_output)(output, model)
    if for_controller and not over:
        raise DataError(f"{output} would hold a map, which needs its axes: --over NAME.")
    if output is not None and output.is_file() and output.stat().st_size and not overwrite:
        raise DataError(f"{output} exists. Choose another name, or pass --overwrite.")
    problem: dict[str, Any] = {
        "fixed": settings.by_name(fixed, "--fix"),
        "bounds": settings.by_name(bounds, "--bound", settings.bounds),
        "over": settings.by_name(over, "--over", settings.breakpoints, bare=BREAKPOINTS) or None,
        "max_change": settings.by_name(max_change, "--max-change") or None,
    }
    with progress("Optimising"), warnings.catch_warnings(action="ignore", category=InfeasibleWarning):
        result = lmnet.optimize(
            lmnet.load(model),
            minimize,
            maximize,
            constraints=constraints,
            points=points,
            trusted=not extrapolate,
            random_state=seed,
            **problem,
        )
    table = result.table if isinstance(result, Optimum | CalibrationMap) else result
    if isinstance(result, Optimum):
        say(repr(result))
    if isinstance(result, CalibrationMap):
        note(repr(result))
    if output is not None and for_controller:
        for line in lmnet.export(result, output).notes:
            note(line)
    elif output is not None or not isinstance(result, Optimum):
        write_table(table, output)
    if output is not None:
        note(f"Wrote {counted(len(table), 'point')} to {output}.")
