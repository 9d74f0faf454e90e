"""lmnet identify"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import lmnet
from lmnet.cli import settings, signals
from lmnet.cli.arguments import Jobs, MaxModels, ModelOutput, ReportOutput, Scheduler, Seed, TimeLimit
from lmnet.cli.console import counted, note, progress
from lmnet.cli.outputs import check_model_output, check_report_output
from lmnet.cli.reading import Reading, with_reading
from lmnet.cli.settings import Texts
from lmnet.cli.signals import Layout, in_file
from lmnet.cli.train import finish, write_report
from lmnet.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

    from lmnet import Record

Files = list[Path] | None


@with_reading
def identify(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="A table for each recording, with time along rows.")],
    inputs: Annotated[
        Texts, Option("--input", metavar="NAME", help="An input; repeat for more. Default: all others.")
    ] = None,
    target: Annotated[Texts, Option(metavar="NAME", help="An output; repeat for more. Default: the last.")] = None,
    no_input: Annotated[bool, Option("--no-input", help="Model the outputs from their own past alone.")] = False,
    time: signals.Time = None,
    dt: signals.SampleTime = None,
    resample: Annotated[bool, Option("--resample", help="Bring time stamps to --dt, or to their usual step.")] = False,
    group: signals.Group = None,
    validation: Annotated[Files, Option(metavar="FILE", help="A recording that chooses among the models.")] = None,
    test: Annotated[Files, Option(metavar="FILE", help="A recording that is scored, and affects no choice.")] = None,
    columns: Annotated[
        Texts, Option("--column", metavar="SIGNAL=NAME", help="A signal's column in validation and test files.")
    ] = None,
    output: ModelOutput = None,
    report: ReportOutput = None,
    single: Annotated[bool, Option("--single", help="Save the best model that is not a committee.")] = False,
    dead_time: Annotated[
        Texts, Option(metavar="NAME=SAMPLES", help="An input's dead time. Default: estimated.")
    ] = None,
    stable: Annotated[bool, Option("--stable", help="Accept only models with a proof of stability.")] = False,
    max_models: MaxModels = None,
    time_limit: TimeLimit = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Fit dynamic models to recordings and recommend one.

    Dead times, lags and size are found by the error of the free run.
    """
    from lmnet.files.names import match_names

    others = {"validation": validation or [], "test": test or []}
    files = [*data, *others["validation"], *others["test"]]
    check_model_output(output, *files)
    check_report_output(report, *files, output)
    if no_input and inputs:
        raise DataError("Give either --input or --no-input.")
    if stray := [path for path in data[1:] if (inputs or target) and not path.suffix and not path.exists()]:
        raise DataError(f"There is no file {stray[0]}. For several signals, repeat the option: --input a --input b.")
    layout, delays = Layout(time, dt, group, resample), settings.by_name(dead_time, "--dead-time", _samples)
    renamed = settings.by_name(columns, "--column")
    if renamed and len(files) == len(data):
        raise DataError("--column is for the files of --validation and --test, and there are none.")

    frame = reading.read(data[0])
    with in_file(data[0]):
        records, notes = _first_records(frame, layout, [] if no_input else inputs, target)
    pattern, layout = records[0], replace(layout, dt=records[0].dt if resample else dt)
    records += _records_like(pattern, data[1:], layout, reading)
    notes.append(_described(records))
    for line in notes:
        note(line)
    scored = replace(layout, columns=renamed)
    result = identify_with_progress(
        records,
        **{role: _records_like(pattern, paths, scored, reading) or None for role, paths in others.items()},
        dead_time=dict(zip(match_names(delays, pattern.inputs), delays.values(), strict=True)) or None,
        stable=stable,
        max_models=max_models,
        time_limit=time_limit,
        random_state=seed,
        n_jobs=jobs,
        scheduler=scheduler,
    )
    finish(result, output, single)
    title = ", ".join(path.name for path in data[:3]) + ", ..." * (len(data) > 3)
    write_report(result, report, title, [*frame.attrs["printed_notes"], *notes[:-1]])


def identify_with_progress(records: Any, scheduler: str | None = None, **options: Any) -> Any:
    with lmnet.cluster(scheduler), progress("Identifying") as show:
        return lmnet.identify(records, progress=show, **options)


def _samples(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("Give a whole number of samples.")
    return int(text)


def _first_records(frame: pd.DataFrame, layout: Layout, inputs: Texts, target: Texts) -> tuple[list[Record], list[str]]:
    """The first file settles the signals. `inputs` is None if they are to be chosen."""
    from lmnet.files.columns import choose_columns
    from lmnet.files.names import match_name

    named = [match_name(name, frame) for name in [*(inputs or ()), *(target or ())]]
    time = layout.time_in(frame, named)
    if time in named:
        raise DataError(f"{time!r} cannot be both the time and a signal.")
    rest = frame.drop(columns=[] if time is None else [time])
    if rest.columns.empty:
        raise DataError(f"There is no signal beside the time, {time!r}.")
    chosen = choose_columns(
        rest, target, inputs or None, layout.group, needs_input=inputs is None and rest.shape[1] > 1
    )
    found = layout.recordings(frame, chosen.inputs, chosen.targets, time)
    guessed = [f"The time is in column {time!r}."] if time is not None and layout.time is None else []
    return [one.record for one in found], [*guessed, *chosen.notes]


def _records_like(pattern: Record, paths: Sequence[Path], layout: Layout, reading: Reading) -> list[Record]:
    records = []
    for path in paths:
        frame = reading.read(path)
        with in_file(path):
            records += [one.record for one in layout.recordings_like(pattern, frame, path)[0]]
    return records


def _described(records: Sequence[Record]) -> str:
    first = records[0]
    pace = f"every {first.dt:.6g} s" if first.dt else "with no sample time (--dt gives one)"
    samples = f"{counted(sum(map(len, records)), 'sample')} in {counted(len(records), 'recording')}, {pace}"
    return f"{samples}. Inputs: {', '.join(first.inputs) or 'none'}. Outputs: {', '.join(first.outputs)}."
