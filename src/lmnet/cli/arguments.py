"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A saved model.")]
DataFile = Annotated[Path, Argument(metavar="DATA", help="A CSV, text, spreadsheet, Parquet, MATLAB or MDF file.")]
ModelOutput = Annotated[Path | None, Option("-o", "--output", metavar="MODEL", help="Save the recommended model.")]
ReportOutput = Annotated[Path | None, Option(metavar="FILE", help="Write a report with figures, as one HTML file.")]
TableOutput = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file, in place of standard output."),
]
Validation = Annotated[Path | None, Option(metavar="FILE", help="Data that chooses the size and the method.")]
Test = Annotated[Path | None, Option(metavar="FILE", help="Data that is scored, and never affects a choice.")]
MaxModels = Annotated[int | None, Option(metavar="N", min=1, help="At most this many local models.")]
TimeLimit = Annotated[float | None, Option(metavar="SECONDS", help="Stop by then with the best model so far.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same model.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads to use. Default: all cores.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster at this address.")]
