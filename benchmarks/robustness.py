"""The refined tree on awkward simulated problems beside the peers, with gross outliers, and at large sizes."""

import warnings

import harness
import numpy as np
import problems
from own_problems import OWN
from peer_models import PEERS
from peers import OURS, measure

import lmnet

OUTLIER_SHARE, SIMULATED_DRAWS = 0.02, 100


def awkward(arguments):
    rows = []
    for name, problem in OWN.items():
        harness.log(name)
        split = problem.draw(0)
        errors = {method: measure(method, split)["error"] for method in (*PEERS, *OURS)}
        best = min(PEERS, key=errors.get)
        rows.append([name, best, *(errors[method] / errors[best] for method in OURS)])
    means = [harness.mean_ratio((row[column] for row in rows), 0.25) for column in (2, 3)]
    harness.print_table("Error over the best peer's", ["Problem", "Peer", *OURS], [*rows, ["Mean", "", *means]])


def spoiled(split, seed):
    """Each outlier is off by 3 to 10 standard deviations of the target."""
    random, y = np.random.default_rng(seed), split.y.copy()
    rows = random.choice(len(y), round(OUTLIER_SHARE * len(y)), replace=False)
    y[rows] += random.choice([-1, 1], len(rows)) * random.uniform(3, 10, len(rows)) * y.std()
    return y, rows


def outlier_splits(name, arguments):
    """Without noise one fit's error varies a hundredfold with the draw, so a few draws would not show a rise of 25%."""
    if name in problems.SIMULATED:
        return [problems.SIMULATED[name].draw(seed) for seed in range(arguments.splits or SIMULATED_DRAWS)]
    return problems.splits(name, arguments.data, arguments.splits)


def outliers(arguments):
    rows = []
    for name in harness.available(arguments):
        harness.log(name)
        found = []
        for seed, split in enumerate(outlier_splits(name, arguments)):
            y, faulty = spoiled(split, seed)
            clean, dirty = (lmnet.LMNRegressor(n_jobs=1).fit(split.X, target) for target in (split.y, y))
            errors = [problems.rmse(split.y_test, model.predict(split.X_test)) for model in (clean, dirty)]
            shares = np.isin(faulty, dirty.discounted_rows_).mean(), len(clean.discounted_rows_) / len(y)
            found.append([np.log(errors[1] / errors[0]), *shares])
        rise, caught, false = np.mean(found, axis=0)
        rows.append([name, np.exp(rise), 100 * caught, 100 * false])
    headings = ["Set", "Error / without outliers", "Outliers found, %", "Discounted in clean data, %"]
    harness.print_table(
        "2% gross outliers", headings, [*rows, ["Mean", harness.mean_ratio(r[1] for r in rows), "", ""]]
    )


def large(arguments):
    def waves(X):
        return np.sin(12 * X[:, 0] * X[:, 1]) * np.cos(9 * X[:, 2])

    def wide(X):
        return problems.friedman1(X) + 5 * np.tanh(X[:, 5:].sum(axis=1) - 22.5) * X[:, 0]

    rows = []
    for problem, most in (
        (problems.Simulated(wide, 50, 10_000, 0.3), None),
        (problems.Simulated(waves, 3, 20_000), 200),
    ):
        split = problem.draw(0)
        model, seconds = harness.timed(lmnet.LMNRegressor(max_models=most, n_jobs=1).fit, split.X, split.y)
        error = problems.rmse(split.y_test, model.predict(split.X_test)) / split.y_test.std()
        rows.append([problem.rows, problem.inputs, model.n_local_models_, error, seconds])
    harness.print_table("Large trees", ["Rows", "Inputs", "Local models", "Error / spread", "Seconds"], rows)


def main():
    parts = {"awkward": awkward, "outliers": outliers, "large": large}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    harness.one_core()
    harness.print_machine()
    measure("LMN", problems.splits("mars1_noisy")[0])  # Loads the kernels.
    for part in arguments.parts:
        parts[part](arguments)


if __name__ == "__main__":
    main()
