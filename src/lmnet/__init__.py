"""Local model networks: accurate, fast and readable nonlinear models with no tuning."""

import importlib
from typing import TYPE_CHECKING

# Each public name is imported when it is first used, so that `import lmnet` and `lmnet --help` are instant.
_HOMES = {
    "HilomotRegressor": "lmnet.estimators.classic",
    "LolimotRegressor": "lmnet.estimators.classic",
    "PolynomialRegressor": "lmnet.estimators.classic",
    "Record": "lmnet.dynamics",
    "load": "lmnet.api",
    "read_table": "lmnet.files.tables",
    "save": "lmnet.api",
    "train": "lmnet.api",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from lmnet.api import load as load
    from lmnet.api import save as save
    from lmnet.api import train as train
    from lmnet.dynamics import Record as Record
    from lmnet.estimators.classic import HilomotRegressor as HilomotRegressor
    from lmnet.estimators.classic import LolimotRegressor as LolimotRegressor
    from lmnet.estimators.classic import PolynomialRegressor as PolynomialRegressor
    from lmnet.files.tables import read_table as read_table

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
