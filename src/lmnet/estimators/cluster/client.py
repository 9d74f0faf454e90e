"""Connecting to a Dask cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import joblib

from lmnet.errors import DataError, import_extra

_PATIENCE = 10


@contextmanager
def cluster(scheduler: str | None) -> Iterator[Any]:
    """Inside this block, lmnet's work runs on the Dask cluster at this address. With None it stays in this process.

    Methods, members, folds and dynamic searches are spread over the workers, and Dask collections stay on them.
    """
    if scheduler is None:
        yield None
        return
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler answers at {scheduler} ({error}).") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise DataError(f"The Dask scheduler at {scheduler} has no workers.") from None
        with joblib.parallel_config(backend="dask"):
            yield client


def has_client() -> bool:
    try:
        return "distributed" in sys.modules and sys.modules["distributed"].default_client() is not None
    except ValueError:
        return False
