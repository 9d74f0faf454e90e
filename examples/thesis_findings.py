"""The findings of Murray-Smith's 1994 thesis, tried again. docs/thesis.md discusses the tables that this prints."""

import numpy as np
import pandas as pd

import lmnet


def mars1(X):
    peak, left, right = (np.exp(8 * ((X - at) ** 2).sum(axis=1)) for at in ([0.5, 0.5], [0.2, 0.7], [0.7, 0.2]))
    return 2 * peak / (left + right)


def squiggle(X):
    return (X[:, 1] - 0.5) * np.sin(10 * np.pi * X[:, 0] * np.sin(X[:, 0] - 0.5) ** 3)


def rotated_squiggle(X):
    a, b = (X - 0.5).T
    return squiggle(np.column_stack([a - b, a + b]) / np.sqrt(2) + 0.5)


def chirp(X):
    return np.cos(6 * X[:, 0] ** 2)


def uniform(rows, inputs, seed):
    return np.random.default_rng(seed).random((rows, inputs))


def error_of(model, function):
    """The mean absolute error on new rows without noise."""
    X = uniform(2000, model.n_features_in_, seed=99)
    return np.abs(model.predict(X) - function(X)).mean()


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}")


def static_examples():
    models = {
        "MRC": lmnet.MRCRegressor(max_models=62),
        "LHM, oblique": lmnet.LHMRegressor(max_models=62),
        "LHM, orthogonal": lmnet.LHMRegressor(max_models=62, oblique=False),
    }
    errors = {}
    for function, rows in ((mars1, 300), (squiggle, 1000), (rotated_squiggle, 1000)):
        X = uniform(rows, 2, seed=0)
        errors[function.__name__] = {
            name: error_of(model.fit(X, function(X)), function) for name, model in models.items()
        }
    table = pd.DataFrame(errors).T
    show("Test error with at most 62 local models (§4.4.1, §5.4)", table)
    rotated = table.loc["rotated_squiggle"]
    assert max(rotated["MRC"], rotated["LHM, oblique"]) < 0.0043, "the thesis's figure for MRC"
    assert rotated["LHM, oblique"] < rotated["LHM, orthogonal"]


def conditioning():
    X = np.linspace(0, 1, 401)[:, None]
    numbers = {}
    for size, overlap in ((7, 0.25), (7, 0.5), (7, 1), (7, 2), (4, 1), (14, 1), (28, 1)):
        # The thesis's Gaussian has no ½ in its exponent, and an overlap of one makes its width the spacing.
        width = overlap / (size - 1) / np.sqrt(2)
        model = lmnet.NetworkRegressor(partition=np.linspace(0, 1, size), widths=width).fit(X, chirp(X))
        numbers[size, overlap] = model.condition_numbers(X).joint
    table = pd.Series(numbers).rename_axis(["local models", "overlap"])
    show("Condition number of global learning (§3.1.1)", table)
    assert table[7].is_monotonic_increasing
    assert table[:, 1].sort_index().is_monotonic_increasing


def normalisation():
    X = np.linspace(0, 1, 100)[:, None]
    pulse = ((X[:, 0] > 0.2) & (X[:, 0] < 0.7)).astype(float)
    centres, widths = [0.15, 0.25, 0.45, 0.65, 0.75], [0.03, 0.03, 0.15, 0.03, 0.03]
    model = lmnet.NetworkRegressor(partition=centres, widths=widths, local="constant", ridge=0).fit(X, pulse)
    effects = model.normalisation_effects(X)
    show("Five normalised Gaussians on a pulse (§3.3.2, example 1)", effects)
    print(f"The pulse's height of 1 sags to {model.predict([[0.45]])[0]:.2f} in its middle.")
    assert effects["reactivation"].idxmax() == 2

    X, errors = uniform(1000, 2, seed=0), {}
    lattice = np.stack(np.meshgrid(*[np.linspace(0, 1, 6)] * 2), axis=-1).reshape(-1, 2)
    for width in (0.14, 0.07, 0.035):
        for name in ("normalised", "not normalised"):
            options = {"widths": width, "normalised": name == "normalised", "local": "constant", "ridge": 0}
            errors[width, name] = error_of(lmnet.NetworkRegressor(partition=lattice, **options).fit(X, mars1(X)), mars1)
    table = pd.Series(errors).unstack().rename_axis("width")
    show("Test error of 36 radial basis functions on mars1 (§3.3.2, example 2)", table)
    assert table.loc[0.035, "normalised"] < table.loc[0.035, "not normalised"] / 2


def local_and_global_learning():
    learners = {
        "local": {"learning": "local", "ridge": 0},
        "global, plain": {"learning": "global", "ridge": 0, "truncation": 1e-5},
        "global, default": {"learning": "global"},
    }
    errors = []
    for rows in (41, 101, 401, 1001, 10001):
        for seed in range(10):
            rng = np.random.default_rng(seed)
            X = rng.random((rows, 1))
            y = chirp(X) + 0.4 * np.exp(-4.6 * np.abs(X[:, 0] - 0.5)) * rng.normal(size=rows)
            for name, options in learners.items():
                model = lmnet.NetworkRegressor(partition=np.linspace(0, 1, 14), widths=0.035, **options)
                errors.append((rows, name, error_of(model.fit(X, y), chirp)))
    table = pd.DataFrame(errors, columns=["rows", "learning", "error"]).pivot_table(
        "error", "rows", "learning", "median"
    )
    show("Test error of 14 local linear models on noisy data, median of 10 draws (§3.1.4)", table)
    assert table.loc[101, "local"] < table.loc[101, "global, plain"]
    assert table.loc[10001, "local"] > table.loc[10001, "global, plain"]


def active_selection():
    errors = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        # Nine rows in ten lie around one set point, where the function is simple.
        X = rng.permutation(np.vstack([rng.normal(0.5, 0.04, (4500, 2)), rng.random((500, 2))]))
        y = squiggle(X) + 0.01 * rng.normal(size=len(X))
        for method, kind in (("MRC", lmnet.MRCRegressor), ("LHM", lmnet.LHMRegressor)):
            active = kind(max_models=30, active_rows=500).fit(X, y)
            random = kind(max_models=30).fit(X[:500], y[:500])
            errors.append((method, error_of(active, squiggle), error_of(random, squiggle)))
    table = pd.DataFrame(errors, columns=["method", "active", "random"]).groupby("method").mean()
    show("Test error from 500 of 5,000 unevenly spread rows, mean of 3 draws (§4.3.1)", table)
    assert (table["active"] < table["random"]).all()


if __name__ == "__main__":
    for finding in (static_examples, conditioning, normalisation, local_and_global_learning, active_selection):
        finding()
