"""Writing a file so that it is either whole or as it was before."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a path with the same suffix to write to, which takes the place of `path` if the block ends normally."""
    given = Path(path)
    if given.exists() and not given.is_file() and not given.is_dir():
        yield given  # A pipe or device, such as /dev/stdout, has no content to lose and must not be replaced.
        return
    target = given.resolve()  # A link keeps pointing at the file.
    temporary = target.with_name(f".lmnet-{uuid.uuid4().hex[:12]}{given.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.filename is not None and Path(error.filename) == temporary:
            raise OSError(error.errno, error.strerror, str(given)) from None
        raise
    finally:
        temporary.unlink(missing_ok=True)
