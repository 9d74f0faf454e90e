"""Time `lmnet.read_table` against `pandas.read_csv` on simulated CSV files.

python benchmarks/reading.py [--rows 1000000] [--repeats 3] [--only plain]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import lmnet

CASES = ("plain", "mixed", "european")


def write(path: Path, case: str, rows: int) -> dict:
    """Writes the file, and returns the options with which pandas reads it to the same types."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(50, 20, (rows, 8)).round(5), columns=[f"x{j}" for j in range(8)])
    if case == "mixed":
        frame["x0"] = pd.date_range("2024-01-01", periods=rows, freq="s", unit="s")
        frame["x1"] = generator.choice(["petrol", "diesel", "gas"], rows)
        frame.loc[::100, "x2"] = np.nan
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path, pyarrow.csv.WriteOptions(quoting_style="none"))
    if case == "european":
        text = path.read_bytes().replace(b",", b";").replace(b".", b",")
        path.write_bytes("Prüfstand 3\n\n".encode("cp1252") + text)
        return {"sep": ";", "decimal": ",", "encoding": "cp1252", "skiprows": 2}
    return {"parse_dates": ["x0"], "dtype": {"x1": "category"}} if case == "mixed" else {}


def seconds(read: Callable[[], pd.DataFrame]) -> float:
    start = time.perf_counter()
    read()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=CASES)
    arguments = parser.parse_args()
    print("| File | lmnet, s | pandas, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for case in [arguments.only] if arguments.only else CASES:
            options = write(path, case, arguments.rows)
            readers = (partial(lmnet.read_table, path), partial(pd.read_csv, path, **options))
            ours, theirs = np.min([[seconds(read) for read in readers] for _ in range(arguments.repeats)], axis=0)
            print(f"| {case} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
