"""What the benchmark scripts share: arguments, timing on one core, and Markdown tables."""

import argparse
import math
import os
import platform
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS and scikit-learn's OpenMP must be loaded before they can be limited)
from problems import SIMULATED, TABLES
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits


def parser(description, sets=(*SIMULATED, *TABLES)):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--data", type=Path, metavar="DIR", help="the folder of real data sets")
    result.add_argument("--sets", nargs="+", choices=sets, default=list(sets), metavar="SET", help=", ".join(sets))
    result.add_argument("--splits", type=int, metavar="N", help="score only the first N splits of each set")
    return result


def available(arguments):
    """The chosen sets, but for the real ones if there is no data folder."""
    absent = [name for name in arguments.sets if name not in SIMULATED and arguments.data is None]
    if absent:
        log(f"Without --data, these are left out: {', '.join(absent)}")
    return [name for name in arguments.sets if name not in absent]


def one_core():
    threadpool_limits(1)


def timed(function, *arguments):
    """The function's result and its seconds."""
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def fastest(function, *arguments, repeats=5, calls=1):
    """The seconds of one call, in the fastest of several batches of calls."""

    def batch():
        for _ in range(calls):
            function(*arguments)

    return min(timed(batch)[1] for _ in range(repeats)) / calls


def clock(split):
    """The yardstick for fit times: scikit-learn's default histogram boosting on the same rows."""
    return fastest(HistGradientBoostingRegressor().fit, split.X, split.y, repeats=3)


def mean_ratio(ratios, floor=0.0):
    """Geometric. A floor keeps one easy set from carrying the mean."""
    return math.exp(np.mean(np.log(np.maximum(list(ratios), floor))))


def log(text):
    print(text, file=sys.stderr, flush=True)


def print_table(title, headings, rows):
    def cell(value):
        if isinstance(value, str):
            return value
        return "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"

    lines = [headings, ["---"] * len(headings), *([cell(value) for value in row] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def print_machine():
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    processor = names[0].partition(":")[2].strip() if names else platform.machine()
    packages = ", ".join(f"{name} {version(name)}" for name in ("lmnet", "numpy", "numba", "scikit-learn"))
    print(f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {packages}.", flush=True)
