import numpy as np
import pandas as pd
import pytest

import lmnet


@pytest.fixture(scope="session")
def engine():
    """Exact quadratics. Fuel is least at spark = 10 + 20 · load and egr = 5."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((1500, 3)) * [1, 40, 20], columns=["load", "spark [deg]", "egr"])
    load, spark, egr = X.to_numpy().T
    fuel = 200 + 0.1 * (spark - 10 - 20 * load) ** 2 + 0.2 * (egr - 5) ** 2
    return lmnet.PolynomialRegressor(max_degree=2).fit(X, pd.DataFrame({"fuel": fuel, "NOx": spark - egr}))
