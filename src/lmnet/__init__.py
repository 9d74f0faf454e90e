"""Local model networks: accurate, fast and readable nonlinear models with no tuning."""

import importlib
from typing import TYPE_CHECKING

# Each public name is imported when it is first used, so that `import lmnet` and `lmnet --help` are instant.
_HOMES = {
    "BasisModel": "lmnet.estimators.prior.kinds",
    "FixedModel": "lmnet.estimators.prior.kinds",
    "CommitteeRegressor": "lmnet.estimators.refined",
    "LMNRegressor": "lmnet.estimators.refined",
    "HilomotRegressor": "lmnet.estimators.classic",
    "LHMRegressor": "lmnet.estimators.thesis",
    "LinearModel": "lmnet.estimators.prior.kinds",
    "LolimotRegressor": "lmnet.estimators.classic",
    "MRCRegressor": "lmnet.estimators.thesis",
    "NetworkRegressor": "lmnet.estimators.thesis",
    "NonlinearModel": "lmnet.estimators.prior.kinds",
    "PolynomialRegressor": "lmnet.estimators.classic",
    "Record": "lmnet.dynamics",
    "DynamicCommittee": "lmnet.estimators.state_space",
    "NARX": "lmnet.estimators.narx",
    "StateSpace": "lmnet.estimators.state_space",
    "identify": "lmnet.estimators.identification",
    "Regime": "lmnet.estimators.prior.kinds",
    "cluster": "lmnet.estimators.cluster.client",
    "cross_validation_summary": "lmnet.estimators.cross_validation",
    "export": "lmnet.exporters.writing",
    "load": "lmnet.api",
    "optimize": "lmnet.estimators.planning",
    "read_table": "lmnet.files.tables",
    "explore": "lmnet.views.explorer",
    "plot": "lmnet.plot",
    "prepare": "lmnet.dynamics.prepare",
    "refine": "lmnet.estimators.refining",
    "report": "lmnet.views.report",
    "save": "lmnet.api",
    "to_casadi": "lmnet.exporters.symbolic",
    "to_control": "lmnet.exporters.io_system",
    "suggest": "lmnet.estimators.planning",
    "train": "lmnet.api",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from lmnet import plot as plot
    from lmnet.api import load as load
    from lmnet.api import save as save
    from lmnet.api import train as train
    from lmnet.dynamics import Record as Record
    from lmnet.dynamics import prepare as prepare
    from lmnet.estimators.classic import HilomotRegressor as HilomotRegressor
    from lmnet.estimators.classic import LolimotRegressor as LolimotRegressor
    from lmnet.estimators.classic import PolynomialRegressor as PolynomialRegressor
    from lmnet.estimators.cluster.client import cluster as cluster
    from lmnet.estimators.cross_validation import cross_validation_summary as cross_validation_summary
    from lmnet.estimators.identification import identify as identify
    from lmnet.estimators.narx import NARX as NARX
    from lmnet.estimators.planning import optimize as optimize
    from lmnet.estimators.planning import suggest as suggest
    from lmnet.estimators.prior.kinds import BasisModel as BasisModel
    from lmnet.estimators.prior.kinds import FixedModel as FixedModel
    from lmnet.estimators.prior.kinds import LinearModel as LinearModel
    from lmnet.estimators.prior.kinds import NonlinearModel as NonlinearModel
    from lmnet.estimators.prior.kinds import Regime as Regime
    from lmnet.estimators.refined import CommitteeRegressor as CommitteeRegressor
    from lmnet.estimators.refined import LMNRegressor as LMNRegressor
    from lmnet.estimators.refining import refine as refine
    from lmnet.estimators.state_space import DynamicCommittee as DynamicCommittee
    from lmnet.estimators.state_space import StateSpace as StateSpace
    from lmnet.estimators.thesis import LHMRegressor as LHMRegressor
    from lmnet.estimators.thesis import MRCRegressor as MRCRegressor
    from lmnet.estimators.thesis import NetworkRegressor as NetworkRegressor
    from lmnet.exporters.io_system import to_control as to_control
    from lmnet.exporters.symbolic import to_casadi as to_casadi
    from lmnet.exporters.writing import export as export
    from lmnet.files.tables import read_table as read_table
    from lmnet.views.explorer import explore as explore
    from lmnet.views.report import report as report

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("lmnet")
        if name not in _HOMES:
            raise AttributeError(f"module 'lmnet' has no attribute {name!r}")
        home = importlib.import_module(_HOMES[name])
        globals()[name] = home if _HOMES[name].endswith(f".{name}") and not hasattr(home, name) else getattr(home, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
