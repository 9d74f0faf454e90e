"""How fitting scales: with the rows, with a second core, and on a Dask cluster that cannot hold the data in memory."""

import argparse
import logging
import multiprocessing
import pickle
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import harness
import numpy as np

import lmnet
from lmnet.estimators.process import set_up_for_fits
from lmnet.network.threads import map_in_threads

SIZE = {"max_models": 8}
METHODS = {
    "LolimotRegressor": SIZE,
    "HilomotRegressor": SIZE,
    "LMNRegressor": SIZE,
    "CommitteeRegressor": SIZE,
    "MRCRegressor": SIZE,
    "LHMRegressor": SIZE,
    "NetworkRegressor": SIZE,
    "PolynomialRegressor": {"max_degree": 2},
}
SECONDS_A_JOB, LEAST_PAIRS, MOST_PAIRS = 140, 3, 15
WORKER_BYTES = 700_000_000


def samples(rows, seed=0):
    """Ten inputs, of which five matter, and the target last."""
    random = np.random.default_rng(seed)
    X = random.random((rows, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 5 * np.abs(X[:, 3] - X[:, 4])
    return X, y + 0.3 * random.normal(size=rows)


def make(name, **options):
    kind = getattr(lmnet, name)
    return kind(**{key: value for key, value in (METHODS[name] | options).items() if key in kind().get_params()})


def fit_cost(name, rows):
    """Processor seconds, and the peak memory of the whole process in MB."""
    make(name, n_jobs=1).fit(*samples(100))
    X, y = samples(rows)
    start = time.process_time()
    make(name, n_jobs=1).fit(X, y)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def rows_table(methods):
    table = []
    for name in methods:
        harness.log(name)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            (few, _), (many, peak) = process.map(fit_cost, [name] * 2, [200_000, 2_000_000])
        table.append([name, few, many, many / few, peak])
    headings = ["Method", "200,000 rows, s", "2,000,000 rows, s", "Ratio", "Peak MB"]
    harness.print_table("Ten times the rows (176 MB of data)", headings, table)


def products(threads):
    matrix = np.random.default_rng(0).random((300, 300))
    with set_up_for_fits():
        return list(map_in_threads(lambda _: sum((matrix @ matrix)[0, 0] for _ in range(40)), range(16), threads))


def two_against_one(job):
    """Medians over pairs of whole runs, since a shared host's speed changes from one minute to the next."""
    seconds, busy, outcomes = {1: [], 2: []}, [], {}
    end = time.monotonic() + SECONDS_A_JOB
    for pair in range(MOST_PAIRS):
        for threads in (1, 2) if pair % 2 else (2, 1):
            start = time.process_time()
            outcomes[threads], taken = harness.timed(job, threads)
            seconds[threads].append(taken)
            if threads == 2:
                busy.append((time.process_time() - start) / taken)
        if pair + 1 >= LEAST_PAIRS and time.monotonic() > end:
            break
    ratios, same = np.divide(seconds[1], seconds[2]), "yes" if np.array_equal(*outcomes.values()) else "NO"
    medians = map(np.median, (seconds[1], seconds[2], ratios))
    return *medians, ratios.min(), ratios.max(), len(ratios), np.median(busy), same


def cores_table(methods):
    small, middle, large = samples(2000), samples(20_000), samples(2_000_000)
    fitted = make("HilomotRegressor", max_models=32).fit(*middle)
    jobs = {
        "Matrix products alone": products,
        "`train`, 2,000 rows": lambda n: lmnet.train(np.column_stack(small), n_jobs=n).best.predict(small[0]),
        "`train`, 20,000 rows": lambda n: lmnet.train(np.column_stack(middle), n_jobs=n).best.predict(small[0]),
        "Committee, 2,000 rows": lambda n: lmnet.CommitteeRegressor(n_jobs=n).fit(*small).predict(small[0]),
        "Committee, 20,000 rows": lambda n: lmnet.CommitteeRegressor(n_jobs=n).fit(*middle).predict(small[0]),
        "`predict`, 2,000,000 rows": lambda n: fitted.set_params(n_jobs=n).predict(large[0]),
    }
    for name in {"HilomotRegressor", "LMNRegressor"} & {*methods}:
        jobs[f"{name}, 2,000,000 rows"] = lambda n, name=name: make(name, n_jobs=n).fit(*large).predict(small[0])
    jobs["HilomotRegressor, 1,000,000 rows, no limit on size"] = lambda n: (
        lmnet.HilomotRegressor(n_jobs=n).fit(*(part[:1_000_000] for part in large)).predict(small[0])
    )
    lmnet.train(np.column_stack(samples(300)), max_models=4)  # Loads the kernels.
    table = []
    for name, job in jobs.items():
        table.append([name, *two_against_one(job)])
        harness.log(table[-1])
    headings = ["Job", "One, s", "Two, s", "Speed-up", "Lowest", "Highest", "Pairs", "Cores busy", "Same bits"]
    harness.print_table("Two cores against one", headings, table)


def piece(seed):
    return np.column_stack(samples(250_000, seed))


def dask_table(methods, pieces=66):
    import dask
    import dask.array as da
    from distributed import LocalCluster

    from lmnet.estimators.cluster.rows import ClusterRows

    rounds, plain_sum = [], ClusterRows.sum

    def counted_sum(rows, function, *arguments):
        total = plain_sum(rows, function, *arguments)
        rounds.append((len(pickle.dumps(arguments)), len(pickle.dumps(total))))
        return total

    ClusterRows.sum = counted_sum
    data = da.concatenate([da.from_delayed(dask.delayed(piece)(seed), (250_000, 11), float) for seed in range(pieces)])
    check, table = samples(10_000, pieces)[0], []
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    for name in [name for name in methods if name in ("LolimotRegressor", "HilomotRegressor", "LMNRegressor")]:
        harness.log(name)
        rounds.clear()
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=WORKER_BYTES, **options) as workers,
            lmnet.cluster(workers.scheduler_address),
        ):
            spread, seconds = harness.timed(make(name).fit, data[:, :-1], data[:, -1])
        whole = np.vstack([piece(seed) for seed in range(pieces)])
        local, local_seconds = harness.timed(make(name).fit, whole[:, :-1], whole[:, -1])
        difference = np.abs(spread.predict(check) - local.predict(check)).max()
        table.append([name, seconds, local_seconds, len(rounds), *np.max(rounds, axis=0) / 1000, difference])
    title = f"Dask: {data.nbytes / 1e6:,.0f} MB on two workers of {WORKER_BYTES / 1e6:.0f} MB"
    headings = ["Method", "Seconds", "In memory, s", "Rounds", "Most sent, kB", "Most returned, kB", "Difference"]
    harness.print_table(title, headings, table)


def main():
    parts = {"rows": rows_table, "cores": cores_table, "dask": dask_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS), metavar="ESTIMATOR")
    arguments = parser.parse_args()
    harness.print_machine()
    # In this order, since a child process inherits the peak memory of its parent.
    for part in (name for name in parts if name in arguments.parts):
        parts[part](arguments.only)


if __name__ == "__main__":
    main()
