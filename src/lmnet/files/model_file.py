"""The model file: a zip of one JSON document and the arrays it points into. Reading it never runs code.

docs/model-file.md describes the format.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnet.errors import ModelFileError
from lmnet.files.atomic import atomic_path
from lmnet.files.model_document import POOLS, Reader, UnknownPartError, Writer

FORMAT = "lmnet model"
VERSION = 1
MAX_UNPACKED_BYTES = 2**30
MAX_DOCUMENT_BYTES = 2**27
_DOCUMENT = "model.json"


def write_model(model: Any, path: str | os.PathLike[str]) -> None:
    writer = Writer()
    root = writer.write(model)
    document = {"format": FORMAT, "version": VERSION, "root": root, "objects": writer.objects}
    entries = {_DOCUMENT: json.dumps(document, allow_nan=False, separators=(",", ":")).encode()}
    for name in POOLS:
        buffer = io.BytesIO()
        np.save(buffer, writer.pool(name), allow_pickle=False)
        entries[f"{name}.npy"] = buffer.getvalue()
    _check_size({name: len(content) for name, content in entries.items()}, path)
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in entries.items():
            # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_model(path: str | os.PathLike[str], functions: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """The plain data that was saved. `functions` supplies the user's own code, by the names it was saved under."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size({entry.filename: entry.file_size for entry in archive.infolist()}, path)
                document = json.loads(archive.read(_DOCUMENT))
                _check_version(document, path)
                pools = {name: _read_pool(archive.read(f"{name}.npy"), dtype) for name, dtype in POOLS.items()}
            return Reader(pools, functions or {}).read(document["objects"], document["root"])
        except ModelFileError:
            raise
        except UnknownPartError as error:
            raise ModelFileError(f"{path} is from a newer lmnet, or it is damaged: {error}.") from None
        except (zipfile.BadZipFile, zlib.error, *_SYMPTOMS_OF_DAMAGE) as error:
            raise ModelFileError(f"{path} is not an lmnet model file, or it is damaged ({error}).") from error


_SYMPTOMS_OF_DAMAGE = (ValueError, TypeError, LookupError, ArithmeticError, RuntimeError, EOFError, OSError)


def _check_size(sizes: Mapping[str, int], path: object) -> None:
    if sum(sizes.values()) > MAX_UNPACKED_BYTES or sizes.get(_DOCUMENT, 0) > MAX_DOCUMENT_BYTES:
        raise ModelFileError(
            f"{path} is {sum(sizes.values()) / 2**20:,.0f} MiB unpacked. The limit for a model file is "
            f"{MAX_UNPACKED_BYTES // 2**20:,} MiB, of which {MAX_DOCUMENT_BYTES // 2**20} MiB may be JSON."
        )


def _check_version(document: Any, path: object) -> None:
    if document["format"] != FORMAT or not document["version"] >= 1:
        raise ValueError("it names another format")
    if document["version"] > VERSION:
        raise ModelFileError(
            f"{path} was saved by a newer lmnet, in format version {document['version']}. "
            f"This one reads up to version {VERSION}: upgrade lmnet to open it."
        )


def _read_pool(content: bytes, dtype: str) -> NDArray:
    # np.load would allocate whatever size the header claims, so the values are taken from the bytes that are there.
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    stream.seek(int.from_bytes(stream.read(2), "little"), io.SEEK_CUR)
    return np.frombuffer(content, dtype, offset=stream.tell())
