"""Exported C, compiled under strict warnings and called through ctypes."""

import ctypes
import re
import subprocess

import numpy as np

import lmnet

STRICT = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Wcast-qual -Wmissing-prototypes -Werror"


class Compiled:
    def __init__(self, model, folder, precision="double", **options):
        self.export = lmnet.export(model, folder / f"{precision} 1.c", precision=precision, **options)
        library = folder / f"{precision}.so"
        flags = [*STRICT.split(), "-O2"] if precision == "double" else [*STRICT.split(), "-O1", "-Wdouble-promotion"]
        subprocess.run(["gcc", *flags, "-shared", "-fPIC", self.export.files[0], "-o", library, "-lm"], check=True)
        self.library, self.prefix = ctypes.CDLL(str(library)), f"{precision}_1"
        self.real = np.float64 if precision == "double" else np.float32
        self.width = len(getattr(model, "model_", model).outputs)

    def call(self, name, *arrays, returns=ctypes.c_int):
        function = getattr(self.library, f"{self.prefix}_{name}")
        function.restype = returns
        return function(*(array.ctypes for array in arrays))

    def run(self, name, rows, *state):
        rows, y = np.ascontiguousarray(rows, self.real), np.zeros((len(rows), self.width), self.real)
        self.codes = [self.call(name, *state, row, out) for row, out in zip(rows, y, strict=True)]
        return y

    def score(self, *arrays):
        return self.call("extrapolation", *arrays, returns=np.ctypeslib.as_ctypes_type(self.real))

    def state(self):
        state = np.zeros(1000, self.real)
        self.call("init", state)
        return state

    def bounds(self):
        return np.array(
            [float(re.search(r"up to ([-+.e\d]*\d)", note)[1]) for note in self.export.notes if "float" in note]
        )
