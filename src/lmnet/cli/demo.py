"""lmnet demo"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lmnet
from lmnet.cli.arguments import Jobs, ModelOutput, ReportOutput, Seed
from lmnet.cli.console import note, say
from lmnet.cli.identify import identify_with_progress
from lmnet.cli.outputs import check_model_output, check_report_output, check_table_output
from lmnet.cli.train import finish, train_with_progress, write_report


def demo(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="wave, branin, bump, two-outputs, mars1, squiggle, rotated-squiggle, or the dynamic tanks or spring.",
        ),
    ] = "bump",
    output: ModelOutput = None,
    report: ReportOutput = Path("lmnet-demo.html"),
    save_data: Annotated[
        Path | None, Option(metavar="FILE", help="Write the training table, to try commands on.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Train on a simulated example, and write its report."""
    from lmnet.cli.examples import example_named
    from lmnet.cli.plants import Plant
    from lmnet.files.output import write_table

    example = example_named(name)
    check_model_output(output)
    check_table_output(save_data, output)
    check_report_output(report, output, save_data)
    training, test = example.tables(seed)
    say(f"Simulated data: {example.description}")
    say(f"{len(training):,} training rows{example.noise_text}. The {len(test):,} test rows have no noise.")
    say()
    if save_data is not None:
        write_table(training, save_data)
        note(f"Wrote the training table to {save_data}.")
    if isinstance(example, Plant):
        record, unseen = (lmnet.Record.from_table(table, *example.names, time="time") for table in (training, test))
        result, command = identify_with_progress(record, test=unseen, random_state=seed, n_jobs=jobs), "identify"
    else:
        targets = [column for column in training if column.startswith("y")]
        target = targets[0] if len(targets) == 1 else targets
        result, command = (
            train_with_progress(training, test=test, target=target, random_state=seed, n_jobs=jobs),
            "train",
        )
    finish(result, output)
    write_report(result, report, f"Simulated data: {example.description}")
    note(f"Next, on your own data: lmnet {command} data.csv -o model.lmn")
