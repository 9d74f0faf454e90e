"""Whether a file that is in the way is an earlier export, and not the user's measurements or own code."""

from pathlib import Path

from lmnet.errors import DataError, LmnetError
from lmnet.exporters.lookup import SCORE_COLUMN
from lmnet.exporters.text import is_signed
from lmnet.files.tables import read_table


def check_replaceable(path: Path) -> None:
    suffix = path.suffix.lower()
    if not path.is_file() or not path.stat().st_size:
        return
    if (suffix in (".c", ".m", ".dcm") and not is_signed(path)) or (
        suffix in (".csv", ".tsv", ".xlsx") and not _is_lookup_table(path)
    ):
        raise DataError(f"{path} exists, and is not an earlier export. Choose another name, or pass --overwrite.")


def _is_lookup_table(path: Path) -> bool:
    try:
        return str(read_table(path).columns[-1]).startswith(SCORE_COLUMN)
    except LmnetError:
        return False
