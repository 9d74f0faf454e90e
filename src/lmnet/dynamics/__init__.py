"""Records, lags, simulation, equilibria, and training through the simulation."""

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.record import Record

__all__ = ["DynamicModel", "Record"]
