"""Correlation tests of residuals, which show whether anything predictable is left in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import correlate

from lmnet.network.arrays import Array

_NORMAL_99 = 2.576


@dataclass(frozen=True, eq=False)
class ResidualTests:
    """`correlations` has a row for each lag, and a column for each pair (residual, earlier signal).

    `bounds` holds, for each column, the size that chance alone exceeds at one lag in a hundred.
    """

    correlations: pd.DataFrame
    bounds: pd.Series

    @property
    def bound(self) -> float:
        """That of an autocorrelation."""
        return float(self.bounds.iloc[0])

    @property
    def table(self) -> pd.DataFrame:
        """For each pair: the largest correlation, its lag, the share of lags beyond the bound, and the verdict."""
        sizes = self.correlations.abs()
        beyond = (sizes > self.bounds).sum() / sizes.count()
        passed = (beyond <= 0.1) & (sizes.max() <= 1.6 * self.bounds)
        columns = {"largest": sizes.max(), "lag": sizes.idxmax(), "bound": self.bounds, "beyond": beyond}
        return pd.DataFrame({**columns, "passed": passed})

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.3g}".format)


def residual_tests(errors: Array, u: Array, outputs: Sequence[str], inputs: Sequence[str], lags: int) -> ResidualTests:
    """NaN in `errors` or `u` leaves that sample out."""
    columns, bounds, moving = {}, {}, [_standardised(column) for column in u.T]
    for name, column in zip(outputs, errors.T, strict=True):
        error, count = _standardised(column), max(1, int(np.isfinite(column).sum()))
        own = _correlation(error, error, lags)
        columns[name, "residual"], bounds[name, "residual"] = np.append(np.nan, own[1:]), _NORMAL_99 / np.sqrt(count)
        for other, signal in zip(inputs, moving, strict=True):
            columns[name, other] = _correlation(error, signal, lags)
            # Bartlett's formula: two slow signals correlate by chance more than two white ones do.
            variance = 1 + 2 * own[1:] @ _correlation(signal, signal, lags)[1:]
            bounds[name, other] = _NORMAL_99 * np.sqrt(max(float(variance), 1.0) / count)
    correlations = pd.DataFrame(columns).rename_axis(index="lag", columns=["output", "with"])
    return ResidualTests(correlations, pd.Series(bounds).rename_axis(["output", "with"]))


def _standardised(values: Array) -> Array:
    known = np.isfinite(values)
    centred = np.where(known, values - values[known].mean(), 0.0) if known.any() else np.zeros(len(values))
    centred = centred / (float(np.abs(centred).max()) or 1.0)
    return centred / (float(np.linalg.norm(centred)) or 1.0)


def _correlation(later: Array, earlier: Array, lags: int) -> Array:
    return correlate(np.pad(later, (0, lags)), earlier, mode="valid")
