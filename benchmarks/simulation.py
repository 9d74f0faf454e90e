"""One simulated step of a model with 8 local models, against fastcan's polynomial NARX."""

import argparse

import harness
import numpy as np
from dynamic_peers import fastcan
from plants import problem

import lmnet

STEPS, LAGS, SIZE = 100_000, 2, 8


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    harness.one_core()
    harness.print_machine()
    u, y = problem("backlash").train[0]
    record, long = lmnet.Record(u, y), np.resize(u, (STEPS, 1))
    _, peer = fastcan(u, y[:, 0], LAGS, 3, 16)
    theirs = harness.fastest(peer, long, y[:LAGS, 0]) / STEPS
    rows = [["fastcan, 16 terms", 1e9 * theirs, 1.0]]
    for name, method in (("LOLIMOT", lmnet.LolimotRegressor), ("HILOMOT", lmnet.HilomotRegressor)):
        model = lmnet.NARX(method(max_models=SIZE), output_lags=LAGS, input_lags=LAGS).fit(record)
        ours = harness.fastest(model.simulate, long) / STEPS
        rows.append([f"NARX on {name}, {model.n_local_models_} local models", 1e9 * ours, theirs / ours])
    harness.print_table("One simulated step", ["Model", "ns", "× fastcan's speed"], rows)


if __name__ == "__main__":
    main()
