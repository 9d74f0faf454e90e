"""Every other public function and every command, on few and many rows and inputs. sizes.py has fits and predictions."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sizes import samples

import lmnet
from lmnet import plot, prepare
from lmnet.errors import DataError

MOST_DYNAMIC_INPUTS = 30  # A record may have 40 signals.


def figure(function, *arguments):
    return lambda: function(*arguments).to_json()


def static_calls(rows, inputs, folder):
    X, y = samples(rows, inputs)
    model, tree = (
        kind(max_models=8, n_jobs=1).fit(X[:2000], y[:2000]) for kind in (lmnet.LMNRegressor, lmnet.HilomotRegressor)
    )
    adapting = model.at_size(8)
    calls = {
        "`expected_error`": lambda: model.expected_error(X),
        "`update`": lambda: adapting.update(X, y),
        "`refine`": lambda: lmnet.refine(tree, X, y),
        "`cross_validation_summary`": lambda: lmnet.cross_validation_summary(tree, X, y, n_jobs=1),
        "`local_models`, `local_errors`, `at_size`": lambda: (
            model.local_models(),
            model.local_errors(),
            model.at_size(2),
        ),
        "`suggest`": lambda: lmnet.suggest(model, 10),
        "`optimize`": lambda: lmnet.optimize(model, minimize="y"),
        "`to_casadi`": lambda: lmnet.to_casadi(model),
    }
    calls |= {
        f"`export` .{kind}": lambda kind=kind: lmnet.export(model, folder / f"m.{kind}")
        for kind in ("c", "m", "onnx", "fmu")
    }
    for name in ("model", "fit", "residuals", "partition", "singular_values"):
        calls[f"`plot.{name}`"] = figure(getattr(plot, name), model, X, y)
    for name in ("sections", "regimes", "relevance", "coefficients", "sizes", "tree"):
        calls[f"`plot.{name}`"] = figure(getattr(plot, name), model)
    result = lmnet.train(np.column_stack([X, y]), methods=["lolimot", "polynomial"], max_models=4, n_jobs=1)
    calls |= {f"`plot.{name}`": figure(getattr(plot, name), result) for name in ("comparison", "folds")}
    calls["`report`"] = lambda: lmnet.report(result, folder / "r.html")
    calls["`explore`, until it serves"] = lambda: lmnet.explore(result, port=0, browser=False, block=False).stop()
    return calls


def recording(rows, inputs):
    inputs = min(inputs, MOST_DYNAMIC_INPUTS)
    random = np.random.default_rng(0)
    u = lfilter([0.4], [1, -0.8], random.normal(size=(rows, inputs)), axis=0)
    y = lfilter([0, 0.2], [1, -1.4, 0.6], np.tanh(u[:, :3].sum(axis=1)))
    return lmnet.Record(u, y + 0.02 * random.normal(size=rows), dt=1.0)


def dynamic_calls(rows, inputs, folder):
    record = recording(rows, inputs)
    model = lmnet.NARX(output_lags=2, input_lags=1, dead_time=1, max_models=3, n_jobs=1).fit(record[:2000])
    rest, name = np.zeros(len(record.inputs)), record.inputs[0]
    strip = lmnet.Record(1 + record.u**2, record.y, dt=1.0)
    calls = {
        "`identify`": lambda: lmnet.identify(record, n_jobs=1),
        "`simulate`": lambda: model.simulate(record.u),
        "`simulate_interval`": lambda: model.simulate_interval(record.u),
        "`extrapolation` of a run": lambda: model.extrapolation(record.u),
        "`predict`, 10 steps ahead": lambda: model.predict(record, horizon=10),
        "`error_by_horizon`": lambda: model.error_by_horizon(record),
        "`residual_tests`": lambda: model.residual_tests(record),
        "`equilibrium`, `linearize`, `poles`": lambda: (
            model.equilibrium(rest),
            model.linearize(rest),
            model.poles(rest),
        ),
        "`static_curve`, `linearizations`": lambda: (model.static_curve(name), model.linearizations(name)),
        "`step_response`": lambda: model.step_response(name),
        "`to_control`, `export` .c": lambda: (lmnet.to_control(model), lmnet.export(model, folder / "d.c")),
        "`prepare.lowpass`, `decimate`": lambda: (prepare.lowpass(record, 0.1), prepare.decimate(record, 2)),
        "`prepare.derivatives`, `resample`": lambda: (prepare.derivatives(record, name), prepare.resample(record, 2.0)),
        "`prepare.align`": lambda: prepare.align(strip, strip.outputs, 10.0, name),
    }
    for kind in ("simulation", "horizon", "correlations"):
        calls[f"`plot.{kind}`"] = figure(getattr(plot, kind), model, record)
    for kind in ("steps", "poles", "static_curves", "phase"):
        calls[f"`plot.{kind}`"] = figure(getattr(plot, kind), model)
    return calls | {"`update` of a dynamic model": lambda: model.update(record)}


def commands(rows, inputs, folder):
    """Each starts a new process, so these are the cold times."""
    X, y = samples(rows, inputs)
    record = recording(rows, inputs)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(folder / "table.parquet")
    pd.DataFrame(record.u).add_prefix("u").assign(y=record.y[:, 0]).to_parquet(folder / "run.parquet")
    lines = [
        "train table.parquet -o m.lmn --report r.html",
        "predict m.lmn table.parquet -o out.csv",
        "show m.lmn",
        "suggest m.lmn",
        "optimize m.lmn --minimize y",
        "export m.lmn m.c",
        "identify run.parquet --target y --dt 1 -o d.lmn --report d.html",
        "simulate d.lmn run.parquet -o out.csv",
    ]

    def run(line):
        subprocess.run([sys.executable, "-m", "lmnet", *line.split()], cwd=folder, check=True, capture_output=True)

    return {f"`lmnet {line.split()[0]}`": lambda line=line: run(line) for line in lines}


def main():
    parts = {"static": static_calls, "dynamic": dynamic_calls, "commands": commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--sizes", nargs="+", default=["100x1", "10000x10", "10000x100", "1000000x10"], metavar="ROWSxINPUTS"
    )
    arguments = parser.parse_args()
    harness.one_core()
    harness.print_machine()
    for part in arguments.parts:
        table = {}
        for index, size in enumerate(["100x2", *arguments.sizes]):  # The first loads the kernels.
            with tempfile.TemporaryDirectory() as folder:
                for name, call in parts[part](*map(int, size.split("x")), Path(folder)).items():
                    try:
                        seconds = harness.timed(call)[1]
                    except DataError as error:
                        harness.log(f"{name} {size}: {error}")
                        seconds = "refused"
                    harness.log(f"{name} {size}: {seconds}")
                    table.setdefault(name, []).extend([seconds] if index else [])
        headings = ["Call", *(" × ".join(f"{int(n):,}" for n in size.split("x")) for size in arguments.sizes)]
        harness.print_table(
            f"{part.capitalize()}: seconds by rows × inputs", headings, [[k, *v] for k, v in table.items()]
        )


if __name__ == "__main__":
    main()
