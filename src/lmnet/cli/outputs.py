"""Checks on a path to write to, made before the long work."""

import os
from pathlib import Path

from lmnet.errors import DataError

_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xls", ".ods", ".parquet", ".mat", ".mf4", ".mdf"}


def check_output(path: Path | None, *others: Path | None) -> None:
    """Refuse a path that cannot be written, or that is one of the command's other files."""
    if path is None:
        return
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # a pipe or device
        return
    for other in filter(None, others):
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise DataError(f"Writing {path} would overwrite {other}, which this command uses. Choose another name.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise DataError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise DataError(f"Cannot write {path}: permission denied.")


def check_table_output(path: Path | None, *others: Path | None) -> None:
    from lmnet.files.output import check_table_path

    check_output(path, *others)
    if path is not None:
        check_table_path(path)


def check_model_output(path: Path | None, *others: Path | None) -> None:
    check_output(path, *others)
    # A slip such as `-o test.csv` for `--test test.csv` would destroy measurements.
    if path is not None and path.is_file() and path.suffix.lower() in _TABLE_SUFFIXES:
        raise DataError(f"{path} looks like a table, and a model would overwrite it. Choose a name such as model.lmn.")


def check_report_output(path: Path | None, *others: Path | None) -> None:
    check_output(path, *others)
    if path is not None:
        from lmnet.views.report import check_report_path

        check_report_path(path)
