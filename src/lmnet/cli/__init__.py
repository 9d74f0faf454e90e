"""The command line. A command's module imports NumPy and the rest inside its function, so that --help is instant."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

import lmnet
from lmnet.cli import demo, explore, export, identify, optimize, predict, show, simulate, suggest, train
from lmnet.cli.console import note
from lmnet.errors import LmnetError

# Plain help, because loading Rich for it would take longer than all the rest.
app = typer.Typer(
    name="lmnet",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(demo.demo)
app.command()(train.train)
app.command()(predict.predict)
app.command()(identify.identify)
app.command()(simulate.simulate)
app.command()(show.show)
app.command()(suggest.suggest)
app.command()(optimize.optimize)
app.command()(explore.explore)
app.command()(export.export)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"lmnet {lmnet.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Local model networks: accurate, fast and readable nonlinear models with no tuning."""


def main() -> None:
    # As an exception, termination unwinds as Ctrl-C does and leaves no temporary file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace", encoding=None if stream.isatty() else "utf-8")
    # Searching the libraries' objects for garbage, as they load and again at exit, would be a third of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Run one command and exit. A mistake that the user can mend is one message."""
    try:
        try:
            app(arguments, prog_name="lmnet")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python would flush the closed pipe again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except LmnetError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename and error.strerror else str(error))
    except MemoryError:
        _fail("There is not enough memory for this job.")


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(1)
