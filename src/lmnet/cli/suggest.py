"""lmnet suggest"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import lmnet
from lmnet.cli import settings
from lmnet.cli.arguments import Seed, TableOutput
from lmnet.cli.console import counted, note
from lmnet.cli.outputs import check_table_output
from lmnet.cli.reading import Reading, with_reading
from lmnet.errors import DataError


@with_reading
def suggest(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help="A saved model. None for a first design.")] = None,
    points: Annotated[int, Option("-n", "--points", metavar="N", min=1, help="How many points.")] = 10,
    bounds: settings.Bounds = None,
    fixed: settings.Fixed = None,
    constraints: settings.Constraints = None,
    target: Annotated[settings.Texts, Option(metavar="NAME", help="An output to improve. Default: all.")] = None,
    measured: Annotated[Path | None, Option(metavar="FILE", help="Points to keep away from.")] = None,
    dt: Annotated[float | None, Option(metavar="SECONDS", help="Design a test signal with this sample time.")] = None,
    rates: Annotated[
        settings.Texts, Option("--rate", metavar="NAME=VALUE", help="An input's most change per second.")
    ] = None,
    hold: Annotated[str | None, Option(metavar="LOW:HIGH", help="Seconds for which a signal stays at a level.")] = None,
    output: TableOutput = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")] = False,
    seed: Seed = 0,
    *,
    reading: Reading,
) -> None:
    """Plan the next points to measure.

    Without a model they fill the bounds. With one they go where it is least sure, the most useful first.
    With a dynamic model or --dt, the points are the samples of a test signal.
    """
    from lmnet.analysis.space import Space
    from lmnet.files.output import write_table

    check_table_output(output, model, measured)
    # A plan is where measurements get written down.
    if output is not None and output.is_file() and output.stat().st_size and not overwrite:
        raise DataError(f"{output} exists, and may hold measurements. Choose another name, or pass --overwrite.")
    ranges, values = settings.by_name(bounds, "--bound", settings.bounds), settings.by_name(fixed, "--fix")
    if model is None and not ranges:
        raise DataError("Name a model, or give each input's range for a first design, as in --bound speed=1000:6000.")
    estimator = None if model is None else lmnet.load(model)
    taken = None
    if measured is not None:
        inputs = Space.of(None, ranges, values).inputs if estimator is None else estimator.model_.inputs
        taken = reading.read_variables(measured, inputs, estimator is None or estimator.model_.named_inputs).dropna()
    signal = {
        "dt": dt,
        "rates": settings.by_name(rates, "--rate"),
        "hold": hold.split(":") if hold and ":" in hold else hold,
    }
    options: dict[str, Any] = {"fixed": values, "outputs": target, "measured": taken, "random_state": seed, **signal}
    plan = lmnet.suggest(estimator, points, ranges, constraints, **options)
    write_table(plan, output)
    if output is not None:
        note(f"Wrote {counted(len(plan), 'point')} to {output}.")
