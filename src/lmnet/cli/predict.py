"""lmnet predict"""

from typing import Annotated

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
    estimator = lmnet.load(model)
    if hasattr(estimator, "simulate"):
        raise DataError(f"{model} is a dynamic model. Run it with: lmnet simulate")
    inputs = estimator.model_.inputs
    names = [variable.name for variable in inputs]
    kept = list(dict.fromkeys((find_names(name, names) or [name])[0] for name in keep or ()))
    frame = reading.read_variables(data, inputs, estimator.model_.named_inputs, kept)

    complete = (frame[names].notna() & ~frame[names].isin([np.inf, -np.inf])).all(axis="columns").to_numpy()
    targets = [one.variable.name for one in estimator.model_.outputs]
    predictions = np.full((len(frame), len(targets)), np.nan)
    if complete.any():
        predictions[complete] = estimator.predict(frame.loc[complete, names]).reshape(-1, len(targets))
    table = frame[kept].copy()
    for target, values in zip(targets, predictions.T, strict=True):
        table[f"{target}_predicted" if find_names(target, kept) else target] = values
    write_table(table, output)
    if gaps := int((~complete).sum()):
        note(
            f"No prediction for {gaps:,} of {counted(len(frame), 'row')} with a missing or infinite input; "
            f"the first is data row {complete.argmin() + 1}."
        )
    if output is not None:
        note(f"Wrote {counted(len(table), 'row')} to {output}.")
