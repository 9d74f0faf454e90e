"""MATLAB files: vectors and matrices of one length become the columns of a table."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import scipy.io

from lmnet.errors import DataError
from lmnet.files import limits
from lmnet.files.grid import RawTable
from lmnet.files.names import find_names
from lmnet.files.options import ReadOptions, listing, option
from lmnet.files.sheets import DOMINANCE

# A variable by its path, such as "run.speed". None stands for one that cannot be a column.
Variables = Iterator[tuple[str, np.ndarray | None]]

_NUMERIC_CLASSES = {"double", "single", "logical", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}


def read_matlab(path: Path, options: ReadOptions) -> RawTable:
    variables = dict(_hdf5_file(path) if h5py.is_hdf5(path) else _classic_file(path))
    if options.sheet is not None:
        variables = _within(variables, str(options.sheet))
    arrays = {name: array for name, array in variables.items() if array is not None and array.size > 1}
    if not arrays:
        raise DataError(
            "The file holds no vectors or matrices of real numbers. MATLAB's table and timeseries objects can only be "
            "read by MATLAB: save one with writetable or parquetwrite."
        )
    length = _common_length(arrays, options)
    columns: dict[str, np.ndarray] = {}
    chosen = [name for name, array in arrays.items() if length in array.shape]
    prefix = _common_struct(chosen)
    for name in chosen:
        matrix = np.atleast_2d(arrays[name])
        matrix = matrix.T if matrix.shape[0] == length else matrix
        limits.check_shape(length, len(columns) + len(matrix))
        for position, column in enumerate(matrix):
            label = name.removeprefix(prefix) + (f"_{position + 1}" if len(matrix) > 1 else "")
            columns[name + f"({position + 1})" if label in columns else label] = column
    others = [name for name in variables if name not in chosen]
    notes = [f"These variables are not columns of {length:,} rows, and were left out: {listing(others)}."]
    return RawTable(list(columns), [pa.array(column) for column in columns.values()], notes=notes if others else [])


def _within(variables: dict[str, np.ndarray | None], wanted: str) -> dict[str, np.ndarray | None]:
    """The variables of one struct, or one variable with the vectors that are as long."""
    roots = list(dict.fromkeys([*(name.split(".")[0] for name in variables), *variables]))
    if not (found := find_names(wanted, roots)):
        raise DataError(f"There is no variable {wanted!r}. The variables are {listing(roots)}.")
    if found[0] not in variables:
        return {name: array for name, array in variables.items() if name.startswith(found[0] + ".")}
    chosen = variables[found[0]]
    if chosen is None or chosen.ndim != 1:
        return {found[0]: chosen}
    return {name: array for name, array in variables.items() if array is not None and len(chosen) in array.shape}


def _common_length(arrays: dict[str, np.ndarray], options: ReadOptions) -> int:
    vectors = {len(array) for array in arrays.values() if array.ndim == 1}
    by_length = defaultdict(list)
    for name, array in arrays.items():
        by_length[max(vectors.intersection(array.shape) or array.shape)].append(name)
    longest = max(by_length)
    rivals = {length: names for length, names in by_length.items() if length * DOMINANCE > longest}
    for length, names in by_length.items():
        if options.columns and all(find_names(wanted, names) for wanted in options.columns):
            return length
    if len(rivals) > 1:
        described = "; ".join(f"{listing(names, 8)} ({length:,} rows)" for length, names in rivals.items())
        raise DataError(
            f"The variables have different lengths: {described}. "
            f"Name one of those to read, as in {option('sheet', by_length[longest][0].split('.')[0])}."
        )
    return longest


def _common_struct(names: list[str]) -> str:
    prefixes = {name.rpartition(".")[0] for name in names}
    return prefixes.pop() + "." if len(prefixes) == 1 else ""


def _classic_file(path: Path) -> Variables:
    with warnings.catch_warnings():
        # SciPy warns of objects that it cannot decode, which are reported as left out.
        warnings.simplefilter("ignore")
        try:
            shapes = [shape for _, shape, _ in scipy.io.whosmat(path, appendmat=False)]
        except TypeError:  # whosmat stumbles over MATLAB objects
            shapes = []
        limits.check_shape(sum(map(math.prod, shapes)), 1)
        content = scipy.io.loadmat(path, appendmat=False, simplify_cells=True)
    for name, value in content.items():
        if not name.startswith("__"):
            yield from _classic_variable(name, value)


def _classic_variable(name: str, value: Any) -> Variables:
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _classic_variable(f"{name}.{field}", inner)
    elif isinstance(value, np.ndarray) and value.ndim == 1 and all(isinstance(item, str) for item in value):
        yield name, value.astype(str)
    else:
        yield name, _real_matrix(value)


def _hdf5_file(path: Path) -> Variables:
    with h5py.File(path, "r") as file:
        datasets: dict[str, h5py.Dataset] = {}

        def collect(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and not name.startswith("#") and "MATLAB_sparse" not in item.parent.attrs:
                datasets[name.replace("/", ".")] = item

        file.visititems(collect)
        limits.check_shape(sum(dataset.size or 0 for dataset in datasets.values()), 1)
        for name, dataset in datasets.items():
            yield name, _hdf5_variable(file, dataset)


def _hdf5_variable(file: h5py.File, dataset: h5py.Dataset) -> np.ndarray | None:
    if dataset.attrs.get("MATLAB_empty") or dataset.external or dataset.is_virtual:
        return None
    if _matlab_class(dataset) == "cell" and dataset.size == max(dataset.shape):
        items = [file[reference] for reference in dataset[()].ravel()]
        if all(_matlab_class(item) == "char" for item in items):
            return np.array(["" if "MATLAB_empty" in i.attrs else "".join(map(chr, i[()].ravel())) for i in items])
    # HDF5 holds MATLAB's arrays transposed.
    return _real_matrix(np.squeeze(dataset[()].T)) if _matlab_class(dataset) in _NUMERIC_CLASSES else None


def _matlab_class(item: Any) -> str:
    name = item.attrs.get("MATLAB_class", "double")
    return name.decode() if isinstance(name, bytes) else name


def _real_matrix(value: Any) -> np.ndarray | None:
    usable = isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim in (1, 2)
    return value.astype(np.float64) if usable else None
