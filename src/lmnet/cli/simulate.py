"""lmnet simulate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import lmnet
from lmnet.cli import settings, signals
from lmnet.cli.arguments import ModelFile, TableOutput
from lmnet.cli.console import cell_text, counted, note
from lmnet.cli.outputs import check_table_output
from lmnet.cli.reading import Reading, with_reading
from lmnet.cli.signals import Layout, in_file
from lmnet.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

    from lmnet import Record
    from lmnet.estimators.replay import Replay
    from lmnet.files.recordings import Recording

_MOST_STEPS = 10_000_000


@with_reading
def simulate(
    model: ModelFile,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="A table of the inputs, a row for each step.")] = None,
    output: TableOutput = None,
    steps: Annotated[
        int | None, Option(metavar="N", min=1, max=_MOST_STEPS, help="In place of DATA, for a model with no input.")
    ] = None,
    past: Annotated[Path | None, Option(metavar="FILE", help="A recording that ends where DATA begins.")] = None,
    warm_up: Annotated[
        int | None, Option(metavar="ROWS", min=0, help="Rows whose measured outputs set the state; 0 for none.")
    ] = None,
    horizon: Annotated[
        int | None, Option(metavar="K", min=1, help="Predict K steps ahead from measured outputs, not a free run.")
    ] = None,
    keep: Annotated[settings.Texts, Option(metavar="NAME", help="Copy this column into the output.")] = None,
    interval: Annotated[
        float | None, Option(metavar="COVERAGE", help="Add the ends of a band, such as 0.9 for 90%.")
    ] = None,
    extrapolation: Annotated[
        bool, Option("--extrapolation", help="Add a score that is above 1 outside the training data.")
    ] = False,
    time: signals.Time = None,
    dt: signals.SampleTime = None,
    resample: Annotated[bool, Option("--resample", help="Bring time stamps to the model's sample time.")] = False,
    group: signals.Group = None,
    columns: signals.Columns = None,
    *,
    reading: Reading,
) -> None:
    """Run a dynamic model on a table of inputs.

    If the table has measured outputs too, the first of them set the starting state and the rest are scored.
    """
    from lmnet.estimators.records import pattern_of
    from lmnet.estimators.replay import replay
    from lmnet.files.output import write_table

    check_table_output(output, model, data, past)
    if interval is not None and not 0 < interval < 1:
        raise DataError(f"--interval {interval:g} must lie between 0 and 1, such as 0.9 for 90%.")
    if horizon is not None and (interval, past, warm_up) != (None, None, None):
        raise DataError("--interval, --past and --warm-up are for a free run, and do not go with --horizon.")
    if past is not None and (group is not None or warm_up is not None):
        raise DataError("--past sets the state of one run, and does not go with --group or --warm-up.")
    if resample and keep:
        raise DataError("--keep copies rows of the table, and --resample makes new ones. Give one of them.")
    estimator = lmnet.load(model)
    if not hasattr(estimator, "simulate"):
        raise DataError(f"{model} is a static model. Run it with: lmnet predict")
    pattern = pattern_of(estimator.model_)
    pace = pattern.dt if resample and dt is None else dt
    layout = Layout(time, pace, group, resample, settings.by_name(columns, "--column"))
    if data is None:
        found, table = _without_data(pattern, steps)
    elif steps is not None:
        raise DataError("Give either DATA or --steps. To go on from a recording, pass it as --past.")
    else:
        found, table = _read(data, pattern, layout, reading, keep or [], horizon is not None)
    state = None if past is None else _state_after(estimator, past, pattern, layout, reading)

    options: dict[str, Any] = {"state": state, "warm_up": warm_up, "horizon": horizon, "coverage": interval}
    runs = []
    for one in found:
        with in_file(data if group is None else f"{data}, in the recording from data row {one.rows[0] + 1}"):
            runs.append(replay(estimator.model_, one.record, **options))
    run = _in_table_order(found, runs)
    write_table(_with_results(table, run, pattern, extrapolation), output)
    for line in _remarks(run, pattern, horizon, extrapolation):
        note(line)
    if output is not None:
        note(f"Wrote {counted(len(table), 'row')} to {output}.")


def _without_data(pattern: Record, steps: int | None) -> tuple[list[Recording], pd.DataFrame]:
    import numpy as np
    import pandas as pd

    from lmnet.files.recordings import Recording

    if pattern.inputs:
        raise DataError(f"Name a table with the model's inputs: {', '.join(pattern.inputs)}.")
    if steps is None:
        raise DataError("This model has no input. Say how long it should run, with --steps.")
    record, rows = (
        pattern.with_values(np.zeros((steps, 0)), np.full((steps, len(pattern.outputs)), np.nan)),
        range(steps),
    )
    return [Recording(record, np.array(rows), np.array(rows))], pd.DataFrame(index=rows)


def _read(
    path: Path, pattern: Record, layout: Layout, reading: Reading, keep: list[str], measured: bool
) -> tuple[list[Recording], pd.DataFrame]:
    """The recordings, and the columns that lead the output."""
    import pandas as pd

    from lmnet.files.names import match_name

    frame = reading.read_keeping(path, keep, [*pattern.inputs, *pattern.outputs, *layout.columns.values()])
    with in_file(path):
        found, time = layout.recordings_like(pattern, frame, path, measured)
        group = [] if layout.group is None else [match_name(layout.group, frame)]
        kept = [*group, *([] if time is None else [time]), *(match_name(name, frame) for name in keep)]
    if not layout.resample:
        return found, frame[list(dict.fromkeys(kept))].copy()
    labels = [{name: frame[name].iloc[one.rows[0]] for name in group} for one in found]
    parts = [
        pd.DataFrame(label | {"time": one.record.time.round(12)}) for label, one in zip(labels, found, strict=True)
    ]
    return found, pd.concat(parts, ignore_index=True)


def _state_after(estimator: Any, path: Path, pattern: Record, layout: Layout, reading: Reading) -> Any:
    frame = reading.read(path)
    with in_file(path):
        return estimator.state(layout.recordings_like(pattern, frame, path)[0][0].record)


def _in_table_order(found: list[Recording], runs: list[Replay]) -> Replay:
    import numpy as np

    def joined(parts: tuple[Any, ...]) -> Any:
        if parts[0] is None or found[0].samples is None:
            return None if parts[0] is None else np.concatenate(parts)
        return np.concatenate([part[one.samples] for part, one in zip(parts, found, strict=True)])[order]

    order = np.argsort(np.concatenate([one.rows for one in found]))
    return type(runs[0])(*map(joined, zip(*runs, strict=True)))


def _with_results(table: pd.DataFrame, run: Replay, pattern: Record, extrapolation: bool) -> pd.DataFrame:
    parts = {"": run.y, "_lower": run.lower, "_upper": run.upper}
    columns = [
        (name + suffix, values[:, position])
        for position, name in enumerate(pattern.outputs)
        for suffix, values in parts.items()
        if values is not None
    ]
    for name, values in [*columns, *[("extrapolation", run.scores)] * extrapolation]:
        while name in table:
            name += "_simulated"
        table[name] = values
    return table


def _remarks(run: Replay, pattern: Record, horizon: int | None, marked: bool) -> list[str]:
    import numpy as np

    from lmnet.dynamics.forecasts import root_mean_square

    lines, rows = [], counted(len(run.y), "row")
    if used := int(run.warming.sum()):
        lines.append(f"The measured outputs of {counted(used, 'row')} set the starting state, and are not scored.")
    kind = "Free-run" if horizon is None else f"{horizon}-step"
    for name, error, count in zip(
        pattern.outputs, root_mean_square(run.errors), np.isfinite(run.errors).sum(axis=0), strict=True
    ):
        if count:
            size = f"{cell_text(error)} {pattern.units.get(name) or ''}".rstrip()
            lines.append(f"{kind} error of {name}: {size}, the root mean square over {counted(int(count), 'row')}.")
    if (outside := run.scores > 1).any():
        lines.append(
            f"Outside the training data, and so less certain: {outside.sum():,} of {rows}; "
            f"the first is data row {outside.argmax() + 1}.{'' if marked else ' --extrapolation marks them.'}"
        )
    else:
        lines.append(f"Outside the training data: 0 of {rows}.")
    if (empty := np.isnan(run.y[:, 0]) & ~run.warming).any():
        cause = "an input is missing" if horizon is None else "an input is missing or the past is too short"
        lines.append(
            f"No result for {empty.sum():,} of {rows}, where {cause}; the first is data row {empty.argmax() + 1}."
        )
    return lines
