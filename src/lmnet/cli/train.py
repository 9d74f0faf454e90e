"""lmnet train"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import lmnet
from lmnet.cli.arguments import Jobs, MaxModels, ModelOutput, ReportOutput, Scheduler, Seed, Test, TimeLimit, Validation
from lmnet.cli.console import note, progress, say
from lmnet.cli.outputs import check_model_output, check_report_output
from lmnet.cli.reading import Reading, with_reading

if TYPE_CHECKING:
    import pandas as pd

Names = list[str] | None


@with_reading
def train(
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="A CSV, text, spreadsheet, Parquet, MATLAB or MDF file, or a Parquet folder."),
    ],
    target: Annotated[
        list[str] | None, Option(metavar="NAME", help="A column to predict; repeat for more. Default: the last.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="NAME", help="An input; repeat for more. Default: all others.")
    ] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="The column that names each row's sweep or run.")] = None,
    validation: Validation = None,
    test: Test = None,
    output: ModelOutput = None,
    report: ReportOutput = None,
    single: Annotated[bool, Option("--single", help="Save the best model that is not a committee.")] = False,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Try only this method, such as refined; repeat for more.")
    ] = None,
    criterion: Annotated[Literal["held_out", "aicc"], Option(help="What the recommendation goes by.")] = "held_out",
    max_models: MaxModels = None,
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Fit several methods to a table and recommend one."""
    check_model_output(output, data, validation, test)
    check_report_output(report, data, validation, test, output)
    others = {role: path for role, path in (("validation", validation), ("test", test)) if path is not None}
    with lmnet.cluster(scheduler):
        read = _folder if data.is_dir() else _file
        tables, notes = read(data, others, target, inputs, group, reading)
        result = train_with_progress(
            **tables,
            max_models=max_models,
            methods=method,
            criterion=criterion,
            time_limit=time_limit,
            random_state=seed,
            n_jobs=jobs,
        )
    finish(result, output, single)
    write_report(result, report, data.resolve().name, notes)


def train_with_progress(data: Any, **options: Any) -> Any:
    with progress("Training") as show:
        return lmnet.train(data, progress=lambda text, done, total: show(f"{text} ({done} of {total} done)"), **options)


def finish(result: Any, output: Path | None, single: bool = False) -> None:
    """Save, then print: the model must not be lost to a closed pipe, nor the comparison to a full disk."""
    name = result.best_single_name if single and result.best_single_name else result.best_name
    try:
        if output is not None:
            lmnet.save(result.models[name], output)
    finally:
        say(str(result))
    note("No model was saved; add -o model.lmn to keep it." if output is None else f"Saved {name} to {output}.")


def write_report(result: Any, path: Path | None, title: str, notes: Sequence[str] = ()) -> None:
    if path is not None:
        with progress("Writing the report"):
            lmnet.report(result, path, title=title, notes=notes)
        note(f"Wrote the report to {path}.")


def _file(
    path: Path, others: dict[str, Path], target: Names, inputs: Names, group: str | None, reading: Reading
) -> tuple[dict[str, Any], list[str]]:
    """The arguments of `lmnet.train` that give the data, and the notes that were printed on the way."""
    from lmnet.files.columns import choose_columns

    frame = _read_training(path, [*inputs, *target, *filter(None, [group])] if target and inputs else None, reading)
    columns = choose_columns(frame, target, inputs, group)
    for line in columns.notes:
        note(line)
    used = frame[[name for name in frame if name in columns.inputs or name in columns.targets]]
    tables = {role: _read_like(used, other, reading) for role, other in others.items()}
    chosen = {"target": columns.targets, "inputs": columns.inputs, "groups": columns.group}
    return {"data": frame, **tables, **chosen}, [*frame.attrs["printed_notes"], *columns.notes]


def _folder(
    path: Path, others: dict[str, Path], target: Names, inputs: Names, group: str | None, reading: Reading
) -> tuple[dict[str, Any], list[str]]:
    """`lmnet.train` reads a folder itself, since it may not fit into memory."""
    tables = {role: reading.read(other) for role, other in others.items()}
    return {"data": path, **tables, "target": target, "inputs": inputs, "groups": group}, []


def _read_training(path: Path, names: Names, reading: Reading) -> pd.DataFrame:
    """The named columns, or all, spelled as in the file."""
    frame = reading.read(path, names and list(dict.fromkeys(names)))
    spellings = frame.attrs.pop("spellings", {})
    frame.attrs["units"] = {spellings.get(name, name): unit for name, unit in frame.attrs["units"].items()}
    return frame.rename(columns=spellings)


def _read_like(training: pd.DataFrame, path: Path, reading: Reading) -> pd.DataFrame:
    from lmnet.network import Variable

    units = training.attrs["units"]
    variables = [
        Variable(name, 0, 0, 0, units.get(name, ""), _levels(training[name])) for name in map(str, training.columns)
    ]
    return reading.read_variables(path, variables, training.attrs["named"])


def _levels(column: pd.Series) -> tuple[str, ...]:
    return () if column.dtype.kind in "biuf" else tuple(map(str, column.dropna().unique()))
