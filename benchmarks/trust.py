"""Intervals against a Gaussian process's, the extrapolation score, and on-line updates."""

import copy
import warnings

import numpy as np
from harness import available, fastest, log, mean_ratio, one_core, parser, print_machine, print_table
from peer_models import GP_ROWS, gaussian_process
from problems import SIMULATED, TABLES, friedman1, mars1, rmse, rotated_squiggle, splits
from scipy.stats import norm, qmc
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.preprocessing import StandardScaler

import lmnet

COVERAGE = 0.9
PARTS = ("intervals", "uneven", "extrapolation", "update", "design")


def interval_score(y, lower, upper):
    """The width, plus each miss times 2 / (1 − coverage). Lower is better."""
    misses = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return float(np.mean(upper - lower + 2 / (1 - COVERAGE) * misses))


def covered(y, lower, upper):
    return 100 * float(np.mean((lower <= y) & (y <= upper)))


def process_intervals(problem):
    """For each split. The kernel is tuned on the first alone, which saves time and, if anything, favours the GP."""
    kernel = None
    for X, y, X_test, _ in problem:
        scaler = StandardScaler().fit(X)
        X, target = scaler.transform(X), (y - y.mean()) / y.std()
        with warnings.catch_warnings(action="ignore"):
            kernel = kernel or gaussian_process(X, target).kernel_
            rows = np.random.default_rng(0).permutation(len(y))[:GP_ROWS]
            process = GaussianProcessRegressor(kernel, optimizer=None).fit(X[rows], target[rows])
            mean, deviation = process.predict(scaler.transform(X_test), return_std=True)
        reach = norm.ppf(0.5 + COVERAGE / 2) * deviation
        yield y.mean() + y.std() * (mean - reach), y.mean() + y.std() * (mean + reach)


def intervals(arguments):
    rows = []
    for name in (name for name in available(arguments) if name not in SIMULATED):
        log(name)
        found, problem = [], splits(name, arguments.data, arguments.splits)
        for (X, y, X_test, y_test), peer in zip(problem, process_intervals(problem), strict=True):
            models = [getattr(lmnet, kind)(n_jobs=1).fit(X, y) for kind in arguments.models]
            ends = [*(one.predict_interval(X_test, COVERAGE) for one in models), peer]
            outside = 100 * np.mean(models[0].extrapolation(X_test) > 1)
            found.append([*(f(y_test, *pair) for pair in ends for f in (covered, interval_score)), outside])
        rows.append([name, *np.mean(found, axis=0)])
    headings = [f"{kind} {what}" for kind in (*arguments.models, "GP") for what in ("covers, %", "score")]
    print_table("90% intervals", ["Set", *headings, "Outside, %"], rows)
    for index, kind in enumerate(arguments.models if rows else ()):
        print(f"\n{kind}: {mean_ratio(row[2 + 2 * index] / row[-2] for row in rows):.2f} of the GP's score.")


def uneven(arguments):
    problems = {
        "rising tenfold": (mars1, 2, lambda X: 0.01 + 0.09 * X[:, 0]),
        "a noisy band": (mars1, 2, lambda X: 0.02 + 0.1 * np.exp(-30 * (X[:, 1] - 0.5) ** 2)),
        "a tenth of the output": (friedman1, 6, lambda X: 0.1 * friedman1(X)),
        "rising, on a plane": (lambda X: X.sum(axis=1), 3, lambda X: 0.02 * 20 ** X[:, 2]),
    }
    rows = []
    for name, (function, inputs, noise) in problems.items():
        random = np.random.default_rng(0)
        X = random.random((6000, inputs))
        y = function(X) + noise(X) * random.standard_normal(len(X))
        quarters = np.array_split(1000 + np.argsort(noise(X[1000:])), 4)
        rows.append([name])
        for kind in arguments.models:
            model = getattr(lmnet, kind)(n_jobs=1).fit(X[:1000], y[:1000])
            rows[-1] += [covered(y[part], *model.predict_interval(X[part])) for part in (quarters[0], quarters[-1])]
    headings = [f"{kind}, {quarter}" for kind in arguments.models for quarter in ("quietest", "noisiest")]
    print_table("Coverage in a quarter of the rows, %, after training on 1,000", ["Noise", *headings], rows)


def extrapolation(_):
    def from_middle(X, inputs):
        return np.linalg.norm(X[:, :inputs] - 0.5, axis=1)

    def off_curve(X):
        return np.abs(X[:, 1] - 4 * (X[:, 0] - 0.5) ** 2)

    shapes = {  # Which rows of a cube are ordinary, and which are well outside.
        "range": (lambda X: X[:, 0] < 0.8, lambda X: X[:, 0] > 0.85),
        "gap in one input": (lambda X: from_middle(X, 1) > 0.12, lambda X: from_middle(X, 1) < 0.08),
        "hole in two inputs": (lambda X: from_middle(X, 2) > 0.25, lambda X: from_middle(X, 2) < 0.17),
        "hole in three inputs": (lambda X: from_middle(X, 3) > 0.4, lambda X: from_middle(X, 3) < 0.25),
        "correlation": (lambda X: np.abs(X[:, 0] - X[:, 1]) < 0.08, lambda X: np.abs(X[:, 0] - X[:, 1]) > 0.2),
        "curved relation": (lambda X: off_curve(X) < 0.08, lambda X: off_curve(X) > 0.3),
    }
    rows = []
    for name, (ordinary, outside) in shapes.items():
        rows.append([name])
        for inputs in (3, 8):
            X = np.random.default_rng(inputs).random((60_000, inputs))
            training, new = X[ordinary(X)][:1000], X[ordinary(X)][1000:6000]
            model = lmnet.PolynomialRegressor(max_degree=1).fit(training, training.sum(axis=1))
            rows[-1] += [100 * np.mean(model.extrapolation(part) > 1) for part in (X[outside(X)], new)]
    headings = [f"{inputs} inputs, {kind}" for inputs in (3, 8) for kind in ("outside", "ordinary")]
    print_table("Rows flagged, %, after training on 1,000", ["Shape", *headings], rows)


def update(arguments):
    rows = []
    for name, function, inputs, noise in (("mars1", mars1, 2, 0.03), ("friedman1", friedman1, 10, 1.0)):
        random = np.random.default_rng(0)
        X, stream, X_test = (random.random((count, inputs)) for count in (1000, 5000, 5000))
        y, y_stream, y_test = (
            function(part) + noise * random.standard_normal(len(part)) for part in (X, stream, X_test)
        )
        shift, corner, far = y.std(), stream[:, 0] < 0.25, X_test[X_test[:, 0] > 0.75]
        for kind in arguments.models:
            model = getattr(lmnet, kind)(n_jobs=1).fit(X, y)
            before = rmse(y_test, model.predict(X_test))
            ramp = shift * np.linspace(0, 1, len(stream))
            cases = [(5000, 0, 0), (500, shift, shift), (5000, ramp, shift)]
            errors = [
                rmse(y_test + last, copy.deepcopy(model).update(stream[:n], y_stream[:n] + drift).predict(X_test))
                for n, drift, last in cases
            ]
            moved = copy.deepcopy(model).update(stream[corner], y_stream[corner] + shift)
            leak = rmse(moved.predict(far), model.predict(far)) / shift
            row, target = stream[:1], y_stream[:1]
            cost = fastest(moved.update, row, target, calls=500) / fastest(model.predict, row, calls=500)
            stale = rmse(y_test + shift, model.predict(X_test))
            rows.append([name, kind, *(error / before for error in (*errors, stale)), leak, cost])
    headings = ["No drift", "500 rows after a step", "End of a ramp", "Not updated", "Far change / drift"]
    print_table("Error after updates / error before the drift", ["Set", "Model", *headings, "Update / predict"], rows)


def design(_):
    def squiggle(X):
        return (X[:, 1] - 0.5) * np.sin(10 * np.pi * X[:, 0] * np.sin(X[:, 0] - 0.5) ** 3)

    def peak(X):
        return np.exp(-80 * ((X[:, 0] - 0.3) ** 2 + (X[:, 1] - 0.6) ** 2)) + 0.3 * X[:, 0]

    def cliff(X):
        return np.tanh(30 * (X[:, 0] - 0.3 - 0.5 * X[:, 1] ** 2))

    def fit(function, X):
        return lmnet.LMNRegressor(n_jobs=1).fit(X, function(X))

    rows, X_test = [], np.random.default_rng(0).random((5000, 2))
    for function in (squiggle, rotated_squiggle, peak, cliff):
        found = []
        for seed in range(5):
            X = lmnet.suggest(None, 48, [(0, 1), (0, 1)], random_state=seed).to_numpy()
            while len(X) < 128:
                X = np.vstack([X, lmnet.suggest(fit(function, X), 16, [(0, 1), (0, 1)], measured=X, random_state=seed)])
            sobol = qmc.Sobol(2, seed=seed).random(256)
            found.append(
                [rmse(function(X_test), fit(function, one).predict(X_test)) for one in (X, sobol[:128], sobol)]
            )
        own, same, double = np.exp(np.log(found).mean(axis=0))
        rows.append([function.__name__, own / same, own / double])
    print_table("Error on 128 suggested points", ["Function", "/ 128 Sobol points", "/ 256 Sobol points"], rows)


if __name__ == "__main__":
    options = parser(__doc__, TABLES)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--models", nargs="+", default=["LMNRegressor", "CommitteeRegressor"], metavar="CLASS")
    arguments = options.parse_args()
    one_core()
    print_machine()
    for part in arguments.parts:
        globals()[part](arguments)
