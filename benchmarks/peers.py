"""The refined tree and its committee beside five peers: error, fit time, prediction time and size."""

import pickle
import tempfile
import warnings
from pathlib import Path

import harness
import pandas as pd
import problems
from peer_models import PEERS
from sklearn.preprocessing import StandardScaler

import lmnet

OURS = {"LMN": "LMNRegressor", "Committee": "CommitteeRegressor"}
FIGURES = {
    "error": "Test error (RMSE)",
    "fit": "Fit, seconds",
    "predict": "Prediction, µs a row",
    "size": "Saved model, kB",
}


def measure(method, split):
    X, y, X_test, offset, scale = split.X, split.y, split.X_test, 0.0, 1.0
    if method in PEERS:
        scaler, offset, scale = StandardScaler().fit(X), y.mean(), y.std()
        X, y, X_test = scaler.transform(X), (y - offset) / scale, scaler.transform(X_test)
    fit = PEERS[method] if method in PEERS else getattr(lmnet, OURS[method])(n_jobs=1).fit
    model, seconds = harness.timed(fit, X, y)
    predictions, first = harness.timed(model.predict, X_test)
    return {
        "error": problems.rmse(split.y_test, offset + scale * predictions),
        "fit": seconds,
        "predict": 1e6 * min(first, harness.timed(model.predict, X_test)[1]) / len(X_test),
        "size": saved_bytes(model) / 1000,
        "local_models": getattr(model, "n_local_models_", float("nan")),
    }


def saved_bytes(model):
    """A peer's pickle, or our model file, which also holds every earlier size."""
    if not hasattr(model, "from_model"):
        return len(pickle.dumps(model))
    with tempfile.TemporaryDirectory() as folder:
        lmnet.save(model, Path(folder, "model.lmn"))
        return Path(folder, "model.lmn").stat().st_size


def print_ratios(means, peers, ours):
    error, fit = means["error"], means["fit"]
    best = error[peers].idxmin(axis="columns")
    ratios = {
        f"{method} {figure}": table[method] / [table.loc[name, peer] for name, peer in best.items()]
        for figure, table in (("error", error), ("fit", fit))
        for method in ours
    }
    ratios = pd.DataFrame(ratios)
    rows = [[name, best[name], *row] for name, row in ratios.iterrows()]
    for title, names in (("simulated", problems.SIMULATED), ("tables", problems.TABLES), ("all", ratios.index)):
        part = ratios[ratios.index.isin(list(names))]
        if len(part):
            summary = [harness.mean_ratio(part[column], 0.25 * column.endswith("error")) for column in part]
            rows.append([f"Mean, {title}", "", *summary])
    harness.print_table("Over the most accurate peer of each set", ["Set", "Peer", *ratios], rows)


def main():
    methods = [*PEERS, *OURS]
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=methods, default=methods, metavar="MODEL", help=", ".join(methods))
    parser.add_argument("--keep", type=Path, metavar="CSV", help="add to the measurements in this file, and show all")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    harness.one_core()
    harness.print_machine()
    warm_up = problems.Simulated(problems.mars1, inputs=2, rows=100, noise=0.05).draw(0)
    for method in arguments.only:
        measure(method, warm_up)
    records = pd.read_csv(arguments.keep).to_dict("records") if arguments.keep and arguments.keep.exists() else []
    for name in harness.available(arguments):
        for method in arguments.only:
            harness.log(f"{name}: {method}")
            records = [record for record in records if (record["set"], record["method"]) != (name, method)]
            splits = problems.splits(name, arguments.data, arguments.splits)
            records += [{"set": name, "method": method, **measure(method, split)} for split in splits]
            if arguments.keep:
                pd.DataFrame(records).to_csv(arguments.keep, index=False)

    grouped = pd.DataFrame(records).groupby(["set", "method"])
    counts = grouped.size().unstack()
    sets = [name for name in (*problems.SIMULATED, *problems.TABLES) if name in counts.index]
    methods = [method for method in methods if method in counts]
    means = {figure: column.unstack().loc[sets, methods] for figure, column in grouped.mean().items()}
    if (counts.nunique(axis="columns") > 1).any():
        print("\nThese models were not all scored on the same number of splits.")
    for figure, title in FIGURES.items():
        harness.print_table(title, ["Set", *methods], [[name, *row] for name, row in means[figure].iterrows()])
    peers, ours = ([method for method in methods if method in side] for side in (PEERS, OURS))
    if ours:
        sizes = means["local_models"][ours]
        rows = [[name, *row] for name, row in sizes.iterrows()]
        harness.print_table("Local models", ["Set", *ours], [*rows, ["Median", *sizes.median()]])
    if peers and ours:
        print_ratios(means, peers, ours)


if __name__ == "__main__":
    main()
