"""The five models that users would otherwise pick. Each is fitted on standardised data."""

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor

GP_ROWS = 2000


def lightgbm(X, y):
    """The number of trees comes from early stopping on a fifth of the rows, and is then fitted to all of them."""
    import lightgbm as library

    options = {"learning_rate": 0.05, "min_data_in_leaf": 5, "num_threads": 1, "seed": 0, "verbose": -1}
    X_fit, X_stop, y_fit, y_stop = train_test_split(X, y, test_size=0.2, random_state=0)
    stopping = {
        "valid_sets": [library.Dataset(X_stop, y_stop)],
        "callbacks": [library.early_stopping(50, verbose=False)],
    }
    trees = library.train(options, library.Dataset(X_fit, y_fit), 5000, **stopping).best_iteration
    return library.LGBMRegressor(n_estimators=trees, **options).fit(X, y)


def catboost(X, y):
    from catboost import CatBoostRegressor

    return CatBoostRegressor(iterations=2000, thread_count=1, verbose=False, allow_writing_files=False).fit(X, y)


def cubist(X, y):
    from cubist import Cubist

    return Cubist(n_committees=20, random_state=0).fit(X, y)


def gaussian_process(X, y):
    rows = np.random.default_rng(0).permutation(len(y))[:GP_ROWS]
    kernel = ConstantKernel() * Matern(np.ones(X.shape[1]), nu=2.5) + WhiteKernel(0.01, (1e-8, 10))
    return GaussianProcessRegressor(kernel).fit(X[rows], y[rows])


def mlp(X, y):
    options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 500, "tol": 1e-7, "random_state": 0}
    return MLPRegressor(hidden_layer_sizes=(64, 64), **options).fit(X, y)


PEERS = {"LightGBM": lightgbm, "CatBoost": catboost, "Cubist": cubist, "GP": gaussian_process, "MLP": mlp}
