"""Free-run error and time of `identify` with no options, beside ARX, fastcan and SysIdentPy."""

import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import harness
import numpy as np
from plants import PLANTS, WINDOWS, problem, rmse

import lmnet
from lmnet.errors import DivergenceError

PEERS = ("arx", "sysidentpy", "fastcan")


def measure_lmnet(name, data):
    task = problem(name, data)
    start = time.process_time()
    result = lmnet.identify([lmnet.Record(u, y) for u, y in task.train], n_jobs=1)
    found = {"seconds": time.process_time() - start, "errors": {}, "single": {}, "covered": {}}
    found["model"] = f"{result.best_name}, {result.best.n_local_models_}"
    for record, (u, y) in task.test.items():
        past, u, y = lmnet.Record(u, y)[: task.window], u[task.window :], y[task.window :]
        for key, model in (("errors", result.best), ("single", result.best_single)):
            try:
                found[key][record] = rmse(y, model.simulate(u, past))
            except DivergenceError:
                found[key][record] = math.inf
        if name in PLANTS:  # Bands are for measurements.
            y = y + PLANTS[name][2] * np.random.default_rng(1).standard_normal(y.shape)
        lower, upper = result.best.simulate_interval(u, past, coverage=0.9)
        found["covered"][record] = float(np.mean((lower <= y) & (y <= upper)))
    return found


def measure_peer(peer, name, data, python):
    command = [python, Path(__file__).with_name("dynamic_peers.py"), peer, name, *([data] if data else [])]
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=one_core).stdout.splitlines()[-1])


def print_results(results, names):
    def cell(found, key, record):
        value = found.get(key, {}).get(record, math.nan)
        return "diverges" if value == math.inf else value

    rows, times, ratios = [], [], []
    for name in names:
        own, peers = results[name].get("lmnet", {}), [results[name].get(peer, {}) for peer in PEERS]
        for record in next(iter(results[name].values()))["errors"]:
            errors = [cell(one, "errors", record) for one in (*peers, own)]
            label = f"{name} {record[5:]}".strip()
            rows.append([label, *errors, cell(own, "single", record), 100 * cell(own, "covered", record)])
        times.append([name, own.get("model", ""), *(one.get("seconds", math.nan) for one in (*peers, own))])
        if name in WINDOWS and own and peers[-1]:
            ratios.append(own["seconds"] / peers[-1]["seconds"])
    headings = ["ARX", "SysIdentPy", "fastcan", "lmnet"]
    harness.print_table("Free-run test RMSE", ["Set", *headings, "Best single model", "% in the 90% band"], rows)
    harness.print_table("CPU seconds of the search", ["Set", "Recommended, local models", *headings], times)
    if ratios:
        print(f"\nlmnet's time over fastcan's on {len(ratios)} public sets: {harness.mean_ratio(ratios):.2f}")


def main():
    parser = harness.parser(__doc__, (*PLANTS, *WINDOWS))
    parser.add_argument("--only", nargs="*", choices=("lmnet", *PEERS), default=["lmnet", *PEERS], metavar="MODEL")
    parser.add_argument("--keep", type=Path, metavar="FILE.json", help="holds the figures from one run to the next")
    parser.add_argument("--sysidentpy", metavar="PYTHON", help="an environment with SysIdentPy, which pins NumPy")
    arguments = parser.parse_args()
    names = [name for name in arguments.sets if name in PLANTS or arguments.data]
    results = json.loads(arguments.keep.read_text()) if arguments.keep and arguments.keep.exists() else {}
    harness.one_core()
    harness.print_machine()
    if "lmnet" in arguments.only:  # Loads the kernels.
        lmnet.identify(lmnet.Record(*problem("heavy_noise").train[0])[:100], max_models=2)
    for name in names:
        for model in arguments.only:
            python = arguments.sysidentpy if model == "sysidentpy" else sys.executable
            if python is None:
                continue
            ours = model == "lmnet"
            found = measure_lmnet(name, arguments.data) if ours else measure_peer(model, name, arguments.data, python)
            harness.log(f"{name} {model}: {found}")
            results.setdefault(name, {})[model] = found
            if arguments.keep:
                arguments.keep.write_text(json.dumps(results))
    print_results(results, [name for name in names if name in results])


if __name__ == "__main__":
    main()
