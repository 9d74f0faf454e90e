"""lmnet predict"""

from typing import Annotated, Any

from typer import Option

import lmnet
from lmnet.cli.arguments import DataFile, ModelFile, TableOutput
from lmnet.cli.console import counted, note
from lmnet.cli.outputs import check_table_output
from lmnet.cli.reading import Reading, with_reading
from lmnet.errors import DataError


@with_reading
def predict(
    model: ModelFile,
    data: DataFile,
    output: TableOutput = None,
    keep: Annotated[list[str] | None, Option(metavar="NAME", help="Copy this column into the output.")] = None,
    interval: Annotated[
        float | None, Option(metavar="COVERAGE", help="Add the ends of an interval, such as 0.9 for 90%.")
    ] = None,
    extrapolation: Annotated[
        bool, Option("--extrapolation", help="Add a score that is above 1 outside the training data.")
    ] = False,
    *,
    reading: Reading,
) -> None:
    """Predict the targets for each row of a table.

    Columns are matched by name. A row with a missing input gets an empty prediction.
    """
    import numpy as np

    from lmnet.files.names import find_names
    from lmnet.files.output import write_table

    check_table_output(output, model, data)
    if interval is not None and not 0 < interval < 1:
        raise DataError(f"--interval {interval:g} must lie between 0 and 1, such as 0.9 for 90%.")
    estimator = lmnet.load(model)
    if hasattr(estimator, "simulate"):
        raise DataError(f"{model} is a dynamic model. Run it with: lmnet simulate")
    inputs = estimator.model_.inputs
    names = [variable.name for variable in inputs]
    kept = list(dict.fromkeys((find_names(name, names) or [name])[0] for name in keep or ()))
    frame = reading.read_variables(data, inputs, estimator.model_.named_inputs, kept)

    complete = (frame[names].notna() & ~frame[names].isin([np.inf, -np.inf])).all(axis="columns").to_numpy()
    if not complete.any():
        empty = [name for name in names if frame[name].isna().all()]
        raise DataError(f"{data}: Every row has a missing input{f', and {empty[0]!r} is empty' if empty else ''}.")
    rows = frame[names] if complete.all() else frame.loc[complete, names]
    scores = estimator.extrapolation(rows)
    table = frame[kept].copy()
    for name, values in [*_predictions(estimator, rows, interval), *[("extrapolation", scores)] * extrapolation]:
        while name in table or find_names(name, kept):
            name += "_predicted"
        column = np.full(len(frame), np.nan)
        column[complete] = values
        table[name] = column
    write_table(table, output)
    if outside := int((scores > 1).sum()):
        hint = "" if extrapolation else " --extrapolation marks them."
        note(
            f"Outside the training data, and so less certain: {outside:,} of {counted(len(frame), 'row')}; "
            f"the first is data row {rows.index[scores > 1][0] + 1}.{hint}"
        )
    if gaps := int((~complete).sum()):
        note(
            f"No prediction for {gaps:,} of {counted(len(frame), 'row')} with a missing or infinite input; "
            f"the first is data row {complete.argmin() + 1}."
        )
    if output is not None:
        note(f"Wrote {counted(len(table), 'row')} to {output}.")


def _predictions(estimator: Any, rows: Any, coverage: float | None) -> list[tuple[str, Any]]:
    """Each target's column, followed by the ends of its interval."""
    parts = {"": estimator.predict(rows)}
    if coverage is not None:
        parts["_lower"], parts["_upper"] = estimator.predict_interval(rows, coverage)
    return [
        (output.variable.name + suffix, values.reshape(len(rows), -1)[:, position])
        for position, output in enumerate(estimator.model_.outputs)
        for suffix, values in parts.items()
    ]
