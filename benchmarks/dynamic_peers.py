"""One peer on one dynamic problem, as JSON: python dynamic_peers.py PEER SET [DATA]

Each chooses its settings by free run on the last quarter of at most 30,000 training rows, and is then fitted to all
of those. A peer has a model for each output, on standardised signals, and sees several records end to end.
"""

import json
import sys
import time
import warnings
from itertools import product
from math import comb
from pathlib import Path

import numpy as np
from plants import problem, rmse

MOST_ROWS = 30_000


def arx(u, y, lags):
    from scipy.signal import lfilter, lfiltic

    def driving(u):
        return np.column_stack([np.ones(len(u) - lags), *(u[lags - lag : len(u) - lag] for lag in range(lags + 1))])

    own = np.column_stack([y[lags - lag : -lag] for lag in range(1, lags + 1)])
    weights = np.linalg.lstsq(np.hstack([own, driving(u)]), y[lags:], rcond=None)[0]
    poles = np.append(1, -weights[:lags])
    return lags, lambda u, first: lfilter([1], poles, driving(u) @ weights[lags:], zi=lfiltic([1], poles, first[::-1]))[
        0
    ]


def fastcan(u, y, lags, degree, terms):
    from fastcan.narx import make_narx

    model = make_narx(u, y, n_terms_to_select=terms, max_delay=lags, poly_degree=degree, verbose=0)
    model.fit(u, y, coef_init="one_step_ahead", max_nfev=30)
    return lags, lambda u, first: model.predict(u[lags - model.max_delay_ :], y_init=first[lags - model.max_delay_ :])[
        model.max_delay_ :
    ]


def sysidentpy(u, y, lags, degree, terms):
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    xlag = lags if u.shape[1] == 1 else [list(range(1, lags + 1))] * u.shape[1]
    basis = Polynomial(degree=degree)
    model = FROLS(
        ylag=lags, xlag=xlag, order_selection=False, n_terms=terms, basis_function=basis, estimator=LeastSquares()
    )
    model.fit(X=u, y=y[:, None])

    def simulate(u, first):
        skipped = lags - model.max_lag
        return model.predict(X=u[skipped:], y=first[skipped:, None])[model.max_lag :, 0]

    return lags, simulate


def polynomial_settings(inputs):
    """Those with fewer than about 1,400 candidate terms."""
    grid = product((2, 4, 8), (2, 3), (8, 16))
    return [
        (lags, degree, terms) for lags, degree, terms in grid if comb((lags + 1) * (inputs + 1) + degree, degree) < 1400
    ]


PEERS = {"arx": arx, "fastcan": fastcan, "sysidentpy": sysidentpy}


def free_run(model, u, y, window):
    lags, simulate = model
    return simulate(u[window - lags :], y[window - lags : window])


def chosen(fit, settings, u, y):
    def error(setting):
        cut = len(u) * 3 // 4
        try:
            return np.nan_to_num(rmse(y[cut:], free_run(fit(u[:cut], y[:cut], *setting), u, y, cut)), nan=np.inf)
        except ValueError, IndexError, ArithmeticError, RuntimeError:  # More terms than there are, or a runaway.
            return np.inf

    return fit(u, y, *min(settings, key=error))


def measure(peer, name, data):
    task = problem(name, data)
    u, y = (np.vstack(parts)[:MOST_ROWS] for parts in zip(*task.train, strict=True))
    (u_mean, u_spread), (y_mean, y_spread) = ((values.mean(axis=0), values.std(axis=0)) for values in (u, y))
    settings = [(lags,) for lags in (1, 2, 3, 4, 6, 10)] if peer == "arx" else polynomial_settings(u.shape[1])
    start = time.process_time()
    models = [chosen(PEERS[peer], settings, (u - u_mean) / u_spread, one) for one in ((y - y_mean) / y_spread).T]
    seconds, errors = time.process_time() - start, {}
    for record, (u, y) in task.test.items():
        pairs = zip(models, ((y - y_mean) / y_spread).T, strict=True)
        runs = np.column_stack([free_run(model, (u - u_mean) / u_spread, one, task.window) for model, one in pairs])
        error = rmse(y[task.window :], y_mean + y_spread * runs)
        errors[record] = error if error < 100 * y_spread.max() else float("inf")
    return {"seconds": seconds, "errors": errors}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(measure(*sys.argv[1:3], Path(sys.argv[3]) if len(sys.argv) > 3 else None)))
