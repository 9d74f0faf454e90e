"""`predict` with 16 local linear models on 8 inputs, against the fastest peer, a 64×64 MLP."""

import argparse
import warnings

import harness
import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

import lmnet

ROWS = 100_000


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    harness.one_core()
    harness.print_machine()
    warnings.simplefilter("ignore", ConvergenceWarning)
    X = np.random.default_rng(0).random((ROWS, 8))
    frame = pd.DataFrame(X[:1]).add_prefix("x")
    training = X[:4000], np.sin(3 * X[:4000, :4].sum(axis=1)) + np.exp(2 * X[:4000, 4] * X[:4000, 5:].sum(axis=1)) / 20
    models = {"MLP": MLPRegressor(hidden_layer_sizes=(64, 64), activation="tanh", max_iter=5).fit(*training)}
    for name, kind in (("LOLIMOT", lmnet.LolimotRegressor), ("HILOMOT", lmnet.HilomotRegressor)):
        models[name] = kind(max_models=16, n_jobs=1).fit(*training).at_size(16)
        assert models[name].n_local_models_ == 16
    batch = {name: harness.fastest(model.predict, X) / ROWS for name, model in models.items()}
    single = {name: harness.fastest(model.predict, X[:1], calls=500) for name, model in models.items()}
    rows = []
    for name, model in models.items():
        named = "" if name == "MLP" else 1e6 * harness.fastest(model.predict, frame, calls=100)
        speedups = batch["MLP"] / batch[name], single["MLP"] / single[name]
        rows.append([name, 1e9 * batch[name], speedups[0], 1e6 * single[name], speedups[1], named])
    headings = ["Model", "Batch, ns a row", "× MLP's speed", "One row, µs", "× MLP's speed", "One DataFrame row, µs"]
    harness.print_table("Prediction", headings, rows)


if __name__ == "__main__":
    main()
