"""From an optimised calibration map to a lookup table of its settings."""

from typing import Any

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from lmnet.analysis.calibration import OK, CalibrationMap
from lmnet.analysis.domain import extrapolation
from lmnet.errors import InfeasibleError
from lmnet.exporters.lookup import SCORE_COLUMN, LookupTable, grid
from lmnet.network.arrays import Array


def map_table(best: CalibrationMap) -> LookupTable:
    """Its errors are against the same optimisation, solved again in the middle of each cell."""
    model, space = best.problem.model, best.problem.space
    positions = {variable.name: k for k, variable in enumerate(model.inputs)}
    axes, settings = [positions[name] for name in best.axes], [positions[name] for name in best.settings]
    breakpoints, values = tuple(best.axes.values()), _settings(best)

    def rows(points: Array) -> Array:
        X = np.tile(space.low, (len(points), 1))
        X[:, axes], X[:, settings] = points, RegularGridInterpolator(breakpoints, values)(points)
        return X

    middles = tuple(one if len(one) == 1 else one[:-1] / 2 + one[1:] / 2 for one in breakpoints)
    try:
        between = best.solve_at(dict(zip(best.axes, middles, strict=True)))
        solved = between.status == OK
        probes, truth = grid(middles)[solved.ravel()], _settings(between)[solved]
    except InfeasibleError:
        probes, truth = np.zeros((0, len(axes))), np.zeros((0, len(settings)))
    further: dict[str, Any] = {**best.outputs, "status": best.status}
    if model.domain is not None:
        further[SCORE_COLUMN] = extrapolation(model.domain, rows(grid(breakpoints)))
    return LookupTable(
        tuple(model.inputs[k] for k in axes),
        breakpoints,
        {one: space.low[k] for k, one in enumerate(model.inputs) if k not in axes + settings},
        tuple(model.inputs[k] for k in settings),
        values,
        list(further.items()),
        probes,
        truth,
        np.ones(len(probes), dtype=bool),
        [*best.notes, *(_broken_limits(best, rows(probes)) if len(probes) else ())],
    )


def _settings(best: CalibrationMap) -> Array:
    return np.stack(list(best.settings.values()), axis=-1)


def _broken_limits(best: CalibrationMap, X: Array) -> list[str]:
    """A limit that holds at every breakpoint may still be passed between them."""
    problem = best.problem
    excess = problem.violations(problem.evaluate(X))[:, : len(problem.limits)] * problem.units[1:]
    return [
        f"Interpolated settings miss {limit.text} in the middle of {np.count_nonzero(column)} of {len(X)} cells, "
        f"by up to {column.max():.3g}."
        for limit, column in zip(problem.limits, excess.T, strict=True)
        if column.any()
    ]
