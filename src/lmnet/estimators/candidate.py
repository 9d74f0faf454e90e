"""A method that `train` has fitted, and what is known of its error."""

import math
from dataclasses import dataclass

import numpy as np

from lmnet.estimation.criteria import aicc
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.data import Data
from lmnet.estimators.methods import METHODS
from lmnet.network.arrays import Array, Indices


@dataclass(eq=False)
class Candidate:
    name: str
    estimator: BaseRegressor
    seconds: float
    cut_short: bool
    fitted: Array  # Its predictions of the training rows.
    held_out: Array | None = None  # Predictions by models that did not see the row; NaN where there is none.
    shrinkage: Array | float = 1.0  # For each output, its mean squared error over that of `held_out`.
    beaten: bool = False  # It lost before all folds were tried.

    @property
    def is_committee(self) -> bool:
        return METHODS[self.name].members_like is not None

    @property
    def parameters(self) -> list[float]:
        """The effective number, for each output."""
        outputs = self.estimator.model_.outputs
        return [sum(growth.stage.effective_parameters for growth in output.growths) for output in outputs]

    def aicc(self, data: Data, spreads: Array) -> float:
        """Summed over the outputs, in their units. A committee has no count of parameters that the criterion fits."""
        if self.is_committee:
            return math.nan
        weights = data.weights * (data.all_rows / len(data))
        rows, squares = float(weights.sum()), weights @ ((self.fitted - data.Y) / spreads) ** 2
        scaled = sum(aicc(error, rows, count) for error, count in zip(squares, self.parameters, strict=True))
        return float(scaled + 2 * rows * np.log(spreads).sum())

    def leave_one_out(self, data: Data) -> None:
        """Held-out predictions as generalised cross-validation estimates them, with every row's leverage the mean."""
        self.held_out = data.Y + (self.fitted - data.Y) / (1 - np.array(self.parameters) / data.all_rows)

    def credit_all_rows(self, data: Data, folds: int) -> None:
        """A fit to all rows errs less than one that leaves a fold out, by what those rows tell about its parameters.

        A committee's members share that gain through their mean, so without this it would seem to beat any one model.
        """
        parameters = np.array(self.parameters)
        variance = parameters / np.maximum(data.weights.sum() - parameters, parameters)
        self.shrinkage = (1 + variance) / (1 + variance * folds / (folds - 1))

    def hold_out_members(self, data: Data, folds: Indices) -> None:
        """A committee's held-out predictions, which are those of the one member that left each fold out.

        The committee errs less than a member by the members' disagreement. On a row that they all saw, the fit damps
        their disagreement and their residuals alike, so the ratio found there carries over to new rows.
        """
        self.held_out, self.shrinkage = np.empty_like(data.Y), np.ones(data.Y.shape[1])
        for index, output in enumerate(self.estimator.model_.outputs):
            total, squares = np.zeros(len(data)), np.zeros(len(data))
            for fold, member in enumerate(output.network.alone):
                predictions = member.predict(data.X)[:, 0]
                self.held_out[folds == fold, index] = predictions[folds == fold]
                residuals = np.where(folds == fold, 0, (predictions - data.Y[:, index]) / output.network.scale)
                total, squares = total + residuals, squares + residuals**2
            seen = np.maximum(len(output.network.members) - (folds < len(output.network.members)), 1)
            apart = data.weights @ (squares / seen)
            self.shrinkage[index] = data.weights @ (total / seen) ** 2 / apart if apart else 1.0
