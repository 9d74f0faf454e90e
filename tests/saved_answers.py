"""The questions that are put to the models in tests/saved, when they are saved and whenever they are opened."""

import numpy as np
import pandas as pd


def friction(X):
    return 0.3 * np.asarray(X)[:, 0]


def static_table():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"speed": random.random(200), "load": random.random(200), "fuel": ["E10", "E85", "gas", "E10"] * 50}
    )
    torque = np.sin(4 * X.speed) + np.exp(2 * X.load) * (1 + 0.2 * (X.fuel == "gas")) + random.normal(0, 0.03, 200)
    return X, pd.DataFrame({"torque": torque, "heat": X.speed * X.load + random.normal(0, 0.01, 200)})


def answers(model):
    if hasattr(model, "simulate"):
        given = {"u": np.sin(np.arange(12.0))} if model.model_.inputs else {"steps": 12}
        return {"run": model.simulate(**given), "band": model.simulate_interval(**given)}
    X = pd.DataFrame({"speed": [0.1, 0.5, 1.4], "load": [0.8, 0.3, 0.5], "fuel": ["gas", "E10", "E85"]})
    return {
        "predictions": model.predict(X),
        "slopes": model.jacobian(X),
        "intervals": model.predict_interval(X),
        "extrapolation": model.extrapolation(X),
        "smaller": model.at_size(3).predict(X),
        "importances": model.feature_importances_,
    }
