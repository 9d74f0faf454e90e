"""Saves a model of each kind that has no file here yet, with its answers: python tests/saved/make.py"""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

import numpy as np  # noqa: E402
from saved_answers import answers, friction, static_table  # noqa: E402
from small_plants import cart, heater, wave  # noqa: E402
from static import KINDS, small  # noqa: E402

import lmnet  # noqa: E402


def models():
    X, Y = static_table()
    for kind in KINDS:
        yield kind.__name__, small(kind, max_models=4).fit(X, Y["torque"])
    yield "two_outputs", lmnet.LMNRegressor(max_models=3, monotone={"load": 1}).fit(X, Y)
    yield "updated", small(lmnet.HilomotRegressor).fit(X, Y["torque"]).update(X, Y["torque"] + 1)
    yield "user_code", lmnet.LolimotRegressor(known=friction, max_models=3).fit(X[["speed", "load"]], Y["torque"])
    yield "NARX", lmnet.NARX(max_models=2).fit(heater(0, 300))
    yield "NARMAX", lmnet.NARX(error_lags=1, max_models=2).fit(heater(0, 300))
    yield "StateSpace", lmnet.StateSpace(1, max_models=2).fit(heater(0, 300)).update(heater(1, 200, offset=0.5))
    yield "DynamicCommittee", lmnet.DynamicCommittee(max_models=2).fit(heater(0, 300))
    yield "integrator", lmnet.NARX(max_models=1).fit(cart(0, 300))
    yield "no_input", lmnet.NARX(output_lags=2, max_models=1).fit(wave(0))


for name, model in models():
    if not (HERE / f"{name}.lmn").exists():
        lmnet.save(model, HERE / f"{name}.lmn")
        found = {key: np.asarray(value).tolist() for key, value in answers(model).items()}
        (HERE / f"{name}.json").write_text(json.dumps(found) + "\n")
