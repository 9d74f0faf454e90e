"""One row through the exported C, against `predict` in a batch, with 16 local linear models on 8 inputs."""

import argparse
import ctypes
import subprocess
import tempfile
from pathlib import Path

import harness
import numpy as np
import onnxruntime

import lmnet

ROWS = 100_000
BUILDS = (("double", "-O2"), ("double", "-O3 -march=native"), ("float", "-O2"))
# It is compiled apart from the model, so each row is a real call.
DRIVER = """
#include "model.h"
void each_row(const model_real *X, model_real *y, long rows)
{
    for (long r = 0; r < rows; r++) model_predict(X + r * MODEL_N_INPUTS, y + r);
}
"""


def compiled_seconds(model, X, precision, flags):
    real = np.float64 if precision == "double" else np.float32
    rows, y = X.astype(real), np.empty(len(X), real)
    with tempfile.TemporaryDirectory() as folder:
        lmnet.export(model, Path(folder, "model.c"), precision=precision)
        Path(folder, "driver.c").write_text(DRIVER)
        command = f"gcc {flags} -shared -fPIC driver.c model.c -o model.so -lm"
        subprocess.run(command.split(), cwd=folder, check=True)
        each_row = ctypes.CDLL(str(Path(folder, "model.so"))).each_row
        seconds = harness.fastest(each_row, rows.ctypes, y.ctypes, ctypes.c_long(len(X)), repeats=9)
    return seconds, y


def onnx_seconds(model, X):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        session = onnxruntime.InferenceSession(lmnet.export(model, Path(folder, "model.onnx")).files[0], options)
    return harness.fastest(session.run, ["y"], {"x": X}, repeats=5), session.run(["y"], {"x": X})[0][:, 0]


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    harness.one_core()
    harness.print_machine()
    X = np.random.default_rng(0).random((ROWS, 8))
    training = X[:4000], np.sin(3 * X[:4000]).sum(axis=1) + X[:4000, :4].prod(axis=1)
    rows = []
    for name, kind in (("HILOMOT", lmnet.HilomotRegressor), ("LOLIMOT", lmnet.LolimotRegressor)):
        model = kind(max_models=16, n_jobs=1).fit(*training).at_size(16)
        assert model.n_local_models_ == 16
        batch, expected = harness.fastest(model.predict, X, repeats=9), model.predict(X)
        rows.append([name, "`predict`, batch", 1e9 * batch / ROWS, 1, ""])
        runs = {
            f"C, {precision}, `{flags}`": compiled_seconds(model, X, precision, flags) for precision, flags in BUILDS
        }
        runs["onnxruntime, batch"] = onnx_seconds(model, X)
        for build, (seconds, y) in runs.items():
            error = np.abs(y - expected).max() / np.ptp(expected)
            rows.append([name, build, 1e9 * seconds / ROWS, seconds / batch, f"{error:.0e}"])
    harness.print_table("Exports", ["Model", "Run as", "ns a row", "× `predict`", "Largest error / range"], rows)


if __name__ == "__main__":
    main()
