"""Every static function on few and many rows and inputs, and on each kind of table. Times are processor seconds."""

import argparse
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
import pandas as pd

import lmnet

FITS = ["PolynomialRegressor", "LolimotRegressor", "HilomotRegressor", "LMNRegressor", "train"]
TABLES = {
    "Array": lambda X: X,
    "Column-major": np.asfortranarray,
    "Strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "float32": lambda X: X.astype(np.float32),
    "DataFrame": lambda X: pd.DataFrame(X).add_prefix("x"),
}
QUESTIONS = ["predict", "jacobian", "validity", "predict_interval", "extrapolation"]


def samples(rows, inputs):
    """A product, a parabola and a kink. Inputs after the fifth are idle."""
    random = np.random.default_rng(0)
    X = random.random((rows, inputs))
    a, b, c, d, e = (X[:, column % inputs] for column in range(5))
    return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 5 * np.abs(d - e / 2) + 0.3 * random.normal(size=rows)


def cost(function, *arguments, **options):
    """The mean over as many calls as fit into a moment."""
    start, calls = time.process_time(), 0
    while not calls or time.process_time() - start < 0.05:
        function(*arguments, **options)
        calls += 1
    return (time.process_time() - start) / calls


def fit_cost(name, X, y):
    harness.log(f"{name} {X.shape}")
    if name == "train":
        return cost(lmnet.train, np.column_stack([X, y]), n_jobs=1)
    return cost(getattr(lmnet, name)(n_jobs=1).fit, X, y)


def fit_table(arguments):
    for name in arguments.only:
        fit_cost(name, *samples(300, 2))  # Loads the kernels.
    table = []
    for rows in arguments.rows:
        for inputs in arguments.inputs:
            X, y = samples(rows, inputs)
            table.append([f"{rows:,}", inputs, *(fit_cost(name, X, y) for name in arguments.only)])
    harness.print_table("Fitting with default options, seconds", ["Rows", "Inputs", *arguments.only], table)


def question_table(arguments):
    for inputs in arguments.inputs:
        model = lmnet.LMNRegressor(max_models=8, n_jobs=1).fit(*samples(2000, inputs))
        table = []
        for rows in arguments.rows:
            X = samples(rows, inputs)[0]
            for question in QUESTIONS:
                ask = getattr(model, question)
                ask(X[:1])
                kinds = TABLES.values() if question == "predict" else [TABLES["Array"]]
                seconds = [cost(ask, kind(X)) for kind in kinds]
                table.append([f"`{question}`", f"{rows:,}", *(1e9 * one / rows for one in seconds)])
                table[-1] += [""] * (len(TABLES) - len(seconds))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.lmn"
            files = f"save {1000 * cost(lmnet.save, model, path):.2g} ms, load {1000 * cost(lmnet.load, path):.2g} ms"
        title = f"{model.n_local_models_} local models on {inputs} inputs, ns a row ({files})"
        harness.print_table(title, ["Call", "Rows", *TABLES], table)


def main():
    parts = {"fit": fit_table, "questions": question_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rows", nargs="+", type=int, default=[100, 10_000, 1_000_000])
    parser.add_argument("--inputs", nargs="+", type=int, default=[1, 10, 100])
    parser.add_argument("--only", nargs="+", default=FITS, metavar="ESTIMATOR")
    arguments = parser.parse_args()
    harness.one_core()
    harness.print_machine()
    for part in arguments.parts:
        parts[part](arguments)


if __name__ == "__main__":
    main()
