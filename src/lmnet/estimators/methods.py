"""The methods that `train` knows. To add one, add a line to `METHODS`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from lmnet.errors import DataError
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.classic import HilomotRegressor, LolimotRegressor, PolynomialRegressor
from lmnet.estimators.coding import listed
from lmnet.estimators.data import Data
from lmnet.estimators.refined import CommitteeRegressor, LMNRegressor
from lmnet.estimators.thesis import LHMRegressor, MRCRegressor

# A split costs the square of a local model's terms, and beyond this many it no longer earns its time.
_MOST_TERMS = 100


@dataclass(frozen=True)
class Method:
    estimator: type[BaseRegressor]
    options: dict[str, Any] = field(default_factory=dict)
    by_default: bool = True
    members_like: str | None = None  # For a committee, the method whose held-out error its members measure.

    def make(self, **shared: Any) -> BaseRegressor:
        known = self.estimator._get_param_names()
        return self.estimator(**self.options, **{name: value for name, value in shared.items() if name in known})

    def objection(self, data: Data) -> str | None:
        """Why it is not worth running on this data unless it is asked for."""
        local, width = self.options.get("local"), width_of(data)
        if local not in ("quadratic", "sparse_quadratic"):
            return None
        terms = math.comb(width + 2, 2) if local == "quadratic" else 2 * width + 1
        if local == "quadratic" and width <= 1:
            return "With one input it is the same as sparse quadratic local models."
        if terms > _MOST_TERMS:
            return f"Each local model would have {terms:,} terms, and more than {_MOST_TERMS} take too long."
        if 2 * terms > len(data):
            return f"Two local models of {terms} terms each need more than the {len(data)} rows."
        return None


# In the order in which they run, so that the likeliest winners are done when time runs out.
METHODS = {
    "refined": Method(LMNRegressor),
    "committee": Method(CommitteeRegressor, members_like="refined"),
    "polynomial": Method(PolynomialRegressor),
    "hilomot": Method(HilomotRegressor),
    "hilomot_sparse_quadratic": Method(HilomotRegressor, {"local": "sparse_quadratic"}),
    "hilomot_quadratic": Method(HilomotRegressor, {"local": "quadratic"}),
    "lolimot": Method(LolimotRegressor),
    "lolimot_sparse_quadratic": Method(LolimotRegressor, {"local": "sparse_quadratic"}),
    "lolimot_quadratic": Method(LolimotRegressor, {"local": "quadratic"}),
    "mrc": Method(MRCRegressor, by_default=False),
    "lhm": Method(LHMRegressor),
}


def method_names(methods: str | Iterable[str]) -> list[str]:
    """The names as `METHODS` spells and orders them."""
    given = [methods] if isinstance(methods, str) else list(methods)
    wanted = {"_".join(str(name).lower().replace("-", " ").split()): name for name in given}
    unknown = [str(name) for spelled, name in wanted.items() if spelled not in METHODS]
    if unknown or not wanted:
        problem = f"There is no method {listed(unknown)}." if unknown else "No method was named."
        raise DataError(f"{problem} The methods are {', '.join(METHODS)}.")
    return [name for name in METHODS if name in wanted]


def width_of(data: Data) -> int:
    """The number of features that the columns become."""
    varying = (variable for variable in data.inputs if variable.low < variable.high)
    return sum(len(variable.levels) if len(variable.levels) > 2 else 1 for variable in varying)
