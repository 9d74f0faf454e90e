"""Identify a tank from a recording, then control its level by model-predictive control with CasADi."""

import casadi
import numpy as np
import pandas as pd

import lmnet

HORIZON = 12
rng = np.random.default_rng(0)


def tank(level, pump):
    """The real plant, which the controller never sees: the next level."""
    return max(level + 0.3 * pump - 0.2 * np.sqrt(level), 0.0)


pump, level = np.repeat(rng.uniform(0.2, 1, 60), 12), [0.5]
for setting in pump[:-1]:
    level.append(tank(level[-1], setting))
measured = level + 0.002 * rng.normal(size=len(level))
record = lmnet.Record(pd.DataFrame({"pump": pump}), pd.DataFrame({"level": measured}), dt=2.0)
model = lmnet.NARX(max_models=4).fit(record)

# The optimisation is built once. The present state, the set point and the model's present error are its parameters.
step = lmnet.to_casadi(model)
problem = casadi.Opti()
start, target, bias, before = problem.parameter(step.size1_in(0)), *(problem.parameter() for _ in range(3))
moves = problem.variable(HORIZON)
state, cost = start, 0.05 * casadi.sumsqr(casadi.diff(casadi.vertcat(before, moves)))
for k in range(HORIZON):
    state, y = step(state, moves[k])
    cost += (y + bias - target) ** 2
problem.minimize(cost)
problem.subject_to(problem.bounded(0.2, moves, 1))
problem.solver("ipopt", {"print_time": False, "expand": True}, {"print_level": 0, "sb": "yes"})
plan = problem.to_function("plan", [start, target, bias, before, moves], [moves])

state, now, error = model.state(record), tank(level[-1], pump[-1]), 0.0
planned = np.full(HORIZON, pump[-1])
for set_point in (1.4, 0.4, 0.9):
    for _ in range(25):
        planned = plan(state, set_point, error, planned[0], planned).full().ravel()
        state, expected = step(state, planned[0])
        error = now - float(expected)
        now = tank(now, planned[0])
    print(f"Set point {set_point}: level {now:.3f} with the pump at {planned[0]:.3f}")
    assert abs(now - set_point) < 0.02
